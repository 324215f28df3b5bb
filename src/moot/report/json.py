"""The review as JSON: the Report itself, without the diff."""

import json

import msgspec
from msgspec.structs import asdict

from moot.report.model import Report


def render(report: Report) -> str:
    files = [asdict(file) for file in report.files]
    for file in files:
        del file["hunks"]
    seats = [asdict(seat) | {"usage_known": seat.usage_known} for seat in report.reviewers]
    return as_json(asdict(report) | {"files": files, "reviewers": seats})


def as_json(document: object) -> str:
    """In ASCII, so that no control character reaches a terminal, and any file's name is valid."""
    return json.dumps(msgspec.to_builtins(document), indent=2) + "\n"
