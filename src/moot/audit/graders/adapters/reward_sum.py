"""A reward with several terms: a list of functions, as TRL takes, or a verifiers Rubric."""

from collections.abc import Iterator, Sequence
from math import fsum
from typing import Any

from moot.audit.graders.adapters.function import Function
from moot.audit.graders.adapters.verifiers_task import VerifiersTask, is_verifiers_task
from moot.audit.graders.grader import Reward, Score, Task, Unscored, combined_score, combined_traits
from moot.audit.load import find, load
from moot.errors import UsageError


class Sum:
    def __init__(self, terms: Sequence[tuple[float, Function]]) -> None:
        self._terms = terms
        self.traits = combined_traits([f.traits for _, f in terms], [weight for weight, _ in terms])

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        columns = [
            [s if isinstance(s, Unscored) else weight * s for s in function.score(task, replies)]
            for weight, function in self._terms
        ]
        return list(map(_total, zip(*columns, strict=True)))


def _total(scores: Sequence[Score]) -> Score:
    """As TRL sums: a term that abstains is left out, unless all do."""
    given = [each for each in scores if not (isinstance(each, Unscored) and each.abstains)]
    return combined_score(given or scores, fsum)


def load_reward(name: str) -> Reward:
    """The function, list, Rubric or Task class named `FILE.py:NAME`."""
    found = find(name)
    if hasattr(found, "_vf_weight"):
        raise UsageError(f"{name} is one reward of a verifiers Task; name the class instead")
    if is_verifiers_task(found):
        return VerifiersTask(found)
    if not (isinstance(found, list | tuple) or hasattr(found, "funcs")):
        return Function(load(name))
    if terms := list(_terms(found, name)):
        return Sum(terms)
    raise UsageError(f"{name} holds no reward function with a weight; add one")


def _terms(reward: Any, name: str) -> Iterator[tuple[float, Function]]:
    # A RubricGroup keeps its members in `rubrics`.
    members = reward if isinstance(reward, list | tuple) else getattr(reward, "rubrics", None)
    if members is not None:
        for member in members:
            yield from _terms(member, name)
    elif hasattr(reward, "funcs"):
        objects = getattr(reward, "class_objects", {})
        for function, weight in zip(reward.funcs, reward.weights, strict=True):
            if weight:
                yield weight, Function(function, objects)
    elif callable(reward):
        yield 1.0, Function(reward)
    else:
        raise UsageError(f"{name} holds a {type(reward).__name__}; list only functions")
