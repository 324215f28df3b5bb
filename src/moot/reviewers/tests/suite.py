"""Runs the project's test command on any set of files, and remembers how it ended."""

import re
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from hashlib import sha256

import msgspec
from msgspec import Struct

from moot.findings import Run
from moot.reviewers.base import Cache
from moot.reviewers.tests import junit
from moot.reviewers.tests.junit import CaseResult
from moot.workspace.runner import Runner
from moot.workspace.snapshots import Snapshot

WHOLE = ""
"""Stands for the whole command among the names of tests."""
_FORMAT = "tests 2"
_REPORT = "--junitxml=.moot-junit.xml"


class Outcome(Struct, frozen=True, dict=True):
    run: Run
    tests: dict[str, CaseResult]
    """Empty if the command wrote no JUnit XML. A digest stands for a test's parameters."""
    stopped_early: bool
    """Whether a failure kept later tests from running."""
    seconds: float

    @cached_property
    def _results(self) -> dict[str, CaseResult]:
        """Also each test's worst result under its bare name, since its parameters can change."""
        found = dict(self.tests)
        for name, result in self.tests.items():
            test = junit.bare(name)
            found[test] = max(result, found.get(test, CaseResult.ABSENT))
        return found

    def of(self, name: str) -> CaseResult:
        if name == WHOLE:
            return CaseResult.PASSED if self.run.exit == 0 else CaseResult.FAILED
        return self._results.get(name, CaseResult.ABSENT)

    @cached_property
    def passing(self) -> set[str]:
        return {name for name in (WHOLE, *self._results) if self.of(name) is CaseResult.PASSED}

    @cached_property
    def failing(self) -> set[str]:
        return {name for name in (WHOLE, *self._results) if self.of(name) > CaseResult.PASSED}

    @property
    def failing_tests(self) -> set[str]:
        """The whole command is among them only if no test is named."""
        return (self.failing - {WHOLE}) or self.failing


class Suite:
    def __init__(self, command: str, runner: Runner, cache: Cache | None) -> None:
        self.command, self.runner, self._cache = command, runner, cache
        self._surroundings = runner.surroundings()
        self._known: dict[str, Outcome] = {}
        self._fresh: set[str] = set()

    async def on(self, files: Snapshot, attempt: int = 0, timeout: float | None = None) -> Outcome:
        """Each `attempt` is a run of its own, to tell flaky tests."""
        listing = "\0".join(f"{path}\0{mode}{blob}" for path, (mode, blob) in sorted(files.items()))
        content = f"{_FORMAT} {self._surroundings} {attempt} {listing}"
        key = sha256(content.encode(errors="surrogateescape")).hexdigest()
        if key not in self._known:
            self._known[key] = self._cached(key) or await self._run(key, files, timeout)
        return self._known[key]

    def save(self) -> None:
        """Only for a review that came to a result: a broken set-up may be mended at any time."""
        for key in self._fresh:
            if self._cache is not None and self._known[key].run.exit is not None:
                self._cache.put(key, zlib.compress(msgspec.json.encode(self._known[key])))

    async def _run(self, key: str, files: Snapshot, timeout: float | None) -> Outcome:
        began = time.monotonic()
        # pytest writes a report when asked this way, and other runners ignore the variable.
        command = f'export PYTEST_ADDOPTS="{_REPORT} $PYTEST_ADDOPTS"; {self.command}'
        run, printed, reports = await self.runner.test(command, files, timeout)
        seconds, results = time.monotonic() - began, junit.results(reports)
        # A name or a parameter can come from a secret, or from a file under `ignore`.
        shown = (await self.runner.redact("\n".join(map(junit.bare, results)))).split("\n")
        tests = {
            name if name == real else f"{name}[{sha256(real.encode()).hexdigest()[:12]}]": result
            for name, (real, result) in zip(shown, results.items(), strict=False)
        }
        chained = run.exit != 0 and "&&" in self.command.partition("pytest")[2]
        stopped = chained or bool(re.search(r"stopping after \d+ failures", printed))
        self._fresh.add(key)
        return Outcome(run, tests, stopped, seconds)

    def _cached(self, key: str) -> Outcome | None:
        if self._cache is not None and (stored := self._cache.get(key)):
            with suppress(zlib.error, msgspec.DecodeError):
                return msgspec.json.decode(zlib.decompress(stored), type=Outcome)
        return None


def mixed(files: Snapshot, other: Snapshot, paths: Iterable[str]) -> Snapshot:
    """`files`, but with these paths as `other` has them, or lacks them."""
    taken = set(paths)
    kept = {path: entry for path, entry in files.items() if path not in taken}
    return kept | {path: other[path] for path in taken if path in other}
