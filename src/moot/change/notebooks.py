"""A Jupyter notebook as its cells' text, without outputs, at the lines where its JSON has them."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from moot.change.content import lines_of
from moot.change.diff import with_hunks
from moot.change.model import FileChange, hunks_of
from moot.findings import Line

_SOURCE_KEY = re.compile(r'(?<!\\)"source"\s*+:\s*+\[?\s*+')
_LINE_KEY = "\0line"

Numbered = dict[int, str]


def read_as_code(files: Sequence[FileChange]) -> list[FileChange]:
    """Those of the files that are whole, well-formed notebooks, each showing only its cells."""
    notebooks, plain = [], []
    for file in files:
        if file.path.lower().endswith(".ipynb") and file.hunks:
            old, new = _cells(file.before), _cells(file.after)
            if old is not None and new is not None:
                notebooks.append((file, old, new))
                plain.append(replace(file, before=_joined(old), after=_joined(new)))
    return [
        _renumbered(file, compared, old, new)
        for (file, old, new), compared in zip(notebooks, with_hunks(plain), strict=True)
    ]


def _renumbered(file: FileChange, compared: FileChange, old: Numbered, new: Numbered) -> FileChange:
    olds, news = [0, *old], [0, *new]
    lines = (Line(x.old and olds[x.old], x.new and news[x.new], x.text) for x in compared.lines())
    before, after = (_padded(side) for side in (old, new))
    return replace(file, hunks=hunks_of(lines), before=before, after=after, original=file)


def _joined(lines: Numbered) -> str:
    return "".join(f"{text}\n" for text in lines.values())


def _padded(lines: Numbered) -> str:
    return "".join(f"{lines.get(n, '')}\n" for n in range(1, max(lines, default=0) + 1))


def _cells(text: str | None) -> Numbered | None:
    """Each line to show, by its number. Lines that share one in the JSON take those after it."""
    if not text:
        return None if text is None else {}
    lines: Numbered = {}
    last = 0
    try:
        for number, line in _shown(json.loads(_with_line_keys(text.removeprefix("\ufeff")))):
            last = max(number, last + 1)
            lines[last] = line.encode(errors="backslashreplace").decode().rstrip("\r")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    return lines


def _shown(notebook: Any) -> Iterator[tuple[int, str]]:
    for cell in notebook["cells"]:
        first = cell[_LINE_KEY]
        # Tags tell papermill and nbconvert what to run.
        tags = cell.get("metadata", {}).get("tags")
        marker = f"# %% [{cell['cell_type']}]" + (f" tags={tags}" if tags else "")
        yield first - 1, " ".join(marker.split())
        yield from enumerate(lines_of("".join(cell["source"])), first)
    if kernel := notebook.get("metadata", {}).get("kernelspec", {}).get("name"):
        yield 0, f"# %% kernel={kernel!r}"


def _with_line_keys(text: str) -> str:
    """The JSON with a key beside each "source" that tells on which line its text starts."""
    line, done = 1, 0

    def noted(key: re.Match[str]) -> str:
        nonlocal line, done
        line, done = line + text.count("\n", done, key.end()), key.end()
        return f"{json.dumps(_LINE_KEY)}: {line}, {key[0]}"

    return _SOURCE_KEY.sub(noted, text)
