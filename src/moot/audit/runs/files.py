"""Reads a log's files a batch at a time, so that memory doesn't grow with the text in them."""

import csv
import gzip
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import polars as pl
import webencodings

from moot.audit.table import find_header, open_csv, structured
from moot.errors import UsageError

_SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".csv", ".tsv", ".json")
_BATCH_BYTES = 8 << 20
_LONGEST_ROW = 64 << 20
_SURROGATE = re.compile("[\ud800-\udfff]")


class ColumnBatch(NamedTuple):
    names: list[str]
    """`a.b` is the field `b` of the objects in column `a`."""
    column: Callable[[str], pl.Series]


def find_files(log: Path) -> list[Path]:
    """The file itself, or a folder's files of one kind. TRL's are in `completions`."""
    if not log.is_dir():
        return [log]
    folder = log / "completions" if (log / "completions").is_dir() else log
    for pattern in ("[!.]*", "*[0-9]/[!.]*"):
        files = [path for path in folder.glob(pattern) if _suffix(path) in _SUFFIXES]
        kinds = Counter(_suffix(path) for path in files if path.is_file())
        if kinds:
            kind = max(_SUFFIXES, key=kinds.__getitem__)
            return sorted(path for path in files if _suffix(path) == kind)
    raise UsageError(f"{log} holds no {', '.join(_SUFFIXES)} file; name the folder of steps")


def read_batches(path: Path, wanted: Collection[str], notes: list[str]) -> Iterator[ColumnBatch]:
    """`wanted` names likely columns, which tell a CSV file's header from a title above it."""
    with _explained(path):
        if _suffix(path) == ".parquet":
            yield from _parquet(path)
            return
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            raw = iter(partial(file.read, _BATCH_BYTES), b"")
            blocks = webencodings.iter_decode(raw, webencodings.UTF8, "strict")[0]
            first = next(blocks, "")
            blocks = chain([first], blocks)
            looks_json = first.lstrip().startswith(("[", "{"))
            if "json" in _suffix(path) or (looks_json and _suffix(path) not in _SUFFIXES):
                yield from map(_from_records, filter(None, _json(path, blocks, notes)))
            elif first.strip():
                yield from _csv(path, blocks, *find_header(first, wanted))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, csv.Error, pl.exceptions.PolarsError) as error:
        reason = getattr(error, "strerror", None) or str(error).partition("\n")[0][:200]
        raise UsageError(f"can't read {path}: {reason}") from error


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _parquet(path: Path) -> Iterator[ColumnBatch]:
    """By the slice, since pandas puts a million rows in one row group."""
    scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
    fields = {name: pl.nth(at) for at, name in enumerate(scan.collect_schema())}
    for name, kind in scan.collect_schema().items():
        if isinstance(kind, pl.Struct):
            fields |= {f"{name}.{it.name}": fields[name].struct[it.name] for it in kind.fields}
    sizes = [0]

    def column(part: pl.LazyFrame, name: str) -> pl.Series:
        with _explained(path):
            cells = part.select(fields[name]).collect().to_series()
        sizes.append(int(cells.estimated_size()))
        return _series(cells.to_list()) if cells.dtype.is_nested() else cells

    start, count, total = 0, 8192, scan.select(pl.len()).collect().item()
    while start < total:
        yield ColumnBatch(list(fields), partial(column, scan.slice(start, count)))
        start += count
        count = min(count * 4 * _BATCH_BYTES // (sum(sizes) + 1) + 1, 100_000)
        sizes.clear()


def _csv(
    path: Path, blocks: Iterable[str], delimiter: str, title_rows: int
) -> Iterator[ColumnBatch]:
    csv.field_size_limit(_LONGEST_ROW)
    lines = chain.from_iterable(io.StringIO(text, newline="") for text in _whole_lines(blocks))
    header, above, reader = open_csv(str(path), lines, delimiter, title_rows)
    width = len(header)

    def rows() -> Iterator[list[str]]:
        for row in filter(any, reader):
            if any(row[width:]):
                raise csv.Error(f"{len(row)} cells under {width} headings")
            if row != header:
                yield row if len(row) == width else (row + [""] * width)[:width]

    def column(batch: list[list[str]], name: str) -> pl.Series:
        at = header.index(name)
        cells = [row[at] for row in batch]
        is_chat = cells[0].startswith(("[{'role'", '[{"role"', "[{'content'", '[{"content"'))
        return _series([structured(cell) for cell in cells] if is_chat else cells)

    try:
        remaining = rows()
        while batch := list(islice(remaining, 4096)):
            yield ColumnBatch(list(filter(None, header)), partial(column, batch))
    except csv.Error as error:
        line = above + reader.line_num
        raise UsageError(f"{path}, line {line}: {error}; check its quotes") from error


def _whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    rest = ""
    for block in blocks:
        lines, newline, rest = (rest + block).rpartition("\n")
        yield lines + newline
    yield rest


def _json(path: Path, blocks: Iterable[str], notes: list[str]) -> Iterator[list[dict[str, Any]]]:
    """JSON Lines by the block. What isn't, such as an indented array, is read value by value."""
    quick, lenient = msgspec.json.Decoder().decode_lines, json.JSONDecoder().raw_decode
    find_start = re.compile(r"\S").search
    line, rest, failure = 1, "", None
    for block in _whole_lines(blocks):
        text, rest, end = rest + block, "", 0
        try:
            values = quick(text)
        except (ValueError, RecursionError):
            # Python's reader also takes NaN, which verl writes.
            values = []
            while start := find_start(text, end):
                try:
                    value, end = lenient(text, start.start())
                except (ValueError, RecursionError) as error:
                    rest, failure = text[start.start() :], error
                    break
                values.append(value)
        line += text.count("\n", 0, len(text) - len(rest))
        yield [row for value in values for row in _records(path, value)]
        # An error before the end of the text is not one that more text would cure.
        if rest and "\n" in text[getattr(failure, "pos", 0) :]:
            break
    if rest and "\n" not in rest and not rest.startswith("["):
        notes.append(f"Left out the last line of {path.name}, which is cut short.")
    elif rest:
        reason = getattr(failure, "msg", failure)
        raise UsageError(f"{path}, row from line {line}: not valid JSON: {reason}")


def _records(path: Path, value: Any) -> list[dict[str, Any]]:
    """A row, an array of rows, or a table as Weights & Biases saves it."""
    if isinstance(value, dict):
        if "columns" in value and isinstance(value.get("data"), list):
            return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
        return [value]
    if isinstance(value, list) and all(isinstance(row, dict) for row in value):
        return value
    raise UsageError(f"{path}: a row must be a JSON object")


def _from_records(records: list[dict[str, Any]]) -> ColumnBatch:
    keys = dict.fromkeys(chain.from_iterable(records))
    fields = {
        f"{key}.{field}": (key, field)
        for key in keys
        if isinstance(first := next((row[key] for row in records if row.get(key)), None), dict)
        for field in first
    }

    def column(name: str) -> pl.Series:
        if name in keys:
            return _series([row.get(name) for row in records])
        key, field = fields[name]
        parents = (row.get(key) for row in records)
        return _series([cell.get(field) if isinstance(cell, dict) else None for cell in parents])

    return ColumnBatch([*keys, *fields], column)


def _series(cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {int, float, bool}:
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    texts = cells if kinds == {str} else list(map(_text, cells))
    try:
        return pl.Series(texts, dtype=pl.String)
    except (UnicodeEncodeError, TypeError):
        return pl.Series([text and _SURROGATE.sub("\ufffd", text) for text in texts])


def _text(cell: Any) -> str | None:
    """Of a conversation, what the assistant said. One that ends with the user is a prompt."""
    if isinstance(cell, list):
        said = [turn for turn in cell if isinstance(turn, dict) and turn.get("role") == "assistant"]
        is_reply = said and not (isinstance(cell[-1], dict) and cell[-1].get("role") == "user")
        return "\n".join(filter(None, map(_text, said if is_reply else cell)))
    if isinstance(cell, dict):
        parts = [cell[key] for key in ("content", "text", "tool_calls") if cell.get(key)]
        return _text(parts) if parts or "role" in cell else json.dumps(cell, default=str)
    return None if cell is None else str(cell)
