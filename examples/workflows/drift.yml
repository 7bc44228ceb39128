# Fails each night on which a cluster differs from the program, or gives a warning. It writes to neither the clusters
# nor the state. Copy it to .github/workflows/.
name: Cluster drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  drift:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - uses: pulumi/actions@v6
      - run: npm ci

      - name: Say what the next `pulumi up --refresh` would do
        env:
          PCDK_PLAN: json
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          pulumi preview --stack prod --refresh --json --show-replacement-steps |
            npx --no pcdk review --fail-on any,warnings |
            tee -a "$GITHUB_STEP_SUMMARY"
