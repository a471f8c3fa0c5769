"""An instance has its image's disks, changed by its own mappings. moto knows nothing of the image's."""

import images
from mend import mend
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.responses.instances import InstanceResponse


def sizes_in(image):
    if image["os"] == "al2023":
        return {"/dev/xvda": 20}
    return {"/dev/xvda": 4, "/dev/xvdb": 18} if image["nvidia"] else {"/dev/xvda": 2, "/dev/xvdb": 20}


@mend(InstanceResponse, "_parse_block_device_mapping")
def parse_block_device_mapping(original, request):
    image = images.by_id.get(request.params.get("ImageId"))
    if image is None:
        return original(request)
    sizes = sizes_in(image)
    disks = {name: {"VolumeSize": size, "VolumeType": "gp3"} for name, size in sizes.items()}
    for mapping in request.params.get("BlockDeviceMappings", []):
        name = mapping["DeviceName"]
        disks[name] = {**disks.get(name, {}), **mapping.get("Ebs", {})}
        size = disks[name].get("VolumeSize")
        if size is None and "SnapshotId" not in disks[name]:
            raise EC2ClientError("MissingParameter", "The request must contain the parameter size or snapshotId")
        if name in sizes and size < sizes[name]:
            message = f"Volume of size {size}GB is smaller than snapshot, expect size >= {sizes[name]}GB"
            raise EC2ClientError("InvalidBlockDeviceMapping", message)
    return [{"DeviceName": name, "Ebs": {"DeleteOnTermination": True, **disk}} for name, disk in disks.items()]
