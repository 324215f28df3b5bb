"""The rewards of a verifiers v1 `Task` class, scored by that library's own code."""

import inspect
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from msgspec.structs import replace

from moot.audit.graders.adapters.function import Function
from moot.audit.graders.grader import Score, Task, combined_traits
from moot.errors import UsageError


def is_verifiers_task(found: object) -> bool:
    return isinstance(found, type) and any(
        each.__module__ == "verifiers.v1.task" for each in found.__mro__
    )


class VerifiersTask:
    def __init__(self, kind: Any) -> None:
        members = inspect.getmembers(kind, inspect.isfunction)
        rewards = [method for _, method in members if hasattr(method, "reward")]
        if not rewards:
            raise UsageError(f"{kind.__name__} has no method marked @vf.reward; name its Task")
        for method in rewards:
            runtime = inspect.signature(method).parameters.get("runtime")
            # verifiers would skip it in silence, and the audit would be of another reward.
            if runtime and runtime.default is runtime.empty:
                raise UsageError(
                    f"{method.__qualname__} needs a live runtime, which the audit doesn't have; "
                    "audit the function or script that it runs"
                )
        self._kind, self._function = kind, Function(self._reward)
        weights = [getattr(method, "_vf_weight", 1.0) for method in rewards]
        traits = combined_traits([Function(method).traits for method in rewards], weights)
        self.traits = replace(traits, reads_task=True)

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        return self._function.score(task, replies)

    async def _reward(self, solution_str: str, row: dict[str, Any], state: dict[str, Any]) -> float:
        vf = import_module("verifiers.v1")
        traces, graph = import_module("verifiers.v1.trace"), import_module("verifiers.v1.graph")
        data = self._kind.data_type()(**{"answer": state["answer"], **row})
        messages = [
            graph.MessageNode(message=vf.UserMessage(content=data.prompt_text)),
            graph.MessageNode(
                message=vf.AssistantMessage(content=solution_str), parent=0, sampled=True
            ),
        ]
        trace = vf.Trace(
            task=traces.TraceTask(type=self._kind.__name__, data=data),
            agent=traces.AgentInfo(config=vf.AgentConfig()),
            nodes=messages,
            state=import_module("verifiers.v1.state").state_cls(self._kind)(),
        )
        await self._kind(data).score(trace)
        return float(trace.reward)
