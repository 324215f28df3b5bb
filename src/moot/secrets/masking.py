"""Keeps secrets from models, logs and reports. It is far more eager than the reviewer is."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from hashlib import sha256
from io import StringIO
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.credentials import (
    both_sides,
    holds_credentials,
    is_withheld,
    named_for_credentials,
)
from moot.change.model import Change, FileChange
from moot.findings import Line
from moot.secrets import names
from moot.secrets.looks import MASK, Look, is_strong, look
from moot.secrets.repeats import Repeats
from moot.secrets.scan import scan
from moot.secrets.search import Search
from moot.secrets.spans import Hidden, Style, apart, spans_of, style_of


class Passage(NamedTuple):
    """Consecutive lines of one side of a file."""

    start: int
    text: str


_HEADING_CHARS = 60


def mask(text: str) -> str:
    """The text with each secret replaced by a name, on the same number of lines.

    A random secret's mask ends in a short hash, so that readers can tell two apart.
    """
    return _Masker([(text, Style.UNKNOWN)]).hide(text, Style.UNKNOWN)


def mask_file(path: str, text: str) -> str:
    """A whole file, masked as its name calls for."""
    style = Style.WITHHELD if holds_credentials(path, text) else style_of([path], text)
    return _Masker([(text, style)]).hide(text, style)


def mask_path(path: str) -> str:
    """A file's or a branch's name. Many have a hash in them, so only sure signs count."""
    spans = spans_of(scan(path))
    for part in re.finditer("[^/]+", path):
        for found in re.finditer(r"(?:^|(?<=[-_=. ]))[^-_=. ]{8,}", part[0]):
            start, end = part.start() + found.start(), part.start() + found.end()
            cue = max(names.cues(path[max(start - 30, 0) : start].rstrip("-_=./ ")), default=None)
            if cue and cue.last and cue.end == min(start, 30) - 1 and cue.sort != "login":
                weak = cue.sort == "password" and look(found[0]) >= Look.CHOSEN
                if weak or (len(found[0]) >= 20 and look(found[0]) is Look.RANDOM):
                    spans.append((start, end, is_strong(found[0])))
    return replaced(path, spans)


def mask_change(change: Change) -> Change:
    """The change with no secret in a text or a name, and no value at all in a credential file.

    A secret that is recognised in one place is masked in all the others too.
    """
    styles = [_changed_style(file) for file in change.files]
    masker = _Masker(
        (passage.text, style)
        for file, style in zip(change.files, styles, strict=True)
        for form in filter(None, (file, file.original))
        for old in (False, True)
        for passage in passages(form, old=old)
    )
    paths = _distinct({path for it in change.files for path in (it.path, it.source)}, masker.name)

    def masked(file: FileChange, style: Style) -> FileChange:
        return replace(
            with_text_masked(file, partial(masker.hide, style=style)),
            path=paths[file.path],
            old_path=file.old_path and paths[file.old_path],
            original=file.original and masked(file.original, style),
        )

    return replace(
        change,
        files=tuple(map(masked, change.files, styles)),
        description=mask(masker.name(change.description)),
        branch=change.branch and masker.name(change.branch),
    )


def short_hash(secret: str) -> str:
    return sha256(f"{MASK}{secret}".encode(errors="replace")).hexdigest()[:8]


def mask_values(text: str) -> str:
    """Of a credential file, only the names of variables are left."""
    line = r"^((?:export )?[A-Z][A-Z0-9_]{0,60} ?=(?= ?[^=\s]))?.*\S"
    known = replaced(text, spans_of(scan(text)))
    return re.sub(line, rf"\1{MASK}", known, flags=re.MULTILINE)


def passages(file: FileChange, *, old: bool) -> list[Passage]:
    """A side's whole text, which shows where a key begins; failing that, each hunk's share."""
    hunks = [
        [(number, line.text) for line in hunk.lines if (number := line.old if old else line.new)]
        for hunk in file.hunks
    ]
    if whole := file.before if old else file.after:
        lines = whole.split("\n")
        shown = (line for hunk in hunks for line in hunk)
        if all(n <= len(lines) and lines[n - 1].removesuffix("\r") == text for n, text in shown):
            return [Passage(1, whole)]
    return [Passage(hunk[0][0], "\n".join(text for _, text in hunk)) for hunk in hunks if hunk]


def with_text_masked(file: FileChange, hide: Callable[[str], str]) -> FileChange:
    hide = cache(hide)
    old, new = (_masked_lines(file, hide, old=side) for side in (True, False))

    def masked(line: Line) -> Line:
        text = new.get(line.new) or old.get(line.old)
        return line if text is None else Line(line.old, line.new, text)

    before, after = (text and hide(text) for text in (file.before, file.after))
    # Git cuts a heading short, perhaps inside a secret, which only the whole line gives away.
    pairs = zip((file.before or "").split("\n"), (before or "").split("\n"), strict=True)
    cut = {
        plain[:_HEADING_CHARS]: shown[:_HEADING_CHARS] for plain, shown in pairs if plain != shown
    }

    def heading(text: str) -> str:
        return cut.get(text[:_HEADING_CHARS]) or (text and hide(text))

    hunks = tuple(
        replace(hunk, heading=heading(hunk.heading), lines=tuple(map(masked, hunk.lines)))
        for hunk in file.hunks
    )
    return replace(file, hunks=hunks, before=before, after=after)


def _masked_lines(
    file: FileChange, hide: Callable[[str], str], *, old: bool
) -> dict[int | None, str]:
    """By number, the lines of one side that masking changes."""
    return {
        number: masked.removesuffix("\r")
        for start, text in passages(file, old=old)
        if hide(text) != text
        for number, (plain, masked) in enumerate(
            zip(text.split("\n"), hide(text).split("\n"), strict=True), start
        )
        if masked != plain
    }


def _changed_style(file: FileChange) -> Style:
    paths = [file.path, file.source]
    if not any(map(named_for_credentials, paths)):
        return style_of(paths, "")
    return Style.WITHHELD if is_withheld(file) else style_of(paths, both_sides(file))


def _distinct(paths: set[str], hide: Callable[[str], str]) -> dict[str, str]:
    """Each path's masked name. Those that masking makes the same are numbered."""
    masked = {path: hide(path) for path in sorted(paths)}
    taken = {path for path in paths if masked[path] == path}
    numbers: dict[str, int] = {}
    for path, name in masked.items():
        while masked[path] != path and masked[path] in taken:
            numbers[name] = numbers.get(name, 1) + 1
            masked[path] = name.replace(MASK, f"{MASK}_{numbers[name]}", 1)
        taken.add(masked[path])
    return masked


class _Masker:
    """Masks texts that belong together, so that a secret found in one is hidden in all."""

    def __init__(self, texts: Iterable[tuple[str, Style]]) -> None:
        self._find = Search().find
        self._found = {key: self._find(*key) for key in dict.fromkeys(texts)}
        self._repeats = Repeats(
            (text[start:end], strong)
            for (text, _), spans in self._found.items()
            for start, end, strong in spans
        )

    def hide(self, text: str, style: Style) -> str:
        if style is Style.WITHHELD:
            return mask_values(text)
        spans = self._found.get((text, style))
        if spans is None:
            spans = self._find(text, style)
        spans = [*spans, *apart(self._repeats.find(text), spans)]
        # A mask is shorter than most secrets, so it can bring another word near a name.
        while spans:
            text = replaced(text, spans)
            if spans := self._find(text, style):
                again = Repeats((text[start:end], strong) for start, end, strong in spans)
                spans += apart(again.find(text), spans)
        return text

    def name(self, path: str) -> str:
        masked = mask_path(path)
        return replaced(masked, self._repeats.find(masked, least=Look.CHOSEN))


def replaced(text: str, spans: Iterable[Hidden]) -> str:
    masked, done = StringIO(), 0
    for start, end, strong in sorted(spans):
        if start >= done:
            tag = f"_{short_hash(text[start:end])}" if strong and end - start >= 20 else ""
            masked.write(text[done:start] + MASK + tag)
        done = max(done, end)
    return masked.getvalue() + text[done:] if done else text
