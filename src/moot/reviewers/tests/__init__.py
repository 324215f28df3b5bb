"""The `tests` reviewer: the project's own test command, on mixtures of the two sides."""

import asyncio
from collections.abc import Sequence

from moot.change.model import Change
from moot.reviewers.base import Cache, Review, SeatError, Usage
from moot.reviewers.tests import roles
from moot.reviewers.tests.checks import Checks
from moot.reviewers.tests.suite import Suite
from moot.reviewers.tests.usable import finished
from moot.sandbox import SandboxError
from moot.sandbox.settings import RunSettings
from moot.workspace.runner import Runner


async def review(
    change: Change,
    runner: Runner,
    settings: RunSettings,
    cache: Cache | None,
    risky: Sequence[str] = (),
) -> Review:
    """Raises SeatError if the tests can't be run. Its runs see the files under `ignore`."""
    assert settings.test, "this reviewer sits only where there is a command"
    try:
        await runner.start()
        suite = Suite(settings.test, runner, cache)
        files = await asyncio.to_thread(
            roles.sort, runner.old, runner.new, runner.blobs, suite.command
        )
        new = finished(await suite.on(runner.new), "after")
        made = await Checks(change, suite, files, await suite.on(runner.old), new, risky).review()
    except SandboxError as error:
        raise SeatError(str(error), usage=Usage()) from error
    suite.save()
    return made
