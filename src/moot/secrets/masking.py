"""The `secrets` reviewer, and the masking that keeps secrets from models, logs and reports."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from hashlib import sha256
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.credentials import holds_credentials, is_withheld
from moot.change.model import Change, FileChange
from moot.findings import Finding, Line
from moot.secrets.formats import Kind
from moot.secrets.scan import MASK, scan

_CURE = (
    "Anyone who can read the repository or its history can use it. Take it out of the change, "
    "read it from the environment or a secret store, and replace it if it was ever pushed."
)


class _Passage(NamedTuple):
    """Consecutive lines of one side of a file."""

    start: int
    text: str


class _Sighting(NamedTuple):
    kind: Kind
    value: str
    strong: bool
    lines: list[int]


def mask(text: str) -> str:
    """The text with each secret replaced by a name, on the same number of lines.

    A random secret's mask ends in a short hash, so that readers can tell two apart.
    """
    spans = [(start, end, secret.strong) for secret in scan(text) for start, end in secret.spans]
    pieces, done = [], 0
    for start, end, strong in sorted(spans):
        if start >= done:
            tag = f"_{_hash(text[start:end])}" if strong and end - start >= 20 else ""
            pieces += [text[done:start], MASK + tag]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def mask_file(path: str, text: str) -> str:
    """A whole file, masked as its name calls for."""
    return _mask_values(text) if holds_credentials(path, text) else mask(text)


def mask_change(change: Change) -> Change:
    """The change with no secret on either side, and no value at all in a credential file."""
    return replace(change, files=tuple(map(_mask_file, change.files)))


def find_secrets(change: Change) -> list[Finding]:
    """A finding for each secret that the change brings in. All of its text is masked."""
    added = [(file, found) for file in change.files if (found := list(_added_secrets(file)))]
    if not added:
        return []
    moved = {seen.value for file in change.files for seen in _sightings(file, old=True)}
    findings = []
    for file, found in added:
        masked = {line.new: line.text for line in _mask_file(file).added()}
        findings += [
            Finding(
                reviewer="secrets",
                rule=seen.kind.rule,
                title=f"{seen.kind.name} is added",
                detail=_CURE,
                severity=seen.kind.severity,
                path=file.path,
                line=number,
                quote=masked[number],
                # Eight bits tell most passwords apart, and are too few to confirm a guess.
                fingerprint=_hash(seen.value)[: None if seen.strong else 2],
            )
            for number, seen in found
            if seen.value not in moved
        ]
    return list(dict.fromkeys(findings))


def _hash(secret: str) -> str:
    return sha256(f"{MASK}{secret}".encode(errors="replace")).hexdigest()[:8]


def _added_secrets(file: FileChange) -> Iterator[tuple[int, _Sighting]]:
    added = {line.new: line.text for line in file.added()}
    for seen in _sightings(file, old=False) if added else ():
        numbers = [number for number in seen.lines if number in added]
        if numbers and seen.kind.rule == "private-key":  # Shown by its header, if that is new too.
            above = range(seen.lines[0], seen.lines[0] - 6, -1)
            numbers[:0] = [number for number in above if "BEGIN" in added.get(number, "")]
        if numbers:
            yield numbers[0], seen


def _sightings(file: FileChange, *, old: bool) -> Iterator[_Sighting]:
    for start, text in _passages(file, old=old):
        secrets = sorted((s for s in scan(text) if s.kind), key=lambda secret: secret.spans)
        ends = list(accumulate(len(line) + 1 for line in text.split("\n"))) if secrets else []
        done = 0
        for spans, kind, strong in secrets:
            if kind and spans[0][0] >= done:  # A token that is a URL's password is one secret.
                value = "".join(text[first:last] for first, last in spans)
                lines = [start + bisect_right(ends, first) for first, _ in spans]
                yield _Sighting(kind, value, strong, lines)
                done = spans[-1][1]


def _number(line: Line, old: bool) -> int | None:
    return line.old if old else line.new


def _passages(file: FileChange, *, old: bool) -> list[_Passage]:
    """A side's whole text, which shows where a key begins; failing that, each hunk's share."""
    hunks = [
        [(number, line.text) for line in hunk.lines if (number := _number(line, old))]
        for hunk in file.hunks
    ]
    if whole := file.before if old else file.after:
        lines = dict(enumerate(whole.split("\n"), 1))
        if all(lines.get(n, "").removesuffix("\r") == text for hunk in hunks for n, text in hunk):
            return [_Passage(1, whole)]
    return [_Passage(hunk[0][0], "\n".join(text for _, text in hunk)) for hunk in hunks if hunk]


def _mask_file(file: FileChange) -> FileChange:
    hide = cache(_mask_values if is_withheld(file) else mask)
    old, new = (_masked_lines(file, hide, old=side) for side in (True, False))

    def masked(line: Line) -> Line:
        text = new.get(line.new) or old.get(line.old)
        return line if text is None else Line(line.old, line.new, text)

    hunks = tuple(
        replace(
            hunk, heading=hunk.heading and hide(hunk.heading), lines=tuple(map(masked, hunk.lines))
        )
        for hunk in file.hunks
    )
    before, after = (text and hide(text) for text in (file.before, file.after))
    return replace(file, hunks=hunks, before=before, after=after)


def _masked_lines(
    file: FileChange, hide: Callable[[str], str], *, old: bool
) -> dict[int | None, str]:
    """By number, the lines of one side that masking changes."""
    return {
        number: masked.removesuffix("\r")
        for start, text in _passages(file, old=old)
        if hide(text) != text
        for number, (plain, masked) in enumerate(
            zip(text.split("\n"), hide(text).split("\n"), strict=True), start
        )
        if masked != plain
    }


def _mask_values(text: str) -> str:
    """Of a credential file, only the names of variables are left."""
    line = r"^((?:export )?[A-Z][A-Z0-9_]{0,60} ?=(?= ?[^=\s]))?.*\S"
    return re.sub(line, rf"\1{MASK}", mask(text), flags=re.MULTILINE)
