"""A review as an agent needs it: short, since every word of it stays in the agent's context."""

from typing import Any

import msgspec

from moot.findings import Issue, Verdict
from moot.report.model import Report

_NEXT = {
    Verdict.PASS: "Nothing is open.",
    Verdict.WARN: "Mend the open issues that are real, and mention the rest to the user.",
    Verdict.BLOCK: "Mend each blocking issue, then review again. If you think that one is wrong, "
    "tell the user why and stop: only a person can dismiss it.",
    Verdict.INCOMPLETE: "There was no full review. Tell the user; don't call the work reviewed.",
}


def overview(report: Report) -> dict[str, Any]:
    standing = [issue for issue in report.issues if not issue.dismissed]
    return {
        "verdict": report.verdict,
        "summary": report.summary,
        "next": _NEXT[report.verdict],
        "complete": report.complete,
        "subject": report.subject,
        "open": [*map(_open, standing)],
        "proved": [_named(issue) for issue in standing if issue.proved],
        "fixed": [*map(_named, report.fixed)],
        "dismissed": [_named(issue) for issue in report.issues if issue.dismissed],
        "failed_seats": {seat.name: seat.error for seat in report.reviewers if seat.error},
        "notes": report.notes,
    }


def in_full(issue: Issue, report: Report) -> dict[str, Any]:
    state = "fixed" if issue in report.fixed else "dismissed" if issue.dismissed else "open"
    return {"state": state, "proved": issue.proved, **msgspec.to_builtins(issue)}


def _named(issue: Issue) -> dict[str, Any]:
    return {"id": issue.id, "title": issue.title, "path": issue.path, "line": issue.line}


def _open(issue: Issue) -> dict[str, Any]:
    lead = issue.findings[0]
    return _named(issue) | {
        "severity": issue.severity,
        "blocking": issue.blocking,
        "recommended": issue.recommended,
        "proved": issue.proved,
        "seen_before": issue.seen_before,
        "status": issue.status,
        "reviewers": issue.reviewers,
        "detail": lead.detail,
        "quote": lead.quote,
        "fix": lead.fix,
        "fix_trial": issue.fix_trial,
    }
