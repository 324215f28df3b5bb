"""Tries a call again while that may help, inside one deadline."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import TypeVar

from moot.models.base import SeatError

T = TypeVar("T")

ATTEMPTS = 4
FIRST_WAIT = 0.5


async def ask_with_retries(
    attempt: Callable[[], Awaitable[T]],
    seconds: float,
    admission: Callable[[], AbstractAsyncContextManager[object]] = nullcontext,
) -> T:
    """What `attempt` gives, or else a SeatError within `seconds`.

    Each attempt is made inside an `admission`, and the wait for that doesn't count.
    """
    left, tries, said = seconds, 0, ""
    while True:
        tries += 1
        started = time.monotonic()
        try:
            async with admission(), asyncio.timeout(left):
                started = time.monotonic()
                return await attempt()
        except TimeoutError:
            message = f"no reply within {round(seconds, 1):g} s; raise --timeout"
            raise SeatError(message, said=said) from None
        except SeatError as error:
            error.said = said = max(error.said, said, key=len)
            if not error.retry:
                raise
            wait = _backoff(tries) if error.retry_after is None else error.retry_after
            left -= time.monotonic() - started + wait
            if tries == ATTEMPTS or left <= 0:
                late = f"a wait of {round(wait, 1):g} s would pass the time-out"
                why = f"tried {tries} times" if tries == ATTEMPTS else late
                raise SeatError(f"{error} ({why})", usage=error.usage, said=said) from error
        await asyncio.sleep(wait)


def _backoff(tries: int) -> float:
    # Jitter, or the parts of one review would all come back at the same moment.
    return FIRST_WAIT * 2.0 ** (tries - 1) * random.uniform(0.75, 1)
