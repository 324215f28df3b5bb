# Save as .github/workflows/moot-replies.yml. On `/moot dismiss`, it reruns moot.yml, whose job is
# the required check. Keep the two files apart: a job that a comment skips would count as passed.
name: moot replies

on:
  issue_comment:
  pull_request_review_comment:

permissions:
  actions: write
  pull-requests: read

jobs:
  rerun:
    # This only saves runners. moot itself checks who wrote the comment, and what it says.
    if: >-
      (github.event.pull_request || github.event.issue.pull_request) &&
      github.event.comment.user.type == 'User' &&
      contains(github.event.comment.body, '/moot dismiss')
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: OWNER/moot@COMMIT
        with:
          rerun: moot.yml
