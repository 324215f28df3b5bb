"""Names a line by its text and the blocks around it, so that its name survives a shift."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import sha256

from moot.change.model import FileChange

_COMMENTS = ("#", "//", "/*", "*")
_ATTACHED = (*_COMMENTS, "@", "[")
"""Comments, decorators and attributes belong to the code below them."""
_CONTINUED = (")", "]", "}", "{")


def digest(*parts: str) -> str:
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:8]


def outline(file: FileChange, *, old: bool) -> dict[int, str]:
    """By number, what stands for each line that isn't blank: its text, and the blocks around it.

    Blocks are read from indentation.
    """
    lines = list(_numbered(file, old=old))
    anchors: list[str] = []
    blocks: list[tuple[int, str]] = []
    waiting: list[tuple[int, int]] = []
    for index, (_, text) in enumerate(lines):
        code, indent = "".join(text.split()), _indent(text)
        opens = bool(code) and not code.startswith(_ATTACHED + _CONTINUED)
        if opens or code.startswith("@"):
            while blocks and blocks[-1][0] >= indent:
                blocks.pop()
        parent = next((anchor for depth, anchor in reversed(blocks) if depth < indent), "")
        anchors.append(digest(parent, code))
        if code.startswith(_ATTACHED):
            waiting.append((indent, index))
        elif opens:
            blocks.append((indent, anchors[index]))
            while waiting and waiting[-1][0] >= indent:
                anchors[waiting.pop()[1]] += anchors[index]

    copies = defaultdict(list)
    for (number, text), anchor in zip(lines, anchors, strict=True):
        if number and text.strip():
            copies[anchor].append(number)
    # Equal lines in one block are numbered, with their count, so that adding one renames them all.
    return {
        number: f"{anchor} {index}/{len(same)}"
        for anchor, same in copies.items()
        for index, number in enumerate(same)
    }


def _numbered(file: FileChange, *, old: bool) -> Iterator[tuple[int, str]]:
    """The whole side if it is known, since hunks vary in width. Line 0 only stands for a block."""
    if whole := file.before if old else file.after:
        yield from enumerate(whole.split("\n"), 1)
        return
    for hunk in file.hunks:
        shown = [(n, line.text) for line in hunk.lines if (n := line.old if old else line.new)]
        yield 0, hunk.heading
        # Deep in a class the method's name is out of sight, so the first line stands in for it.
        first = next((text for _, text in shown if text.strip()), "")
        if _indent(first) > 4:
            yield 0, f"    in {first}"
        yield from shown
        # Likewise the hunk stands in for what a decorator at its end belongs to.
        yield 0, f"after {[text for _, text in shown]}"


def _indent(text: str) -> int:
    return len(text.removesuffix(text.lstrip()).expandtabs(4))
