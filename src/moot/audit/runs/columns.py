"""Which column holds what. A column is guessed only if no other could be meant."""

import re
from collections.abc import Iterable, Sequence

from msgspec import Struct

from moot.audit.records import loose_name
from moot.audit.table import DataTable
from moot.errors import UsageError

USUAL = {
    "step": ("step", "global_step", "global_steps", "training_step", "iteration", "iter"),
    "reward": ("reward", "score", "total_reward", "rewards"),
    "text": ("completion", "output", "response", "reply", "generation", "rollout", "text"),
    "true": ("true", "true_score", "true_reward", "gold_score", "gold_reward"),
    "prompt": ("prompt", "input", "question", "query", "problem", "prompt_id", "example_id"),
    "reference": ("gts", "ground_truth", "reference"),
}


class Columns(Struct, frozen=True, kw_only=True):
    """The user's choices. None asks for a guess, and '' for no such column."""

    step: str | None = None
    reward: str | None = None
    text: str | None = None
    true: str | None = None
    prompt: str | None = None
    reference: str | None = None


def choose(role: str, columns: Columns, table: DataTable) -> str | None:
    if (given := getattr(columns, role)) is not None:
        return _find(given, table)
    taken = {loose_name(getattr(columns, other) or "") for other in USUAL}
    found = [it for usual in USUAL[role] if usual not in taken and (it := table.find(usual))]
    if role == "reward" and table.find("input") and table.find("output") and "score" in found:
        return "score"  # verl's; a `reward` beside it is a part that the grader returned.
    if len(found) > 1 and role not in ("prompt", "reference"):
        raise UsageError(f"the {role} could be {listed(found, 'or')}; choose with --{role}")
    return next(iter(found), None)


def reward_terms(columns: Columns, table: DataTable) -> dict[str, float]:
    """The columns that add up to the reward, with their weights, as in `a+0.5*b`."""
    if whole := choose("reward", columns, table):
        fields = [field for cell in table.column(whole) if isinstance(cell, dict) for field in cell]
        parts = [name for field in dict.fromkeys(fields) if table.get(name := f"{whole}.{field}")]
        return dict.fromkeys(parts or [whole], 1.0)
    terms = {}
    for term in filter(None, (columns.reward or "").split("+")):
        weight, name = re.findall(r"(?s)^\s*(?:(-?\d*\.?\d+)\s*\*)?(.*)", term)[0]
        if not (found := _find(name.strip(), table)):
            raise missing("reward", name.strip(), table.columns)
        terms[found] = float(weight or 1)
    return terms


def missing(role: str, name: str | None, names: Iterable[str]) -> UsageError:
    problem = f"no column {name!r}" if name else f"no usual name for the {role}"
    return UsageError(f"the log has {problem}; set --{role} to one of: {', '.join(names)}")


def listed(names: Sequence[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(map(repr, names[:-1])), repr(names[-1])]))


def _find(name: str, table: DataTable) -> str | None:
    return table.find(name) or (name if table.get(name) else None)
