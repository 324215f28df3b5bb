"""Names an issue after the code that it is about, and recognises it when it comes back."""

from moot.findings import Dismissal, Issue


def dismissal_for(issue: Issue, why: str) -> Dismissal:
    lead = issue.findings[0]
    return Dismissal(
        id=issue.id,
        why=why,
        path=issue.path,
        title=lead.title,
        detail=lead.detail,
        rule=lead.rule,
        lines=len(issue.code) or 1,
    )
