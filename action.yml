name: moot
description: Review a pull request with a council of isolated reviewers.

inputs:
  seats:
    description: >-
      Seats, separated by white space. Give their keys in `env`; a missing one fails the job. With
      none, the council in `config` sits.
    default: ""
  config:
    description: The path of a settings file to trust. It is read from the target branch.
    default: ""
  fail-on:
    description: The least severity that fails the job. By default, what the settings say.
    default: ""
  max-cost:
    description: The most to spend on a run, in US dollars.
    default: ""
  post:
    description: Whether to comment on the pull request.
    default: "true"
  waiver-label:
    description: >-
      Adding this label accepts the waivers that the pull request adds, for the commit that is its
      head at that moment.
    default: moot:accept-waivers
  token:
    description: >-
      Reads and posts the comments. It needs `pull-requests: write` and, to resolve threads,
      `contents: write`.
    default: ${{ github.token }}
  rerun:
    description: >-
      For a workflow that comments start: the file name of the review's workflow. The action then
      reviews nothing, and reruns that workflow on `/moot dismiss`. It needs `actions: write`.
    default: ""

outputs:
  reports:
    description: A folder that holds review.json, review.sarif, review.html and review.md.
    value: ${{ steps.review.outputs.reports }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false

    # -I keeps Python from importing anything from the checkout.
    - name: Install moot
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/moot"
        "$RUNNER_TEMP/moot/bin/python" -I -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Rerun the review
      if: inputs.rerun
      shell: bash
      env:
        WORKFLOW: ${{ inputs.rerun }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: |
        "$RUNNER_TEMP/moot/bin/python" -I -m moot.forges.rerun "$WORKFLOW"

    - name: Read the trusted settings, and set up the sandbox if they need it
      if: ${{ !inputs.rerun }}
      shell: bash
      env:
        CONFIG: ${{ inputs.config }}
        BASE: ${{ github.event.pull_request.base.sha }}
      run: |
        if [[ -z $CONFIG || -z $BASE ]]; then exit 0; fi
        # The event's base may be long past. It does only where the checkout kept no credentials.
        if [[ -n $GITHUB_BASE_REF ]] && git fetch --quiet --no-tags origin "refs/heads/$GITHUB_BASE_REF"; then
          BASE=$(git rev-parse FETCH_HEAD)
        fi
        git cat-file -e "$BASE" || git fetch --quiet --no-tags origin "$BASE"
        git cat-file blob "$BASE:$CONFIG" > "$RUNNER_TEMP/moot.toml"
        needs_sandbox='import sys, tomllib
        run = tomllib.loads(sys.stdin.buffer.read().decode("utf-8-sig")).get("run")
        sys.exit(run is None or bool(run.get("wrapper")))'
        "$RUNNER_TEMP/moot/bin/python" -I -c "$needs_sandbox" < "$RUNNER_TEMP/moot.toml" || exit 0
        # A runner of your own is yours to set up. Without a sandbox, the review says what to do.
        if [[ $RUNNER_OS != Linux || $RUNNER_ENVIRONMENT != github-hosted ]]; then exit 0; fi
        sudo apt-get update -qq
        sudo apt-get install -qq --yes bubblewrap
        # From Ubuntu 24.04, AppArmor denies bubblewrap its user namespace. Older ones lack the key.
        sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0

    - id: review
      name: Review
      if: ${{ !inputs.rerun }}
      shell: bash
      env:
        SEATS: ${{ inputs.seats }}
        CONFIG: ${{ inputs.config }}
        FAIL_ON: ${{ inputs.fail-on }}
        MAX_COST: ${{ inputs.max-cost }}
        POST: ${{ inputs.post }}
        WAIVER_LABEL: ${{ inputs.waiver-label }}
        GITHUB_TOKEN: ${{ inputs.token }}
        BASE: ${{ github.event.pull_request.base.sha }}
        SECRETS: ${{ github.secret_source }}
        ACTION: ${{ github.event.action }}
        LABEL: ${{ github.event.label.name }}
      run: |
        if [[ -z $BASE ]]; then
          echo "::error::moot's action runs on pull_request or pull_request_target events"
          exit 2
        fi
        reports=$(mktemp -d "$RUNNER_TEMP/moot-reports.XXXXXX")
        echo "reports=$reports" >> "$GITHUB_OUTPUT"
        options=()
        for format in json:json sarif:sarif html:html markdown:md github:txt; do
          options+=(--format "${format%:*}" --output "$reports/review.${format#*:}")
        done
        set -f
        # GitHub gives a fork's run no keys, so it seats no model.
        if [[ $SECRETS == None ]]; then SEATS=; fi
        for seat in $SEATS; do options+=(--seat "$seat"); done
        if [[ -n $FAIL_ON ]]; then options+=(--fail-on "$FAIL_ON"); fi
        if [[ -n $MAX_COST ]]; then options+=(--max-cost "$MAX_COST"); fi
        if [[ $POST == true ]]; then options+=(--post); fi
        # The event of adding the label, not its presence: a later push must not ride on it.
        if [[ $ACTION == labeled && $LABEL == "$WAIVER_LABEL" ]]; then
          options+=(--accept-waivers)
        fi
        if [[ -n $CONFIG ]]; then options+=(--config "$RUNNER_TEMP/moot.toml"); fi

        # The runner obeys commands in the log, and the review quotes the pull request.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        code=0
        "$RUNNER_TEMP/moot/bin/moot" review "${options[@]}" --format terminal 2>&1 || code=$?
        echo "::$resume::"

        if [[ -f $reports/review.txt ]]; then cat "$reports/review.txt"; fi
        if [[ -f $reports/review.md ]]; then cat "$reports/review.md" >> "$GITHUB_STEP_SUMMARY"; fi
        exit "$code"
