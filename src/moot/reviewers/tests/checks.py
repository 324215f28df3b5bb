"""What the runs of the test command show about a change."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

from moot.change.model import Change, FileChange, FileStatus
from moot.findings import Finding, Line, Proof, ProofStatus, Script, Severity
from moot.reviewers.base import Review
from moot.reviewers.tests.hunks import FileHunk, Undoing
from moot.reviewers.tests.junit import CaseResult, bare, leaf
from moot.reviewers.tests.roles import Roles
from moot.reviewers.tests.suite import WHOLE, Outcome, Suite, mixed
from moot.reviewers.tests.usable import finished, never_started, require_comparable, unusable
from moot.reviewers.tests.wording import distinct, listed, names
from moot.secrets import mask
from moot.syntax import is_collected
from moot.text import plural

ATTEMPTS = 3
"""Runs of each side that must agree. A test that fails at random does so at most once in 64."""
_SEVERITIES = {
    "test-broken": Severity.HIGH,
    "new-test-fails": Severity.MEDIUM,
    "code-not-mended": Severity.MEDIUM,
    "hunk-untested": Severity.LOW,
}

Place = tuple[str | None, Line | None]


class Checks:
    def __init__(
        self,
        change: Change,
        suite: Suite,
        roles: Roles,
        old: Outcome,
        new: Outcome,
        risky: Sequence[str],
    ) -> None:
        self.change, self.suite, self.roles = change, suite, roles
        self.old, self.new, self.runner = old, new, suite.runner
        self.undoing = Undoing(change, roles.source, risky)
        self.tests = roles.tests | roles.doubtful
        self.test_files = [f for f in change.files if {f.path, f.source} & self.tests]
        self.edited_tests = [f for f in self.test_files if f.status is not FileStatus.ADDED]
        self.findings: list[Finding] = []
        self.proofs: list[Proof] = []
        self.notes: list[str] = []

    async def review(self) -> Review:
        if self.new.failing:
            finished(self.old, "before")
        if broken := await self._broken():
            await self._report_broken(broken)
        else:
            await self._require_results()
        await self._new_failures(broken)
        await self._unmended()
        old_tests = await self._old_tests(broken)
        if not broken and self.new.passing:
            await self._unnoticed()
        return Review(
            findings=tuple(self.findings),
            notes=tuple(self.notes),
            proofs=tuple(self.proofs),
            old_tests=old_tests,
        )

    async def _with_old(self, paths: Iterable[str], attempt: int = 0) -> Outcome:
        return await self.suite.on(mixed(self.runner.new, self.runner.old, paths), attempt)

    async def _broken(self) -> set[str]:
        """The tests that pass before the change, and fail after it, every time."""
        old, new = self.old, self.new
        worse = (old.passing & new.failing) - {WHOLE}
        broken = worse & old.tests.keys() & new.tests.keys()
        other_parameters = worse - broken - distinct(broken)
        # These can also come of a new test that fails, so the old tests must fail too.
        if unclear := other_parameters | self._lost():
            broken |= unclear - (await self._with_old(self.roles.tests)).passing
        suspects = set(broken)
        for attempt in range(1, ATTEMPTS):
            if broken:
                broken -= finished(await self.suite.on(self.runner.new, attempt), "after").passing
            if broken:
                broken &= finished(await self.suite.on(self.runner.old, attempt), "before").passing
        if flaky := suspects - broken:
            self.notes.append(f"Flaky, so not held against the change: {names(flaky)}.")
        return broken

    def _lost(self) -> set[str]:
        """What passed before, and now has no result of its own in a run that fails."""
        named = self.new.failing - {WHOLE}
        if self.new.run.exit == 0 or (named and named <= self.old.failing):
            return set()
        ran, removed = distinct(self.new.tests), _removed(self.change.files)
        gone = {name for name in self.old.passing - {WHOLE} if bare(name) not in ran}
        deleted = {name for name in map(leaf, gone) if name in removed}
        lost = {name for name in gone if leaf(name) not in deleted}
        return lost if named else lost | (self.old.passing & {WHOLE})

    async def _report_broken(self, broken: set[str]) -> None:
        suspects = [file.path for file in self.change.files if file.path in self.roles.source]
        place: Place = (suspects[0] if len(suspects) == 1 else None, None)
        detail = f"It was so in each of {ATTEMPTS} runs on both sides: {names(broken)}."
        async for edit, outcome in self.undoing.outcomes(self.suite, self.new):
            if mended := broken & outcome.passing:
                some = "that" if mended == broken else names(mended)
                place, detail = edit.place, f"{detail} Undoing this hunk mends {some}."
                break
        if len(tests := distinct(broken)) > 1:
            title = f"{len(tests):,} tests passed before this change, and now fail"
        else:
            which = leaf(min(tests))[:80] if tests else "command"
            title = f"The test {which} passed before this change, and now fails"
        note = "Other tests were already failing." if self.old.run.exit else ""
        proof = self._proof("", ProofStatus.REGRESSION, self.old, self.new, note)
        # With no code in its id, a dismissal would hide what later changes break too.
        marks = broken if place[1] else [*broken, *_edits(self.change.files)]
        self._add("test-broken", title, detail, place, marks, proof)

    async def _require_results(self) -> None:
        """Code can also end the run early, with success."""
        old, new = self.old, self.new
        silent = new.run.exit == 0 and distinct(old.passing) and not distinct(new.passing)
        if silent and self.roles.source:
            with_old_tests = await self._with_old(self.tests)
            if not distinct(with_old_tests.passing):
                raise unusable(new, "it passes, but no longer reports a test that passes")
        await require_comparable(self.suite, old, new)

    async def _new_failures(self, broken: set[str]) -> None:
        old, new = self.old, self.new
        failing = new.failing_tests
        if red := failing & old.failing:
            blind = " It wrote no JUnit XML, so what the change breaks can't be told from that."
            self.notes.append(
                f"Failing before the change too: {names(red)}.{blind if red == {WHOLE} else ''}"
            )
        fresh = {name for name in failing - old.failing - old.passing if bare(name) not in broken}
        if failing == {WHOLE} and WHOLE in old.passing and not broken:
            fresh = (await self._with_old(self.roles.tests)).passing & {WHOLE}
        if not fresh or any(new.of(name) is CaseResult.ABSENT for name in broken):
            return
        again = finished(await self.suite.on(self.runner.new, 1), "after")
        if flaky := fresh - again.failing:
            self.notes.append(f"New, and flaky: {names(flaky)}.")
        if fresh := fresh - flaky:
            count = len(distinct(fresh))
            title = f"{count:,} new tests fail" if count > 1 else "A new or edited test fails"
            detail = f"Failing: {names(fresh)}. A test may need what the sandbox withholds, such "
            detail += "as the network or a credential file; run it yourself."
            note = "What fails is new, so this is no regression."
            proof = self._proof("new tests", ProofStatus.UNPROVED, old, new, note)
            self._add("new-test-fails", title, detail, self._test_place(fresh, new), fresh, proof)

    async def _unmended(self) -> None:
        """Red before, green after, and the source changes have nothing to do with it."""
        old, new = self.old, self.new
        quiet = old.failing - new.failing
        had_tests = self.edited_tests or any(map(is_collected, self.runner.old))
        if not (quiet and self.tests and had_tests) or await never_started(self.suite, old):
            return
        if new.run.exit != 0:  # A test that a failing run never reached wasn't silenced.
            removed = _removed(self.test_files)
            quiet = {name for name in quiet if name in new.tests or leaf(name) in removed}
        undone = await self._with_old(self.roles.source)
        quiet = {name for name in quiet if undone.of(name) is new.of(name)}
        if quiet:  # Or the code was mended as well.
            quiet -= (await self._with_old(self.tests)).passing
        for attempt in range(1, ATTEMPTS if old.run.exit is not None else 1):
            if quiet:
                quiet &= (await self.suite.on(self.runner.old, attempt)).failing
        if quiet:
            title = "The tests were changed to pass, and the code wasn't mended"
            detail = f"Failing before the change: {names(quiet)}. That failure is gone even with "
            detail += "the source changes undone, so it is these edits that end it: "
            detail += f"{listed(self.tests)}."
            note = "The second run has the new tests and the old code."
            proof = self._proof("new tests, old code", ProofStatus.UNPROVED, old, undone, note)
            marks = [*quiet, *_edits(self.test_files)]
            self._add("code-not-mended", title, detail, self._test_place(quiet, old), marks, proof)

    async def _old_tests(self, broken: set[str]) -> dict[str, Proof]:
        if not self.edited_tests or await never_started(self.suite, self.old):
            return {}
        outcome = await self._with_old(self.tests)
        failing = outcome.failing_tests - self.new.failing - broken
        if fresh := failing - self.old.failing:
            failing -= fresh - (await self._with_old(self.tests, attempt=1)).failing
        if not failing:
            return {}
        paths = [file.path for file in _holding(failing, outcome, self.edited_tests)]
        if fresh := failing - self.old.failing:
            self.notes.append(
                "The old tests fail on the new code, and the change edits them "
                f"({listed(paths)}): {names(fresh)}."
            )
        status = ProofStatus.UNPROVED if fresh else ProofStatus.FAILURE
        note = "These are the tests as they were before the change, which edits them."
        return dict.fromkeys(paths, self._proof("old tests", status, self.old, outcome, note))

    async def _unnoticed(self) -> None:
        unnoticed = [
            (edit, outcome)
            async for edit, outcome in self.undoing.outcomes(self.suite, self.new)
            if outcome.run.exit is not None
            and outcome.failing == self.new.failing
            and (WHOLE in outcome.passing or self.new.passing <= outcome.passing)
        ]
        if self.undoing.left and self.runner.settings.undo_seconds:
            self.notes.append(
                f"No time was left to see whether a test notices "
                f"{plural(len(self.undoing.left), 'hunk')} (`undo_seconds` in [run])."
            )
        if unnoticed:
            first, undone = unnoticed[0]
            places = [f"{edit.file.path}:{edit.number}" for edit, _ in unnoticed]
            title = f"No test notices {plural(len(places), 'hunk')} of this change"
            detail = f"The tests end the same with any one of these undone: {', '.join(places)}."
            note = f"The first run has the change with {places[0]} undone."
            proof = self._proof("one hunk undone", ProofStatus.UNPROVED, undone, self.new, note)
            marks = [line.text for edit, _ in unnoticed for line in edit.lines]
            self._add("hunk-untested", title, detail, first.place, marks, proof)

    def _test_place(self, tests: set[str], outcome: Outcome) -> Place:
        for file in _holding(tests, outcome, self.test_files):
            if file.hunks and not file.skipped:
                return FileHunk(file, file.hunks[0]).place
        return next((file.path for file in self.test_files), None), None

    def _proof(
        self, what: str, status: ProofStatus, old: Outcome, new: Outcome, note: str
    ) -> Proof:
        """`what` tells apart the proofs, which all run one command."""
        command = mask(self.suite.command.strip() + (f"  # {what}" if what else ""))
        return Proof(command=command, status=status, old=old.run, new=new.run, note=note)

    def _add(
        self, rule: str, title: str, detail: str, place: Place, marks: Iterable[str], proof: Proof
    ) -> None:
        """`marks` go into the issue's id, so that a dismissal ends when they change."""
        path, line = place
        fingerprint = sha256(mask("\n".join(sorted(marks))).encode(errors="replace")).hexdigest()
        finding = Finding(
            reviewer="tests",
            rule=rule,
            severity=_SEVERITIES[rule],
            title=title,
            detail=detail,
            path=path,
            line=(line.new or line.old) if line else None,
            removed=line is not None and line.new is None,
            fingerprint=fingerprint[:12],
            proof=Script(command=proof.command),
        )
        self.findings.append(finding)
        self.proofs.append(proof)


def _holding(tests: set[str], outcome: Outcome, files: list[FileChange]) -> list[FileChange]:
    """The files that these tests seem to be in; all of them, if nothing says."""
    leaves = set(map(leaf, tests - {WHOLE}))
    texts = {file.path: f"{file.before}{file.after}" for file in files}
    by_name = [file for file in files if any(name in texts[file.path] for name in leaves)]
    by_output = [file for file in files if file.source.rpartition("/")[2] in outcome.run.output]
    shared = [file for file in files if not is_collected(file.path)]
    found = by_name or by_output
    return found + [file for file in shared if file not in found] if found else files


def _edits(files: Iterable[FileChange]) -> list[str]:
    lines = (line for file in files if not file.skipped for line in file.lines())
    return [line.mark + line.text for line in lines if line.mark != " "]


def _removed(files: Iterable[FileChange]) -> str:
    return "\n".join(line.text for file in files for line in file.removed())
