"""TRL logs a column for each reward function, and not their sum. This recovers the sum."""

import numpy as np
import polars as pl
from numpy.linalg import eigh

from moot.audit.arrays import Floats, Ints
from moot.audit.runs.columns import listed
from moot.audit.runs.trend import centred
from moot.audit.table import DataTable
from moot.errors import UsageError

_FITTED_ROWS = 50_000
"""The fit is exact, so more would only take longer."""


def is_trl(table: DataTable) -> bool:
    return bool(table.find("prompt") and table.find("completion"))


def trl_terms(scores: pl.DataFrame, group: pl.Series, true: str | None) -> dict[str, float]:
    """Which columns were trained on. Weights of 0 and `log_extra` put others in the log."""
    terms = [column for column in scores if column.name != "advantage" and column.count()]
    terms.sort(key=lambda column: column.name == true)
    if len(terms) > 1 and "advantage" in scores:
        # Reward functions come first, so of two equal columns the later is an extra.
        terms = [it for at, it in enumerate(terms) if not any(map(it.equals, terms[:at]))]
        some = group % (len(group) // _FITTED_ROWS + 1) == 0
        values = pl.DataFrame([*terms, scores["advantage"]]).filter(some).fill_null(0).to_numpy()
        names = [column.name for column in terms]
        if weights := _fit_weights(names, values, group.filter(some).rank("dense").to_numpy()):
            return weights
    candidates = [column.name for column in terms if column.name != true]
    if len(candidates) == 1 or all("reward" in name.lower() for name in candidates):
        return dict.fromkeys(candidates, 1.0)
    raise UsageError(
        f"the reward could be any of {listed(candidates, 'and')}; "
        "choose with --reward, which takes a column or a sum such as 'a+0.5*b'"
    )


def _fit_weights(names: list[str], values: Floats, group: Ints) -> dict[str, float]:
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
    # One sum must fit to within TRL's rounding, and no other.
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
