"""What a seat said outside the reply format is put to other seats, so that no defect is lost."""

from collections.abc import Sequence

from msgspec.structs import replace

from moot.council.first_round import Sitting
from moot.council.plan import Plan
from moot.council.second_opinions.panel import Claim, Inquiry, Panel
from moot.findings import Finding, Issue, Role, Ruling, Severity, Stance
from moot.reviewers.base import Unparsed
from moot.reviewers.model.listing import list_file
from moot.synthesis import merge
from moot.synthesis.evidence import judged
from moot.synthesis.pipeline import argued
from moot.synthesis.weigh import is_refuted
from moot.text import clipped, one_line

READING = Inquiry("reading of a remark", "stray_remarks", rated=True)
# A line, and a short paragraph. A finding's detail has all of the remark.
_TITLE_CHARS, _NOTE_CHARS = 100, 400


async def read_unparsed(plan: Plan, sittings: Sequence[Sitting], panel: Panel) -> list[Issue]:
    """An issue for each remark, but for one that reports no defect: that is only a note."""
    remarks = [(sitting, it) for sitting in sittings for it in sitting.review.unparsed]
    claims = [_claim(str(key), *remark, plan, panel) for key, remark in enumerate(remarks)]
    rulings = await panel.ask(READING, claims)
    issues = []
    for key, (sitting, remark) in enumerate(remarks):
        found = rulings.get(str(key), [])
        if is_refuted(found) and not any(ruling.severity for ruling in found):
            said = clipped(one_line(remark.text), _NOTE_CHARS)
            panel.notes.append(f"{sitting.seat.name} also said, which reports no defect: {said}")
        else:
            issues.append(_issue(sitting, remark, found, plan))
    return issues


def as_finding(reviewer: str, remark: Unparsed, severity: Severity) -> Finding:
    title = f"Said outside the reply format: {clipped(one_line(remark.text), _TITLE_CHARS)}"
    return Finding(reviewer=reviewer, title=title, detail=remark.text, severity=severity)


def unrated(fail_on: Severity) -> Severity:
    """What nobody has rated is taken to be grave enough to block."""
    return max(Severity.HIGH, fail_on, key=lambda severity: severity.rank)


def _claim(key: str, sitting: Sitting, remark: Unparsed, plan: Plan, panel: Panel) -> Claim:
    seat = sitting.seat
    files = plan.brief.parts[remark.part].files if seat.role is Role.MODEL else panel.files
    listed = "".join(f"\n- {one_line(it.title)}" for it in sitting.review.findings)
    text = f"in a reviewer's words:\n{remark.text}\n\nAlready on its list:{listed or ' nothing'}"
    # Alone, a model can say that its words report nothing. It can't confirm its own claim.
    checkers = panel.anyone([seat.name], [seat.family])
    return Claim(key, text, [*map(list_file, files)], checkers)


def _issue(sitting: Sitting, remark: Unparsed, rulings: Sequence[Ruling], plan: Plan) -> Issue:
    seat = replace(sitting.seat, role=Role.MODEL)  # Even a program's remark needs confirming.
    rulings = [ruling for ruling in rulings if ruling.reviewer != seat.name]
    confirmed = [ruling for ruling in rulings if ruling.stance is Stance.CONFIRM]
    default = unrated(plan.config.fail_on)
    ratings = [it.severity or default for it in confirmed]
    ratings = ratings or [it.severity for it in rulings if it.severity]
    severity = max(ratings, key=lambda it: it.rank, default=default)
    finding = as_finding(seat.name, remark, severity)
    [issue] = merge([finding], [seat], change=plan.change, dismissals=plan.dismissals)
    return judged(argued(issue, (), rulings), {seat.name: seat}, plan.policy)
