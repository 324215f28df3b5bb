"""A reviewer at work: its cache, its share of the budget, its deadline and its tally."""

import asyncio
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Generic, TypeVar

import msgspec

from moot.checks.secrets import mask
from moot.council.budget import Budget
from moot.council.masking import mask_reply
from moot.findings import Role
from moot.report.model import SeatReport
from moot.reviewers.base import Request, Reviewer, SeatError, Usage
from moot.reviewers.prices import price_of
from moot.reviewers.retry import ask_with_retries
from moot.store.cache import ReplyCache
from moot.text import one_line

Reply = TypeVar("Reply")
CALLS_AT_ONCE = 4
# What a provider may add around our text: roles, and its own words about the schema.
_FRAMING_TOKENS = 1_000


@dataclass(frozen=True)
class Question(Generic[Reply]):
    request: Request
    read: Callable[[str, str], Reply]
    """From the reply's text and the reviewer's name; raises SeatError."""
    reply_type: type[Reply]


class Member:
    def __init__(
        self, reviewer: Reviewer, timeout: float, cache: ReplyCache | None, budget: Budget | None
    ) -> None:
        self.reviewer = reviewer
        self.seat = reviewer.seat
        self._price = price_of(reviewer)
        self._free = self.seat.role is Role.COMMAND or (
            self._price is not None and not self._price.cost(Usage(input_tokens=1, output_tokens=1))
        )
        self._timeout = timeout
        self._cache = cache if reviewer.fingerprint else None
        self._budget = None if self._free else budget
        self._slots = asyncio.Semaphore(CALLS_AT_ONCE)
        self._bills: list[tuple[Usage | None, float | None]] = []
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

    def cost(self, usage: Usage | None) -> float | None:
        if usage == Usage() or self._free:
            return 0.0
        return self._price.cost(usage) if self._price and usage else None

    def worst_cost(self, request: Request) -> float | None:
        """The most that one call can cost, if anything bounds it. A token is a byte or more."""
        if self._free:
            return 0.0
        most_written = self.reviewer.settings.max_output_tokens
        if self._price is None or most_written is None:
            return None
        text = request.instructions + request.body + json.dumps(request.schema)
        most_read = len(text.encode()) + _FRAMING_TOKENS
        return self._price.cost(Usage(input_tokens=most_read, output_tokens=most_written))

    def report(self, error: str | None = None) -> SeatReport:
        costs = [cost for _, cost in self._bills if cost is not None]
        return SeatReport(
            name=self.seat.name,
            family=self.seat.family,
            role=self.seat.role,
            status="failed" if error else "ok",
            error=error,
            calls=len(self._bills),
            cached=self._cached,
            usage=sum((usage for usage, _ in self._bills if usage), Usage()),
            cost=sum(costs, 0.0) if len(costs) == len(self._bills) else None,
            seconds=round(self._seconds, 3),
        )

    async def _answer(self, question: Question[Reply]) -> Reply | SeatError:
        if (known := self.recall(question)) is not None:
            self._cached += 1
            return known
        try:
            text = await ask_with_retries(lambda: self._attempt(question.request), self._timeout)
            reply = mask_reply(question.read(text, self.seat.name), question.reply_type)
        except SeatError as error:
            return SeatError(one_line(mask(str(error))))
        except Exception as error:  # noqa: BLE001 - a plug-in's bug fails its own seat only
            return SeatError(one_line(mask(f"crashed: {error!r}")))
        if self._cache:
            self._cache.put(self._key(question.request), msgspec.json.encode(reply))
        return reply

    async def _attempt(self, request: Request) -> str:
        worst = self.worst_cost(request)
        worst = math.inf if worst is None else worst
        usage = cost = None
        async with self._slots:
            if self._budget:
                await self._budget.hold(worst)
            try:
                answer = await self.reviewer.ask(request)
                usage, cost = answer.usage, answer.cost
            except SeatError as error:
                usage = error.usage
                raise
            finally:
                cost = self.cost(usage) if cost is None else cost
                self._bills.append((usage, cost))
                if self._budget:
                    self._budget.settle(worst, cost)
        return answer.text

    def _key(self, request: Request) -> str:
        # With the seat's name, or one model in two seats would agree with its own cached reply.
        asked = [request.instructions, request.body, request.schema]
        identity = [self.seat.name, self.reviewer.fingerprint]
        return sha256(json.dumps([identity, asked]).encode()).hexdigest()
