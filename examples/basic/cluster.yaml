apiVersion: ekstack/v1
name: basic
region: us-east-1
kubernetesVersion: "1.36"
tags:
  team: platform

aws:
  accountId: "123456789012" # the sandbox's, so that a stray deploy bills nobody

vpc:
  cidr: 10.0.0.0/16
  zones: [us-east-1a, us-east-1b, us-east-1c]

cluster:
  publicAccessCidrs: [203.0.113.0/24] # where you deploy from
  deletionProtection: false

access:
  admins:
    - arn:aws:iam::123456789012:role/platform-admin

nodeGroups:
  system: # for the add-ons
    capacity: on-demand
    instanceTypes: [m6i.large]
    min: 2
    max: 3
    taints:
      CriticalAddonsOnly: "true:NoSchedule"
  workers:
    capacity: spot
    instanceFamily: general-purpose
    instanceSize: large
    min: 3
    max: 12
    labels:
      tier: web
