"""Network interfaces. A teardown tells its leftovers from those in use by what AWS says of them, and moto says little."""

from mend import mend
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models import EC2Backend
from moto.ec2.models.vpcs import VPCEndPoint
from moto.ec2.responses import nat_gateways
from moto.ec2.responses.elastic_network_interfaces import ElasticNetworkInterfaces


def held_by_aws(interface, kind, description):
    interface.status = "in-use"
    interface.requester_managed = True
    interface.interface_type = kind
    interface.description = description


@mend(ElasticNetworkInterfaces, "delete_network_interface")
def delete_network_interface(original, request):
    interface = request.ec2_backend.enis.get(request.params.get("NetworkInterfaceId"))
    if interface and interface.status == "in-use":
        raise EC2ClientError("InvalidParameterValue", f"Network interface '{interface.id}' is currently in use.")
    return original(request)


@mend(EC2Backend, "create_nat_gateway")
def create_nat_gateway(original, ec2, *args, **kwargs):
    gateway = original(ec2, *args, **kwargs)
    held_by_aws(gateway._eni, "nat_gateway", f"Interface for NAT Gateway {gateway.id}")
    return gateway


@mend(EC2Backend, "delete_nat_gateway")
def delete_nat_gateway(original, ec2, nat_gateway_id):
    if nat_gateway_id not in ec2.nat_gateways:
        raise EC2ClientError("NatGatewayNotFound", f"NAT gateway {nat_gateway_id} was not found")
    gateway = original(ec2, nat_gateway_id)
    for address in ec2.addresses:
        if address.eni is gateway._eni:
            ec2.disassociate_address(association_id=address.association_id)
    ec2.enis.pop(gateway._eni.id, None)
    return gateway


# Without its mode, the provider reads neither a NAT gateway's subnet nor its address.
nat_gateways.DESCRIBE_NAT_GATEWAYS_RESPONSE = nat_gateways.DESCRIBE_NAT_GATEWAYS_RESPONSE.replace(
    "<state>", "<availabilityMode>zonal</availabilityMode><state>"
)


def follow_subnets(original, endpoint, *args, **kwargs):
    """An interface endpoint has one interface in each of its subnets, in its security groups."""
    original(endpoint, *args, **kwargs)
    ec2 = endpoint.ec2_backend
    for interface_id in endpoint.network_interface_ids or []:
        del ec2.enis[interface_id]
    endpoint.network_interface_ids = []
    for subnet_id in endpoint.subnet_ids or []:
        interface = ec2.create_network_interface(subnet_id, None, group_ids=endpoint.security_group_ids)
        held_by_aws(interface, "vpc_endpoint", f"VPC Endpoint Interface {endpoint.id}")
        endpoint.network_interface_ids.append(interface.id)


mend(VPCEndPoint, "__init__")(follow_subnets)
mend(VPCEndPoint, "modify")(follow_subnets)
