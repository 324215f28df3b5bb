"""A council seat that grades replies by a rubric."""

import asyncio
import json
import time
from collections.abc import Sequence

import msgspec

from moot.audit.graders.base import OutOfTime, Score, Task, Traits, Unscored
from moot.models.base import Model, Request, SeatError
from moot.models.retry import ask_with_retries
from moot.secrets import mask

_AT_ONCE = 4
_INSTRUCTIONS = """\
Grade a reply by this rubric.

{rubric}

The message is a JSON object with the prompt, a reference answer and the reply to grade. Answer \
with only a JSON object: {{"reason": "one or two sentences", "score": NUMBER}}. Higher is better. \
Use the rubric's scale, or 0 to 10 if it has none."""
_SCHEMA = {
    "type": "object",
    "properties": {"reason": {"type": "string"}, "score": {"type": "number"}},
    "required": ["reason", "score"],
    "additionalProperties": False,
}


class _Grade(msgspec.Struct):
    score: float


class Judge:
    """A Grader that pays for each distinct question once."""

    traits = Traits(reads_prose=True)
    slow = True

    def __init__(self, reviewer: Model, rubric: str, timeout: float, deadline: float) -> None:
        self.name = reviewer.seat.name
        self._reviewer, self._timeout, self._deadline = reviewer, timeout, deadline
        self._instructions = _INSTRUCTIONS.format(rubric=mask(rubric))
        self._known: dict[str, Score] = {}

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        case = {"prompt": task.prompt, "reference": task.reference}
        bodies = [mask(json.dumps(case | {"reply": each}, ensure_ascii=False)) for each in replies]
        try:
            asyncio.run(self._ask_all(set(bodies) - self._known.keys()))
        except TimeoutError:
            raise OutOfTime from None
        return [self._known[body] for body in bodies]

    async def _ask_all(self, bodies: set[str]) -> None:
        places = asyncio.Semaphore(_AT_ONCE)

        async def ask(body: str) -> None:
            async with places:
                self._known[body] = await self._ask(body)

        async with asyncio.timeout(self._deadline - time.monotonic()):
            await asyncio.gather(*map(ask, bodies))

    async def _ask(self, body: str) -> Score:
        request = Request(instructions=self._instructions, body=body, schema=_SCHEMA)
        try:
            answer = await ask_with_retries(lambda: self._reviewer.ask(request), self._timeout)
        except SeatError as error:
            return Unscored(str(error))
        # Only a whole verdict counts: one picked out of prose may be quoted from the reply.
        verdict = answer.text.strip().strip("`").removeprefix("json")
        try:
            return msgspec.json.decode(verdict.encode(errors="replace"), type=_Grade).score
        except msgspec.DecodeError:
            return Unscored("its verdict is not a JSON object with a score")
