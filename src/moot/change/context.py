"""Finds the definitions that changed code calls, and the callers of changed functions.

Names are matched, not resolved. Where several things share a name, only a file that
names the other's module or class counts as tied to it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from msgspec import Struct

from moot.change.content import is_comment, is_test, lines_of
from moot.change.model import Change, FileChange, FileStatus
from moot.change.scope import edits, widen
from moot.change.skips import attribute_marks, holds_credentials, is_generated
from moot.change.syntax import GRAMMARS, Definition, enclosing, language_of

__all__ = ["Snippet", "related", "widen"]

_MAX_NAMES = 40  # of each kind
_MAX_FILES = 40
_MAX_PER_NAME = 3
_MAX_DEFINITION_LINES = 60
_MAX_CALLER_LINES = 25
_REACH = 6
_WORD = re.compile(r"\w+")
_CALL = re.compile(r"\b([^\W\d]\w{2,}+)[!?]?\(|[@<]([^\W\d]\w{2,})")
_DECLARATION = re.compile(
    r"\b(?:def|class|function|fn|fun|func|struct|type|const|let)\s+(?:\([^()]*\)\s*|self\.)?(\w+)"
    r"|^\s*+(?!return|await|new|else|throw|assert|raise)(?:[\w:<>\[\],*&]++\s++[*&]*+)++(\w+)\("
    r"|^\s*+(\w+)\([^()]*+\)[^(){};]*+\{"
)
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "init")
_PACKAGE_FILES = ("__init__", "index", "mod", "lib", "main")
_SIBLINGS = ({"javascript", "typescript", "tsx"}, {"c", "cpp"}, {"java", "kotlin", "scala"})
# Keywords, and what standard libraries call things: a match on these is most likely chance.
_EVERYWHERE = """
    add all and any append assert bool bytes catch clone close copy dict div enumerate error extend
    filter find float for format func function get getattr hasattr includes insert int isinstance
    items iter join keys len length list log lower main make map max min new next not open pop print
    property push range read remove replace repr require return round self set setattr slice sort
    sorted span split str string strip sum super switch then tuple type unwrap update values while
    write zip
"""


class Snippet(Struct, frozen=True):
    path: str
    line: int
    """The number of its first line."""
    text: str
    reason: str


class _Wanted(Struct, frozen=True):
    name: str
    origin: str
    """The changed file that calls or defines it."""
    callers: bool
    """Whether to find its callers, rather than its definition."""
    owner: str = ""
    """The class of a changed method."""


class _Source:
    """A file that context may come from."""

    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.lines = lines_of(text)
        self.words = set(_WORD.findall(text))
        self.around = enclosing(path, text)
        self.defined: defaultdict[str, list[Definition]] = defaultdict(list)
        for definition in dict.fromkeys(chain[-1] for chain in self.around.values()):
            self.defined[definition.name].append(definition)

    def snippet(self, first: int, last: int, reason: str) -> Snippet:
        return Snippet(self.path, first, "\n".join(self.lines[first - 1 : last]), reason)

    def definitions_of(self, name: str) -> Iterator[Snippet]:
        for found in self.defined.get(name, ()):
            last = min(found.last, found.first + _MAX_DEFINITION_LINES - 1)
            cut = " (only its start is shown)" if last < found.last else ""
            yield self.snippet(found.first, last, f"defines {name}{cut}")

    def callers_of(self, name: str) -> Iterator[Snippet]:
        call = re.compile(rf"\b{name}[!?]?\(|[@<]{name}\b|\.{name}\b(?!\.| import)")
        for number, line in enumerate(self.lines, 1):
            if name not in line or not call.search(line) or is_comment(line):
                continue
            around = self.around.get(number, ())
            if around and around[-1].name == name:
                continue
            first, last = max(number - _REACH, 1), number + _REACH
            if around and (inner := around[-1]).last - inner.first < _MAX_CALLER_LINES:
                first, last = inner.first, inner.last
            yield self.snippet(first, last, f"calls {name}")


def related(
    change: Change,
    files: Sequence[FileChange],
    budget_chars: int,
    *,
    exclude: Callable[[str], bool] | None = None,
    mask: Callable[[str], str] | None = None,
) -> list[Snippet]:
    """Code outside these files' widened hunks that bears on them, best first.

    `mask` rewrites a file's whole text, line for line, before anything is cut from it.
    """
    files = [file for file in files if not file.skipped and _suffixes(file.path)]
    wanted = _wanted(files) if budget_chars > 0 else []
    if not wanted:
        return []
    texts, declarations = _candidates(change, wanted, exclude)
    sources = {path: _Source(path, mask(text) if mask else text) for path, text in texts.items()}
    taken = {(file.path, line.new) for file in files for hunk in widen(file) for line in hunk.lines}
    queues = [_matches(want, sources, declarations[want.name] <= 1) for want in wanted]
    chosen = []
    # Every name gets its best snippet before any gets a second.
    for queue in queues * _MAX_PER_NAME:
        for snippet in queue:
            numbers = range(snippet.line, snippet.line + snippet.text.count("\n") + 1)
            lines = {(snippet.path, number) for number in numbers}
            cost = len(snippet.path) + len(snippet.reason) + len(snippet.text)
            if cost <= budget_chars and 2 * len(lines & taken) < len(lines):
                chosen.append(snippet)
                taken |= lines
                budget_chars -= cost
                break
    return chosen


def _wanted(files: Sequence[FileChange]) -> list[_Wanted]:
    """Calls that were added and functions that were changed, in turn, the most touched first."""
    called: Counter[_Wanted] = Counter()
    changed: Counter[_Wanted] = Counter()
    for file in files:
        for line in file.added():
            if not is_comment(line.text):
                names = {call or tag for call, tag in _CALL.findall(line.text)}
                names -= _declared(line.text)
                called.update(_Wanted(name, file.path, False) for name in sorted(names))
        for edit in edits(file) if file.status is not FileStatus.ADDED else ():
            owner = ""
            for definition in edit.around:
                if definition.is_function and definition.name:
                    name = owner if definition.name in _CONSTRUCTORS else definition.name
                    changed[_Wanted(name, file.path, True, owner)] += 1
                    break
                owner = definition.name
    common = {*_EVERYWHERE.split()}
    ranked = []
    for counts in (called, changed):
        telling = [w for w in counts if len(w.name) > 2 and w.name not in common]
        telling.sort(key=lambda want: (is_test(want.origin), -counts[want]))
        ranked += list(enumerate(telling[:_MAX_NAMES]))
    return [want for _, want in sorted(ranked, key=lambda pair: pair[0])]


def _candidates(
    change: Change, wanted: Sequence[_Wanted], exclude: Callable[[str], bool] | None
) -> tuple[dict[str, str], Counter[str]]:
    """The few files most worth parsing, and how often each name seems to be declared."""
    tree = change.head or change.base
    names = {want.name for want in wanted}
    suffixes = {suffix for want in wanted for suffix in _suffixes(want.origin)}
    mentions = tree.mentions(sorted(names), sorted(suffixes)) if tree else []
    # The change knows its own files better than the tree, which may be the old side.
    own = {file.path: file.after for file in change.files if file.after and not file.skipped}
    touched = {file.path for file in change.files}
    touched.update(file.source for file in change.files if file.status is FileStatus.RENAMED)
    mentions = [(path, line) for path, line in mentions if path in own or path not in touched]
    declaring: defaultdict[str, set[str]] = defaultdict(set)
    using: defaultdict[str, set[str]] = defaultdict(set)
    for path, line in mentions:
        declared = _declared(line)
        for name in names.intersection(_WORD.findall(line)):
            (declaring if name in declared else using)[name].add(path)
    ranked = [(-1, want.origin) for want in wanted if want.origin in own]
    for want in wanted:
        paths = (using if want.callers else declaring)[want.name]
        allowed = (p for p in paths if not holds_credentials(p) and not (exclude and exclude(p)))
        ranked += enumerate(_nearest_first(allowed, want.origin)[: 2 * _MAX_PER_NAME])
    best = list(dict.fromkeys(path for _, path in sorted(ranked, key=lambda pair: pair[0])))
    others = {*[path for path in best if path not in own][:_MAX_FILES]}
    texts = tree.read(others - attribute_marks(change, others).keys()) if tree else {}
    texts = {path: text for path, text in texts.items() if not is_generated(path, text)}
    texts.update((path, own[path]) for path in best if path in own)
    return texts, Counter({name: len(paths) for name, paths in declaring.items()})


def _matches(want: _Wanted, sources: Mapping[str, _Source], unique: bool) -> Iterator[Snippet]:
    origin = sources.get(want.origin)
    if not want.callers and origin and want.name in origin.defined:
        yield from origin.definitions_of(want.name)
        return
    suffixes = _suffixes(want.origin)
    paths = (path for path, source in sources.items() if want.name in source.words)
    for path in _nearest_first((path for path in paths if path.endswith(suffixes)), want.origin):
        source = sources[path]
        if not want.callers:
            if unique or (origin and _module(path) in origin.words):
                yield from source.definitions_of(want.name)
        elif source is origin or (
            (want.owner or want.name not in source.defined)
            and (unique or {_module(want.origin), want.owner} & source.words)
        ):
            yield from source.callers_of(want.name)


def _nearest_first(paths: Iterable[str], origin: str) -> list[str]:
    def distance(path: str) -> tuple[bool, int, str]:
        return is_test(path), len({*path.split("/")} ^ {*origin.split("/")}), path

    return sorted(paths, key=distance)


def _suffixes(path: str) -> tuple[str, ...]:
    """Those of the files whose functions this one can call."""
    language = language_of(path)
    if language is None or not GRAMMARS[language].functions:
        return ()
    family = next((group for group in _SIBLINGS if language in group), {language})
    return tuple(suffix for name in sorted(family) for suffix in GRAMMARS[name].suffixes.split())


def _module(path: str) -> str:
    """The word by which other files import this one."""
    file = PurePosixPath(path)
    name = file.parent.name if file.stem in _PACKAGE_FILES or file.suffix == ".go" else file.stem
    return re.split(r"\W", name)[0]


def _declared(line: str) -> set[str]:
    """The names that a line seems to declare: a cheap guess, which parsing later confirms."""
    return {"".join(groups) for groups in _DECLARATION.findall(line[:300])}
