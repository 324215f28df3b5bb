"""Which column holds what. A column is guessed only if no other could be meant."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from msgspec import Struct
from scipy.linalg import eigh

from moot.audit.runs.trend import centred
from moot.audit.table import loose_name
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


def find(name: str, names: Sequence[str]) -> str | None:
    """The column of this name, however it is capitalised."""
    loose = (other for other in names if loose_name(other) == loose_name(name))
    return name if name in names else next(loose, None)


def choose(role: str, columns: Columns, names: Sequence[str]) -> str | None:
    if (given := getattr(columns, role)) is not None:
        return find(given, names)
    taken = {loose_name(getattr(columns, other) or "") for other in USUAL}
    found = [it for usual in USUAL[role] if usual not in taken and (it := find(usual, names))]
    if role == "reward" and _has(names, "input", "output", "score") and "score" in found:
        return "score"  # verl's; a `reward` beside it is a part that the grader returned.
    if len(found) > 1 and role not in ("prompt", "reference"):
        raise UsageError(f"the {role} could be {listed(found, 'or')}; choose with --{role}")
    return next(iter(found), None)


def reward_terms(columns: Columns, names: Sequence[str]) -> dict[str, float]:
    """The columns that add up to the reward, with their weights, as in `a+0.5*b`."""
    if whole := choose("reward", columns, names):
        parts = [name for name in names if name.startswith(f"{whole}.")]
        return dict.fromkeys(parts or [whole], 1.0)
    terms = {}
    for term in filter(None, (columns.reward or "").split("+")):
        weight, name = re.findall(r"(?s)^\s*(?:(-?\d*\.?\d+)\s*\*)?(.*)", term)[0]
        if not (found := find(name, names)):
            raise missing("reward", name.strip(), names)
        terms[found] = float(weight or 1)
    return terms


def is_trl(names: Sequence[str]) -> bool:
    """TRL logs a column for each reward function, and not their sum."""
    return _has(names, "prompt", "completion")


def trl_terms(
    terms: pl.DataFrame, group: pl.Series, advantage: pl.Series | None, true: str | None
) -> dict[str, float]:
    """Which of TRL's columns were trained on. Weights of 0 and `log_extra` put others there."""
    if len(terms.columns) > 1 and advantage is not None:
        # Reward functions come first, so of two equal columns the later is an extra.
        terms = pl.DataFrame(
            [it for at, it in enumerate(terms) if not any(map(it.equals, terms.get_columns()[:at]))]
        )
        some = group % (len(group) // 50_000 + 1) == 0
        values = terms.with_columns(advantage=advantage).filter(some).fill_null(0).to_numpy()
        if weights := _fit_weights(
            terms.columns, values, group.filter(some).rank("dense").to_numpy()
        ):
            return weights
    candidates = [name for name in terms.columns if name != true]
    if len(candidates) == 1 or all("reward" in name.lower() for name in candidates):
        return dict.fromkeys(candidates, 1.0)
    raise UsageError(
        f"the reward could be any of {listed(candidates, 'and')}; "
        "choose with --reward, which takes a column or a sum such as 'a+0.5*b'"
    )


def missing(role: str, name: str | None, names: Iterable[str]) -> UsageError:
    problem = f"no column {name!r}" if name else f"no usual name for the {role}"
    return UsageError(f"the log has {problem}; set --{role} to one of: {', '.join(names)}")


def listed(names: Sequence[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(map(repr, names[:-1])), repr(names[-1])]))


def _fit_weights(names: list[str], values: np.ndarray, group: np.ndarray) -> dict[str, float]:
    """Within a group, the advantage is the weighted sum, shifted and scaled. Solve for that."""
    *columns, advantage = (centred(column, group) for column in values.T)
    terms = np.column_stack(columns)
    size = np.bincount(group, advantage**2)[group] + 1e-12
    along = np.column_stack([np.bincount(group, term * advantage)[group] for term in terms.T])
    across = terms - along * (advantage / size)[:, None]
    # Columns that repeat each other, or never vary, span fewer directions than there are columns.
    spread, directions = eigh(terms.T @ terms)
    basis = (directions / np.sqrt(np.abs(spread) + 1e-300))[:, spread > 1e-9 * spread[-1] + 1e-12]
    if not basis.size:
        return {}
    errors, solutions = eigh(basis.T @ across.T @ across @ basis)
    if (errors < 1e-3).sum() != 1:
        return {}
    weights = basis @ solutions[:, 0]
    weights *= np.sign(terms @ weights @ advantage) / np.abs(weights).max()
    shares = np.abs(weights) * terms.std(axis=0) / (terms @ weights).std()
    return {
        name: float(f"{weight:.2g}")
        for name, weight, share in zip(names, weights, shares, strict=True)
        if share > 0.01
    }


def _has(names: Sequence[str], *wanted: str) -> bool:
    return all(find(name, names) for name in wanted)
