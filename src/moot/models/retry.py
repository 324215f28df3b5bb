"""Tries a seat again while that may help, inside one deadline."""

import asyncio
import random
from collections.abc import Awaitable, Callable
from typing import TypeVar

from moot.models.base import SeatError

T = TypeVar("T")

ATTEMPTS = 4
FIRST_WAIT = 0.5


async def ask_with_retries(attempt: Callable[[], Awaitable[T]], seconds: float) -> T:
    """What `attempt` gives, or else a SeatError within `seconds`."""
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    tries = 0
    while True:
        tries += 1
        try:
            async with asyncio.timeout_at(deadline):
                return await attempt()
        except TimeoutError:
            raise SeatError(f"no reply within {round(seconds, 1):g} s; raise --timeout") from None
        except SeatError as error:
            if not error.retry:
                raise
            if tries == ATTEMPTS:
                raise SeatError(f"{error} (tried {tries} times)", usage=error.usage) from error
            wait = _backoff(tries) if error.retry_after is None else error.retry_after
            if clock() + wait >= deadline:
                late = f"{error} (a wait of {round(wait, 1):g} s would pass the time-out)"
                raise SeatError(late, usage=error.usage) from error
        await asyncio.sleep(wait)


def _backoff(tries: int) -> float:
    # Jitter, or the parts of one review would all come back at the same moment.
    return FIRST_WAIT * 2.0 ** (tries - 1) * random.uniform(0.75, 1)
