"""Findings in, ranked issues out."""

from collections.abc import Iterable, Mapping, Sequence

from moot.change.model import Change
from moot.findings import Agreement, Dismissal, Finding, Issue, Ruling, Seat, Severity
from moot.synthesis.families import family_of
from moot.synthesis.ground import Ground


def merge(
    findings: Iterable[Finding],
    reviewers: Iterable[str | Seat],
    *,
    cleared: Iterable[Finding] = (),
    change: Change | None = None,
    fail_on: Severity = Severity.HIGH,
    joins: Sequence[Sequence[str]] = (),
    rulings: Mapping[str, Sequence[Ruling]] = {},
    dismissals: Sequence[Dismissal] = (),
) -> list[Issue]:
    ground = Ground(change)
    groups: dict[object, list] = {}
    for f in findings:
        p = ground.exact(f) if f.reviewer in ("gaming", "secrets") else ground.locate(f)
        groups.setdefault((p.finding.path, p.line, f.title), []).append(p)
    issues = []
    for n, group in enumerate(groups.values()):
        p = group[0]
        names = tuple(sorted({m.finding.reviewer for m in group}))
        issues.append(
            Issue(
                id=f"{n:08x}",
                status=Agreement.CONSENSUS if len(names) > 1 else Agreement.LONE,
                severity=p.finding.severity,
                grounded=p.grounded,
                path=p.finding.path,
                line=p.line,
                title=p.finding.title,
                findings=tuple(m.finding for m in group),
                reviewers=names,
                families=tuple(sorted({family_of(r) for r in names})),
                recommended=True,
                blocking=p.grounded and p.finding.severity.rank >= fail_on.rank,
                code=p.code,
            )
        )
    return issues
