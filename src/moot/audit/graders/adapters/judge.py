"""A council seat that grades replies by a rubric."""

import json
from collections.abc import Sequence

import msgspec

from moot.audit.graders.grader import OutOfBudget, Score, Task, Traits, Unscored
from moot.audit.graders.model_calls import ModelCalls, object_schema
from moot.models.base import Request, SeatError
from moot.models.client import Client
from moot.secrets import mask

_INSTRUCTIONS = """\
Grade a reply by this rubric.

{rubric}

The message is a JSON object with the prompt, a reference answer and the reply to grade. Answer \
with only a JSON object: {{"reason": "one or two sentences", "score": NUMBER}}. Higher is better. \
Use the rubric's scale, or 0 to 10 if it has none."""
_SCHEMA = object_schema(reason={"type": "string"}, score={"type": "number"})


class _Grade(msgspec.Struct):
    score: float


class Judge:
    """A Grader that pays for each distinct question once."""

    slow = True
    workers = 1

    def __init__(self, models: ModelCalls, client: Client, rubric: str) -> None:
        self.name = client.model.seat.name
        self._models, self._client = models, client
        self._instructions = _INSTRUCTIONS.format(rubric=mask(rubric))
        self.traits = Traits(is_model=True, rubric=self._instructions)
        self._known: dict[str, Score] = {}

    def sandboxed(self) -> "Judge":
        return self

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        case = {"prompt": task.prompt, "reference": task.reference}
        bodies = [mask(json.dumps(case | {"reply": each}, ensure_ascii=False)) for each in replies]
        fresh = [body for body in dict.fromkeys(bodies) if body not in self._known]
        requests = (Request(instructions=self._instructions, body=b, schema=_SCHEMA) for b in fresh)
        answers = self._models.ask((self._client, request) for request in requests)
        for body, answer in zip(fresh, answers, strict=True):
            if isinstance(answer, OutOfBudget):
                raise answer
            self._known[body] = _score(answer)
        return [self._known[body] for body in bodies]


def _score(answer: str | SeatError) -> Score:
    if isinstance(answer, SeatError):
        return Unscored(str(answer))
    # Only a whole verdict counts: one picked out of prose may be quoted from the reply.
    verdict = answer.strip().strip("`").removeprefix("json")
    try:
        return msgspec.json.decode(verdict.encode(errors="replace"), type=_Grade).score
    except msgspec.DecodeError:
        return Unscored("its verdict is not a JSON object with a score")
