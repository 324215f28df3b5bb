"""What has become of the issues of earlier reviews. Evidence comes first; seats judge the rest."""

import asyncio
from collections.abc import Sequence
from enum import Enum, auto
from functools import cache, cached_property, partial

from msgspec.structs import replace

from moot.change.git_trees import CommitTree
from moot.change.model import FileChange, FileStatus
from moot.council import digests
from moot.council.first_round import Sitting
from moot.council.follow_up.elsewhere import MainChanges, is_outdated
from moot.council.follow_up.relocate import Relocator, is_merged
from moot.council.plan import Plan
from moot.council.second_opinions.panel import Claim, Inquiry, Panel, claim_text, fitted
from moot.council.second_opinions.proofs import run_proof
from moot.findings import Issue, ProofStatus, Role
from moot.reviewers.model.listing import list_file
from moot.store.ledger import Tracked
from moot.synthesis.evidence import judged
from moot.synthesis.identity import CarriedDismissals
from moot.synthesis.weigh import is_refuted

RECHECK = Inquiry("recheck", "recheck")


class IssueStatus(Enum):
    OPEN = auto()
    FIXED = auto()
    GONE = auto()
    """Neither: it is merged, or ignored, or out of this review's view."""
    IN_DOUBT = auto()
    """Until the seats have been asked."""


Checked = tuple[Tracked, IssueStatus]


class Recheck:
    def __init__(
        self, plan: Plan, sittings: Sequence[Sitting], panel: Panel, complete: bool
    ) -> None:
        self._plan, self._panel, self._change = plan, panel, plan.workspace.change
        self._seats = {it.seat.name: it.seat for it in sittings}
        self._finished = {it.seat.name for it in sittings if not it.review.error}
        self._old_tests_fail = any(it.review.old_tests for it in sittings)
        self._paths = {path for file in self._change.files for path in (file.path, file.source)}
        self._can_settle = complete and not plan.narrowed
        cited = (it.issue.path for it in plan.memory.ledger.issues if it.issue.path)
        self._texts = plan.workspace.outside_texts(cited)
        self._relocate = Relocator(self._change, self._texts)
        self._renamed = {file.source: file.path for file in self._change.files if file.old_path}
        self._own_code = digests.TextDigests(self._change)
        base = plan.workspace.unmasked.base
        self._base = base.id if self._change.whole and isinstance(base, CommitTree) else ""
        self._main = cache(partial(MainChanges, plan.workspace))

    def track(self, issue: Issue) -> Tracked:
        """An entry for an issue that this review found."""
        own = issue.path in self._paths
        files = [issue.path] if own and issue.path else [it.path for it in self._change.files]
        seats = tuple(self._seats[name] for name in issue.reviewers)
        return self._judged_now(Tracked(key=issue.id, issue=issue, seats=seats, files=tuple(files)))

    def brought_up_to_date(self, entry: Tracked) -> Tracked:
        """At its present place, and under the present dismissals and settings."""
        moved, renamed = self._relocate(entry.issue, self._has_same_base(entry)), self._renamed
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

    def is_replayed(self, entry: Tracked, again: Issue) -> bool:
        """Whether a report is only a cached reply from before a rebase, and so says nothing new."""
        by_models = all(self._seats[name].role is Role.MODEL for name in again.reviewers)
        said = {(it.reviewer, it.title, it.detail) for it in entry.issue.findings}
        same = all((it.reviewer, it.title, it.detail) in said for it in again.findings)
        return self._plan.options.cache and self._is_rebased(entry) and by_models and same

    async def check(
        self, entries: Sequence[Tracked], reported: Sequence[Issue | None]
    ) -> list[Checked]:
        """`entries` are the ledger's, up to date. One that is reported again goes to no seat."""
        earlier = self._plan.memory.ledger.issues
        checked = await asyncio.gather(*map(self._by_evidence, entries, earlier))
        claims = [
            self._claim(str(number), entry)
            for number, (entry, status) in enumerate(checked)
            if status is IssueStatus.IN_DOUBT and not reported[number]
        ]
        rulings = await self._panel.ask(RECHECK, claims)
        for number, (entry, status) in enumerate(checked):
            if is_refuted(said := rulings.get(str(number), ())):
                # If the branch is as it was, main has fixed it, and no digest says it is back.
                code = entry.code if self._has_changed(entry) else "main"
                checked[number] = self._fixed(replace(entry, code=code))
            elif status is IssueStatus.IN_DOUBT:
                heard = said or reported[number]
                checked[number] = self._judged_now(entry) if heard else entry, IssueStatus.OPEN
        return checked

    async def _by_evidence(self, entry: Tracked, before: Tracked) -> Checked:
        is_back = before.rewritten and not entry.rewritten
        changed = self._is_edited if entry.own_code else self._has_changed
        if entry.fixed and not is_back and changed(entry):
            return entry, IssueStatus.FIXED
        if entry.issue.path and self._plan.workspace.withheld(entry.issue.path):
            return entry, IssueStatus.GONE
        if not (self._change.whole or self._plan.narrowed) and self._paths.isdisjoint(entry.files):
            return entry, IssueStatus.GONE
        if not self._can_settle:
            return entry, IssueStatus.OPEN
        return await self._by_proof(entry) or self._by_files(entry, before.issue)

    async def _by_proof(self, entry: Tracked) -> Checked | None:
        proof, runner = entry.issue.proof, self._plan.workspace.runner
        by_check = any(seat.role is Role.BUILTIN for seat in entry.seats)
        if not (runner and proof) or proof.status is ProofStatus.UNPROVED or by_check:
            return None
        now = replace(await run_proof(proof, runner), summary=proof.summary, reader=proof.reader)
        rerun = replace(entry, issue=replace(entry.issue, proof=now))
        if now.new.exit == 0 and (await run_proof(proof, runner)).new.exit == 0:
            return self._fixed(rerun)
        if entry.issue.proved and rerun.issue.proved:
            outdated = is_outdated(proof, now, self._change.files)
            return None if outdated else (self._judged_now(rerun), IssueStatus.OPEN)
        return None

    def _by_files(self, entry: Tracked, as_reported: Issue) -> Checked:
        issue = entry.issue
        if self._paths.isdisjoint(entry.files) and not self._may_have_moved(issue):
            text = self._texts.get(issue.path or "", "")
            merged = not self._has_same_base(entry) and is_merged(as_reported, text)
            return (entry, IssueStatus.GONE) if merged else self._fixed(entry)
        checks = {seat.name for seat in entry.seats if seat.role is not Role.MODEL}
        if checks - self._finished:
            return entry, IssueStatus.OPEN
        if len(checks) == len(entry.seats):
            return self._fixed(entry)
        # An opinion can't stand in for a proof that wasn't run.
        unrun = issue.proved and not self._plan.workspace.runner
        can_ask = not (issue.dismissed or unrun)
        if can_ask and (self._has_changed(entry) or self._main_may_fix(entry)):
            return entry, IssueStatus.IN_DOUBT
        # An issue from a partial view gets its first digest of the whole.
        is_first = self._change.whole and not entry.code and not self._is_edited(entry)
        return self._judged_now(entry) if is_first else entry, IssueStatus.OPEN

    def _may_have_moved(self, issue: Issue) -> bool:
        """A file that the branch itself added leaves no rename behind."""
        vanished = bool(issue.path) and issue.path not in self._texts and not issue.dismissed
        return vanished and any(it.status is FileStatus.ADDED for it in self._change.files)

    def _main_may_fix(self, entry: Tracked) -> bool:
        """A rebase that has nothing to do with the issue calls no model, unless asked to."""
        asked = self._plan.options.full or not self._plan.options.cache
        return self._is_rebased(entry) and (asked or bool(self._from_main(entry)))

    def _has_same_base(self, entry: Tracked) -> bool:
        return bool(self._base) and entry.base == self._base

    def _is_rebased(self, entry: Tracked) -> bool:
        return bool(self._plan.models and self._base) and entry.base not in ("", self._base)

    def _from_main(self, entry: Tracked) -> list[FileChange]:
        return self._main(entry.base).about(entry.issue) if self._is_rebased(entry) else []

    def _claim(self, key: str, entry: Tracked) -> Claim:
        issue, panel = entry.issue, self._panel
        code = [*panel.near(issue), *map(list_file, self._from_main(entry)), *self._what_is_new]
        return Claim(key, claim_text(issue), code, panel.anyone(issue.reviewers, issue.families))

    def _fixed(self, entry: Tracked) -> Checked:
        if self._old_tests_fail and any(it.rule == "test-broken" for it in entry.issue.findings):
            self._panel.notes.append(
                f"Issue {entry.issue.id} is no longer found, but isn't called fixed: the change "
                "now edits tests that fail on its code."
            )
            return entry, IssueStatus.GONE
        # Without a digest of its own file, an issue that another file fixed won't seem to be back.
        return (entry if self._is_edited(entry) else replace(entry, own_code="")), IssueStatus.FIXED

    def _has_changed(self, entry: Tracked) -> bool:
        """Whether code that could matter differs from when the issue was last judged."""
        if entry.code and self._change.whole:
            return entry.code != self._code(entry)
        return self._is_edited(entry)

    def _is_edited(self, entry: Tracked) -> bool:
        return entry.own_code != self._own_code(entry.files)

    def _judged_now(self, entry: Tracked) -> Tracked:
        own_code = self._own_code(entry.files)
        return replace(entry, code=self._code(entry), own_code=own_code, base=self._base)

    def _code(self, entry: Tracked) -> str:
        in_place = bool(entry.issue.code) and not entry.rewritten
        return digests.digest(self._code_digest, in_place) if self._change.whole else ""

    @cached_property
    def _dismissals(self) -> CarriedDismissals:
        return CarriedDismissals(self._change, self._plan.dismissals, self._texts)

    @cached_property
    def _code_digest(self) -> str:
        return digests.code_digest(self._change)

    @cached_property
    def _what_is_new(self) -> list[str]:
        """In half of a request, or each claim would need a request of its own."""
        new = self._plan.memory.new
        listings = map(list_file, self._panel.files if new is None else new)
        return fitted(listings, self._plan.brief.code_room // 2)
