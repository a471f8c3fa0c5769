# No way in from the internet, and none out.
apiVersion: ekstack/v1
name: private
region: us-east-1
kubernetesVersion: "1.36"

aws:
  accountId: "123456789012" # the sandbox's, so that a stray deploy bills nobody

vpc:
  zones: [us-east-1a, us-east-1b]
  nat: none # interface endpoints stand in
  endpoints: [secretsmanager]
  controlPlaneSubnets: true
  flowLogs: { traffic: all, retentionDays: 90 }

iam:
  path: /eks/

cluster:
  privateAccessCidrs: [10.0.0.0/8] # deploy from the VPC, or from a network joined to it
  supportType: standard
  zonalShift: true
  deletionProtection: false
  identityProvider:
    issuerUrl: https://login.example.com
    clientId: kubernetes
    groupsClaim: groups
    groupsPrefix: "sso:"

access:
  admins:
    - arn:aws:iam::123456789012:role/platform-admin

nodeGroups:
  workers:
    min: 2
    max: 6

# Charts' images come from here, such as from ECR's pull-through cache.
imageRegistry: 123456789012.dkr.ecr.us-east-1.amazonaws.com
