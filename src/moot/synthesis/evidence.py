"""What proofs and the settings of each path make of merged issues."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from moot.findings import Finding, Issue, Proof, Role, Seat, Severity, Stance
from moot.synthesis import weigh


class BlockingRules(NamedTuple):
    fail_on: Callable[[str | None], Severity]
    """By path."""
    raise_proved: bool = True


class ProvedFinding(NamedTuple):
    proof: Proof
    finding: Finding
    """The one that it is about."""


def with_evidence(
    issue: Issue, evidence: ProvedFinding | None, seats: Mapping[str, Seat], policy: BlockingRules
) -> Issue:
    """A proved `medium` counts as `high`. A built-in check has already weighed its own run."""
    if evidence is None:
        return issue
    issue = replace(issue, proof=evidence.proof)
    finding = evidence.finding
    rated = finding.severity is Severity.MEDIUM and seats[finding.reviewer].role is not Role.BUILTIN
    if issue.proved and rated and policy.raise_proved and issue.severity.rank < Severity.HIGH.rank:
        others = (other for other in issue.findings if other != finding)
        return replace(
            issue, severity=Severity.HIGH, title=finding.title, findings=(finding, *others)
        )
    return issue


def judged(issue: Issue, seats: Mapping[str, Seat], policy: BlockingRules) -> Issue:
    """The issue with `blocking` set. No opinion outweighs a proof that stands."""
    if issue.proved:
        blocking = is_grave(issue, policy)
    else:
        blocking = weigh.blocks(issue, seats, policy.fail_on(issue.path))
    recommended = not issue.dismissed and (issue.recommended or issue.proved or blocking)
    return replace(issue, blocking=blocking, recommended=recommended)


def is_grave(issue: Issue, policy: BlockingRules) -> bool:
    """Whether it blocks if it is true."""
    return not issue.dismissed and issue.severity.rank >= policy.fail_on(issue.path).rank


def rests_on_one_model(issue: Issue, seats: Mapping[str, Seat]) -> bool:
    lone = len(issue.reviewers) == 1 and seats[issue.reviewers[0]].role is Role.MODEL
    return lone and not issue.proved


def is_unsettled(issue: Issue, policy: BlockingRules) -> bool:
    """Whether a grave claim fails to block only because it has no place and no ruling."""
    ruled = any(ruling.stance is not Stance.UNSURE for ruling in issue.rulings)
    return is_grave(issue, policy) and not (issue.blocking or issue.grounded or ruled)


def ranked(issues: Iterable[Issue]) -> list[Issue]:
    """Proved issues first, each followed by those that share its cause; else as they came."""
    groups: list[list[Issue]] = []
    by_cause: dict[object, list[Issue]] = {}
    for issue in sorted(
        issues, key=lambda it: (it.dismissed, not it.proved, it.proved and not it.blocking)
    ):
        causes = _causes(issue)
        if group := next((by_cause[it] for it in causes if it in by_cause), None):
            group.append(replace(issue, cause=group[0].id))
        else:
            groups.append([replace(issue, cause=None)])
            by_cause |= dict.fromkeys(causes, groups[-1])
    return [issue for group in groups for issue in group]


def _causes(issue: Issue) -> list[object]:
    """Proved issues have one cause if they share a script or a line."""
    if not (issue.proof and issue.proved) or issue.dismissed:
        return []
    return [(issue.proof.command, issue.proof.text), *((issue.path, it) for it in issue.code)]
