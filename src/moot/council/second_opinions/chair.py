"""The optional chair joins duplicates. It answers in numbers, so it can't reword or drop one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from moot.council.first_round import Progress
from moot.council.second_opinions.panel import by_place, instructions
from moot.findings import Issue
from moot.models.base import Request, SeatError
from moot.reviewers.model.listing import fence
from moot.text import one_line

if TYPE_CHECKING:  # A hook with no model needn't load it.
    from moot.reviewers.model.reviewer import ModelReviewer

# All issues go in one request, and a finding's start says what it is about.
_MAX_REPORT_CHARACTERS = 1_000


async def ask_chair(
    chair: "ModelReviewer | None", issues: Sequence[Issue], notes: list[str], progress: Progress
) -> list[list[str]]:
    """Groups of ids of issues that are one defect. A failure is added to the notes."""
    if chair is None or len(issues) < 2:
        return []
    from moot.reviewers.model.reviewer import Question
    from moot.reviewers.replies import GROUPS_SCHEMA, read_groups

    issues = by_place(issues)
    reports = [_describe(number, issue) for number, issue in enumerate(issues, 1)]
    request = Request(instructions=instructions("chair"), body=fence(reports), schema=GROUPS_SCHEMA)
    question = Question(request, lambda text, _: read_groups(text, len(issues)), list[list[int]])
    progress(chair.seat.name, "chairing", True)
    groups = await chair.ask(question)
    progress(chair.seat.name, "chaired", False)
    if isinstance(groups, SeatError):
        notes.append(f"The chair failed, so the plain result stands: {groups}")
        return []
    return [[issues[number - 1].id for number in group] for group in groups]


def _describe(number: int, issue: Issue) -> str:
    code = " ".join(line.text for line in issue.code[:3])
    words = f"{issue.title}. {issue.findings[0].detail}"[:_MAX_REPORT_CHARACTERS]
    return one_line(f"Report {number}, at {issue.place or 'no place'} `{code[:200]}`: {words}")
