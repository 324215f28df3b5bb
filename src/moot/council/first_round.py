"""The first round: every reviewer reads the change alone, and all at the same time."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from moot.council.plan import Plan
from moot.findings import Finding, Role, Seat
from moot.reviewers.base import Review, Reviewer
from moot.reviewers.masking import describe_failure
from moot.sandbox import SandboxError
from moot.text import plural

Progress = Callable[[str, str, bool], None]
"""Told a seat's name, what it is doing or has done, and whether it is still at work."""


class Sitting(NamedTuple):
    """One reviewer's turn at the change."""

    reviewer: Reviewer
    review: Review
    seconds: float
    replaces: str | None = None
    """The failed seat whose place it took."""

    @property
    def seat(self) -> Seat:
        return self.reviewer.seat

    @property
    def answered(self) -> bool:
        return bool(self.review.answered) or not self.review.error


async def first_round(
    plan: Plan, progress: Progress, meanwhile: Callable[[], object]
) -> list[Sitting]:
    """`meanwhile` runs in a thread, if the checks end before the models do."""
    idle = list(plan.reserves)

    async def sit(reviewer: Reviewer) -> Sitting:
        seat, started = reviewer.seat, time.monotonic()
        quiet = seat.role is Role.BUILTIN and seat.name != "tests"
        tell: Progress = (lambda *_: None) if quiet else progress
        tell(seat.name, "reading", True)
        try:
            review = await reviewer.review(plan.change, plan.workspace)
        except Exception as error:  # noqa: BLE001 - a failed seat, so the others' answers survive
            review = Review(error=describe_failure(error))
        tell(
            seat.name, "failed" if review.error else plural(len(review.findings), "finding"), False
        )
        return Sitting(reviewer, review, round(time.monotonic() - started, 3))

    async def fill(reviewer: Reviewer) -> list[Sitting]:
        sittings = [await sit(reviewer)]
        while sittings[-1].review.error and idle:
            sittings.append((await sit(idle.pop(0)))._replace(replaces=sittings[-1].seat.name))
        return sittings

    async def start_checks() -> list[Sitting]:
        # They share the interpreter with the models' calls, which go out first.
        for model, place in zip(plan.models, places, strict=True):
            sent = asyncio.ensure_future(model.client.sent.wait())
            await asyncio.wait([sent, place], return_when=asyncio.FIRST_COMPLETED)
            sent.cancel()
        checks = asyncio.gather(*map(sit, plan.checks))
        if plan.workspace.runner:
            with suppress(SandboxError):  # Whoever needs the sides hears of it again.
                await plan.workspace.runner.start()
                if plan.models and plan.brief.tools and plan.brief.parts:
                    plan.workspace.runner.warm_up()
        checked = await checks
        if not all(place.done() for place in places):
            await asyncio.to_thread(meanwhile)
        return checked

    places = [asyncio.ensure_future(fill(model)) for model in plan.models]
    return [it for group in await asyncio.gather(*places, start_checks()) for it in group]


def findings_of(sitting: Sitting, plan: Plan) -> list[Finding]:
    """Checks read ignored files too, for context, but don't report on them.

    A test that the change breaks is the change's fault, wherever the test is kept.
    """
    kept = []
    for finding in sitting.review.findings:
        if sitting.seat.role is Role.MODEL or not plan.ignored(finding.path or ""):
            kept.append(finding)
        elif sitting.seat.role is Role.BUILTIN and finding.proof:
            kept.append(replace(finding, path=None, line=None, quote=None))
    return kept
