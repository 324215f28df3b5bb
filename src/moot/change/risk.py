"""Classes a change as trivial, ordinary or risky, which decides how many models read it."""

import re
from collections.abc import Sequence
from enum import StrEnum

from msgspec import Struct

from moot.change.content import is_data
from moot.change.model import Change, FileChange, Hunk
from moot.change.patterns import matcher
from moot.change.scope import widen
from moot.change.skips import is_lock
from moot.change.topics import TOPICS, terms
from moot.change.trivial import is_document, triviality
from moot.findings import Line
from moot.syntax import is_comment, is_test
from moot.text import one_line, plural

SMALL_EDIT_LINES = 30
"""The most lines of the product's code, added and removed, that a small council is enough for."""

# They say how the product looks or reads, not what it does.
_WORDY = (".css", ".scss", ".less", ".md", ".mdx", ".markdown", ".rst", ".adoc", "ignore")
_SETTINGS = (".yml", ".yaml", ".json", ".toml")
_CONDITION = re.compile(
    r"\b(if|elif|elsif|unless|guard|require)\b|[=!]=|&&|\|\|"
    r"|^\s*+(return|and|or)\b.* (in|is|[<>]=?) "
)
# A longer line is built, not written, and its words say nothing.
_MAX_LINE_CHARS = 1000


class RiskLevel(StrEnum):
    TRIVIAL = "trivial"
    ORDINARY = "ordinary"
    RISKY = "risky"


class Risk(Struct, frozen=True):
    level: RiskLevel
    reason: str
    topics: tuple[str, ...] = ()


def assess(change: Change, patterns: Sequence[str] = ()) -> Risk:
    """Risky, unless there is reason to seat fewer models. `patterns` are always risky."""
    files = [file for file in change.files if not file.skipped]
    if not files:
        return Risk(RiskLevel.TRIVIAL, "no file is for a model to read")
    reasons = _custom(files, patterns)
    # Documents have no topic and no size, so they are read only if nothing else counts.
    kinds = {file.path: triviality(file) for file in files if not _is_documentation(file)}
    if all(kinds.values()):
        kinds |= {file.path: triviality(file) for file in files if file.path not in kinds}
    live = [file for file in files if not kinds.get(file.path)]
    if not live and not reasons:
        where = files[0].path if len(files) == 1 else plural(len(files), "file")
        what = " and ".join(sorted(filter(None, set(kinds.values()))))
        return Risk(RiskLevel.TRIVIAL, one_line(f"only {what} changed, in {where}"))
    code = [file for file in live if _is_product_code(file)]
    size = sum(map(_size, code))
    for file in live:
        hunks = file.hunks if _is_product_code(file) else ()
        # Finding the function around a line takes a parse, which only a small edit depends on.
        if hunks and size <= SMALL_EDIT_LINES:
            hunks = widen(file)
        for topic, term in _topics(file, hunks).items():
            reasons.setdefault(topic, f"{file.path} touches {topic} ({term.replace('_', ' ')})")
    if why := next(iter(reasons.values()), None) or _not_small(size, live):
        return Risk(RiskLevel.RISKY, one_line(why), tuple(reasons))
    why = f"a small edit to {code[0].path}" if code else "only tests, docs, data or lock files"
    return Risk(RiskLevel.ORDINARY, one_line(why))


def _is_product_code(file: FileChange) -> bool:
    return not all(
        is_test(path) or is_data(path) or is_lock(path) or path.lower().endswith(_WORDY)
        for path in (file.source, file.path)
    )


def _is_documentation(file: FileChange) -> bool:
    return is_document(file.source) and is_document(file.path) and not _is_product_code(file)


def _size(file: FileChange) -> int:
    edited = (line.text for line in file.lines() if line.mark != " " and line.text.strip())
    return sum(1 + len(text) // 200 for text in edited if not is_comment(file.path, text))


def _not_small(size: int, files: Sequence[FileChange]) -> str | None:
    if size > SMALL_EDIT_LINES:
        return f"{size:,} lines of code change"
    # However short the edit, behaviour that the project had pinned down is now different.
    if size and (test := next(filter(_drops_an_expectation, files), None)):
        return f"code changes, and so does what {test.path} expects"
    return None


def _drops_an_expectation(file: FileChange) -> bool:
    dropped = {x.text.strip() for x in file.removed()} - {x.text.strip() for x in file.added()}
    return is_test(file.path) and any(re.search("(?i)assert|expect", text) for text in dropped)


def _custom(files: Sequence[FileChange], patterns: Sequence[str]) -> dict[str, str]:
    risky = matcher(patterns, "`risky`")
    for path in (path for file in files for path in (file.path, file.source)):
        if risky(path):
            return {"custom": f"{path} matches one of your risky patterns"}
    return {}


def _topics(file: FileChange, hunks: Sequence[Hunk]) -> dict[str, str]:
    """Each topic that the file's name or these hunks touch, with a term that shows it."""
    if all(is_document(path) or is_lock(path) for path in (file.source, file.path)):
        return {}
    lines = (line for hunk in hunks for line in hunk.lines if len(line.text) <= _MAX_LINE_CHARS)
    code = [line for line in lines if not is_comment(file.path, line.text)]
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
