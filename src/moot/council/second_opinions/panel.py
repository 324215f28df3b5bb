"""Second opinions: claims are put to seats, with code and no tools, and come back as rulings."""

from __future__ import annotations

import asyncio
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from moot.change.model import FileChange, Hunk
from moot.council.first_round import Progress, Sitting
from moot.council.plan import Plan
from moot.findings import Issue, Line, Ruling
from moot.models.base import Request, SeatError, tokens
from moot.reviewers.model.listing import fence, list_file, list_hunk
from moot.templating import templates
from moot.text import printable

if TYPE_CHECKING:  # A hook with no model needn't load it.
    from moot.reviewers.model.reviewer import ModelReviewer, Question

# With two, one seat's mistaken refutation can be outweighed.
_CHECKERS_PER_CLAIM = 2
# Past this size, a checker rereads only the files that the claims are about.
_WHOLE_CHANGE_TOKENS = 8_000
# Enough for most functions.
_NEARBY_LINES = 40

Rulings = dict[str, list[Ruling]]


class Inquiry(NamedTuple):
    """A kind of second opinion."""

    name: str
    template: str
    rated: bool = False
    """Whether each ruling also gives a severity."""


class Claim(NamedTuple):
    key: str
    text: str
    code: Sequence[str]
    """Listings, the most needed first. Those that claims share are sent once."""
    checkers: Sequence[ModelReviewer]


@cache
def instructions(template: str, **values: object) -> str:
    environment = templates("moot.council", "moot.reviewers.model")
    return environment.get_template(f"{template}.md").render(values)


def fitted(listings: Iterable[str], room: int) -> list[str]:
    """Those that fit in so many tokens, each once; and a word for any that don't."""
    kept, left_out = [], False
    for listing in dict.fromkeys(listings):
        if tokens(listing) <= room:
            kept.append(listing)
            room -= tokens(listing)
        else:
            left_out = True
    return [*kept, "## More of the change did not fit here."] if left_out else kept


def by_place(issues: Iterable[Issue]) -> list[Issue]:
    """Their rank would hint at their severity, and it changes with a dismissal."""
    return sorted(issues, key=lambda issue: (issue.path or "", issue.line or 0, issue.id))


class Panel:
    """The models that can be asked: those that answered, then those that are idle."""

    def __init__(self, plan: Plan, sittings: Sequence[Sitting], progress: Progress) -> None:
        sat = {it.seat.name: it.answered for it in sittings}
        models = [*plan.models, *plan.reserves]
        self._answered = [model for model in models if sat.get(model.seat.name)]
        self._idle = [model for model in models if model.seat.name not in sat and plan.models]
        self._brief, self._progress = plan.brief, progress
        self.files = [file for file in plan.brief.change.files if not file.skipped]
        self._by_path = {file.path: file for file in self.files}
        self._rows = cache(self._numbered)
        self.notes: list[str] = []

    def others(self, names: Iterable[str], families: Sequence[str]) -> list[ModelReviewer]:
        """Seats not among `names`, of other families first, and of as many as there are."""
        taken = set(names)
        free = [model for model in self._answered if model.seat.name not in taken]
        free = sorted(free, key=lambda model: model.seat.name) or self._idle[:1]
        heard = list(families)
        chosen: list[ModelReviewer] = []
        while free and len(chosen) < _CHECKERS_PER_CLAIM:
            best = min(free, key=lambda it: (it.seat.family in families, it.seat.family in heard))
            free.remove(best)
            chosen.append(best)
            heard.append(best.seat.family)
        return chosen

    def anyone(self, names: Sequence[str], families: Sequence[str]) -> list[ModelReviewer]:
        """The others or, if there are none, these seats themselves in a fresh conversation."""
        themselves = [model for model in self._answered if model.seat.name in names]
        return self.others(names, families) or themselves

    def code_for(self, issue: Issue, also: Iterable[FileChange] = ()) -> list[str]:
        """All of a small change. Of a large one, the issue's file and then `also`."""
        whole, size = self._listings
        paths = [*whole]
        if size > _WHOLE_CHANGE_TOKENS and issue.path and issue.path in whole:
            paths = [issue.path, *(file.path for file in also)]
        listings = {path: whole[path] for path in paths}
        own = listings.pop(issue.path or "", None)
        if own and tokens(own) <= self._brief.code_room // 2 and self._shows(issue):
            return [own, *listings.values()]
        return [*self.near(issue), *listings.values()]

    def near(self, issue: Issue) -> list[str]:
        """The diff around an issue, and its own lines if they are no part of that."""
        listings, line = [], issue.line or 1
        if file := self._by_path.get(issue.path or ""):
            rows = self._rows(file.path)
            block = line // _NEARBY_LINES  # Aligned, so that neighbours share one listing.
            start, stop = (bisect_left(rows, (_NEARBY_LINES * (block + n),)) for n in (-1, 2))
            hunks = tuple(
                replace(file.hunks[index], lines=tuple(it for *_, it in run))
                for index, run in groupby(rows[start:stop], key=lambda row: row[1])
            )
            listings.append(list_file(replace(file, hunks=hunks)))
        if issue.code and issue.path and not self._shows(issue):
            lines = list_hunk(Hunk(issue.code, 0, line))
            listings.append(printable(f"## {issue.path} (the lines that the claim cited)\n{lines}"))
        return listings

    async def ask(self, inquiry: Inquiry, claims: Sequence[Claim]) -> Rulings:
        """One parallel round, by the claims' keys. A failure is noted, and rules on nothing."""
        assigned: dict[ModelReviewer, list[Claim]] = defaultdict(list)
        for claim in claims:
            for checker in claim.checkers:
                assigned[checker].append(claim)
        rulings: Rulings = defaultdict(list)

        async def put(checker: ModelReviewer, batch: Sequence[Claim]) -> None:
            reply = await checker.ask(self._question(inquiry, batch))
            if isinstance(reply, SeatError):
                who = checker.seat.name
                self.notes.append(
                    f"The {inquiry.name} by {who} failed, and settles nothing: {reply}"
                )
                return
            for number, ruling in reply.items():
                rulings[batch[number - 1].key].append(ruling)
                # Alone too, so that dismissing one claim doesn't put the others again.
                checker.keep(self._question(inquiry, [batch[number - 1]]), {1: ruling})
            if rest := [claim for number, claim in enumerate(batch, 1) if number not in reply]:
                await put(checker, rest)

        async def work(checker: ModelReviewer) -> None:
            self._progress(checker.seat.name, inquiry.name, True)
            known, fresh = list[Claim](), list[Claim]()
            for claim in assigned[checker]:
                is_known = checker.has_cached(self._question(inquiry, [claim]))
                (known if is_known else fresh).append(claim)
            batches = [*([claim] for claim in known), *self._batches(fresh)]
            await asyncio.gather(*(put(checker, batch) for batch in batches))
            self._progress(checker.seat.name, f"{inquiry.name} done", False)

        await asyncio.gather(*map(work, assigned))
        return {key: sorted(found, key=lambda it: it.reviewer) for key, found in rulings.items()}

    @cached_property
    def _listings(self) -> tuple[dict[str, str], int]:
        """Each file's, and the tokens of them all."""
        listings = {file.path: list_file(file) for file in self.files}
        return listings, sum(map(tokens, listings.values()))

    @cached_property
    def _lines(self) -> set[tuple[str, Line]]:
        return {(file.path, line) for file in self.files for line in file.lines()}

    def _shows(self, issue: Issue) -> bool:
        return all((issue.path, line) in self._lines for line in issue.code)

    def _numbered(self, path: str) -> list[tuple[int, int, Line]]:
        """For each line of a file's diff: where it stands in the new file, its hunk, itself."""
        rows = []
        for index, hunk in enumerate(self._by_path[path].hunks):
            at = hunk.new_start
            rows += [(at := line.new or at, index, line) for line in hunk.lines]
        return rows

    def _batches(self, claims: Sequence[Claim]) -> Iterator[list[Claim]]:
        """As few requests as fit the smallest window."""
        batch, sent, size = list[Claim](), set[str](), 0
        for claim in claims:
            needed = {claim.text, *claim.code}
            if batch and size + sum(map(tokens, needed - sent)) > self._brief.code_room:
                yield batch
                batch, sent, size = [], set(), 0
            batch.append(claim)
            size += sum(map(tokens, needed - sent))
            sent |= needed
        if batch:
            yield batch

    def _question(self, inquiry: Inquiry, claims: Sequence[Claim]) -> Question[dict[int, Ruling]]:
        from moot.reviewers.model.reviewer import Question
        from moot.reviewers.replies import RATED_RULINGS_SCHEMA, RULINGS_SCHEMA, read_rulings

        said = [printable(f"Claim {number}, {it.text}") for number, it in enumerate(claims, 1)]
        listings = (listing for claim in claims for listing in claim.code)
        code = fitted(listings, self._brief.code_room - sum(map(tokens, said)))
        request = Request(
            instructions=instructions(inquiry.template),
            body=fence([*code, "## Claims", *said]),
            schema=RATED_RULINGS_SCHEMA if inquiry.rated else RULINGS_SCHEMA,
            change=self._brief.change,
        )
        return Question(
            request, lambda text, name: read_rulings(text, name, len(claims)), dict[int, Ruling]
        )


def claim_text(issue: Issue) -> str:
    """The finding in its reviewer's words, with nothing about who says so, or how it is rated."""
    lead = issue.findings[0]
    quote = f"\nIt quotes: {lead.quote}" if lead.quote and not issue.code else ""
    return f"at {issue.place or 'no place'}: {lead.title}\n{lead.detail}".rstrip() + quote
