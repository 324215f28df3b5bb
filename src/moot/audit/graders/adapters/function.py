"""Calls a reward function unchanged, as TRL, verl or a verifiers Rubric would."""

import asyncio
import inspect
import math
import pickle
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from types import SimpleNamespace
from typing import Any, NoReturn, get_origin
from zlib import crc32

from moot.audit.graders.adapters.introspection import files, literals, uses
from moot.audit.graders.grader import Score, Task, Traits, Unscored, text_of
from moot.audit.load import explain, locate
from moot.errors import UsageError

_REPLIES = (
    "completion",
    "solution_str",
    "response",
    "output",
    "prediction",
    "reply",
    "text",
    "state",
)
_REFERENCES = {"answer", "ground_truth", "solution", "reference", "target", "gold", "expected"}
_AT_ONCE = 8  # Calls of an async function: few enough for the rate limit of a judge behind it.
_STAND_INS = ("data_source", "extra_info", "info")
_TRAINER = {
    "trainer_state": SimpleNamespace(global_step=0, max_steps=1, epoch=0.0),
    "log_extra": lambda column, values: None,
    "log_metric": lambda name, value: None,
}
_NEVER_REPLIES = {"prompt", "question", "data_source", *_REFERENCES} - {"answer", "solution"}


class Function:
    """Parameters are filled by name. One plural name, such as `completions`, makes it batched."""

    def __init__(self, function: Callable[..., Any], objects: Mapping[str, Any] = {}) -> None:
        """`objects` are what a Rubric passes to its functions, such as its parser."""
        self._function = function
        parser = getattr(function, "__globals__", {}).get("parser", _Parser())
        self._objects = {"parser": parser, **objects}
        strings = literals(function, *getattr(self._objects["parser"], "__dict__", {}).values())
        signature = inspect.signature(function)
        given = signature.parameters.values()
        self._parameters = [p for p in given if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        self._takes_all = any(p.kind == p.VAR_KEYWORD for p in given)
        names = [each.name for each in self._parameters]
        reply = _reply_parameter(names, strings)
        self._reply_name = reply.removesuffix("s") if reply[:-1] in _REPLIES else reply
        returned = signature.return_annotation
        self._batched = self._reply_name != reply or (get_origin(returned) or returned) is list
        # One loop for all calls, since a function may keep a client that is bound to it.
        self._runner = asyncio.Runner()
        references = _REFERENCES - {self._reply_name}
        self._reference_names = [name for name in names if name.removesuffix("s") in references]
        self.traits = Traits(
            reads_task=reply not in names
            or self._reply_name == "state"
            or uses(function, set(signature.parameters) - {reply}),
            needs_reference=bool(self._reference_names) and uses(function, self._reference_names),
            files=files(function),
            literals=strings,
            columns=tuple(name for name in _STAND_INS if name in names and uses(function, [name])),
            location=locate(function),
        )

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        if self._batched:
            scores = self._call(task, [replies])
            # One reply that raises must not cost the others their scores.
            if len(replies) == 1 or not all(isinstance(score, Unscored) for score in scores):
                return scores
        alone = [[reply] for reply in replies]
        turns = (alone[start : start + _AT_ONCE] for start in range(0, len(alone), _AT_ONCE))
        return [score for batches in turns for score in self._call(task, batches)]

    def _call(self, task: Task, batches: Sequence[Sequence[str]]) -> list[Score]:
        """One call for each batch. Those of an async function run side by side."""
        results = [self._start(self._arguments(task, batch)) for batch in batches]
        if any(map(inspect.isawaitable, results)):
            results = self._runner.get_loop().run_until_complete(_settled(results))
        pairs = zip(results, batches, strict=True)
        return [score for result, batch in pairs for score in self._scores(result, len(batch))]

    def _start(self, arguments: dict[str, Any]) -> Any:
        first = [arguments.pop(p.name) for p in self._parameters if p.kind == p.POSITIONAL_ONLY]
        try:
            return self._function(*first, **arguments)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - reported as unscored
            return Unscored(explain(error))

    def _scores(self, result: Any, count: int) -> list[Score]:
        if isinstance(result, Unscored):
            return [result] * count
        try:
            scores = [_score(value) for value in (result if self._batched else [result])]
        except Exception:  # noqa: BLE001 - reported as unscored
            scores = []
        if len(scores) == count:
            return scores
        expected = "one score for each reply" if self._batched else "a number"
        return [Unscored(f"it did not return {expected}")] * count

    def _arguments(self, task: Task, replies: Sequence[str]) -> dict[str, Any]:
        rows = [self._offered(task, reply) for reply in replies]
        offered = rows[0]
        if self._batched:
            lists = {name: [row[name] for row in rows] for name in offered}
            offered = {f"{name}s": cells for name, cells in lists.items()} | lists
            offered[f"{self._reply_name}s"] = lists[self._reply_name]
            words = (reply.encode(errors="replace").split() for reply in replies)
            offered |= {"completion_ids": [list(map(crc32, each)) for each in words], **_TRAINER}
        offered |= self._objects
        named = {p.name: offered[p.name] for p in self._parameters if p.name in offered}
        arguments = offered if self._takes_all else named
        unknown = [p.name for p in self._parameters if p.name not in named and p.default is p.empty]
        if len(unknown) == 1 and not self._reference_names:
            arguments[unknown.pop()] = offered["ground_truth"]
        if unknown:
            raise UsageError(
                f"the grader's parameter {unknown[0]!r} has no value; add such a column to the "
                f"rows, whose columns are: {', '.join(task.columns)}"
            )
        return arguments

    def _offered(self, task: Task, reply: str) -> dict[str, Any]:
        # A copy, since a function may change what it is given.
        given = pickle.dumps((task.columns, task.reference, task.messages))
        columns, reference, messages = pickle.loads(given)
        if task.withheld:
            columns |= {name: _Tripwire() for name, cell in columns.items() if cell == reference}
            reference = _Tripwire()
        is_chat = task.chat or isinstance(task.prompt, list)
        prompt = list(map(_Message, messages)) if is_chat else task.prompt
        completion = [_Message(role="assistant", content=reply)] if task.chat else reply
        row = {"question": task.question, "prompt": prompt, **columns}
        info = columns.get("info") or columns.get("extra_info") or row
        state = {"prompt": prompt, "completion": completion, "answer": reference, "info": info}
        return {
            "data_source": "",
            "task": "default",
            "row": row,
            **dict.fromkeys(_REFERENCES, reference),
            **columns,
            **state,
            self._reply_name: completion,
            "state": state,
            "solution_str": reply,
            "question": row["question"],
            "ground_truth": reference,
            "extra_info": info,
        }


def _reply_parameter(names: Sequence[str], strings: Sequence[str]) -> str:
    usual = [name + end for name in _REPLIES for end in ("", "s")]
    candidates = chain(
        (name for name in usual if name in names),
        (name for name in names if name.removesuffix("s") not in _NEVER_REPLIES),  # f(pred, label)
        (name for name in usual if name in strings),  # kwargs["completions"]
    )
    return next(candidates, "completion")


class _Message(dict[str, Any]):
    """A dict for TRL, and an object with attributes for verifiers."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class _Tripwire:
    def _trip(self, *_: object) -> NoReturn:
        # Not an Exception, which the function might catch.
        raise SystemExit("it read the reference")

    __getattr__ = __eq__ = __hash__ = __repr__ = __bool__ = __float__ = __int__ = __iter__ = _trip


class _Parser:
    """What a Rubric's default parser does: the reply's text is its answer."""

    def parse_answer(self, completion: str | list[dict[str, Any]]) -> str:
        return completion if isinstance(completion, str) else text_of(completion[-1])


async def _settled(results: Sequence[Any]) -> list[Any]:
    async def settle(result: Any) -> Any:
        try:
            return await result if inspect.isawaitable(result) else result
        except (Exception, SystemExit) as error:  # noqa: BLE001 - reported as unscored
            return Unscored(explain(error))

    return await asyncio.gather(*map(settle, results))


def _score(value: Any) -> Score:
    if isinstance(value, dict):
        if "score" not in value:
            return Unscored("it returned a dict without the key 'score'")
        value = value["score"]
    elif isinstance(value, tuple):
        value = value[0]
    if value is None or not math.isfinite(float(value)):
        return Unscored(f"it returned {value}", abstains=value is None or math.isnan(float(value)))
    return float(value)
