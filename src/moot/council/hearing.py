"""The first round: every reviewer reads the change alone, and all at the same time."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from moot.council.member import Member
from moot.council.plan import Plan
from moot.findings import Role, Seat
from moot.models.base import SeatError
from moot.report.model import SeatReport
from moot.reviewers import gaming, secrets
from moot.reviewers.base import Review
from moot.secrets import mask
from moot.text import one_line, plural

Progress = Callable[[str, str, bool], None]
"""Told a seat's name, what it is doing or has done, and whether it is still at work."""


@dataclass(frozen=True)
class Testimony:
    """What one reviewer said about each part of the change."""

    seat: Seat
    replies: list[Review | SeatError]
    report: Callable[[str | None], SeatReport]
    """The seat's tally so far, given its error; later rounds add to it."""

    @property
    def reviews(self) -> list[Review]:
        return [reply for reply in self.replies if not isinstance(reply, SeatError)]

    @property
    def error(self) -> str | None:
        errors = [str(reply) for reply in self.replies if isinstance(reply, SeatError)]
        if errors and len(self.replies) > 1:
            return f"on {len(errors)} of {len(self.replies)} parts: {errors[0]}"
        return errors[0] if errors else None


async def hear(plan: Plan, progress: Progress) -> list[Testimony]:
    async def ask(member: Member) -> Testimony:
        progress(member.seat.name, "reading", True)
        testimony = Testimony(member.seat, await member.ask(plan.questions(member)), member.report)
        found = sum(len(review.findings) for review in testimony.reviews)
        progress(member.seat.name, "failed" if testimony.error else plural(found, "finding"), False)
        return testimony

    built_in = [
        _check("gaming", lambda: gaming.review(plan.change)),
        _check("secrets", lambda: secrets.review(plan.unmasked)),
    ]
    return [*await asyncio.gather(*map(ask, plan.members)), *built_in]


def _check(name: str, find: Callable[[], Review]) -> Testimony:
    started = time.monotonic()
    reply: Review | SeatError
    try:
        reply = find()
    except Exception as error:  # noqa: BLE001 - a failed seat, so the others' answers survive
        reply = SeatError(one_line(mask(f"crashed: {error!r}")))
    seconds = round(time.monotonic() - started, 3)

    def report(error: str | None) -> SeatReport:
        return SeatReport(
            name=name,
            family=name,
            role=Role.BUILTIN,
            status="failed" if error else "ok",
            error=error,
            seconds=seconds,
        )

    return Testimony(Seat(name, name, Role.BUILTIN), [reply], report)
