# No nodes to look after: every pod runs on Fargate, CoreDNS too.
apiVersion: ekstack/v1
name: fargate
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

fargateProfiles:
  system:
    selectors:
      - namespace: kube-system
  apps:
    selectors:
      - namespace: default
      - namespace: team-*
        labels:
          compute: fargate
