"""Tries fixes in the sandbox, on a copy of the work tree: first their proofs, then the tests."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from moot.findings import Issue, ProofStatus, Script
from moot.reviewers.tests.suite import Suite
from moot.reviewers.tests.wording import names
from moot.store.cache import ReplyCache
from moot.text import one_line
from moot.workspace.runner import Runner
from moot.workspace.snapshots import PLAIN, Entry, Snapshot

Contents = Mapping[str, bytes]


class Trial(NamedTuple):
    passed: bool
    account: str

    def __str__(self) -> str:
        return one_line(f"{'passed' if self.passed else 'failed'}: {self.account}")


class Trials:
    """Every method may raise SandboxError."""

    def __init__(self, runner: Runner) -> None:
        """The runner must have started."""
        self._runner, command = runner, runner.settings.test
        self._suite = Suite(command, runner, ReplyCache()) if command else None
        self._mended: dict[Script, str] = {}
        """The proofs that earlier fixes made pass, with their issues' ids."""

    async def run(self, issues: Sequence[Issue], before: Contents, after: Contents) -> Trial | None:
        """None if there is nothing to try them against."""
        scripts = {script: issue.id for issue in issues if (script := _script(issue))}
        fixed = self._overlaid(after)
        if failure := await self._failing_proof(scripts, fixed):
            return Trial(False, failure)
        trial = Trial(True, "its proof now passes") if scripts else None
        if self._suite:
            mends = any(it.rule == "test-broken" for issue in issues for it in issue.findings)
            passed, account = await _test(self._suite, self._overlaid(before), fixed, mends)
            trial = Trial(passed, f"{trial.account}; {account}" if trial else account)
        if trial and trial.passed:
            self._mended |= scripts
        return trial

    async def _failing_proof(self, scripts: Collection[Script], files: Snapshot) -> str | None:
        # Twice, so that a flaky script proves nothing.
        for script in [*scripts, *scripts, *self._mended]:
            try:
                run = await self._runner.run(script, files)
            except ValueError as error:
                return f"its proof could not be run ({error})"
            if run.exit != 0 and script not in scripts:
                return f"it undoes the fix for {self._mended[script]}"
            if run.exit != 0:
                last = run.output.strip().rpartition("\n")[2][:200]
                return f"its proof still fails ({last})" if last else "its proof still fails"
        return None

    def _overlaid(self, contents: Contents) -> Snapshot:
        files = dict(self._runner.new)
        for path, content in contents.items():
            mode = files[path].mode if path in files else PLAIN
            files[path] = Entry(mode, self._runner.blobs.add(content))
        return files


def _script(issue: Issue) -> Script | None:
    """A built-in's proof is the test command, which may be red for other reasons too."""
    proof = issue.proof
    if not proof or proof.status is ProofStatus.UNPROVED:
        return None
    script = Script(command=proof.command, path=proof.path, text=proof.text)
    return script if any(it.proof == script and not it.rule for it in issue.findings) else None


async def _test(suite: Suite, before: Snapshot, after: Snapshot, must_mend: bool) -> Trial:
    old, new = await suite.on(before), await suite.on(after)
    if new.run.exit is None:
        either = ", with it or without" if old.run.exit is None else ""
        return Trial(False, f"the tests didn't finish{either}")
    broken = old.passing - new.passing
    if broken:  # A flaky test is not held against it.
        broken -= (await suite.on(after, attempt=1)).passing
    if broken:
        broken &= (await suite.on(before, attempt=1)).passing
    if broken:
        return Trial(False, f"it breaks {names(broken)}")
    if new.run.exit == 0:
        return Trial(True, "the tests pass")
    if must_mend and not new.passing - old.passing:
        return Trial(False, "the tests that the change broke still fail")
    if not old.passing:
        return Trial(True, "the tests fail with it and without, so they show nothing")
    return Trial(True, "no test broke, though some already failed")
