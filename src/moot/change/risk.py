"""Classes a change as trivial, ordinary or risky, which decides how many models read it."""

import re
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from moot.change.content import is_comment, is_test
from moot.change.model import Change, FileChange
from moot.change.patterns import matcher
from moot.change.scope import widen
from moot.change.topics import TOPICS, terms
from moot.change.trivial import is_document, triviality
from moot.findings import Line
from moot.text import one_line, plural

# Their words are about the product, not what the file does.
_WORDY = (".css", ".scss", ".less", ".svg", ".po", ".pot", ".csv", ".txt", ".md", ".rst", "ignore")
_SETTINGS = (".yml", ".yaml", ".json", ".toml")
_CONDITION = re.compile(
    r"\b(if|elif|elsif|unless|guard|require)\b|[=!]=|&&|\|\|"
    r"|^\s*+(return|and|or)\b.* (in|is|[<>]=?) "
)


class Level(StrEnum):
    TRIVIAL = "trivial"
    ORDINARY = "ordinary"
    RISKY = "risky"


class Risk(Struct, frozen=True):
    level: Level
    reason: str
    topics: tuple[str, ...] = ()


def assess(change: Change, patterns: Sequence[str] = ()) -> Risk:
    """The class of the riskiest file that a model could read. `patterns` are always risky."""
    files = [file for file in change.files if not file.skipped]
    if not files:
        return Risk(Level.TRIVIAL, "no file is for a model to read")
    reasons = _custom(files, patterns)
    for file in files:
        found = {topic: term for topic, term in _topics(file).items() if topic not in reasons}
        if found and not triviality(file):
            for topic, term in found.items():
                reasons[topic] = f"{file.path} touches {topic} ({term.replace('_', ' ')})"
    if reasons:
        return Risk(Level.RISKY, one_line(next(iter(reasons.values()))), tuple(reasons))
    kinds = set()
    for file in files:
        if (kind := triviality(file)) is None:
            return Risk(Level.ORDINARY, one_line(f"{file.path} may change behaviour"))
        kinds.add(kind)
    where = files[0].path if len(files) == 1 else plural(len(files), "file")
    return Risk(Level.TRIVIAL, one_line(f"only {' and '.join(sorted(kinds))} changed, in {where}"))


def _custom(files: Sequence[FileChange], patterns: Sequence[str]) -> dict[str, str]:
    risky = matcher(patterns, "`risky`")
    for path in (path for file in files for path in (file.path, file.source)):
        if risky(path):
            return {"custom": f"{path} matches one of your risky patterns"}
    return {}


def _topics(file: FileChange) -> dict[str, str]:
    """Each topic that the file's change touches, with a term that shows it."""
    if is_document(file.path) and is_document(file.source):
        return {}
    # A test that logs in or sets a price on its way isn't about either.
    hunks = () if is_test(file.path) or file.path.endswith(_WORDY) else widen(file)
    code = [line for hunk in hunks for line in hunk.lines if not is_comment(line.text)]
    if file.path.endswith(_SETTINGS):
        code = _with_parent_keys(code)
    names = terms(" ".join([file.path, file.source, *(hunk.heading for hunk in hunks)]))
    edited = [line.text for line in code if line.mark != " "]
    changed = names | terms("\n".join(edited))
    tested = terms("\n".join(filter(_CONDITION.search, edited)))
    nearby = changed | terms("\n".join(line.text for line in code if line.mark == " "))
    found = {}
    for topic, words in TOPICS.items():
        places = (
            (words.anywhere, nearby),
            (words.changed, changed),
            (words.deciding, tested),
            (words.naming, names),
        )
        if hits := [term for known, seen in places for term in known.split() if term in seen]:
            found[topic] = hits[0]
    if file.path.endswith(_SETTINGS):
        found.pop("concurrency", None)  # there, a lock is a lock file and a worker is a machine
    return found


def _with_parent_keys(lines: Sequence[Line]) -> list[Line]:
    """The changed lines and the keys that they sit under; settings beside them are unrelated."""
    kept, depth = [], 0
    for line in reversed(lines):
        indent = len(line.text) - len(line.text.lstrip(" \t-"))
        if line.mark != " " or (line.text.strip() and indent < depth):
            kept.append(line)
            depth = indent
    return kept[::-1]
