"""Reads a table from CSV, JSON, JSON Lines or Parquet, whole or a batch at a time."""

import ast
import gzip
import io
import json
import math
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import webencodings
from msgspec import Struct
from msgspec.structs import replace

from moot.audit.records import (
    BLOCK,
    CutShort,
    SourceRow,
    csv_rows,
    find_header,
    json_rows,
    loose_name,
)
from moot.errors import UsageError, require_extra
from moot.text import one_line, plural

SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".csv", ".tsv", ".json")
_BATCH_ROWS, _BATCH_BYTES = 4096, 8 << 20
"""Enough that the work done once for a batch doesn't show, and some tens of MB as objects."""
_EDGE_ROWS = 6
"""More than a spreadsheet's totals take, at either end."""
_SUMMARY = re.compile(
    r"(?i)\W*(grand |sub-?)?(totals?|sum|average|avg|mean|median|overall|count)\W*(\(.*\))?"
)
_FIGURE = re.compile(r"\W*(\d[\W\d]*(e[-+]?\d+)?)?|=.*", re.IGNORECASE)


class DataTable(Struct, frozen=True):
    name: str
    columns: Mapping[str, list[Any]]
    lines: list[int]
    """Where each row starts in the file; in a JSON array or in Parquet, its position."""
    delimiter: str | None = None
    """None unless it is CSV, whose cells have no types."""
    notes: tuple[str, ...] = ()

    def find(self, *names: str) -> str | None:
        """The first of these columns that exists, however it is capitalised."""
        known = {loose_name(name): name for name in self.columns}
        known |= {name: name for name in self.columns}
        found = (known.get(name) or known.get(loose_name(name)) for name in names)
        return next(filter(None, found), None)

    def get(self, name: str) -> list[Any] | None:
        """A column's cells, if it exists. `a.b` is the field `b` of the objects in column `a`."""
        if found := self.find(name):
            return self.columns[found]
        parent, _, field = name.rpartition(".")
        cells = [_field(structured(cell), field) for cell in (parent and self.get(parent)) or ()]
        return cells if any(cell is not None for cell in cells) else None

    def column(self, name: str) -> list[Any]:
        if (cells := self.get(name)) is None:
            known = ", ".join(self.columns)
            raise UsageError(f"{self.name} has no column {name!r}; its columns are: {known}")
        return cells


def read_table(path: Path, wanted: Collection[str]) -> DataTable:
    """`wanted` names likely columns, which tell a CSV file's header from a title above it."""
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for batch in read_batches(path, wanted):
        columns |= {name: [None] * len(lines) for name in batch.columns if name not in columns}
        for name, cells in columns.items():
            cells.extend(batch.columns.get(name) or [None] * len(batch.lines))
        lines += batch.lines
    if not lines:
        raise UsageError(f"{path} has no rows")
    return _without_totals(replace(batch, columns=columns, lines=lines))


def read_batches(path: Path, wanted: Collection[str]) -> Iterator[DataTable]:
    """The table in parts, so that memory needn't grow with the file."""
    if suffix(path) in (".arrow", ".xlsx"):
        raise UsageError(f"can't read {path}; export it as JSON Lines or CSV")
    try:
        yield from _parquet(path) if suffix(path) == ".parquet" else _text(path, wanted)
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, ValueError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or one_line(str(error))
        raise UsageError(f"can't read {path}: {reason}") from error


def suffix(path: Path) -> str:
    """The suffix that says what a file holds, whether or not it is gzipped."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def structured(cell: Any) -> Any:
    """The list or object that a cell spells out in JSON or, as pandas saves it, in Python."""
    if isinstance(cell, str) and cell.startswith(("[", "{")):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError):
                return parse(cell)
    return cell


def on_lines(lines: Collection[int]) -> str:
    """Which rows a note is about: `7 rows (lines 2, 3, 9, …)`."""
    distinct = sorted(set(lines))
    listed = ", ".join(map(str, distinct[:3])) + (", …" if len(distinct) > 3 else "")
    return f"{plural(len(lines), 'row')} ({'line' if len(distinct) == 1 else 'lines'} {listed})"


def _field(cell: Any, name: str) -> Any:
    if isinstance(cell, list):
        return [_field(item, name) for item in cell]
    return cell.get(name) if isinstance(cell, dict) else None


def _text(path: Path, wanted: Collection[str]) -> Iterator[DataTable]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as raw:
        _, encoding = webencodings.decode(raw.peek(3)[:3], webencodings.UTF8)
        file = io.TextIOWrapper(raw, encoding.name, newline="")
        top, name = file.read(BLOCK).removeprefix("\ufeff"), str(path)
        looks_json = suffix(path) not in SUFFIXES and top.lstrip().startswith(("[", "{"))
        if looks_json or "json" in suffix(path):
            for batch in _in_batches(json_rows(name, top, file)):
                keys = dict.fromkeys(chain.from_iterable(row.cells for row in batch))
                columns = {key: [row.cells.get(key) for row in batch] for key in keys}
                yield DataTable(name, columns, [row.line for row in batch])
            return
        delimiter, title_rows = find_header(top, wanted)
        header, rows = csv_rows(name, top, file, delimiter, title_rows)
        for batch in _in_batches(rows):
            columns = {
                key: [row.cells[at] for row in batch] for at, key in enumerate(header) if key
            }
            yield DataTable(name, columns, [row.line for row in batch], delimiter)


def _in_batches(rows: Iterable[SourceRow]) -> Iterator[list[SourceRow]]:
    batch: list[SourceRow] = []
    size, cut_short = 0, None
    try:
        for row in rows:
            batch.append(row)
            size += row.size
            if size >= _BATCH_BYTES or len(batch) == _BATCH_ROWS:
                yield batch
                batch, size = [], 0
    except CutShort as error:  # the rows before it are still of use
        cut_short = error
    if batch:
        yield batch
    if cut_short:
        raise cut_short


def _parquet(path: Path) -> Iterator[DataTable]:
    """With pyarrow, since polars holds a whole row group, and pandas puts a million rows in one."""
    require_extra("audit", "pyarrow")
    from pyarrow import default_memory_pool
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as raw:
        file, first = ParquetFile(raw, buffer_size=BLOCK, pre_buffer=False), 1
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        width = max((group.total_byte_size // (group.num_rows or 1) for group in groups), default=0)
        rows = min(_BATCH_BYTES // (width + 1) + 1, _BATCH_ROWS)
        for batch in file.iter_batches(rows, use_threads=False):
            yield DataTable(str(path), _ArrowColumns(batch), [*range(first, first + len(batch))])
            first += len(batch)
    default_memory_pool().release_unused()


class _ArrowColumns(Mapping[str, list[Any]]):
    """Converts only the columns that are asked for. A log may also hold every token's id."""

    def __init__(self, batch: Any) -> None:
        self._arrays = dict(zip(batch.column_names, batch.columns, strict=True))

    def __getitem__(self, name: str) -> list[Any]:
        return list(self._arrays[name].to_pylist())

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


def _without_totals(table: DataTable) -> DataTable:
    """A spreadsheet's totals stand at the top or the bottom."""
    rows = range(len(table.lines))
    edges = sorted({*rows[:_EDGE_ROWS], *rows[-_EDGE_ROWS:]}, reverse=True)
    totals = [row for row in edges if _is_total([*table.columns.values()], row)]
    if len(totals) in (0, len(rows)):
        return table
    note = f"Left out {on_lines([table.lines[row] for row in totals])} of totals."
    for row in totals:
        for cells in (table.lines, *table.columns.values()):
            del cells[row]
    return replace(table, notes=(note,))


def _is_total(columns: list[list[Any]], row: int) -> bool:
    """One label that no other row has, then figures. The label says so, or the figures add up."""
    filled = [cells for cells in columns if cells[row] not in (None, "")]
    texts = [cells for cells in filled if not _FIGURE.fullmatch(str(cells[row]))]
    if len(texts) != 1 or texts[0] is filled[-1] or not isinstance(label := texts[0][row], str):
        return False
    figures = [cells for cells in filled if cells is not texts[0]]
    # In any language, so long as the label is not just one more bare word among others.
    adds_up = (
        row >= 3
        and _is_word(label)
        and not _is_word(str(texts[0][row - 1]))
        and all(_is_sum(cells[row], cells[:row]) for cells in figures)
    )
    return bool(adds_up or _SUMMARY.fullmatch(label)) and texts[0].count(label) == 1


def _is_word(text: str) -> bool:
    return text.strip(": ").isalpha()


def _is_sum(total: Any, parts: list[Any]) -> bool:
    try:
        whole, *rest = (float(str(cell or 0).replace(",", ".")) for cell in (total, *parts))
    except ValueError:
        return False
    return whole != 0 and math.isclose(whole, sum(rest), rel_tol=1e-4)
