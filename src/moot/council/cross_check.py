"""A lone finding that would block is put, as a bare claim, to other seats."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from moot.council.brief import Part, instructions
from moot.council.hearing import Progress
from moot.council.listing import fence, list_file, list_snippet, tokens
from moot.council.member import Member, Question
from moot.findings import Issue, Ruling
from moot.models.base import Request, SeatError
from moot.reviewers.replies import RULINGS_SCHEMA, read_rulings
from moot.synthesis.crosscheck import bare_claim
from moot.text import one_line

CHECKERS_PER_CLAIM = 2
# Past this size, a checker rereads only the files that the claims are about.
_WHOLE_PART_TOKENS = 8_000

Rulings = dict[str, list[Ruling]]


async def cross_check(
    claims: Sequence[Issue], members: Sequence[Member], parts: Sequence[Part], progress: Progress
) -> tuple[Rulings, list[str]]:
    """One parallel round. Gives the rulings by issue id, and a note for each failure."""
    dockets: dict[Member, dict[int, list[Issue]]] = defaultdict(lambda: defaultdict(list))
    # By place, since their rank would hint at their severity.
    for issue in sorted(claims, key=lambda issue: (issue.path or "", issue.line or 0, issue.id)):
        for member in _checkers(issue, members):
            dockets[member][_part_of(issue, parts)].append(issue)

    async def ask(member: Member) -> list[dict[int, Ruling] | SeatError]:
        progress(member.seat.name, "cross-checking", True)
        docket = dockets[member].items()
        replies = await member.ask([_question(issues, parts[index]) for index, issues in docket])
        progress(member.seat.name, "cross-checked", False)
        return replies

    answers = await asyncio.gather(*map(ask, dockets))

    rulings: Rulings = defaultdict(list)
    notes = []
    for (member, docket), replies in zip(dockets.items(), answers, strict=True):
        for issues, reply in zip(docket.values(), replies, strict=True):
            if isinstance(reply, SeatError):
                name = member.seat.name
                notes.append(f"The cross-check by {name} failed, which unblocks nothing: {reply}")
            else:
                for number, ruling in reply.items():
                    rulings[issues[number - 1].id].append(ruling)
    return rulings, list(dict.fromkeys(notes))


def _checkers(issue: Issue, members: Sequence[Member]) -> list[Member]:
    """Other seats, of other families first, and of as many families as there are."""
    others = [member for member in members if member.seat.name not in issue.reviewers]
    others.sort(key=lambda member: member.seat.name)
    heard = list(issue.families)
    chosen: list[Member] = []
    while others and len(chosen) < CHECKERS_PER_CLAIM:
        best = min(
            others, key=lambda it: (it.seat.family in issue.families, it.seat.family in heard)
        )
        others.remove(best)
        chosen.append(best)
        heard.append(best.seat.family)
    return chosen


def _part_of(issue: Issue, parts: Sequence[Part]) -> int:
    def holds(part: Part) -> tuple[bool, bool]:
        files = [file for file in part.files if file.path == issue.path]
        return any(line in issue.code for file in files for line in file.lines()), bool(files)

    return max(range(len(parts)), key=lambda index: holds(parts[index]))


def _question(issues: Sequence[Issue], part: Part) -> Question[dict[int, Ruling]]:
    whole = tokens(part.request.body) <= _WHOLE_PART_TOKENS
    paths = {issue.path for issue in issues}
    code = [list_file(file) for file in part.files if whole or file.path in paths]
    claims = [
        one_line(f"Claim {number}, at {issue.place}: {bare_claim(issue)}")
        for number, issue in enumerate(issues, 1)
    ]
    request = Request(
        instructions=instructions("cross_check"),
        body=fence([*code, *map(list_snippet, part.snippets), "## Claims", *claims]),
        schema=RULINGS_SCHEMA,
        change=part.request.change,
    )
    return Question(
        request, lambda text, name: read_rulings(text, name, len(issues)), dict[int, Ruling]
    )
