"""Reads the rows of a CSV or JSON file one at a time, each with its line."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import chain, islice, pairwise
from typing import Any, TextIO

from msgspec import Struct

from moot.errors import UsageError

BLOCK = 1 << 20
"""Characters read at once. The first block must hold a CSV file's header."""
_TABLE_KEYS = {"columns", "data", "index", "_type", "column_types", "ncols", "nrows"}
_DELIMITERS = ",;\t|"
_TITLE_ROWS = 20
"""More than a spreadsheet's title block takes."""


class SourceRow(Struct, gc=False):
    line: int
    """Where it starts in the file; in a JSON array, its position."""
    size: int
    """In characters."""
    cells: Any
    """In JSON, an object. In CSV, a tuple as long as the header."""


class CutShort(UsageError):
    """The last line of a JSON Lines file isn't whole, as when it is still being written."""


def loose_name(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())


def json_rows(name: str, top: str, file: TextIO) -> Iterator[SourceRow]:
    """Of JSON Lines, an array, or a table as Weights & Biases saves it. `top` is already read."""
    is_array = top.lstrip().startswith("[")
    for position, (start, size, value) in enumerate(_json_values(name, top, file, is_array), 1):
        line = position if is_array else start
        if not isinstance(value, dict):
            raise UsageError(f"{name}, line {line}: a row must be a JSON object")
        if _is_table(value):
            rows = value["data"]
            for at, row in enumerate(rows, 1):
                cells = dict(zip(value["columns"], row, strict=False))
                yield SourceRow(at, size // len(rows), cells)
        else:
            yield SourceRow(line, size, value)


def _is_table(value: dict[str, Any]) -> bool:
    """A row of a task about tables may have these two fields as well, beside its own."""
    has_both = isinstance(value.get("columns"), list) and isinstance(value.get("data"), list)
    return (
        has_both
        and value.keys() <= _TABLE_KEYS
        and all(isinstance(row, list) for row in value["data"])
    )


def _json_values(
    name: str, text: str, file: TextIO, is_array: bool
) -> Iterator[tuple[int, int, Any]]:
    """One value after another, so that indented JSON and an array's items read like lines."""
    # Unlike msgspec's and polars' decoders, Python's takes NaN, which verl writes.
    decode = json.JSONDecoder().raw_decode
    find_start = re.compile(r"[^\s,\[\]]" if is_array else r"\S").search
    line, counted, end = 1, 0, 0
    while True:
        failure = None
        while found := find_start(text, end):
            start = found.start()
            line, counted = line + text.count("\n", counted, start), start
            try:
                value, end = decode(text, start)
            except (ValueError, RecursionError) as error:
                failure = error
                break
            yield line, end - start, value
        # No token spans lines, so an error before the last line isn't one that more text cures.
        is_broken = failure and "\n" in text[getattr(failure, "pos", 0) :].rstrip()
        # Doubling what is held keeps the retries of one huge value from taking quadratic time.
        if is_broken or not (more := file.read(max(BLOCK, len(text) - counted))):
            break
        text, end, counted = text[counted:] + more, max(end - counted, 0), 0
    if failure:
        kind = UsageError if is_array or "\n" in text[counted:] else CutShort
        reason = getattr(failure, "msg", failure)
        raise kind(f"{name}, row from line {line}: not valid JSON: {reason}")
    if is_array and not text.rstrip().endswith("]"):
        raise UsageError(f"{name} is not valid JSON: its array is never closed")


def csv_rows(
    name: str, top: str, file: TextIO, delimiter: str, title_rows: int
) -> tuple[list[str], Iterator[SourceRow]]:
    """The header and the rows, without empty ones or the header that joined files repeat."""
    csv.field_size_limit(2**31 - 1)
    lines = chain(io.StringIO(top + file.readline(), newline=""), file)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    header = [cell.strip() for cell in next(islice(reader, title_rows, None), [])]
    if twice := [cell for cell, times in Counter(header).items() if cell and times > 1]:
        raise UsageError(f"{name} has two columns named {twice[0]!r}; rename one")
    # Strict from here on, or a quote that is never closed would swallow the rest of the file.
    width, above, data = (
        len(header),
        reader.line_num,
        csv.reader(lines, reader.dialect, strict=True),
    )

    def rows() -> Iterator[SourceRow]:
        line = above + 1
        try:
            for row in data:
                if len(row) > width and any(row[width:]):
                    raise csv.Error(f"{len(row)} cells under {width} headings")
                if any(row) and row != header:
                    cells = row if len(row) == width else (row + [""] * width)[:width]
                    # A tuple of strings, unlike a list, is no work for the garbage collector.
                    yield SourceRow(line, len("".join(row)), tuple(cells))
                line = above + data.line_num + 1
        except csv.Error as error:
            raise UsageError(f"{name}, line {line}: {error}; check its quotes") from error

    return header, rows()


def find_header(top: str, wanted: Collection[str]) -> tuple[str, int]:
    """The delimiter and row that give most of the wanted names, or else the first wide row."""
    names = set(map(loose_name, wanted)) - {""}

    def fits(delimiter: str) -> Iterator[tuple[tuple[int, ...], str, int]]:
        # Under the csv module's limit on a cell, which a wrong delimiter could otherwise pass.
        text = io.StringIO(top[:100_000], newline="")
        reader = islice(csv.reader(text, delimiter=delimiter, skipinitialspace=True), _TITLE_ROWS)
        rows = [(at, row) for at, row in enumerate(reader) if any(row)]
        for (at, row), (_, below) in pairwise([*rows, (0, [])]):
            cells = {loose_name(cell) for cell in row if cell}
            # A title can name the columns too, but no data comes next.
            leads_data = len(below) > 1 and len(names.intersection(map(loose_name, below))) < 2
            named = len(cells & names)
            yield (named, named > 1 and leads_data, len(cells) > 1, -at, len(cells)), delimiter, at

    best = max((fit for each in _DELIMITERS for fit in fits(each)), default=(None, ",", 0))
    return best[1], best[2]
