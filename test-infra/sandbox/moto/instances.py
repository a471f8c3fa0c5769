"""moto launches anything, and takes little more than the image from a launch template."""

import images
from mend import ACCOUNT_ID, mend
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models import ec2_backends
from moto.ec2.models.instance_types import INSTANCE_TYPES
from moto.ec2.responses.instances import InstanceResponse
from moto.ec2.utils import convert_tag_spec

FROM_TEMPLATE = [
    "ImageId",
    "InstanceType",
    "UserData",
    "KeyName",
    "BlockDeviceMappings",
    "SecurityGroupIds",
    "IamInstanceProfile",
    "MetadataOptions",
    "Monitoring",
    "InstanceMarketOptions",
]


def apply_template(ec2, params):
    data = ec2._get_template_from_args(params["LaunchTemplate"]).data
    for key in FROM_TEMPLATE:
        if key in data:
            params.setdefault(key, str(data[key]) if key == "UserData" else data[key])
    for interface in data.get("NetworkInterfaces", [])[:1]:
        if interface.get("Groups") and data.get("SecurityGroupIds"):
            message = "Network interfaces and an instance-level security groups may not be specified on the same request"
            raise EC2ClientError("InvalidParameterCombination", message)
        params.setdefault("SecurityGroupIds", interface.get("Groups", []))
        params.setdefault("AssociatePublicIpAddress", interface.get("AssociatePublicIpAddress"))


def check_launch(ec2, params):
    image_id, instance_type = params.get("ImageId"), params.get("InstanceType", "m1.small")
    images.parameters_of(ec2.region_name)
    image = ec2.amis.get(image_id)
    if image is None:
        raise EC2ClientError("InvalidAMIID.NotFound", f"The image id '[{image_id}]' does not exist")
    if instance_type not in INSTANCE_TYPES:
        raise EC2ClientError("InvalidParameterValue", f"Invalid value '{instance_type}' for InstanceType.")
    supported = INSTANCE_TYPES[instance_type]["ProcessorInfo"]["SupportedArchitectures"]
    if image.architecture and image.architecture not in supported:
        raise EC2ClientError(
            "InvalidParameterValue",
            f"The architecture '{','.join(supported)}' of the specified instance type does not match "
            f"the architecture '{image.architecture}' of the specified AMI.",
        )
    for group_id in params.get("SecurityGroupIds", []):
        group = ec2.get_security_group_from_id(group_id)
        if group is None:
            raise EC2ClientError("InvalidGroup.NotFound", f"The security group '{group_id}' does not exist")
        if "SubnetId" in params and ec2.get_subnet(params["SubnetId"]).vpc_id != group.vpc_id:
            message = f"Security group {group_id} and subnet {params['SubnetId']} belong to different networks."
            raise EC2ClientError("InvalidParameter", message)


def complete(ec2, instance, params):
    if "NetworkInterfaces" not in params:
        instance.nics[0].delete_on_termination = True
    # moto gives the profile to the first instance only.
    profile = params.get("IamInstanceProfile")
    if profile and instance.id not in ec2.iam_instance_profile_associations:
        ec2.associate_iam_instance_profile(instance.id, profile.get("Name"), profile.get("Arn"))
    if "LaunchTemplate" in params:
        tags = convert_tag_spec(ec2._get_template_from_args(params["LaunchTemplate"]).data.get("TagSpecifications", []))
        instance.nics[0].add_tags(tags.get("network-interface", {}))
        for device in instance.block_device_mapping.values():
            ec2.get_volume(device.volume_id).add_tags(tags.get("volume", {}))


@mend(InstanceResponse, "run_instances")
def run_instances(original, request):
    if "LaunchTemplate" in request.params:
        apply_template(request.ec2_backend, request.params)
    check_launch(request.ec2_backend, request.params)
    response = original(request)
    for instance in response.result.instances:
        complete(request.ec2_backend, instance, request.params)
    return response


def describe(ec2, instance):
    association = ec2.iam_instance_profile_associations.get(instance.id)
    roles = association.iam_instance_profile.roles if association else []
    machine = {
        "id": instance.id,
        "region": ec2.region_name,
        "zone": instance._placement.zone,
        "subnetId": instance.subnet_id,
        "privateIp": instance.private_ip,
        "privateDnsName": instance.private_dns_name,
        "instanceType": instance.instance_type,
        "lifecycle": instance.lifecycle or "on-demand",
        "image": images.by_id.get(instance.image_id),
        "roleArn": roles[0].arn if roles else None,
        "securityGroupIds": [group.id for group in instance.nics[0].group_set],
        "userData": str(instance.user_data or ""),
        "tags": ec2.tags.get(instance.id, {}),
    }
    return {key: value for key, value in machine.items() if value is not None}


def machines():
    """Every running instance, as the `Machine` of world.ts."""
    backends = ec2_backends[ACCOUNT_ID].values()
    return [describe(ec2, each) for ec2 in backends for each in ec2.all_instances() if each.state == "running"]
