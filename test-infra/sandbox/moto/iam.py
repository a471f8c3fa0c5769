"""The account starts with the role that the sandbox's user is."""

import json

from mend import ACCOUNT_ID, mend
from moto.iam.models import IAMBackend

TRUST = {
    "Version": "2012-10-17",
    "Statement": [
        {"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": f"arn:aws:iam::{ACCOUNT_ID}:root"}}
    ],
}


@mend(IAMBackend, "__init__")
def start_with_admin(original, iam, *args, **kwargs):
    original(iam, *args, **kwargs)
    iam.create_role("platform-admin", json.dumps(TRUST), "/", None, "The sandbox's user", [], "3600")
