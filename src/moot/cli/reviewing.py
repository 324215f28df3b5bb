"""The steps that the review commands share: read a patch, sit, print."""

import asyncio
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from moot.change.git import Repository
from moot.change.limits import MAX_PATCH_BYTES
from moot.change.model import Change
from moot.cli.output import Output, write_verdict
from moot.cli.progress import showing_progress
from moot.council.options import Options
from moot.council.pipeline import run_council
from moot.council.plan import Plan, make_plan
from moot.errors import UsageError
from moot.report.model import Report
from moot.report.writers import render


def read_input(name: str, cure: str = "check the path") -> bytes:
    """A file or, for `-`, standard input; one byte past the limit at most."""
    try:
        if name == "-":
            return sys.stdin.buffer.read(MAX_PATCH_BYTES + 1)
        with Path(name).open("rb") as file:
            return file.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise UsageError(f"can't read {name}: {error.strerror}; {cure}") from error


def sit(plan: Plan) -> Report:
    if not (plan.roster.names or plan.workspace.runner):
        return asyncio.run(run_council(plan))
    with showing_progress() as progress:
        return asyncio.run(run_council(plan, progress))


def print_report(report: Report, outputs: Sequence[Output]) -> int:
    code = report.verdict.exit_code
    return write_verdict(outputs, partial(render, report), report.verdict, report.summary, code)


def review_and_print(change: Change, repository: Repository) -> int:
    """With the configured council, in the terminal. Gives the exit code."""
    report = sit(make_plan(change, repository.root, Options()))
    return print_report(report, [Output("terminal", None)])
