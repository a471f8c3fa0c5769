"""moto deletes a subnet, a security group or a VPC whatever still uses it. AWS refuses, and teardown must cope."""

import re

from mend import mend
from moto.ec2.exceptions import DependencyViolationError, EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.models.subnets import Subnet
from moto.ec2.responses.subnets import Subnets
from moto.elb.models import elb_backends
from moto.elbv2.models import elbv2_backends


def all_load_balancers(ec2):
    for backends in (elb_backends, elbv2_backends):
        yield from backends[ec2.account_id][ec2.region_name].load_balancers.values()


def load_balancers(ec2):
    """Yields the subnets and security groups of each. moto gives them no network interfaces."""
    for balancer in all_load_balancers(ec2):
        yield [getattr(subnet, "id", subnet) for subnet in balancer.subnets or []], balancer.security_groups or []


@mend(EC2Backend, "delete_subnet")
def delete_subnet(original, ec2, subnet_id):
    interfaces = any(interface.subnet.id == subnet_id for interface in ec2.enis.values())
    if interfaces or any(subnet_id in subnets for subnets, _ in load_balancers(ec2)):
        raise DependencyViolationError(f"The subnet '{subnet_id}' has dependencies and cannot be deleted.")
    return original(ec2, subnet_id)


@mend(EC2Backend, "delete_security_group")
def delete_security_group(original, ec2, name=None, group_id=None):
    group = ec2.get_security_group_from_id(group_id)
    if group:
        others = [other for other in ec2.groups[group.vpc_id].values() if other is not group]
        rules = [rule for other in others for rule in other.ingress_rules + other.egress_rules]
        if (
            any(group in interface.group_set for interface in ec2.enis.values())
            or any(group_id in groups for _, groups in load_balancers(ec2))
            or any((rule.source_group or {}).get("GroupId") == group_id for rule in rules)
        ):
            raise DependencyViolationError(f"resource {group_id} has a dependent object")
    return original(ec2, name, group_id)


@mend(EC2Backend, "delete_vpc")
def delete_vpc(original, ec2, vpc_id):
    groups = any(group.name != "default" for group in ec2.groups.get(vpc_id, {}).values())
    gateways = any(gateway.vpc and gateway.vpc.id == vpc_id for gateway in ec2.internet_gateways.values())
    endpoints = any(each.vpc_id == vpc_id and each.state != "deleted" for each in ec2.vpc_end_points.values())
    if groups or gateways or endpoints:
        raise DependencyViolationError(f"The vpc '{vpc_id}' has dependencies and cannot be deleted.")
    return original(ec2, vpc_id)


@mend(EC2Backend, "detach_internet_gateway")
def detach_internet_gateway(original, ec2, internet_gateway_id, vpc_id):
    public = [each.subnet.vpc_id for each in ec2.enis.values() if each.public_ip]
    public += [each.vpc_id for each in all_load_balancers(ec2) if each.scheme != "internal"]
    if vpc_id in public:
        raise DependencyViolationError(
            f"Network {vpc_id} has some mapped public address(es). "
            "Please unmap those public address(es) before detaching the gateway."
        )
    return original(ec2, internet_gateway_id, vpc_id)


# moto wraps each state in one map too many.
Subnet.ipv6_cidr_block_association_set = property(
    lambda subnet: [
        association
        for association in subnet.ipv6_cidr_block_associations.values()
        if association["ipv6CidrBlockState"]["State"] == "associated"
    ]
)


@mend(Subnets, "modify_subnet_attribute")
def modify_subnet_attribute(original, request):
    if "EnableDns64" in request.params:
        subnet = request.ec2_backend.get_subnet(request.params["SubnetId"])
        subnet.enable_dns64 = request.params["EnableDns64"]["Value"]
    return original(request)


@mend(EC2Backend, "create_security_group")
def create_security_group(original, ec2, name, description, *args, **kwargs):
    for parameter, text in {"GroupName": name, "GroupDescription": description}.items():
        if not re.fullmatch(r"[a-zA-Z0-9. _:/()#,@\[\]+=&;{}!$*-]{0,255}", text or ""):
            raise EC2ClientError("InvalidParameterValue", f"Value ({text}) for parameter {parameter} is invalid.")
    return original(ec2, name, description, *args, **kwargs)
