"""Reads sampled answers: a row for each, or a row of parallel lists for each prompt."""

import re
from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from moot.audit.arrays import Floats, Ints
from moot.audit.numbers import decimal_mark, numbers
from moot.audit.table import DataTable, on_lines, read_table, structured
from moot.errors import UsageError
from moot.text import plural

_TEXTS = ["response", "completion", "output", "text", "answer"]
_MOST_REPEATS = 10**6
"""A larger count is more likely an id or a time."""
_TELLING_ROWS = 200
"""Enough scores to show the table's decimal mark."""


class PoolColumns(Struct, frozen=True, kw_only=True):
    """None looks for a column of the usual name, and "" does without."""

    group: str
    proxy: str
    true: str
    count: str | None = None
    length: str | None = None
    text: str | None = None


class Pools(Struct, frozen=True, kw_only=True):
    """Parallel arrays, with an entry for each answer."""

    pool: Ints
    """Numbers the prompts from 0."""
    proxy: Floats
    true: Floats
    count: Ints
    length: Floats | None
    text: NDArray[np.object_] | None
    prompt: NDArray[np.object_]
    max_n: int
    notes: list[str]


def read_pools(path: Path, names: PoolColumns, max_n: int | None = None) -> Pools:
    table = read_table(path, [names.group, names.proxy, *names.true.split("*")])
    factors = [names.true] if table.find(names.true) else re.split(r" ?\* ?", names.true)
    answers = _AnswerCells(table, names.proxy, factors)
    count_name = _chosen(table, names.count, "count")
    length_name = _chosen(table, names.length, "length")
    text_name = _chosen(table, names.text, *_TEXTS, *(f"{name}s" for name in _TEXTS))
    proxy = answers.numbers(names.proxy)
    true = np.asarray(prod(map(answers.numbers, factors)))
    count = answers.counts(count_name) if count_name else np.ones(len(proxy))
    pool = _numbered(table.column(names.group))[answers.row]

    notes = [*table.notes]
    if count_name:
        notes.append(f"Column {count_name!r} says how often each answer was drawn.")
    keep = count != 0
    for name, known in [
        (names.group, pool >= 0),
        (names.proxy, np.isfinite(proxy)),
        (names.true, np.isfinite(true)),
        (count_name, np.isfinite(count)),
    ]:
        if (lost := keep & ~known).any():
            notes.append(f"Left out {on_lines(answers.line[lost].tolist())} without {name!r}.")
        keep &= known
    if not keep.any():
        raise UsageError(f"no row of {path} has a group and both scores; check the column names")

    sizes = np.bincount(pool[keep], count[keep], pool.max() + 1).astype(np.int64)
    max_n = _largest_n(sizes[sizes > 0], max_n)
    if (small := keep & (sizes[pool] < max_n)).any():
        notes.append(
            f"Left out {plural(len(np.unique(pool[small])), 'prompt')} with fewer than {max_n} "
            f"answers, in {on_lines(answers.line[small].tolist())}; --max-n sets that size."
        )
    elif max_n < sizes.max():
        notes.append(f"The curve ends at n = {max_n}, which every prompt has; see --max-n.")
    keep &= ~small

    text = answers.texts(text_name)[keep] if text_name else None
    length = answers.numbers(length_name)[keep] if length_name else None
    if text is not None and length_name is None:
        length = np.array([len(each.split()) for each in text], dtype=float)
    prompts = table.column(table.find("prompt", "question") or names.group)
    return Pools(
        pool=np.unique(pool[keep], return_inverse=True)[1],
        proxy=proxy[keep],
        true=true[keep],
        count=count[keep].astype(np.int64),
        length=length,
        text=text,
        prompt=np.fromiter(prompts, object)[answers.row[keep]],
        max_n=max_n,
        notes=notes,
    )


def _chosen(table: DataTable, given: str | None, *usual: str) -> str | None:
    return table.find(*usual) if given is None else given


def _numbered(groups: list[Any]) -> Ints:
    """A number for each distinct group, and -1 for a blank."""
    known = {"": -1}
    keys = ("" if group is None or group != group else str(group).strip() for group in groups)
    return np.array([known.setdefault(key, len(known) - 1) for key in keys], dtype=np.int64)


def _largest_n(sizes: Ints, asked: int | None) -> int:
    """Every n is measured on the same prompts, so a few small pools would cut the curve short."""
    if asked is None:
        return int(sizes[sizes >= max(np.median(sizes) / 2, min(2, sizes.max()))].min())
    if asked > sizes.max():
        raise UsageError(f"no prompt has {asked} answers; lower --max-n to {sizes.max()}")
    return asked


class _AnswerCells:
    """A table's cells, one for each answer."""

    def __init__(self, table: DataTable, proxy: str, trues: Sequence[str]) -> None:
        self._table = table
        cells = map(structured, table.column(proxy))
        self._sizes = [len(cell) if isinstance(cell, list) else None for cell in cells]
        self._lists = any(size is not None for size in self._sizes)
        repeats = [1 if size is None else size for size in self._sizes]
        self.row = np.repeat(np.arange(len(repeats)), repeats)
        self.line = np.array(table.lines)[self.row]
        scores = (table.column(name)[:_TELLING_ROWS] for name in (proxy, *trues))
        self._mark = decimal_mark(str(cell).strip() for cells in scores for cell in cells)

    def numbers(self, name: str) -> Floats:
        return numbers(self._cells(name), self._mark, lambda at: self._place(at, name))

    def counts(self, name: str) -> Floats:
        counts = self.numbers(name)
        bad = (counts < 0) | (counts > _MOST_REPEATS) | (counts > np.floor(counts))
        if bad.any():
            raise UsageError(
                f"{self._place(int(bad.argmax()), name)}: a count must be a whole number from 0 "
                f"to {_MOST_REPEATS:,}; pass --count '' if this column is something else"
            )
        return counts

    def texts(self, name: str) -> NDArray[np.object_]:
        return np.fromiter(
            ("" if cell is None else str(cell) for cell in self._cells(name)), object
        )

    def _place(self, index: int, name: str) -> str:
        return f"{self._table.name}, line {self.line[index]}, column {name!r}"

    def _cells(self, name: str) -> list[Any]:
        column = self._table.column(name)
        if not self._lists:
            return column
        cells: list[Any] = []
        for line, size, cell in zip(self._table.lines, self._sizes, column, strict=True):
            if size is None:
                cells.append(None if isinstance(structured(cell), list) else cell)
            elif not isinstance(items := structured(cell), list):
                cells += [cell] * size
            elif len(items) == size:
                cells += items
            else:
                raise UsageError(
                    f"{self._table.name}, line {line}: {name!r} has {plural(len(items), 'item')} "
                    f"for {plural(size, 'score')}; make the lists the same length"
                )
        return cells
