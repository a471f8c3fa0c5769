# Copy to .github/workflows/ in the repository that holds cluster.yaml and a package.json with ekstack.
# The config needs a state bucket, and the runner must be able to reach the cluster's endpoint.
name: cluster

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * *"

permissions:
  contents: read
  id-token: write # for AWS credentials by OIDC

env:
  AWS_REGION: us-east-1

jobs:
  plan:
    # A fork gets no credentials.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      id-token: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ env.AWS_REGION }}
      - run: npx ekstack plan --markdown > plan.md
      - name: Comment with the plan, also when it is refused
        if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          if [ -s plan.md ]; then
            gh pr comment "$NUMBER" --body-file plan.md --edit-last --create-if-none
          fi

  apply:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: production
    # A second merge waits, where the lease would refuse it.
    concurrency: { group: cluster, cancel-in-progress: false }
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.APPLY_ROLE_ARN }}
          aws-region: ${{ env.AWS_REGION }}
      # It stops before the hour's credentials expire. Add --prune if a merge may delete a node group.
      - run: npx ekstack apply --yes --timeout 55m

  drift:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22, cache: npm }
      - uses: hashicorp/setup-terraform@v3
        with: { terraform_version: 1.15.5, terraform_wrapper: false }
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.PLAN_ROLE_ARN }}
          aws-region: ${{ env.AWS_REGION }}
      # Exit 2 (drifted) and 1 (could not tell) both fail the job.
      - run: npx ekstack drift
