"""EC2's filters."""

from fnmatch import fnmatchcase

from mend import mend
from moto.ec2 import utils
from moto.ec2.models import EC2Backend
from moto.ec2.models.subnets import Subnet


@mend(utils, "is_filter_matching")
def is_filter_matching(original, resource, name, patterns):
    """Where a resource has several values, any of them may match any pattern. moto wants one set inside the other."""
    values = resource.get_filter_value(name)
    if isinstance(values, list) and isinstance(patterns, list):
        return any(fnmatchcase(str(value), pattern) for value in values for pattern in patterns)
    return original(resource, name, patterns)


@mend(Subnet, "get_filter_value")
def get_filter_value(original, subnet, name, *args):
    if name == "ipv6-cidr-block-association.association-id":
        return list(subnet.ipv6_cidr_block_associations)
    return original(subnet, name, *args)


@mend(EC2Backend, "describe_nat_gateways")
def describe_nat_gateways(original, ec2, filters, *args, **kwargs):
    """moto ignores filters on tags here."""
    by_tag = {name: patterns for name, patterns in (filters or {}).items() if name.startswith("tag")}
    return utils.generic_filter(by_tag, original(ec2, filters, *args, **kwargs))
