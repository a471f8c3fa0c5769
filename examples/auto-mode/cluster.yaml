# EKS Auto Mode brings its own nodes, network, DNS, storage and load balancing.
apiVersion: ekstack/v1
name: auto-mode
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
  autoMode: true

access:
  admins:
    - arn:aws:iam::123456789012:role/platform-admin
