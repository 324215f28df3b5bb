# Add to .gitlab-ci.yml, point MOOT_SOURCE at your copy of moot, and set these CI/CD variables:
#   MOOT_SEATS     seats, separated by spaces; and a masked variable for each one's key
#   GITLAB_TOKEN   masked; a project access token with the api scope and the Developer role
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
      set --
      if [ "$CI_MERGE_REQUEST_SOURCE_PROJECT_ID" = "$CI_MERGE_REQUEST_PROJECT_ID" ]; then
        set -- --post
        for seat in $MOOT_SEATS; do set -- "$@" --seat "$seat"; done
      fi
      # The checkout is untrusted, and could hold a link where a report is to go.
      rm -rf moot-reports && mkdir moot-reports
      moot review "$@" --format gitlab --output moot-reports/code-quality.json \
        --format html --output moot-reports/review.html --format terminal
  artifacts:
    when: always
    paths: [moot-reports/review.html]
    reports:
      codequality: moot-reports/code-quality.json
