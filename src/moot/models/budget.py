"""A hard cap on spending: no call starts unless its worst case still fits."""

import asyncio
import math

from moot.models.base import SeatError, Usage
from moot.text import money


class Budget:
    def __init__(self, cap: float | None, max_tokens: int | None = None) -> None:
        self.cap = math.inf if cap is None else cap
        self.max_tokens = max_tokens
        self._spent = 0.0
        self._held: list[float] = []
        self._settled = asyncio.Event()

    async def hold(self, worst: float) -> None:
        """Set aside a call's worst case, waiting for calls in flight to turn out cheaper."""
        while self._spent + sum(self._held) + worst > self.cap:
            if self._spent + worst > self.cap:
                raise SeatError(
                    f"not asked: a call could cost {money(worst)}, and {money(self._spent)} of "
                    f"the {money(self.cap)} cap is spent; raise --max-cost",
                    usage=Usage(),
                )
            self._settled.clear()
            await self._settled.wait()
        self._held.append(worst)

    def settle(self, worst: float, cost: float | None) -> None:
        """A call whose cost isn't known counts at its worst."""
        self._held.remove(worst)
        self._spent += worst if cost is None else cost
        self._settled.set()
