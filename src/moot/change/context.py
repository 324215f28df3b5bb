"""Finds the definitions that changed code calls, and the callers of changed functions."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest

from msgspec import Struct

from moot.change.calls import WORD, Call, Source, Target, calls_in, declared_in
from moot.change.content import is_test
from moot.change.credentials import holds_credentials
from moot.change.model import Change, FileChange, FileStatus
from moot.change.scope import edits
from moot.change.skips import attribute_marks, is_generated
from moot.syntax.trees import GRAMMARS, language_of

_MAX_NAMES = 80
_MAX_FILES = 40
_MAX_FILES_PER_NAME = 15
_MAX_PER_NAME = 3
_MAX_DEFINITION_LINES = 60
_MAX_CALLER_LINES = 25
_MIN_SNIPPET_CHARS = 50
_REACH = 6
_SIBLINGS = ({"javascript", "typescript", "tsx"}, {"c", "cpp"}, {"java", "kotlin", "scala"})
# Keywords and built-ins, which would fill the search with chance matches.
_EVERYWHERE = """
    all and any append assert bool bytes catch clone dict div enumerate extend float for format func
    function getattr hasattr int isinstance items iter join keys len length list log make map max
    min new next not print property push range repr require return round self set setattr sorted
    span split str string strip sum super switch then tuple type unwrap values while zip
"""


class Snippet(Struct, frozen=True):
    path: str
    line: int
    """The number of its first line."""
    text: str
    reason: str


class _Lead(Struct, frozen=True):
    """An added call or a changed function, to be followed."""

    origin: str
    subject: Call | Target


def related(
    change: Change,
    files: Sequence[FileChange],
    budget_chars: int,
    *,
    exclude: Callable[[str], bool] | None = None,
    mask: Callable[[str], str] = str,
) -> list[Snippet]:
    """Code outside these files' hunks that bears on them, best first.

    `mask` rewrites a file's whole text, line for line, before anything is cut from it.
    """
    files = [file for file in files if not file.skipped and _suffixes(file.path)]
    if budget_chars <= 0 or not (leads := _leads(files)):
        return []
    texts, ambiguous = _candidates(change, leads, exclude)
    sources = {path: Source(path, text, mask) for path, text in texts.items()}
    queues = [_follow(lead, sources, lead.subject.name not in ambiguous) for lead in leads]
    taken = {(file.path, line.new) for file in files for line in file.lines()}
    chosen = []
    # Every lead gets its best snippet before any gets a second.
    for lead, queue in [*zip(leads, queues, strict=True)] * _MAX_PER_NAME:
        if budget_chars < _MIN_SNIPPET_CHARS:
            break
        # Half of a caller says enough, but any line of a definition may be the one that matters.
        enough = 1 if isinstance(lead.subject, Call) else 0.5
        for snippet in queue:
            numbers = range(snippet.line, snippet.line + snippet.text.count("\n") + 1)
            lines = {(snippet.path, number) for number in numbers}
            cost = len(snippet.path) + len(snippet.reason) + len(snippet.text)
            if cost <= budget_chars and len(lines & taken) < enough * len(lines):
                chosen.append(snippet)
                taken |= lines
                budget_chars -= cost
                break
    return chosen


def _leads(files: Sequence[FileChange]) -> list[_Lead]:
    """Added calls and changed functions in turn, the most touched first, and tests' last."""
    called: Counter[_Lead] = Counter()
    changed: Counter[_Lead] = Counter()
    for file in files:
        first: dict[tuple[str, str | None], Call] = {}
        for line in file.added():
            for call in calls_in(line.text, line.new or 0):
                if call.invoked or language_of(file.path) == "ruby":
                    called[
                        _Lead(file.path, first.setdefault((call.name, call.receiver), call))
                    ] += 1
        for edit in edits(file) if file.status is not FileStatus.ADDED else ():
            depths = (n for n, d in enumerate(edit.around, 1) if d.is_function and d.name)
            if depth := next(depths, 0):
                changed[_Lead(file.path, Target.of(file.path, edit.around[:depth]))] += 1
    common = {*_EVERYWHERE.split()}
    telling = (
        [lead for lead, _ in counts.most_common() if lead.subject.name not in common]
        for counts in (called, changed)
    )
    leads = (lead for turn in zip_longest(*telling) for lead in turn if lead)
    return sorted(leads, key=lambda lead: is_test(lead.origin))[:_MAX_NAMES]


def _candidates(
    change: Change, leads: Sequence[_Lead], exclude: Callable[[str], bool] | None
) -> tuple[dict[str, str], set[str]]:
    """The text of the few files most worth parsing, and the names that several files declare."""
    # The change knows its own files better than the tree, which may be the old side.
    own = {file.path: file.after for file in change.files if file.after and not file.skipped}
    declaring, using = _mentions(change, own, leads)
    ranked = [(-1, lead.origin) for lead in leads if lead.origin in own]
    for lead in leads:
        paths = (declaring if isinstance(lead.subject, Call) else using)[lead.subject.name]
        allowed = (p for p in paths if not holds_credentials(p) and not (exclude and exclude(p)))
        ranked += enumerate(_nearest_first(allowed, lead)[:_MAX_FILES_PER_NAME])
    best = list(dict.fromkeys(path for _, path in sorted(ranked, key=lambda pair: pair[0])))
    texts = {path: own[path] for path in best if path in own}
    others = {*[path for path in best if path not in own][:_MAX_FILES]}
    if others and (tree := change.head or change.base):
        found = tree.read(others - attribute_marks(change, others).keys())
        texts.update((path, text) for path, text in found.items() if not is_generated(path, text))
    counts = {name: sum(not is_test(path) for path in paths) for name, paths in declaring.items()}
    return texts, {name for name, count in counts.items() if count > 1}


def _mentions(
    change: Change, own: Mapping[str, str], leads: Sequence[_Lead]
) -> tuple[dict[str, set[str]], dict[str, set[str]]]:
    """For each name, the files that seem to declare it, and those that use it."""
    tree = change.head or change.base
    names = {lead.subject.name for lead in leads}
    suffixes = {suffix for lead in leads for suffix in _suffixes(lead.origin)}
    touched = {file.path for file in change.files}
    touched.update(file.source for file in change.files if file.status is FileStatus.RENAMED)
    found = tree.mentions(sorted(names), sorted(suffixes)) if tree else ()
    lines = [(path, line) for path, line in found if path not in touched]
    lines += [(path, line) for path in own if _suffixes(path) for line in own[path].split("\n")]
    declaring: dict[str, set[str]] = defaultdict(set)
    using: dict[str, set[str]] = defaultdict(set)
    for path, line in lines:
        for name in names.intersection(WORD.findall(line)):
            (declaring if name in declared_in(line) else using)[name].add(path)
    return declaring, using


def _follow(lead: _Lead, sources: Mapping[str, Source], unique: bool) -> Iterator[Snippet]:
    subject = lead.subject
    paths = (path for path, source in sources.items() if subject.name in source.words)
    for source in map(sources.__getitem__, _nearest_first(paths, lead)):
        if isinstance(subject, Target):
            yield from _callers(source, subject, unique)
        elif is_test(source.path) <= is_test(lead.origin):
            caller = sources.get(lead.origin) or Source(lead.origin, "")
            yield from _definitions(source, caller, subject, unique)


def _definitions(source: Source, caller: Source, call: Call, unique: bool) -> Iterator[Snippet]:
    # The last of several is the one that counts, after any overloads.
    for around in reversed(source.defined.get(call.name, ())):
        if caller.reaches(call, Target.of(source.path, around), unique):
            found = around[-1]
            last = min(found.last, found.first + _MAX_DEFINITION_LINES - 1)
            cut = " (only its start is shown)" if last < found.last else ""
            yield _snippet(source, found.first, last, f"defines {call.name}{cut}")
            return


def _callers(source: Source, target: Target, unique: bool) -> Iterator[Snippet]:
    for call in source.calls_to(target.name):
        if source.reaches(call, target, unique):
            first, last = max(call.line - _REACH, 1), call.line + _REACH
            for inner in source.around.get(call.line, ())[-1:]:
                short = inner.last - inner.first < _MAX_CALLER_LINES
                first = inner.first if short else max(first, inner.first)
                last = inner.last if short else min(last, inner.last)
            yield _snippet(source, first, last, f"calls {target.name}")


def _snippet(source: Source, first: int, last: int, reason: str) -> Snippet:
    return Snippet(source.path, first, "\n".join(source.masked_lines[first - 1 : last]), reason)


def _nearest_first(paths: Iterable[str], lead: _Lead) -> list[str]:
    """Those in a language that can share functions with the lead's."""
    suffixes, origin = _suffixes(lead.origin), {*lead.origin.split("/")}
    return sorted(
        (path for path in paths if path.endswith(suffixes)),
        key=lambda path: (is_test(path), len({*path.split("/")} ^ origin), path),
    )


def _suffixes(path: str) -> tuple[str, ...]:
    language = language_of(path)
    if language is None or not GRAMMARS[language].functions:
        return ()
    family = next((group for group in _SIBLINGS if language in group), {language})
    return tuple(suffix for name in sorted(family) for suffix in GRAMMARS[name].suffixes.split())
