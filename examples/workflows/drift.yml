# Each night, asks three questions about the fleet, and fails if any answer is bad. It writes to neither the clusters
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
        id: install

      - name: What has happened to the clusters outside Pulumi?
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          # Without it, the password would go to whichever host the program names.
          : "${OS_AUTH_URL:?Set this repository variable}"
          npx --no pcdk drift --stack prod | tee -a "$GITHUB_STEP_SUMMARY"

      # Drift compares with state. This compares with the program, so it also finds a change that was merged and never
      # applied, or is still rolling out, and drift that a refresh has taken into state.
      - name: Does the program match the clusters?
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          PCDK_PLAN: json
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          : "${OS_AUTH_URL:?Set this repository variable}"
          pulumi preview --stack prod --refresh --json --show-replacement-steps |
            npx --no pcdk review --fail-on any,warnings |
            tee -a "$GITHUB_STEP_SUMMARY"

      # Doctor reads no stack, so the login has to name the region. For more regions or tenants, repeat this step.
      - name: Could each pool replace a machine tonight?
        if: ${{ !cancelled() && steps.install.outcome == 'success' }}
        env:
          OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
          OS_REGION_NAME: ${{ vars.OS_REGION_NAME }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          : "${OS_AUTH_URL:?Set this repository variable}"
          npx --no pcdk doctor
