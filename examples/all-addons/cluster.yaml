# Every add-on, and each kind of workload of your own.
apiVersion: ekstack/v1
name: all-addons
region: us-east-1
kubernetesVersion: "1.36"
tags:
  team: platform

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
  system: # every add-on tolerates this taint
    instanceTypes: [m6i.xlarge]
    min: 2
    max: 3
    taints:
      CriticalAddonsOnly: "true:NoSchedule"
  gpu: # turns on nvidia-device-plugin
    instanceTypes: [g5.xlarge]
    min: 1
    max: 2
    taints:
      nvidia.com/gpu: NoSchedule

addons: # beside those that are on by default
  vpc-cni:
    prefixDelegation: true
    networkPolicy: true
  aws-load-balancer-controller: true
  nginx-ingress:
    scheme: internet-facing
  prometheus-node-exporter: true
  node-local-dns: true
  external-dns:
    zoneIds: [Z0123456789ABCDEFGHIJ]
  cert-manager:
    zoneIds: [Z0123456789ABCDEFGHIJ]
  karpenter:
    nodePools:
      general:
        capacity: mixed
        limits: { cpu: 200 }

eksAddons: # any other, by its name in EKS
  amazon-cloudwatch-observability:
    serviceAccount: amazon-cloudwatch/cloudwatch-agent
    policyArns: [arn:aws:iam::aws:policy/CloudWatchAgentServerPolicy]
    configuration:
      containerLogs: { enabled: false }

storageClasses:
  cold-storage: false
  database:
    reclaimPolicy: Retain
    parameters: { iops: 6000 }

serviceAccounts:
  apps/reports:
    statements:
      - Action: s3:GetObject
        Resource: arn:aws:s3:::example-reports/*

charts:
  greeter:
    path: charts/greeter
    namespace: apps
    values:
      greeting: Hello from ${HOME}, {{ $labels.instance }} # arrives as written
      role: { ekstackRef: serviceAccounts.apps/reports.roleArn }

manifests:
  backups: # a CRD and one of its resources
    namespace: apps
    files: [manifests]
  issuers:
    objects:
      - apiVersion: cert-manager.io/v1
        kind: ClusterIssuer
        metadata: { name: self-signed }
        spec: { selfSigned: {} }
