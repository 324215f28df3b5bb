"""The report for programs, and for `moot audit replay`."""

from typing import Any

import msgspec

from moot.audit.report import AuditReport

SCHEMA = 1


def render(report: AuditReport) -> str:
    return msgspec.json.format(msgspec.json.encode(document(report))).decode() + "\n"


def document(report: AuditReport) -> dict[str, Any]:
    """The report as plain values. A replay's pictures are left out: its actions remake them."""
    fields: dict[str, Any] = msgspec.to_builtins(report, enc_hook=lambda array: array.tolist())
    for part in (*fields["findings"], *fields["sections"]):
        for replay in part["replays"]:
            del replay["frames"], replay["charts"]
    # One audit gives one document, whatever its number of workers or the names of its outputs.
    del fields["command"]
    extra = fields.pop("extra")
    return {"schema": SCHEMA, **fields, **extra}
