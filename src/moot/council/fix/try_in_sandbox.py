"""Tries fixes in the sandbox, on a copy of the work tree: first their proofs, then the tests."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing
from typing import NamedTuple

from moot.findings import Issue, ProofStatus, Script
from moot.reviewers.tests.suite import WHOLE, Suite
from moot.text import one_line
from moot.workspace.runner import Runner
from moot.workspace.snapshots import PLAIN, Entry, Snapshot

Contents = Mapping[str, bytes]
_LISTED = 3


class Trial(NamedTuple):
    passed: bool
    account: str

    def __str__(self) -> str:
        return one_line(f"{'passed' if self.passed else 'failed'}: {self.account}")


class Trials:
    """Every method may raise SandboxError."""

    def __init__(self, make_runner: Callable[[], Runner], suite: Suite | None) -> None:
        self._make_runner, self._suite = make_runner, suite
        self._mended: dict[Script, str] = {}
        """The proofs that earlier fixes made pass, with their issues' ids."""

    async def run(self, issues: Sequence[Issue], before: Contents, after: Contents) -> Trial | None:
        """None if there is nothing to try them against."""
        results = []
        scripts = {script: issue.id for issue in issues if (script := _script(issue))}
        if (scripts or self._mended) and (failure := await self._disproof(scripts, after)):
            return Trial(False, failure)
        if scripts:
            results.append(Trial(True, "its proof now passes"))
        if self._suite:
            mends = any(it.rule == "test-broken" for issue in issues for it in issue.findings)
            results.append(await _test(self._suite, before, after, mends))
        if not results:
            return None
        if results[-1].passed:
            self._mended |= scripts
        return Trial(results[-1].passed, "; ".join(it.account for it in results))

    async def _disproof(self, scripts: Collection[Script], after: Contents) -> str | None:
        # A runner masks its files once, so each state of them needs its own.
        with closing(self._make_runner()) as runner:
            await runner.start()
            runner.new = _overlaid(runner, after)
            # Twice, so that a flaky script proves nothing.
            for script in [*scripts, *scripts, *self._mended]:
                try:
                    run = await runner.run(script, "new")
                except ValueError as error:
                    return f"its proof could not be run ({error})"
                if run.exit != 0 and script not in scripts:
                    return f"it undoes the fix for {self._mended[script]}"
                if run.exit != 0:
                    last = run.output.strip().rpartition("\n")[2][:200]
                    return "its proof still fails" + f" ({last})" * bool(last)
        return None


def _script(issue: Issue) -> Script | None:
    """A built-in's proof is the test command, which may be red for other reasons too."""
    proof = issue.proof
    if not proof or proof.status is ProofStatus.UNPROVED:
        return None
    script = Script(command=proof.command, path=proof.path, text=proof.text)
    return script if any(it.proof == script and not it.rule for it in issue.findings) else None


async def _test(suite: Suite, before: Contents, after: Contents, must_mend: bool) -> Trial:
    old_files, new_files = (_overlaid(suite.runner, it) for it in (before, after))
    old, new = await suite.on(old_files), await suite.on(new_files)
    if new.run.exit is None:
        return Trial(
            False, "the tests didn't finish" + ", with it or without" * (old.run.exit is None)
        )
    broken = old.passing - new.passing
    if broken:  # A flaky test is not held against it.
        broken -= (await suite.on(new_files, attempt=1)).passing
    if broken:
        broken &= (await suite.on(old_files, attempt=1)).passing
    if broken:
        names = sorted(broken - {WHOLE}) or ["the tests"]
        more = f" and {len(names) - _LISTED} more" * (len(names) > _LISTED)
        return Trial(False, f"it breaks {', '.join(names[:_LISTED])}{more}")
    if new.run.exit == 0:
        return Trial(True, "the tests pass")
    if must_mend and not new.passing - old.passing:
        return Trial(False, "the tests that the change broke still fail")
    if not old.passing:
        return Trial(True, "the tests fail with it and without, so they show nothing")
    return Trial(True, "no test broke, though some already failed")


def _overlaid(runner: Runner, contents: Contents) -> Snapshot:
    files = dict(runner.new)
    for path, content in contents.items():
        files[path] = Entry(files[path].mode if path in files else PLAIN, runner.blobs.add(content))
    return files
