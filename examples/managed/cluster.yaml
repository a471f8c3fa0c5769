# Node groups that EKS manages.
apiVersion: ekstack/v1
name: managed
region: us-east-1
kubernetesVersion: "1.36"

aws:
  accountId: "123456789012" # the sandbox's, so that a stray deploy bills nobody

vpc:
  zones: [us-east-1a, us-east-1b]
  nat: single

cluster:
  publicAccessCidrs: [203.0.113.0/24] # where you deploy from
  deletionProtection: false

access:
  admins:
    - arn:aws:iam::123456789012:role/platform-admin

managedNodeGroups:
  system: # for the add-ons
    min: 2
    max: 3
    repair: true
    taints:
      CriticalAddonsOnly: "true:NoSchedule"

  workers:
    capacity: spot
    os: bottlerocket
    architecture: arm64
    min: 1
    max: 10
    maxUnavailable: 25%
    volume:
      size: 100
    labels:
      tier: web
    tags:
      cost-center: web
