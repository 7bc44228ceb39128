# Carries a merged change through a fleet's soaks and windows, under its review. A run with nothing due changes nothing.
# Copy it to .github/workflows/, beside review.yml and apply.yml.
name: Cluster rollout

on:
  # At least as often as the shortest window is long: GitHub may start a scheduled run late, or drop it.
  schedule:
    - cron: "7 * * * *"
  workflow_dispatch:

permissions:
  contents: read
  actions: read
  pull-requests: read

defaults:
  run:
    shell: bash

jobs:
  rollout:
    runs-on: ubuntu-latest
    # The group of apply.yml, since both need the stack's lock.
    concurrency:
      group: cluster-apply-prod
      cancel-in-progress: false
    steps:
      - name: Fetch the review of the last merge
        id: review
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # Reviews expire, and that matters only if something is left to roll out.
          none() { echo "missing=$1" >> "$GITHUB_OUTPUT"; exit 0; }
          # Not this run's own commit, which is an old one if the run is repeated.
          MAIN=$(gh api "repos/$GH_REPO/commits/main" --jq .sha)
          export MAIN
          echo "commit=$MAIN" >> "$GITHUB_OUTPUT"
          merged=$(gh api "repos/$GH_REPO/commits/$MAIN/pulls" --jq '
            map(select(.merged_at and .merge_commit_sha == env.MAIN))[0] // empty | "\(.number) \(.head.sha)"')
          read -r NUMBER HEAD_SHA <<< "$merged"
          [[ -n $NUMBER ]] || none "$MAIN was not merged from a pull request, so it has no review."
          # A fork can change review.yml, so its runs do not count. An earlier run never stands in for the last one.
          last=$(gh api "repos/$GH_REPO/actions/workflows/review.yml/runs?event=pull_request&head_sha=$HEAD_SHA" --jq '
            .workflow_runs | map(select(.head_repository.full_name == env.GH_REPO)) | max_by(.id) // empty
            | "\(.id) \(.run_attempt) \(.status)"')
          read -r run attempt status <<< "$last"
          [[ -n $run ]] || none "review.yml has not run for $HEAD_SHA in this repository."
          [[ $status == completed ]] || none "The review of $HEAD_SHA has not finished. Read it, then run this job again."
          gh run download "$run" --name "cluster-review-$NUMBER-$attempt" --dir "$RUNNER_TEMP/review" ||
            none "Run $run kept no review: it failed, or its artifact has expired. Run it again, read it, then run this job again."

      - uses: actions/checkout@v4
        with:
          ref: ${{ steps.review.outputs.commit }}
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - uses: pulumi/actions@v6
      - run: npm ci

      - name: Without a review, fail if a cluster has a change left
        if: steps.review.outputs.missing
        env:
          MISSING: ${{ steps.review.outputs.missing }}
          PCDK_PLAN: json
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          : "${OS_AUTH_URL:?Set this repository variable}"
          pulumi preview --stack prod --json --show-replacement-steps | npx --no pcdk review --fail-on any ||
            { echo "::error::$MISSING"; exit 1; }

      - name: Go on with the rollout
        if: ${{ !steps.review.outputs.missing }}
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
