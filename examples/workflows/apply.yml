# Applies a merged pull request under its last review: clusters change as that review lists, or less.
# Copy it to .github/workflows/, beside review.yml.
name: Cluster apply

on:
  pull_request:
    types: [closed]
    branches: [main]

permissions:
  contents: read
  actions: read

defaults:
  run:
    shell: bash

jobs:
  apply:
    if: github.event.pull_request.merged
    runs-on: ubuntu-latest
    # On the job, so that a pull request that is closed unmerged does not displace an apply that is waiting.
    concurrency:
      group: cluster-apply-prod
      cancel-in-progress: false
    steps:
      - name: Fetch the last review
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          HEAD_SHA: ${{ github.event.pull_request.head.sha }}
        run: |
          fail() { echo "::error::$1"; exit 1; }
          # A fork can change review.yml, so its runs do not count. An earlier run never stands in for the last one.
          last=$(gh api "repos/$GH_REPO/actions/workflows/review.yml/runs?event=pull_request&head_sha=$HEAD_SHA" --jq '
            .workflow_runs | map(select(.head_repository.full_name == env.GH_REPO)) | max_by(.id) // empty
            | "\(.id) \(.run_attempt) \(.status)"')
          read -r run attempt status <<< "$last"
          [[ -n $run ]] || fail "review.yml has not run for $HEAD_SHA in this repository."
          [[ $status == completed ]] || fail "The review of $HEAD_SHA has not finished. Read it, then run this job again."
          gh run download "$run" --name "cluster-review-$NUMBER-$attempt" --dir "$RUNNER_TEMP/review" ||
            fail "Run $run kept no review: it failed, or its artifact has expired. Run it again, read it, then run this job again."

      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.merge_commit_sha }}
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - uses: pulumi/actions@v6
      - run: npm ci

      - name: Apply
        env:
          PCDK_APPROVED: ${{ runner.temp }}/review/approved.json
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          # Without it, the password would go to whichever host the program names.
          : "${OS_AUTH_URL:?Set this repository variable}"
          pulumi up --stack prod --yes
