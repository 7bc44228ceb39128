# Posts what a pull request does to machines, and keeps that review for apply.yml. Copy it to .github/workflows/.
name: Cluster review

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: cluster-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  review:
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

      - name: Preview
        id: preview
        env:
          PCDK_PLAN: json
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          # Optional. With a login the server checks each change, and machine counts are live.
          OS_AUTH_URL: ${{ vars.OS_AUTH_URL }}
          OS_USERNAME: ${{ secrets.OS_USERNAME }}
          OS_PASSWORD: ${{ secrets.OS_PASSWORD }}
          OS_PROJECT_NAME: ${{ vars.OS_PROJECT_NAME }}
        run: |
          # Without it, the password would go to whichever host the program names.
          [[ -z $OS_PASSWORD ]] || : "${OS_AUTH_URL:?Set this repository variable}"
          pulumi preview --stack prod --json --show-replacement-steps > preview.json || failed=1
          # A failed preview's errors are inside the file, and this prints them.
          npx --no pcdk review preview.json > review.md
          npx --no pcdk review preview.json --json > approved.json
          exit "${failed:-0}"

      # Also after a failure, so that no earlier review stays up as if it were current.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          OUTCOME: ${{ steps.preview.outcome }}
        run: |
          if [[ $OUTCOME != success ]]; then
            echo "The preview failed, so there is no cluster review. See the job's log." > review.md
          fi
          # Every workflow comments as the same user, so a marker tells which comment is this one's.
          export MARKER='<!-- pcdk review: prod -->'
          { echo "$MARKER"; cat review.md; } > comment.md
          ids=$(gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" \
            --jq '.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARKER))) | .id')
          if [[ -n $ids ]]; then
            gh api --silent --method PATCH "repos/$GH_REPO/issues/comments/${ids##*$'\n'}" --field body=@comment.md
          else
            gh pr comment "$NUMBER" --body-file comment.md
          fi

      # Only a review that was posted is kept. With the attempt in its name, a rerun that fails leaves none to apply.
      - name: Keep the review
        uses: actions/upload-artifact@v4
        with:
          name: cluster-review-${{ github.event.pull_request.number }}-${{ github.run_attempt }}
          path: approved.json
          if-no-files-found: error

      - name: Fail if machines are deleted
        run: npx --no pcdk review preview.json --fail-on deletes,replaces > /dev/null
