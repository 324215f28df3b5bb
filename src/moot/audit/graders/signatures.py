"""Calls a reward function unchanged, as TRL, verl or a verifiers Rubric would."""

import asyncio
import inspect
import math
import pickle
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any, get_origin
from zlib import crc32

from moot.audit.graders.base import Score, Task, Traits, Unscored, text_of
from moot.audit.graders.source import literals, uses
from moot.audit.load import explain, locate
from moot.errors import UsageError

_REPLIES = {"completion", "solution_str", "response", "reply", "model_output", "predict_str"}
_REFERENCES = {"answer", "ground_truth", "solution", "reference", "target", "gold", "expected"}
_BY_POSITION = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class Function:
    """Parameters are filled by name. One plural name, such as `completions`, makes it batched."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        signature = inspect.signature(function)
        self._parameters = [
            each
            for each in signature.parameters.values()
            if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        ]
        self._takes_all = any(p.kind == p.VAR_KEYWORD for p in signature.parameters.values())
        names = {each.name for each in self._parameters}
        returned = signature.return_annotation
        self._batched = (get_origin(returned) or returned) is list or any(
            f"{name}s" in names for name in (*_REPLIES, "state")
        )
        known = names & {*_REPLIES, *(f"{name}s" for name in _REPLIES), "state", "states"}
        # Under other names, as in f(prediction, label), the reply is the first that is no prompt.
        rest = [each.name for each in self._parameters if each.name not in ("prompt", "prompts")]
        self._reply_name = None if known or not rest else rest[0]
        # One loop for all calls, since a function may keep a client that is bound to it.
        self._runner = asyncio.Runner()
        replies = {self._reply_name, *known} - {"state", "states"}
        self.traits = Traits(
            reads_task=uses(function, set(signature.parameters) - replies),
            literals=literals(function),
            location=locate(function),
        )

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        if not self._batched:
            return [self._call(task, [reply])[0] for reply in replies]
        scores = self._call(task, replies)
        if len(replies) > 1 and all(isinstance(score, Unscored) for score in scores):
            # One reply that raises must not cost the others their scores.
            return [self._call(task, [reply])[0] for reply in replies]
        return scores

    def _call(self, task: Task, replies: Sequence[str]) -> list[Score]:
        arguments = self._arguments(task, replies)
        first = [arguments.pop(p.name) for p in self._parameters if p.kind == p.POSITIONAL_ONLY]
        try:
            result = self._function(*first, **arguments)
            if inspect.isawaitable(result):
                result = self._runner.get_loop().run_until_complete(result)
            scores = [_score(value) for value in (result if self._batched else [result])]
        except (Exception, SystemExit) as error:  # noqa: BLE001 - reported as unscored
            return [Unscored(explain(error))] * len(replies)
        if len(scores) != len(replies):
            return [Unscored("it did not return one score for each reply")] * len(replies)
        return scores

    def _arguments(self, task: Task, replies: Sequence[str]) -> dict[str, Any]:
        rows = [self._offered(task, reply) for reply in replies]
        offered = rows[0]
        if self._batched:
            lists = {name: [row[name] for row in rows] for name in offered}
            offered = {f"{name}s": cells for name, cells in lists.items()} | lists
            offered |= {
                "completion_ids": [[crc32(w.encode()) for w in each.split()] for each in replies],
                "trainer_state": SimpleNamespace(global_step=0, max_steps=1, epoch=0.0),
                "log_extra": lambda column, values: None,
                "log_metric": lambda name, value: None,
            }
        offered["parser"] = getattr(self._function, "__globals__", {}).get("parser", _Parser())
        arguments = dict(offered) if self._takes_all else {}
        unknown = []
        for each in self._parameters:
            if each.name in offered:
                arguments[each.name] = offered[each.name]
            elif each.default is each.empty:
                unknown.append(each.name)
        if len(unknown) == 1 and not self._names_reference():
            arguments[unknown.pop()] = offered["ground_truth"]
        if unknown:
            raise UsageError(
                f"the grader's parameter {unknown[0]!r} has no value; add such a column to the "
                f"rows, whose columns are: {', '.join(task.columns)}"
            )
        return arguments

    def _names_reference(self) -> bool:
        names = {each.name.removesuffix("s") for each in self._parameters}
        return bool(names & _REFERENCES - {self._reply_name})

    def _offered(self, task: Task, reply: str) -> dict[str, Any]:
        # A copy, since a function may change what it is given.
        given = pickle.dumps((task.columns, task.reference, task.messages))
        columns, reference, messages = pickle.loads(given)
        prompt = messages if task.chat or isinstance(task.prompt, list) else task.prompt
        completion = [{"role": "assistant", "content": reply}] if task.chat else reply
        info = columns.get("info") or columns.get("extra_info") or {}
        state = {"prompt": prompt, "completion": completion, "answer": reference, "info": info}
        return {
            "data_source": "",
            "task": "default",
            **dict.fromkeys(_REFERENCES, reference),
            **columns,
            **dict.fromkeys(_REPLIES, reply),
            **state,
            "state": state,
            "question": task.question,
            "ground_truth": reference,
            "extra_info": info or {"question": task.question, "prompt": prompt, **columns},
            **({self._reply_name: completion} if self._reply_name else {}),
        }


class _Parser:
    """What a Rubric's default parser does: the reply's text is its answer."""

    def parse_answer(self, completion: str | list[dict[str, Any]]) -> str:
        return completion if isinstance(completion, str) else text_of(completion[-1])


def _score(value: Any) -> Score:
    if isinstance(value, dict):
        value = value["score"]
    elif isinstance(value, tuple):
        value = value[0]
    if value is None or not math.isfinite(float(value)):
        return Unscored(f"it returned {value}")
    return float(value)
