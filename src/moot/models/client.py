"""A model at work: its conversations, their retries and deadline, and what they cost."""

import asyncio
import json
import math

from msgspec import Struct

from moot.models.base import Model, Request, SeatError, Usage
from moot.models.budget import Budget
from moot.models.prices import price_of
from moot.models.retry import ask_with_retries

CALLS_AT_ONCE = 4
# What a provider may add around our text: roles, and its own words about the schema.
_FRAMING_TOKENS = 1_000


class Bill(Struct, frozen=True):
    """For one call. None is unknown."""

    usage: Usage | None
    cost: float | None


class Conclusion(Struct, frozen=True):
    """How a conversation ended."""

    text: str
    had_tools: bool = False
    """False if the request had no toolbox, or the model or its server can't use one."""


class Client:
    def __init__(self, model: Model, timeout: float, budget: Budget | None = None) -> None:
        self.model = model
        self.bills: list[Bill] = []
        self._price = price_of(model)
        self._free = self._price is not None and self._price.free
        self._timeout = timeout
        self._budget = None if self._free else budget
        self._slots = asyncio.Semaphore(CALLS_AT_ONCE)

    async def converse(self, request: Request) -> Conclusion:
        """The model's final answer, or else a SeatError."""
        return Conclusion(await ask_with_retries(lambda: self._attempt(request), self._timeout))

    def cost(self, usage: Usage | None) -> float | None:
        if usage == Usage() or self._free:
            return 0.0
        return self._price.cost(usage) if self._price and usage else None

    def worst_cost(self, request: Request) -> float | None:
        """The most that one call can cost, if anything bounds it. A token is a byte or more."""
        if self._free:
            return 0.0
        most_written = self.model.settings.max_output_tokens
        if self._price is None or most_written is None:
            return None
        text = request.instructions + request.body + json.dumps(request.schema)
        most_read = len(text.encode()) + _FRAMING_TOKENS
        return self._price.cost(Usage(input_tokens=most_read, output_tokens=most_written))

    async def _attempt(self, request: Request) -> str:
        worst = self.worst_cost(request)
        worst = math.inf if worst is None else worst
        usage = cost = None
        async with self._slots:
            if self._budget:
                await self._budget.hold(worst)
            try:
                answer = await self.model.ask(request)
                usage, cost = answer.usage, answer.cost
            except SeatError as error:
                usage = error.usage
                raise
            finally:
                cost = self.cost(usage) if cost is None else cost
                self.bills.append(Bill(usage, cost))
                if self._budget:
                    self._budget.settle(worst, cost)
        return answer.text
