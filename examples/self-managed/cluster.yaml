# Self-managed groups: spot, Bottlerocket on arm64, and GPUs with NVMe disks.
apiVersion: ekstack/v1
name: self-managed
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

nodeGroups:
  system: # for the add-ons
    os: bottlerocket
    architecture: arm64
    min: 2
    max: 2
    autoscaling: false
    taints:
      CriticalAddonsOnly: "true:NoSchedule"
    bottlerocket:
      settings:
        kernel:
          sysctl:
            net.core.somaxconn: "4096"

  spot:
    capacity: spot
    instanceFamily: compute-optimized
    instanceSize: xlarge
    min: 1 # min and max are totals over all zones
    max: 9
    labels:
      tier: web
    kubelet:
      maxPods: 50
    userData: |
      #!/bin/bash
      echo "joined as ${HOSTNAME}" > /etc/motd

  gpu:
    instanceTypes: [g6.xlarge, g5.xlarge] # these choose the NVIDIA image
    instanceStorage: true # images and pods' files go on the NVMe disks
    zones: [us-east-1a]
    min: 1
    max: 4
    taints:
      nvidia.com/gpu: NoSchedule
    policyArns: # gives the group a role of its own
      - arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy
