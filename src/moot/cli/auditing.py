"""What the audit commands share."""

from collections.abc import Sequence
from functools import partial

from moot.audit.report import Report
from moot.audit.writers import render
from moot.cli.output import Output, say_verdict, write_outputs


def needs_frames(outputs: Sequence[Output]) -> bool:
    return any(output.format == "html" for output in outputs)


def print_audit(report: Report, outputs: Sequence[Output]) -> int:
    write_outputs(outputs, partial(render, report))
    say_verdict(outputs, report.verdict, report.summary)
    return report.exit_code
