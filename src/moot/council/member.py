"""A reviewer at work: its cache, its share of the budget, its deadline and its tally."""

import asyncio
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Generic, TypeVar

import msgspec

from moot.council.masking import mask_reply
from moot.models.base import Model, Request, SeatError, Usage
from moot.models.budget import Budget
from moot.models.client import Client
from moot.report.model import SeatReport
from moot.secrets import mask
from moot.store.cache import ReplyCache
from moot.text import one_line

Reply = TypeVar("Reply")


@dataclass(frozen=True)
class Question(Generic[Reply]):
    request: Request
    read: Callable[[str, str], Reply]
    """From the reply's text and the reviewer's name; raises SeatError."""
    reply_type: type[Reply]


class Member:
    def __init__(
        self, reviewer: Model, timeout: float, cache: ReplyCache | None, budget: Budget | None
    ) -> None:
        self.reviewer = reviewer
        self.seat = reviewer.seat
        self.client = Client(reviewer, timeout, budget)
        self.cost, self.worst_cost = self.client.cost, self.client.worst_cost
        self._cache = cache if reviewer.fingerprint else None
        self._cached = 0
        self._seconds = 0.0

    async def ask(self, questions: Sequence[Question[Reply]]) -> list[Reply | SeatError]:
        """One round, under one deadline. A failure is a result, so it costs no one else."""
        started = time.monotonic()
        replies = await asyncio.gather(*map(self._answer, questions))
        self._seconds += time.monotonic() - started
        return replies

    def recall(self, question: Question[Reply]) -> Reply | None:
        stored = self._cache.get(self._key(question.request)) if self._cache else None
        try:
            return msgspec.json.decode(stored, type=question.reply_type) if stored else None
        except msgspec.DecodeError:
            return None  # a damaged entry is a miss, and the new reply replaces it

    def report(self, error: str | None = None) -> SeatReport:
        costs = [bill.cost for bill in self.client.bills if bill.cost is not None]
        return SeatReport(
            name=self.seat.name,
            family=self.seat.family,
            role=self.seat.role,
            status="failed" if error else "ok",
            error=error,
            calls=len(self.client.bills),
            cached=self._cached,
            usage=sum((bill.usage for bill in self.client.bills if bill.usage), Usage()),
            cost=sum(costs, 0.0) if len(costs) == len(self.client.bills) else None,
            seconds=round(self._seconds, 3),
        )

    async def _answer(self, question: Question[Reply]) -> Reply | SeatError:
        if (known := self.recall(question)) is not None:
            self._cached += 1
            return known
        try:
            text = (await self.client.converse(question.request)).text
            reply = mask_reply(question.read(text, self.seat.name), question.reply_type)
        except SeatError as error:
            return SeatError(one_line(mask(str(error))))
        except Exception as error:  # noqa: BLE001 - a plug-in's bug fails its own seat only
            return SeatError(one_line(mask(f"crashed: {error!r}")))
        if self._cache:
            self._cache.put(self._key(question.request), msgspec.json.encode(reply))
        return reply

    def _key(self, request: Request) -> str:
        # With the seat's name, or one model in two seats would agree with its own cached reply.
        asked = [request.instructions, request.body, request.schema]
        identity = [self.seat.name, self.reviewer.fingerprint]
        return sha256(json.dumps([identity, asked]).encode()).hexdigest()
