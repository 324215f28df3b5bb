"""For the action: on `/moot dismiss`, runs a pull request's review workflow again.

A workflow that a comment starts can't change the result of the one that the required check names.
"""

import os
import sys
import time
from collections.abc import Mapping
from urllib.parse import quote

from msgspec import Struct

from moot.forges.api import Api
from moot.forges.dismiss_command import arguments
from moot.forges.find import ci_project
from moot.forges.github import GitHub, IssueRef, workflow_event
from moot.forges.model import ForgeError
from moot.text import one_line

PATIENCE = 25 * 60
"""In seconds. The example workflow's job ends after 30 minutes."""
PAUSE = 15
"""Polling this often stays far below a workflow's 1,000 requests an hour."""
_BY_HAND = "rerun the review from the pull request's checks"


class _Run(Struct):
    id: int
    event: str
    status: str | None
    run_attempt: int = 1
    pull_requests: list[IssueRef] | None = None
    """Empty for a fork's."""


class _Runs(Struct):
    workflow_runs: list[_Run]


def rerun(workflow: str, environ: Mapping[str, str]) -> str:
    """Says what was done."""
    project, event = ci_project(environ), workflow_event(environ)
    subject = event.pull_request or event.issue
    if not (project and subject and event.comment):
        raise ForgeError("`rerun` is for issue_comment and pull_request_review_comment events")
    api = Api(project, environ)
    github = GitHub(api, subject.number)
    if arguments(event.comment.body) is None or not github.may_dismiss(event.comment.author):
        return "this is no `/moot dismiss` from a person with write access"
    run = _latest(github, workflow)
    url = f"{github.repository}/actions/runs/{run.id}"
    # A run in progress may have read the comments already, and can't be rerun until it ends.
    for _ in range(PATIENCE // PAUSE):
        now = api.get(url, _Run)
        if now.run_attempt > run.run_attempt:
            return f"run {run.id} has already started again"
        if now.status == "completed":
            break
        time.sleep(PAUSE)
    try:
        api.send("POST", f"{url}/rerun")
    except ForgeError as error:
        if api.get(url, _Run).run_attempt == run.run_attempt:
            raise ForgeError(
                f"GitHub won't rerun run {run.id} (status {error.status}). That takes "
                f"`actions: write`, and a finished run under 30 days old; {_BY_HAND}, or push"
            ) from error
    return f"run {run.id} is running again"


def _latest(github: GitHub, workflow: str) -> _Run:
    head = github.pull_request().head
    url = f"{github.repository}/actions/workflows/{quote(workflow, safe='')}/runs?head_sha={head}"
    runs = [
        run
        for run in (github.api.find(f"{url}&per_page=100", _Runs) or _Runs([])).workflow_runs
        if run.event in ("pull_request", "pull_request_target")
        and (not run.pull_requests or IssueRef(github.number) in run.pull_requests)
    ]
    if not runs:
        raise ForgeError(f"{workflow} has no run for {head[:8]}; check `rerun`, and {_BY_HAND}")
    return max(runs, key=lambda run: run.id)


if __name__ == "__main__":
    try:
        print(f"moot: {rerun(sys.argv[1], os.environ)}")
    except ForgeError as error:
        sys.exit(f"moot: {one_line(str(error))}")
