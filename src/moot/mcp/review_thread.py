"""Runs a review on a thread of its own, so that the server can hear a cancellation meanwhile."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import anyio

from moot.council.first_round import Progress
from moot.report.model import Report

HEARTBEAT_SECONDS = 10.0
"""Clients give up on a call that is silent for a minute or so."""


async def review_in_thread(
    review: Callable[[Progress], Awaitable[Report]], tell: Callable[[str], Awaitable[None]]
) -> Report:
    """If cancelled, it returns only once the review's calls and commands have ended."""
    loop, runner = asyncio.get_running_loop(), asyncio.Runner(loop_factory=asyncio.new_event_loop)
    events: asyncio.Queue[str | None] = asyncio.Queue()

    def progress(seat: str, state: str, _: bool) -> None:
        loop.call_soon_threadsafe(events.put_nowait, f"{seat}: {state}")

    other_loop = runner.get_loop()
    task = asyncio.ensure_future(review(progress), loop=other_loop)

    def work() -> Report:
        with runner:  # Closing it ends whatever tasks the review has left.
            return other_loop.run_until_complete(task)

    running = loop.run_in_executor(None, work)
    running.add_done_callback(lambda _: events.put_nowait(None))
    try:
        message: str | None = "reading the change"
        while message is not None:
            await tell(message)
            with suppress(TimeoutError):
                message = await asyncio.wait_for(events.get(), HEARTBEAT_SECONDS)
        return running.result()
    finally:
        with suppress(RuntimeError):  # The loop is closed if the review is over.
            other_loop.call_soon_threadsafe(task.cancel)
        with anyio.CancelScope(shield=True):
            await asyncio.gather(running, return_exceptions=True)
