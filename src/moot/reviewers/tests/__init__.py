"""The `tests` reviewer: the project's own test command, on mixtures of the two sides."""

import asyncio
from collections.abc import Sequence

from moot.change.model import Change
from moot.reviewers.base import Cache, Review, SeatError, Usage
from moot.reviewers.tests import roles
from moot.reviewers.tests.checks import Checks, finished
from moot.reviewers.tests.suite import Suite
from moot.sandbox import SandboxError
from moot.sandbox.settings import RunSettings
from moot.workspace.runner import Runner

__all__ = ["Cache", "review"]


async def review(
    change: Change,
    runner: Runner,
    settings: RunSettings,
    cache: Cache | None,
    risky: Sequence[str] = (),
) -> Review:
    """Raises SeatError if the tests can't be run. Its runs see the files under `ignore`."""
    if not (command := settings.test):
        return Review()
    try:
        await runner.start()
        suite = Suite(command, runner, cache)
        parts = await asyncio.to_thread(roles.sort, runner.old, runner.new, runner.blobs, command)
        new = finished(await suite.on(runner.new), "after")
        checks = Checks(change, suite, settings, parts, await suite.on(runner.old), new, risky)
        made = await checks.review()
    except SandboxError as error:
        raise SeatError(str(error), usage=Usage()) from error
    suite.save()
    return made
