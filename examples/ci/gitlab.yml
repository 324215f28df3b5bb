# Add to .gitlab-ci.yml, point MOOT_SOURCE at your copy of moot, and set these CI/CD variables.
# Clear "Protect variable" on each, or a merge request's pipeline won't get it.
#   MOOT_SEATS     seats, separated by spaces; and a masked variable for each one's key
#   GITLAB_TOKEN   masked, for the comments that keep issues open; with the api scope and the
#                  Developer role. Use a project access token or, on GitLab.com's free tier, a bot
#                  account's personal access token
#   MOOT_CONFIG    optional; a settings file to trust, such as moot.toml, read from the target
#
# No comment starts a pipeline, so after a reply of `/moot dismiss`, retry this job.
#
# A fork's pipeline runs in the fork, without them. The built-in reviewers still sit, and the
# review arrives as a Code Quality report.
moot:
  image: python:3.13
  interruptible: true
  resource_group: moot-$CI_MERGE_REQUEST_IID
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    MOOT_SOURCE: git+https://HOST/OWNER/moot.git@COMMIT
  script:
    # -I keeps Python from importing anything from the checkout.
    - python -I -m pip install --quiet "$MOOT_SOURCE"
    - |
      needs_sandbox='import sys, tomllib
      run = tomllib.loads(sys.stdin.buffer.read().decode("utf-8-sig")).get("run")
      sys.exit(run is None or bool(run.get("wrapper")))'
      set --
      if [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        for seat in $MOOT_SEATS; do set -- "$@" --seat "$seat"; done
        if [ "$#" = 0 ]; then
          echo "MOOT_SEATS did not reach this job. Set it, and clear its 'Protect variable' box." >&2
          exit 2
        fi
        set -- "$@" --post
        if [ -n "$MOOT_CONFIG" ]; then
          # Not the merge base, which the author chooses.
          git fetch --quiet --no-tags origin "refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
          settings=$(mktemp)
          git cat-file blob "FETCH_HEAD:$MOOT_CONFIG" > "$settings"
          set -- "$@" --config "$settings"
          # The sandbox for [run]. Under Docker, it also needs a privileged runner.
          if python -I -c "$needs_sandbox" < "$settings"; then
            apt-get update -qq
            apt-get install -qq --yes bubblewrap
          fi
        fi
      fi
      # The checkout is untrusted, and could hold a link where a report is to go.
      rm -rf moot-reports && mkdir moot-reports
      moot review "$@" --format gitlab --output moot-reports/code-quality.json \
        --format html --output moot-reports/review.html --format terminal
  artifacts:
    when: always
    expose_as: moot review
    paths: [moot-reports/review.html]
    reports:
      codequality: moot-reports/code-quality.json

# GitLab shows a merge request's Code Quality report only if the target branch has one to compare.
moot-baseline:
  image: python:3.13
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_STRATEGY: none
  script:
    - echo '[]' > moot-baseline.json
  artifacts:
    expire_in: never
    reports:
      codequality: moot-baseline.json
