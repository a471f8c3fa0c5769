"""CloudWatch Logs takes a key only if the key's policy lets it in. moto takes any, and cannot change it."""

import json
from fnmatch import fnmatchcase

from mend import mend
from moto.kms.models import kms_backends
from moto.logs.exceptions import LogsClientError, ResourceNotFoundException
from moto.logs.models import LogsBackend
from moto.logs.responses import LogsResponse


def as_list(value):
    return value if isinstance(value, list) else [value]


def admits(statement, region, group_arn):
    principal = statement.get("Principal")
    services = as_list(principal.get("Service", [])) if isinstance(principal, dict) else []
    contexts = [test.get("kms:EncryptionContext:aws:logs:arn", "*") for test in statement.get("Condition", {}).values()]
    return (
        statement["Effect"] == "Allow"
        and any(service.startswith((f"logs.{region}.amazonaws.com", "logs.amazonaws.com")) for service in services)
        and all(any(fnmatchcase(group_arn, pattern) for pattern in as_list(each)) for each in contexts)
    )


def check_key(logs, name, key_arn):
    group_arn = f"arn:{logs.partition}:logs:{logs.region_name}:{logs.account_id}:log-group:{name}"
    keys = kms_backends[logs.account_id][logs.region_name].keys.values()
    policies = [json.loads(key.policy) for key in keys if key.arn == key_arn and key.key_state == "Enabled"]
    if not any(admits(each, logs.region_name, group_arn) for policy in policies for each in as_list(policy["Statement"])):
        message = f"The specified KMS key does not exist or is not allowed to be used with Arn '{group_arn}'"
        raise LogsClientError("AccessDeniedException", message)


@mend(LogsBackend, "create_log_group")
def create_log_group(original, logs, name, tags, **kwargs):
    if kwargs.get("kmsKeyId"):
        check_key(logs, name, kwargs["kmsKeyId"])
    return original(logs, name, tags, **kwargs)


def set_key(request):
    name, key_arn = request._get_param("logGroupName"), request._get_param("kmsKeyId")
    if name not in request.logs_backend.groups:
        raise ResourceNotFoundException()
    if key_arn:
        check_key(request.logs_backend, name, key_arn)
    request.logs_backend.groups[name].kms_key_id = key_arn
    return ""


LogsResponse.associate_kms_key = LogsResponse.disassociate_kms_key = set_key
