"""The team's own rules for the brief, always as the main branch has them."""

import posixpath
from collections.abc import Callable, Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from moot.change.credentials import holds_credentials
from moot.change.model import Change, FileChange
from moot.models.base import BYTES_PER_TOKEN
from moot.secrets import mask, mask_file
from moot.text import one_line, printable

MAX_TOKENS = 4_000
# A few lines of a file say too little to be worth their place.
_LEAST_BYTES = 300
_IN_ANY_FOLDER = "REVIEW.md AGENTS.md CLAUDE.md GEMINI.md QWEN.md .cursor/BUGBOT.md"
_AT_THE_ROOT = ".claude/CLAUDE.md .github/copilot-instructions.md .cursorrules .windsurfrules"


class Guideline(NamedTuple):
    """One item of a `guidelines` setting: text, or the path of a file."""

    value: str
    scope: str = ""
    covers: Callable[[str], bool] = lambda _: True


class Convention(NamedTuple):
    title: str
    text: str
    covers: Callable[[str], bool]
    inline: bool = False
    """Written in the settings themselves, and so never cut."""


def load_conventions(
    change: Change,
    guidelines: Sequence[Guideline],
    agent_files: bool,
    withheld: Callable[[str], bool],
) -> tuple[list[Convention], list[str]]:
    """The most specific first, and a note for each file that is named and missing."""
    paths = [file.path for file in change.files if not file.skipped]
    guidelines = [it for it in guidelines if it.value.strip() and any(map(it.covers, paths))]
    found = _agent_files(paths) if agent_files else {}
    wanted = [*filter(None, (_as_path(it.value) for it in guidelines)), *found]
    allowed = [name for name in wanted if not (withheld(name) or holds_credentials(name))]
    read = change.rules_texts(allowed) if allowed else {}
    texts = {name: mask_file(name, text) for name, text in read.items()}

    conventions, notes = [], []
    for value, scope, covers in guidelines:
        if (name := _as_path(value)) in texts:
            conventions.append(Convention(_title(name, scope), texts[name], covers))
        elif name.isascii() and " " not in name and PurePosixPath(name).suffix:
            notes.append(f"The guidelines name {name}, which is ignored or not on the main branch.")
        else:
            conventions.append(Convention(_title("moot.toml", scope), mask(value), covers, True))
    for name, folder in found.items():
        if name in texts:
            conventions.append(Convention(_title(name, folder), texts[name], _below(folder)))
    return conventions, notes


def select_conventions(
    conventions: Iterable[Convention], files: Sequence[FileChange], tokens: int
) -> tuple[list[Convention], list[str]]:
    """Those about these files, cut to fit, and the titles of what was cut."""
    chosen, cut, seen = [], [], {""}
    room = tokens * BYTES_PER_TOKEN
    for convention in conventions:
        text = printable(convention.text).strip()
        if text in seen or not any(convention.covers(file.path) for file in files):
            continue
        seen.add(text)
        if not convention.inline:
            if len(data := text.encode()) > room:
                cut.append(convention.title)
                if room < _LEAST_BYTES:
                    continue
                text = data[:room].decode(errors="ignore") + "\n(cut short)"
            room -= len(text.encode())
        chosen.append(convention._replace(text=text))
    return chosen, cut


def _agent_files(paths: Iterable[str]) -> dict[str, str]:
    """Where such files could be, deepest first, each with the folder that it governs."""
    parents = {folder for path in paths for folder in PurePosixPath(path).parents}
    ordered = sorted(parents, key=lambda folder: (-len(folder.parts), folder))
    folders = [f"{folder}/" if folder.parts else "" for folder in ordered]
    nested = {folder + name: folder for folder in folders for name in _IN_ANY_FOLDER.split()}
    return nested | dict.fromkeys(_AT_THE_ROOT.split(), "")


def _as_path(value: str) -> str:
    name = value.strip()
    return posixpath.normpath(name) if len(name) < 300 and name.isprintable() else ""


def _title(source: str, scope: str) -> str:
    return one_line(mask(f"{source}, only for {scope}" if scope else source))


def _below(folder: str) -> Callable[[str], bool]:
    return lambda path: path.startswith(folder)
