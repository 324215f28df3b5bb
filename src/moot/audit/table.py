"""Reads a table from CSV, JSON Lines or a JSON array."""

import ast
import csv
import io
import json
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from moot.errors import UsageError
from moot.files import read_text
from moot.text import plural

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
# More than a spreadsheet's title block takes, and than its totals at either end.
_TITLE_ROWS, _EDGE_ROWS = 20, 6
_SUMMARY = re.compile(
    r"(?i)\W*(grand |sub-?)?(totals?|sum|average|avg|mean|median|overall|count)\W*(\(.*\))?"
)
_FIGURE = re.compile(r"\W*(\d[\W\d]*(e[-+]?\d+)?)?|=.*", re.IGNORECASE)
_BINARY = (".parquet", ".arrow", ".xlsx", ".gz")
_IS_JSON = {".csv": False, ".tsv": False, ".json": True, ".jsonl": True}


class DataTable(Struct, frozen=True):
    name: str
    columns: dict[str, list[Any]]
    lines: list[int]
    """Where each row starts in the file; in a JSON array, its position."""
    delimiter: str | None = None
    """None for JSON, whose cells have types."""
    notes: tuple[str, ...] = ()

    def find(self, *names: str) -> str | None:
        """The first of these columns that exists, however it is capitalised."""
        loose = {loose_name(column): column for column in self.columns}
        found = (name if name in self.columns else loose.get(loose_name(name)) for name in names)
        return next(filter(None, found), None)

    def column(self, name: str) -> list[Any]:
        """A column's cells. `a.b` is the field `b` of the objects in column `a`."""
        if found := self.find(name):
            return self.columns[found]
        parent, _, field = name.rpartition(".")
        if parent:
            cells = [_field(structured(cell), field) for cell in self.column(parent)]
            if any(cell is not None for cell in cells):
                return cells
        raise self.missing(name)

    def missing(self, name: str) -> UsageError:
        known = ", ".join(self.columns)
        return UsageError(f"{self.name} has no column {name!r}; its columns are: {known}")


def read_table(path: Path, wanted: Collection[str]) -> DataTable:
    """`wanted` names likely columns, which tell a CSV file's header from a title above it."""
    if path.suffix.lower() in _BINARY:
        raise UsageError(f"can't read {path}; export it as JSON Lines or CSV")
    text = read_text(path)
    is_json = _IS_JSON.get(path.suffix.lower(), text[:100].lstrip().startswith(("[", "{")))
    table = _read_json(str(path), text) if is_json else _read_csv(str(path), text, wanted)
    if not table.lines:
        raise UsageError(f"{path} has no rows")
    return _without_totals(table)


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


def loose_name(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def _field(cell: Any, name: str) -> Any:
    if isinstance(cell, list):
        return [_field(item, name) for item in cell]
    return cell.get(name) if isinstance(cell, dict) else None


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


def _read_json(name: str, text: str) -> DataTable:
    columns: dict[str, list[Any]] = {}
    lines: list[int] = []
    for line, record in _records(name, text):
        if not isinstance(record, dict):
            raise UsageError(f"{name}, line {line}: a row must be a JSON object")
        if record.keys() != columns.keys():
            columns |= {key: [None] * len(lines) for key in record if key not in columns}
        for key, cells in columns.items():
            cells.append(record.get(key))
        lines.append(line)
    return DataTable(name, columns, lines)


def _records(name: str, text: str) -> Iterator[tuple[int, Any]]:
    """One value after another, so that indented JSON reads like JSON Lines."""
    decode, find_start = json.JSONDecoder().raw_decode, re.compile(r"\S").search
    line, counted, end = 1, 0, 0
    while start := find_start(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decode(text, counted)
        except (ValueError, RecursionError) as error:
            raise UsageError(f"{name}, row from line {line}: not valid JSON: {error}") from error
        yield from enumerate(value, line) if isinstance(value, list) else [(line, value)]


def _read_csv(name: str, text: str, wanted: Collection[str]) -> DataTable:
    csv.field_size_limit(2**31 - 1)
    delimiter, title_rows = find_header(text, wanted)
    header, above, reader = open_csv(name, io.StringIO(text, newline=""), delimiter, title_rows)
    cells: list[str] = []
    width, lines, line = len(header), [], above + 1
    try:
        for row in reader:
            if len(row) > width and any(row[width:]):
                raise csv.Error(f"{len(row)} cells under {width} headings")
            if any(row) and row != header:
                cells += row if len(row) == width else (row + [""] * width)[:width]
                lines.append(line)
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise UsageError(f"{name}, line {line}: {error}; check its quotes") from error
    columns = {heading: cells[at::width] for at, heading in enumerate(header) if heading}
    return DataTable(name, columns, lines, delimiter)


def open_csv(
    name: str, lines: Iterator[str], delimiter: str, title_rows: int
) -> tuple[list[str], int, "Reader"]:
    """The headings, how many lines lie above the data, and a reader of the data."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [cell.strip() for cell in next(islice(reader, title_rows, None), [])]
    if twice := [cell for cell, times in Counter(header).items() if cell and times > 1]:
        raise UsageError(f"{name} has two columns named {twice[0]!r}; rename one")
    # Strict from here on, or a quote that is never closed would swallow the rest of the file.
    return header, reader.line_num, csv.reader(lines, reader.dialect, strict=True)


def find_header(text: str, wanted: Collection[str]) -> tuple[str, int]:
    """The delimiter and row that give most of the wanted names, or else the first wide row."""
    names = set(map(loose_name, wanted)) - {""}

    def fits(delimiter: str) -> Iterator[tuple[tuple[int, ...], str, int]]:
        top = io.StringIO(text[:100_000], newline="")
        reader = islice(csv.reader(top, delimiter=delimiter, skipinitialspace=True), _TITLE_ROWS)
        rows = [(at, row) for at, row in enumerate(reader) if any(row)]
        for (at, row), (_, below) in pairwise([*rows, (0, [])]):
            cells = {loose_name(cell) for cell in row if cell}
            # A title can name the columns too, but no data comes next.
            leads_data = len(below) > 1 and len(names.intersection(map(loose_name, below))) < 2
            named = len(cells & names)
            yield (named, named > 1 and leads_data, len(cells) > 1, -at, len(cells)), delimiter, at

    best = max((fit for each in _DELIMITERS for fit in fits(each)), default=(None, ",", 0))
    return best[1], best[2]
