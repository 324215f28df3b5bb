"""The steps that the review commands share: sit, and print."""

import asyncio
from collections.abc import Sequence
from functools import partial

from moot.change.git import Repository
from moot.change.model import Change
from moot.cli.output import Output, write_verdict
from moot.cli.progress import showing_progress
from moot.council.options import Options
from moot.council.pipeline import run_council
from moot.council.plan import Plan, make_plan
from moot.findings import Verdict
from moot.report.model import Report
from moot.report.writers import render


def sit(plan: Plan, outputs: Sequence[Output]) -> Report:
    def load_writers() -> None:
        for output in outputs:
            render(Report(verdict=Verdict.PASS, summary=""), output.format)

    if not (plan.roster.names or plan.workspace.runner):
        return asyncio.run(run_council(plan))
    with showing_progress() as progress:
        return asyncio.run(run_council(plan, progress, load_writers))


def print_report(report: Report, outputs: Sequence[Output]) -> int:
    code = report.verdict.exit_code
    return write_verdict(outputs, partial(render, report), report.verdict, report.summary, code)


def review_and_print(change: Change, repository: Repository) -> int:
    """With the configured council, in the terminal. Gives the exit code."""
    outputs = [Output("terminal", None)]
    return print_report(sit(make_plan(change, repository.root, Options()), outputs), outputs)
