"""What all seats may spend together.

The cap on money is hard: no call starts unless its worst case still fits. Look-ups get only what
is left of money and tokens once every open conversation's final call is provided for.
"""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from moot.models.base import SeatError, Usage
from moot.text import money


@dataclass(eq=False)
class Reserve:
    """What one conversation may still need, beyond a call that is in flight."""

    cost: float = 0.0
    tokens: int = 0


class SpendingCap:
    def __init__(self, cap: float | None, max_tokens: int | None = None) -> None:
        self.cap = math.inf if cap is None else cap
        self.max_tokens = max_tokens
        self._spent = 0.0
        self._sent = 0
        self._held: list[float] = []
        self._reserves: list[Reserve] = []
        self._settled = asyncio.Event()

    async def hold(self, worst: float) -> None:
        """Set aside a call's worst case, waiting for calls in flight to turn out cheaper."""
        while worst and self._spent + sum(self._held) + worst > self.cap:
            if self._spent + worst > self.cap:
                raise SeatError(
                    f"not asked: a call could cost {money(worst)}, and {money(self._spent)} of "
                    f"the {money(self.cap)} cap is spent; raise --max-cost",
                    usage=Usage(),
                )
            await self._next_settlement()
        self._held.append(worst)

    def settle(self, worst: float, cost: float | None) -> None:
        """A call whose cost isn't known counts at its worst."""
        self._held.remove(worst)
        self._spent += worst if cost is None else cost
        self._settled.set()

    def count(self, tokens: int) -> None:
        self._sent += tokens

    @contextmanager
    def reserve(self, cost: float, tokens: int) -> Iterator[Reserve]:
        self._reserves.append(reserve := Reserve(cost, tokens))
        try:
            yield reserve
        finally:
            self._reserves.remove(reserve)

    async def widen(self, reserve: Reserve, cost: float, tokens: int) -> bool:
        """Set a reserve to this much, if that leaves all others theirs."""
        while True:
            others = [other for other in self._reserves if other is not reserve]
            sent = self._sent + sum(other.tokens for other in others) + tokens
            if self.max_tokens is not None and sent > self.max_tokens:
                return False
            owed = sum(self._held) + sum(other.cost for other in others)
            if cost <= reserve.cost or self._spent + owed + cost <= self.cap:
                reserve.cost, reserve.tokens = cost, tokens
                return True
            if not any(self._held) or self._spent + cost > self.cap:
                return False
            await self._next_settlement()

    async def _next_settlement(self) -> None:
        self._settled.clear()
        await self._settled.wait()
