"""The EKS AMIs, and the public SSM parameters that name them. Only the combinations that AWS publishes exist."""

import hashlib
from datetime import datetime, timedelta, timezone
from itertools import product

from mend import ACCOUNT_ID, mend
from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami
from moto.ec2.responses.amis import AmisResponse
from moto.ssm.models import Parameter, SimpleSystemManagerBackend

VERSIONS = [f"1.{minor}" for minor in range(31, 38)]
ARCHITECTURES = ["x86_64", "arm64"]
OWNERS = {"al2023": "602401143452", "bottlerocket": "092701018921"}

by_id = {}
parameters_by_region = {}


def variants(version):
    """Yields each image's system, architecture, whether it is for NVIDIA, name, and folder in SSM."""
    for arch, kind in [*product(ARCHITECTURES, ["standard", "nvidia"]), ("x86_64", "neuron")]:
        folder = f"/aws/service/eks/optimized-ami/{version}/amazon-linux-2023/{arch}/{kind}/recommended"
        yield "al2023", arch, kind == "nvidia", f"amazon-eks-node-al2023-{arch}-{kind}-{version}", folder
    for arch, suffix in product(ARCHITECTURES, ["", "-nvidia", "-fips"]):
        folder = f"/aws/service/bottlerocket/aws-k8s-{version}{suffix}/{arch}/latest"
        name = f"bottlerocket-aws-k8s-{version}{suffix}-{arch.replace('arm64', 'aarch64')}"
        yield "bottlerocket", arch, suffix == "-nvidia", name, folder


def release(region, version, parameters, date):
    ec2 = ec2_backends[ACCOUNT_ID][region]
    for os, arch, nvidia, name, folder in variants(version):
        previous = parameters.get(f"{folder}/image_id")
        number = previous.version + 1 if previous else 1
        # The same in every sandbox, so that a test or an example can name one.
        image_id = "ami-" + hashlib.sha256(f"{region} {folder} {number}".encode()).hexdigest()[:17]
        stamp = f"{date + timedelta(days=number - 1):%Y%m%d}"
        label = stamp if os == "al2023" else f"1.{49 + number}.0"
        ec2.amis[image_id] = Ami(
            ec2,
            image_id,
            name=f"{name}-v{label}",
            owner_id=OWNERS[os],
            owner_alias="amazon",
            public=True,
            architecture=arch,
            virtualization_type="hvm",
            root_device_type="ebs",
            root_device_name="/dev/xvda",
            creation_date=f"{date:%Y-%m-%dT%H:%M:%S}.000Z",
            region_name=f"{region}a",
        )
        by_id[image_id] = dict(id=image_id, os=os, architecture=arch, kubernetesVersion=version, nvidia=nvidia)
        release_name = {"release_version": f"{version}.0-{label}"} if os == "al2023" else {"image_version": label}
        for key, value in {"image_id": image_id, **release_name}.items():
            path = f"{folder}/{key}"
            parameters[path] = Parameter(ACCOUNT_ID, path, value, "String", None, None, None, date, number, "text")


def parameters_of(region):
    if region not in parameters_by_region:
        parameters_by_region[region] = {}
        for version in VERSIONS:
            release(region, version, parameters_by_region[region], datetime.now(timezone.utc) - timedelta(days=21))
    return parameters_by_region[region]


def publish(region, version):
    release(region, version, parameters_of(region), datetime.now(timezone.utc))


@mend(SimpleSystemManagerBackend, "get_parameter")
def get_parameter(original, ssm, name):
    if name.startswith(("/aws/service/eks/", "/aws/service/bottlerocket/")):
        return parameters_of(ssm.region_name).get(name)
    return original(ssm, name)


@mend(SimpleSystemManagerBackend, "get_parameters")
def get_parameters(original, ssm, names):
    ours = parameters_of(ssm.region_name)
    return {**original(ssm, names), **{name: ours[name] for name in names if name in ours}}


@mend(AmisResponse, "describe_images")
def describe_images(original, request):
    parameters_of(request.region)
    return original(request)
