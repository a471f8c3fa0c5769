# The sandbox's tools. `ekstack-sandbox` installs them on first use, into a cache keyed by this file's hash.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - terraform=1.15.5
  - opentofu=1.11.5
  # The versions that the @cdktf/provider-* packages pin.
  - terraform-provider-aws=6.25.0
  - terraform-provider-kubernetes=2.38.0
  - terraform-provider-helm=3.1.1
  - awscli=2.36.47
  - kubernetes-client=1.34.3
  - kubernetes-helm=3.19.0
  - kubernetes-server=1.34.3
  - etcd=3.4.16
  - actionlint=1.7.12
  # test-infra/sandbox/moto patches this very version.
  - moto=5.1.22
  - python=3.12
  - flask=3.1
  - flask-cors=6.0
