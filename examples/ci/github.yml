# Save as .github/workflows/moot.yml, and put your copy of moot in place of OWNER/moot@COMMIT.
# Add github-replies.yml too, so that `/moot dismiss` reruns this.
name: moot

on:
  pull_request:
    # Don't skip the job for other labels: GitHub counts a skipped check as passed.
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: write # only to resolve threads; with `read`, they are marked and left open
  pull-requests: write

concurrency:
  group: moot-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      SEATS: anthropic:claude-sonnet-5-6 openai:gpt-6.2-sol gemini:gemini-3.8-flash
    steps:
      - uses: actions/checkout@v6

      # A fork's run, and Dependabot's, gets none of these keys. The built-in reviewers still sit,
      # and the review arrives as annotations and as the job's summary. Any other run fails if a
      # seat's key is missing.
      - uses: OWNER/moot@COMMIT
        id: moot
        with:
          seats: ${{ github.secret_source == 'Actions' && env.SEATS || '' }}
          # config: moot.toml   # to trust its commands and its [run] table
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}

      - uses: actions/upload-artifact@v6
        if: ${{ !cancelled() && steps.moot.outputs.reports }}
        with:
          name: moot
          path: ${{ steps.moot.outputs.reports }}
