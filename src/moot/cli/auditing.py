"""What the audit commands share."""

from collections.abc import Sequence
from functools import partial

from moot.audit.report import Report
from moot.audit.writers import render
from moot.cli.output import Output, write_verdict


def needs_frames(outputs: Sequence[Output]) -> bool:
    return any(output.format == "html" for output in outputs)


def print_audit(report: Report, outputs: Sequence[Output]) -> int:
    write = partial(render, report)
    return write_verdict(outputs, write, report.verdict, report.summary, report.exit_code)
