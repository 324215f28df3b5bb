"""What the runs of the test command show about a change."""

import re
from collections.abc import Collection, Iterable, Sequence
from hashlib import sha256

from msgspec.structs import replace

from moot.change.model import Change, FileChange, FileStatus
from moot.findings import Finding, Line, Proof, ProofStatus, Script, Severity
from moot.reviewers.base import Review, SeatError, Usage
from moot.reviewers.tests.hunks import FileHunk, Search
from moot.reviewers.tests.junit import CaseResult, bare, leaf
from moot.reviewers.tests.roles import Roles
from moot.reviewers.tests.suite import WHOLE, Outcome, Suite, mixed
from moot.sandbox.settings import RunSettings
from moot.secrets import mask
from moot.syntax import is_collected
from moot.text import one_line, plural

ATTEMPTS = 3
"""Runs of each side that must agree before a regression blocks."""
_LISTED = 10
_NOT_RUN = (126, 127)
"""The shell's exit codes for a program that can't be started or found."""
_PYTEST = re.compile(r"\b(pytest|conftest)\b")
_STOPPED = re.compile(r"stopping after \d+ failures")
"""What pytest prints when `-x` or `--maxfail` ends a run."""
_CURE = "see `test`, `read` and `env` under [run] in docs/run.md"

Place = tuple[str | None, Line | None]


def finished(outcome: Outcome, when: str) -> Outcome:
    if outcome.run.exit is None:
        why = outcome.run.output.rpartition("[Stopped: ")[2].removesuffix(".]")
        raise SeatError(
            f"the tests didn't finish {when} the change: {one_line(why)}; "
            "raise that limit in [run], or name a quicker `test`",
            usage=Usage(),
        )
    return outcome


class Checks:
    def __init__(
        self,
        change: Change,
        suite: Suite,
        settings: RunSettings,
        roles: Roles,
        old: Outcome,
        new: Outcome,
        risky: Sequence[str],
    ) -> None:
        self.change, self.suite, self.settings, self.roles = change, suite, settings, roles
        self.old, self.new, self.runner = old, new, suite.runner
        self.search = Search(change, roles.source, risky)
        self.tests = roles.tests | roles.doubtful
        self.test_files = [f for f in change.files if {f.path, f.source} & self.tests]
        self.findings: list[Finding] = []
        self.proofs: list[Proof] = []
        self.notes: list[str] = []

    async def review(self) -> Review:
        if self.new.failing:
            finished(self.old, "before")
        broken = await self._broken()
        if broken:
            await self._report_broken(broken)
        else:
            await self._require_tests()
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

    async def _with_old(self, paths: Iterable[str]) -> Outcome:
        return await self.suite.on(mixed(self.runner.new, self.runner.old, paths))

    async def _broken(self) -> set[str]:
        """The tests that pass before the change, and fail after it, every time."""
        old, new = self.old, self.new
        worse = (old.passing & new.failing) - {WHOLE}
        broken = worse & old.tests.keys() & new.tests.keys()
        other_parameters = worse - broken - set(map(bare, broken))
        # These can also come of a new test that fails, so the old tests must fail too.
        if unclear := other_parameters | self._unexplained():
            broken |= unclear - (await self._with_old(self.roles.tests)).passing
        suspects = set(broken)
        for attempt in range(1, ATTEMPTS):
            if broken:
                broken -= finished(await self.suite.on(self.runner.new, attempt), "after").passing
            if broken:
                broken &= finished(await self.suite.on(self.runner.old, attempt), "before").passing
        if flaky := suspects - broken:
            self.notes.append(f"Flaky, so not held against the change: {_names(flaky)}.")
        return broken

    def _unexplained(self) -> set[str]:
        """What passed before, and now has no result of its own in a run that fails."""
        named = self.new.failing - {WHOLE}
        if self.new.run.exit == 0 or (named and named <= self.old.failing):
            return set()
        ran = {bare(name) for name in self.new.tests}
        removed = "\n".join(line.text for file in self.change.files for line in file.removed())
        gone = {name for name in self.old.passing - {WHOLE} if bare(name) not in ran}
        deleted = {name for name in map(leaf, gone) if name in removed}
        lost = {name for name in gone if leaf(name) not in deleted}
        return lost if named else lost | (self.old.passing & {WHOLE})

    async def _report_broken(self, broken: set[str]) -> None:
        suspects = [file.path for file in self.change.files if file.path in self.roles.source]
        place: Place = (suspects[0] if len(suspects) == 1 else None, None)
        detail = f"It was so in each of {ATTEMPTS} runs on both sides{_such_as(broken)}."
        async for edit, outcome in self.search.outcomes(self.suite, self.new, self.settings):
            if mended := broken & outcome.passing:
                some = "that" if mended == broken else _names(mended)
                place, detail = edit.place, f"{detail} Undoing this hunk mends {some}."
                break
        # With no code in its id, a dismissal would hide what later changes break too.
        marks = broken if place[1] else [*broken, *_texts(self.change.files)]
        title = f"{_subject(broken)} passed before this change, and now {_verb(broken, 'fail')}"
        note = "Other tests were already failing." if self.old.run.exit else ""
        proof = self._proof("", ProofStatus.REGRESSION, self.old, self.new, note)
        self._add("test-broken", Severity.HIGH, title, detail, place, marks, proof)

    async def _require_tests(self) -> None:
        """Raise if the command never gets as far as the tests that the change could break."""
        old, new = self.old, self.new
        results = {*old.tests.values(), *new.tests.values()}
        # pytest is asked for a report, so without one it ran nothing. Other runners may have.
        reports = results or _PYTEST.search(f"{self.suite.command} {new.run.output}")
        if new.run.exit == 0:
            if old.passing - {WHOLE} and not new.passing - {WHOLE} and self.roles.source:
                if not (await self._with_old(self.tests)).passing - {WHOLE}:
                    raise _cannot_run(new, "it passes, but no longer reports a test that passes")
            elif results == {CaseResult.SKIPPED}:
                raise _cannot_run(new, "it skips every test")
        elif new.run.exit in _NOT_RUN:
            raise _cannot_run(new, f"it exits {new.run.exit}")
        elif old.run.exit != 0 and reports and not results & {CaseResult.PASSED, CaseResult.FAILED}:
            raise _cannot_run(new, "no test can be loaded on either side")
        elif _STOPPED.search(old.run.output):
            raise SeatError(
                f"the tests stop at a failure from before the change ({_names(old.failing)}), so "
                "the rest can't be compared; end pytest's options in `test` with --maxfail=0",
                usage=Usage(),
            )
        elif await self._never_started(new):
            raise _cannot_run(new, f"it exits {new.run.exit} with or without the code")

    async def _never_started(self, outcome: Outcome) -> bool:
        """Whether it fails in the same words with no files at all, and so never read them."""
        run = outcome.run
        if not run.exit or outcome.tests or not run.output.strip():
            return False
        empty = (await self.suite.on({})).run
        return (empty.exit, _steady(empty.output)) == (run.exit, _steady(run.output))

    async def _new_failures(self, broken: set[str]) -> None:
        old, new = self.old, self.new
        failing = (new.failing - {WHOLE}) or new.failing
        if red := failing & old.failing:
            blind = " It wrote no JUnit XML, so what the change breaks can't be told from that."
            if red != {WHOLE}:
                chained = "&&" in self.suite.command.partition("pytest")[2]
                blind = " What follows `&&` in `test` may not have run." if chained else ""
            self.notes.append(f"Failing before the change too: {_names(red)}.{blind}")
        fresh = {name for name in failing - old.failing - old.passing if bare(name) not in broken}
        if failing == {WHOLE} and WHOLE in old.passing and not broken:
            fresh = (await self._with_old(self.roles.tests)).passing & {WHOLE}
        if not fresh or any(new.of(name) is CaseResult.ABSENT for name in broken):
            return
        again = finished(await self.suite.on(self.runner.new, 1), "after")
        if flaky := fresh - again.failing:
            self.notes.append(f"New, and flaky: {_names(flaky)}.")
        if fresh := fresh - flaky:
            count = len(_shown(fresh))
            title = f"{count:,} new tests fail" if count > 1 else "A new or edited test fails"
            detail = f"Failing: {_names(fresh)}. A test may need what the sandbox withholds, such "
            detail += "as the network or a credential file; run it yourself."
            note = "What fails is new, so this is no regression."
            proof = self._proof("new tests", ProofStatus.UNPROVED, old, new, note)
            place = self._test_place(fresh, new)
            self._add("new-test-fails", Severity.MEDIUM, title, detail, place, fresh, proof)

    async def _unmended(self) -> None:
        """Red before, green after, and the source changes have nothing to do with it."""
        old, new = self.old, self.new
        quiet = old.failing - new.failing
        had_tests = any(file.status is not FileStatus.ADDED for file in self.test_files)
        had_tests = had_tests or any(map(is_collected, self.runner.old))
        if not (quiet and self.tests and had_tests) or await self._never_started(old):
            return
        if new.run.exit != 0:  # A test that a failing run never reached wasn't silenced.
            removed = "\n".join(line.text for file in self.test_files for line in file.removed())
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
            detail = f"Failing before the change: {_names(quiet)}. That failure is gone even with "
            detail += "the source changes undone, so it is these edits that end it: "
            detail += f"{_listed(self.tests)}."
            note = "The second run has the new tests and the old code."
            proof = self._proof("new tests, old code", ProofStatus.UNPROVED, old, undone, note)
            marks = [*quiet, *_texts(self.test_files)]
            place = self._test_place(quiet, old)
            self._add("code-not-mended", Severity.MEDIUM, title, detail, place, marks, proof)

    async def _old_tests(self, broken: set[str]) -> dict[str, Proof]:
        edited = [file for file in self.test_files if file.status is not FileStatus.ADDED]
        if not edited or await self._never_started(self.old):
            return {}
        outcome = await self._with_old(self.tests)
        failing = ((outcome.failing - {WHOLE}) or outcome.failing) - self.new.failing - broken
        if fresh := failing - self.old.failing:
            again = await self.suite.on(mixed(self.runner.new, self.runner.old, self.tests), 1)
            failing -= fresh - again.failing
        if not failing:
            return {}
        files = _holding(failing, outcome, edited)
        if fresh := failing - self.old.failing:
            self.notes.append(
                f"The old tests fail on the new code, and the change edits them "
                f"({_listed(file.path for file in files)}){_such_as(fresh)}."
            )
        status = ProofStatus.UNPROVED if fresh else ProofStatus.FAILURE
        note = "These are the tests as they were before the change, which edits them."
        proof = self._proof("old tests", status, self.old, outcome, note)
        return dict.fromkeys((file.path for file in files), proof)

    async def _unnoticed(self) -> None:
        unnoticed = [
            (edit, outcome)
            async for edit, outcome in self.search.outcomes(self.suite, self.new, self.settings)
            if outcome.run.exit is not None
            and outcome.failing == self.new.failing
            and (WHOLE in outcome.passing or self.new.passing <= outcome.passing)
        ]
        if self.search.left and self.settings.undo_seconds:
            self.notes.append(
                f"No time was left to see whether a test notices "
                f"{plural(len(self.search.left), 'hunk')} (`undo_seconds` in [run])."
            )
        if unnoticed:
            edits = [edit for edit, _ in unnoticed]
            places = [f"{e.file.path}:{e.number}" for e in edits]
            title = f"No test notices {plural(len(edits), 'hunk')} of this change"
            detail = f"The tests end the same with any one of these undone: {', '.join(places)}."
            note = f"The first run has the change with {places[0]} undone."
            proof = self._proof(
                "one hunk undone", ProofStatus.UNPROVED, unnoticed[0][1], self.new, note
            )
            marks = [line.text for edit in edits for line in edit.lines]
            self._add("hunk-untested", Severity.LOW, title, detail, edits[0].place, marks, proof)

    def _test_place(self, names: set[str], outcome: Outcome) -> Place:
        for file in _holding(names, outcome, self.test_files):
            for hunk in file.hunks if not file.skipped else ():
                return FileHunk(file, hunk).place
        return next((file.path for file in self.test_files), None), None

    def _proof(
        self, what: str, status: ProofStatus, old: Outcome, new: Outcome, note: str
    ) -> Proof:
        """`what` tells apart the proofs, which all run one command."""
        command = mask(self.suite.command.strip() + (f"  # {what}" if what else ""))
        return Proof(command=command, status=status, old=old.run, new=new.run, note=note)

    def _add(
        self,
        rule: str,
        severity: Severity,
        title: str,
        detail: str,
        place: Place,
        marks: Iterable[str],
        proof: Proof,
    ) -> None:
        path, line = place
        fingerprint = sha256(mask("\n".join(sorted(marks))).encode(errors="replace")).hexdigest()
        finding = Finding(
            reviewer="tests",
            rule=rule,
            severity=severity,
            title=title,
            detail=detail,
            path=path,
            fingerprint=fingerprint[:12],
            proof=Script(command=proof.command),
        )
        if line:
            finding = replace(finding, line=line.new or line.old, removed=line.new is None)
        self.findings.append(finding)
        self.proofs.append(proof)


def _cannot_run(outcome: Outcome, why: str) -> SeatError:
    said = one_line(outcome.run.output)[-200:] or "it printed nothing"
    return SeatError(f"the tests can't run in the sandbox: {why} ({said}); {_CURE}", usage=Usage())


def _steady(output: str) -> str:
    """Without the times and ids that differ from run to run."""
    return "".join(character for character in output if not character.isdigit())


def _holding(names: set[str], outcome: Outcome, files: list[FileChange]) -> list[FileChange]:
    """The files that these tests seem to be in; all of them, if nothing says."""
    leaves = {leaf(name) for name in names - {WHOLE}}
    texts = {file.path: f"{file.before}{file.after}" for file in files}
    by_name = [file for file in files if any(name in texts[file.path] for name in leaves)]
    by_output = [file for file in files if file.source.rpartition("/")[2] in outcome.run.output]
    shared = [file for file in files if not is_collected(file.path)]
    found = by_name or by_output
    return found + [file for file in shared if file not in found] if found else files


def _texts(files: Iterable[FileChange]) -> list[str]:
    lines = (line for file in files if not file.skipped for line in file.lines())
    return [line.mark + line.text for line in lines if line.mark != " "]


def _listed(items: Iterable[str]) -> str:
    names = sorted(items)
    more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
    return ", ".join(one_line(name)[:150] for name in names[:_LISTED]) + more


def _shown(tests: Iterable[str]) -> set[str]:
    """Models read findings, and a test's parameters can be the text of a file under `ignore`."""
    return set(map(bare, tests)) - {WHOLE}


def _names(tests: Collection[str]) -> str:
    return _listed(_shown(tests)) or "the test command"


def _such_as(tests: set[str]) -> str:
    return f": {_names(tests)}" if tests - {WHOLE} else ""


def _subject(tests: set[str]) -> str:
    named = _shown(tests)
    if len(named) > 1:
        return plural(len(named), "test")
    return f"The test {min(named).rpartition('::')[2][:80]}" if named else "The test command"


def _verb(tests: set[str], verb: str) -> str:
    return verb if len(_shown(tests)) > 1 else f"{verb}s"
