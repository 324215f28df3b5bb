"""The reviewers that need no model and no settings but `[run]`."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from msgspec import Struct

from moot.change.model import Change
from moot.findings import Role, Seat
from moot.reviewers.base import Cache, Review, Reviewer, SeatError
from moot.reviewers.masking import mask_reply
from moot.sandbox.settings import RunSettings
from moot.workspace.files import Workspace


class BuiltIn(Struct, frozen=True):
    name: str
    check: Callable[[Change, Workspace], Awaitable[Review]]
    destination = "nowhere"

    @property
    def seat(self) -> Seat:
        return Seat(self.name, self.name, Role.BUILTIN)

    async def review(self, change: Change, workspace: Workspace) -> Review:
        return await self.check(change, workspace)


def built_ins(run: RunSettings | None, risky: Sequence[str], cache: Cache | None) -> list[Reviewer]:
    """Each is imported only when it starts, so that no model's call waits for that."""
    seated: list[Reviewer] = [
        BuiltIn("gaming", lambda change, _: asyncio.to_thread(_gaming, change)),
        BuiltIn("secrets", lambda _, workspace: asyncio.to_thread(_secrets, workspace.unmasked)),
    ]
    if run and run.test:
        seated.append(BuiltIn("tests", partial(_tests, run, risky, cache)))
    return seated


async def _tests(
    run: RunSettings,
    risky: Sequence[str],
    cache: Cache | None,
    change: Change,
    workspace: Workspace,
) -> Review:
    from moot.reviewers import tests

    if not change.files:
        return Review()
    if workspace.runner is None:
        raise SeatError("there is no sandbox to run the tests in")
    review = await tests.review(workspace.unmasked, workspace.runner, run, cache, risky)
    return mask_reply(review, Review)


def _gaming(change: Change) -> Review:
    from moot.reviewers import gaming

    return gaming.review(change)


def _secrets(unmasked: Change) -> Review:
    from moot.reviewers import secrets

    return secrets.review(unmasked)
