"""moto's launch templates mix their own tags into their data, forget later tags, and stop listing at fifteen."""

import base64

from mend import mend
from moto.ec2.exceptions import EC2ClientError
from moto.ec2.models.launch_templates import LaunchTemplate
from moto.ec2.responses.launch_templates import LaunchTemplates
from moto.ec2.utils import parse_user_data

MAX_USER_DATA = 16384

LaunchTemplate.tags = property(LaunchTemplate.get_tags, lambda template, tags: None)


@mend(LaunchTemplate, "create_version")
def create_version(original, template, data, description):
    specifications = [spec for spec in data.pop("TagSpecifications", []) if spec["ResourceType"] != "launch-template"]
    if specifications:
        data["TagSpecifications"] = specifications
    user_data = data.pop("UserData", None)
    if user_data:
        data["UserData"] = parse_user_data(str(user_data))
        if len(base64.b64decode(str(user_data))) > MAX_USER_DATA:
            raise EC2ClientError("InvalidUserData.Malformed", f"User data is limited to {MAX_USER_DATA} bytes.")
    return original(template, data, description)


@mend(LaunchTemplates, "create_launch_template_version")
def create_version_from_source(original, request):
    source = request.params.get("SourceVersion")
    if source:
        inherited = request.ec2_backend._get_template_from_args({**request.params, "Version": source}).data
        request.params["LaunchTemplateData"] = {**inherited, **request.params.get("LaunchTemplateData", {})}
    return original(request)


def list_all(original, request):
    request.params["MaxResults"] = 10_000
    return original(request)


mend(LaunchTemplates, "describe_launch_templates")(list_all)
mend(LaunchTemplates, "describe_launch_template_versions")(list_all)
