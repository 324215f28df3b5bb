"""The review as JSON: the Report itself, without the diff."""

import json

import msgspec

from moot.report.model import Report


def render(report: Report) -> str:
    document = msgspec.to_builtins(report)
    for file in document["files"]:
        del file["hunks"]
    for written, seat in zip(document["reviewers"], report.reviewers, strict=True):
        written["usage_known"] = seat.usage_known
    # ASCII only, so that no control character reaches a terminal.
    return json.dumps(document, indent=2) + "\n"
