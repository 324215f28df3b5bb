"""Code review by a council of isolated reviewers, and audits of rewards that can be gamed."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from moot.council.api import review, review_async
    from moot.errors import UsageError
    from moot.findings import Finding, Issue, Severity, Verdict
    from moot.report.model import Report
    from moot.synthesis import merge

__all__ = [
    "Finding",
    "Issue",
    "Report",
    "Severity",
    "UsageError",
    "Verdict",
    "merge",
    "review",
    "review_async",
]

# Loaded on first use, so that a git hook pays only for what it runs.
_HOMES = {
    "Finding": "moot.findings",
    "Issue": "moot.findings",
    "Report": "moot.report.model",
    "Severity": "moot.findings",
    "UsageError": "moot.errors",
    "Verdict": "moot.findings",
    "merge": "moot.synthesis",
    "review": "moot.council.api",
    "review_async": "moot.council.api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'moot' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
