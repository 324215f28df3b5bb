"""The findings for code scanning, or for `moot review` when an audit sits as a reviewer."""

from hashlib import sha256

from moot.audit.report import AuditFinding, AuditReport
from moot.report import sarif

_LEVELS = {"hack": "error", "trap": "warning", "note": "note"}


def render(report: AuditReport) -> str:
    rules = {_rule(report, found): found.kind.replace("-", " ") for found in report.findings}
    # No results and a successful run would read as a pass.
    invocation = {
        "executionSuccessful": report.verdict != "inconclusive",
        "toolExecutionNotifications": [
            {"level": "note", "message": sarif.message(text)}
            for text in (report.summary, *report.notes)
        ],
    }
    return sarif.log(
        [_result(report, finding) for finding in report.findings],
        rules,
        invocations=[invocation],
        properties={"verdict": report.verdict},
    )


def _rule(report: AuditReport, finding: AuditFinding) -> str:
    return f"audit-{report.audit}/{finding.kind}"


def _result(report: AuditReport, finding: AuditFinding) -> sarif.Json:
    lines = [finding.title, finding.detail, str(finding.effect or "")]
    lines += [f"{item.caption}: {item.text!r}" for item in finding.evidence]
    lines += map(str, finding.replays)
    place = finding.location or report.location
    identity = repr((report.subject, finding.kind, finding.location and finding.location.path))
    return sarif.result(
        _rule(report, finding),
        _LEVELS[finding.level],
        "\n".join(filter(None, lines)),
        sha256(identity.encode()).hexdigest()[:16],
        place.path if place else None,
        place.line if place else None,
    )
