"""From issues to the one word that a hook or a CI job acts on."""

from collections.abc import Iterable

from moot.findings import Issue, Verdict


def decide(issues: Iterable[Issue], complete: bool) -> Verdict:
    """A block stands even if the review is incomplete. Dismissed issues count for nothing."""
    standing = [issue for issue in issues if not issue.dismissed]
    if any(issue.blocking for issue in standing):
        return Verdict.BLOCK
    if not complete:
        return Verdict.INCOMPLETE
    return Verdict.WARN if standing else Verdict.PASS
