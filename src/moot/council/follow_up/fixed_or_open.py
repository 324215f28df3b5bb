"""What has become of the issues of earlier reviews. Evidence comes first; seats judge the rest."""

import asyncio
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property

from msgspec.structs import replace

from moot.change.git_trees import CommitTree
from moot.change.model import FileStatus
from moot.council import digests
from moot.council.first_round import Sitting
from moot.council.plan import Plan
from moot.council.second_opinions.panel import Claim, Inquiry, Panel, claim_text
from moot.council.second_opinions.proofs import run_proof
from moot.findings import Issue, ProofStatus, Role, Stance
from moot.reviewers.model.listing import list_file
from moot.store.ledger import Tracked
from moot.synthesis.evidence import judged
from moot.synthesis.identity import CarriedDismissals
from moot.synthesis.relocate import Relocator, is_merged

RECHECK = Inquiry("recheck", "recheck")


class Fate(Enum):
    OPEN = auto()
    FIXED = auto()
    GONE = auto()
    """Neither: it is merged, or ignored, or out of this review's view."""
    IN_DOUBT = auto()
    """Until the seats have been asked."""


Outcome = tuple[Tracked, Fate]


class Recheck:
    def __init__(
        self, plan: Plan, sittings: Sequence[Sitting], panel: Panel, complete: bool
    ) -> None:
        self._plan, self._panel, self._change = plan, panel, plan.workspace.change
        self._seats = {it.seat.name: it.seat for it in sittings}
        self._finished = {it.seat.name for it in sittings if not it.review.error}
        self._paths = {path for file in self._change.files for path in (file.path, file.source)}
        self._can_settle = complete and not plan.narrowed
        cited = (it.issue.path for it in plan.memory.ledger.issues if it.issue.path)
        self._texts = plan.workspace.outside_texts(cited)
        self._relocate = Relocator(self._change, self._texts)
        self._renamed = {file.source: file.path for file in self._change.files if file.old_path}
        self._own_code = digests.TextDigests(self._change)
        base = plan.workspace.unmasked.base
        self._base = base.id if self._change.whole and isinstance(base, CommitTree) else ""

    def track(self, issue: Issue) -> Tracked:
        """An entry for an issue that this review found."""
        own = issue.path in self._paths
        files = [issue.path] if own and issue.path else [it.path for it in self._change.files]
        seats = tuple(self._seats[name] for name in issue.reviewers)
        entry = Tracked(key=issue.id, issue=issue, seats=seats, files=tuple(files))
        return self._judged_now(entry, in_place=bool(issue.code))

    async def fates(self, pairs: Sequence[tuple[Tracked, Issue | None]]) -> list[Outcome]:
        """Each entry as it stands now. One that was reported again isn't put to the seats."""
        outcomes = await asyncio.gather(*(self._by_evidence(entry) for entry, _ in pairs))
        claims = [
            self._claim(str(number), entry.issue)
            for number, (entry, fate) in enumerate(outcomes)
            if fate is Fate.IN_DOUBT and not pairs[number][1]
        ]
        rulings = await self._panel.ask(RECHECK, claims)
        for number, (entry, fate) in enumerate(outcomes):
            stances = {ruling.stance for ruling in rulings.get(str(number), ())}
            if Stance.REFUTE in stances and Stance.CONFIRM not in stances:
                outcomes[number] = self._fixed(entry)
            elif stances or (fate is Fate.IN_DOUBT and pairs[number][1]):
                outcomes[number] = self._judged_now(entry, self.is_in_place(entry)), Fate.OPEN
            elif fate is Fate.IN_DOUBT:
                outcomes[number] = entry, Fate.OPEN
        return outcomes

    async def _by_evidence(self, before: Tracked) -> Outcome:
        entry = self._brought_up_to_date(before)
        issue, whole = entry.issue, self._change.whole
        in_view = whole or not self._paths.isdisjoint(entry.files)
        is_back = before.rewritten and not entry.rewritten
        if entry.fixed and not is_back and self._has_changed(entry, by_own_code=True):
            return entry, Fate.FIXED
        if issue.path and self._plan.workspace.withheld(issue.path):
            return entry, Fate.GONE
        if not (in_view or self._plan.narrowed):
            return entry, Fate.GONE
        if not self._can_settle:
            return entry, Fate.OPEN
        return await self._by_proof(entry) or self._by_files(entry, before.issue)

    async def _by_proof(self, entry: Tracked) -> Outcome | None:
        issue, runner = entry.issue, self._plan.workspace.runner
        by_check = any(seat.role is Role.BUILTIN for seat in entry.seats)
        proof = issue.proof
        if not (runner and proof) or proof.status is ProofStatus.UNPROVED or by_check:
            return None
        now = replace(await run_proof(proof, runner), summary=proof.summary, reader=proof.reader)
        if now.new.exit == 0 and (await run_proof(proof, runner)).new.exit == 0:
            return self._fixed(replace(entry, issue=replace(issue, proof=now)))
        if issue.proved and now.status is ProofStatus.REGRESSION:
            entry = replace(entry, issue=replace(issue, proof=now))
            return self._judged_now(entry, self.is_in_place(entry)), Fate.OPEN
        return None

    def _by_files(self, entry: Tracked, as_reported: Issue) -> Outcome:
        issue = entry.issue
        if self._paths.isdisjoint(entry.files) and not self._may_have_moved(issue):
            merged = is_merged(as_reported, self._texts.get(issue.path or "", ""))
            return (entry, Fate.GONE) if merged else self._fixed(entry)
        checks = {seat.name for seat in entry.seats if seat.role is not Role.MODEL}
        if checks - self._finished:
            return entry, Fate.OPEN
        if len(checks) == len(entry.seats):
            return self._fixed(entry)
        # An opinion can't stand in for a proof that wasn't run.
        unrun = issue.proved and not self._plan.workspace.runner
        # Only on request, since a rebase must call no model.
        rebased = not self._plan.options.cache and entry.base not in ("", self._base)
        if issue.dismissed or unrun or not (rebased or self._has_changed(entry)):
            return self._with_code(entry), Fate.OPEN
        return entry, Fate.IN_DOUBT

    def _may_have_moved(self, issue: Issue) -> bool:
        """A file that the branch itself added leaves no rename behind."""
        vanished = bool(issue.path) and issue.path not in self._texts and not issue.dismissed
        return vanished and any(it.status is FileStatus.ADDED for it in self._change.files)

    def _brought_up_to_date(self, entry: Tracked) -> Tracked:
        """At its present place, and under the present dismissals and settings."""
        moved, renamed = self._relocate(entry.issue), self._renamed
        issue = moved or entry.issue
        files = tuple(renamed.get(path, path) for path in entry.files)
        if issue.path != entry.issue.path and issue.path:
            files = (issue.path,)
        elif issue.path in renamed:
            issue = replace(issue, path=renamed[issue.path])
        rewritten = self._own_code(files) if issue.code and not moved else ""
        dismissal = self._dismissals.of(issue) if self._plan.dismissals else None
        if dismissal and rewritten not in ("", entry.rewritten):
            # A dismissal ends when its code changes. It names the id, so the issue takes another.
            issue, dismissal = replace(issue, id=digests.digest(issue.id, rewritten)[:8]), None
        issue = replace(issue, dismissal=dismissal)
        issue = judged(issue, {seat.name: seat for seat in entry.seats}, self._plan.policy)
        return replace(entry, issue=issue, files=files, rewritten=rewritten)

    def _claim(self, key: str, issue: Issue) -> Claim:
        checkers = self._panel.others(issue.reviewers, issue.families)
        code = [*self._panel.near(issue), *self._what_changed]
        return Claim(key, claim_text(issue), code, checkers or self._panel.named(issue.reviewers))

    def _has_changed(self, entry: Tracked, by_own_code: bool = False) -> bool:
        """Whether code that could matter differs from when the issue was last judged."""
        if entry.code and self._change.whole and not (by_own_code and entry.own_code):
            return entry.code != self._code(self.is_in_place(entry))
        return self._is_edited(entry)

    def _is_edited(self, entry: Tracked) -> bool:
        return entry.own_code != self._own_code(entry.files)

    def is_in_place(self, entry: Tracked) -> bool:
        return self._relocate(entry.issue) is not None

    def _judged_now(self, entry: Tracked, in_place: bool) -> Tracked:
        own_code = self._own_code(entry.files)
        return replace(entry, code=self._code(in_place), own_code=own_code, base=self._base)

    def _with_code(self, entry: Tracked) -> Tracked:
        """An issue from a partial view gets its first digest of the whole."""
        is_due = self._change.whole and not entry.code and not self._is_edited(entry)
        return self._judged_now(entry, self.is_in_place(entry)) if is_due else entry

    def _fixed(self, entry: Tracked) -> Outcome:
        """If another file fixed it, its own staying as it was doesn't bring it back."""
        return (entry if self._is_edited(entry) else replace(entry, own_code="")), Fate.FIXED

    def _code(self, in_place: bool) -> str:
        return digests.digest(self._code_digest, in_place) if self._change.whole else ""

    @cached_property
    def _dismissals(self) -> CarriedDismissals:
        return CarriedDismissals(self._change, self._plan.dismissals, self._texts)

    @cached_property
    def _code_digest(self) -> str:
        return digests.code_digest(self._change)

    @cached_property
    def _what_changed(self) -> list[str]:
        new = self._plan.memory.new
        return [*map(list_file, self._panel.files if new is None else new)]
