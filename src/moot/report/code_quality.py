"""GitLab's Code Quality report, which it shows on a merge request with no token."""

from moot.findings import Severity
from moot.report.diagnostics import diagnostics, first_path
from moot.report.json import as_json
from moot.report.model import Report
from moot.text import one_line, printable

_SEVERITIES = {
    Severity.LOW: "minor",
    Severity.MEDIUM: "major",
    Severity.HIGH: "critical",
    Severity.CRITICAL: "blocker",
}


def render(report: Report) -> str:
    entries = [
        _entry(rule, issue.id, _SEVERITIES[issue.severity], text, path, line)
        for issue, rule, _, text, path, line in diagnostics(report)
    ]
    if not report.complete:  # An empty list would read as a clean review.
        text = f"The review is incomplete. {report.summary}"
        entries.append(_entry("incomplete", "incomplete", "blocker", text, first_path(report), 1))
    return as_json(entries)


def _entry(
    rule: str, fingerprint: str, severity: str, text: str, path: str | None, line: int
) -> dict[str, object]:
    return {
        "check_name": f"moot/{rule}",
        "fingerprint": f"moot-{fingerprint}",
        "severity": severity,
        "description": " · ".join(one_line(part) for part in text.splitlines() if part.strip()),
        "location": {"path": printable(path or "."), "lines": {"begin": line}},
    }
