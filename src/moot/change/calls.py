"""Guesses which call reaches which definition, from names, imports and receivers.

Nothing is type-checked, so a tie needs more evidence than a shared name.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property

from msgspec import Struct

from moot.change.content import is_comment, lines_of
from moot.syntax.trees import Definition, enclosing

WORD = re.compile(r"\w+")
_USE = re.compile(
    r"(?:(?:\b(\w++)(?:\(\))?\??)?(\.|->|::)|([@<]))?\b([^\W\d]\w{2,}+)([!?]?\(|<[\w, ]*+>\()?"
)
_DECLARATION = re.compile(
    r"\b(?:def|class|function|fn|fun|func|struct|type|const|let)\s+(?:\([^()]*\)\s*|self\.)?(\w+)"
    r"|^\s*+(?!(?:return|await|new|else|throw|assert|raise|if|for|while|with|yield|go|defer)\b)"
    r"(?:[\w:<>\[\],*&]++\s++[*&]*+)++(?:\w+::)?(\w+)\("
    r"|^\s*+(\w+)\([^()]*+\)[^(){};]*+\{"
)
_IMPORT = re.compile(
    r"^[ \t]*+(?:from|import|use|using) [^({\n]*+(?:[({][^(){}]*+[)}].*)?|^.*\brequire\(.*",
    re.MULTILINE,
)
_SELF = ("self", "this", "super", "cls", "Self")
_CONSTRUCTORS = ("__init__", "__new__", "constructor", "initialize", "init")
_DISTINCTIVE_CHARS = 8
_MAX_LINE_CHARS = 500


class Call(Struct, frozen=True):
    name: str
    receiver: str | None
    """What stands before the dot: None if there is no dot, "" if it is no plain name."""
    line: int
    invoked: bool
    """False for `thing.name`, which calls only a property or a Ruby method."""


class Target(Struct, frozen=True):
    """Something that can be called."""

    path: str
    name: str
    owner: str
    """A method's class."""

    @classmethod
    def of(cls, path: str, around: tuple[Definition, ...]) -> "Target":
        *outer, inner = around
        owner = outer[-1].name if outer and not outer[-1].is_function else ""
        constructs = owner and inner.name in (*_CONSTRUCTORS, owner)
        return cls(path, owner, "") if constructs else cls(path, inner.name, owner)


def declared_in(line: str) -> set[str]:
    """The names that a line seems to declare: a cheap guess, made without parsing."""
    return {"".join(groups) for groups in _DECLARATION.findall(line[:_MAX_LINE_CHARS])}


def calls_in(line: str, number: int) -> Iterator[Call]:
    if len(line) > _MAX_LINE_CHARS or is_comment(line) or _IMPORT.match(line):
        return
    declared = declared_in(line)
    for receiver, dot, tag, name, arguments in _USE.findall(line):
        if (dot or tag or arguments) and name not in declared:
            yield Call(name, receiver if dot else None, number, bool(tag or arguments))


class Source:
    """A file that is parsed, and masked, only if it comes to matter."""

    def __init__(self, path: str, text: str, mask: Callable[[str], str] = str) -> None:
        self._mask = mask
        self.path = path
        self.text = text
        self.lines = lines_of(text)
        self.words = set(WORD.findall(text))

    @cached_property
    def masked_lines(self) -> list[str]:
        return lines_of(self._mask(self.text))

    @cached_property
    def imports(self) -> list[set[str]]:
        return [set(WORD.findall(statement)) for statement in _IMPORT.findall(self.text)]

    @cached_property
    def around(self) -> dict[int, tuple[Definition, ...]]:
        return enclosing(self.path, self.text)

    @cached_property
    def defined(self) -> dict[str, list[tuple[Definition, ...]]]:
        by_name = defaultdict(list)
        for chain in dict.fromkeys(self.around.values()):
            by_name[chain[-1].name].append(chain)
        return by_name

    def calls_to(self, name: str) -> Iterator[Call]:
        for number, line in enumerate(self.lines, 1):
            if name in line:
                yield from (call for call in calls_in(line, number) if call.name == name)

    def reaches(self, call: Call, target: Target, unique: bool) -> bool:
        """Whether a call in this file is likely the target's. `unique` is about its name."""
        here = target.path == self.path
        if call.receiver is None and not target.owner:
            return here or self._sees(target, unique)
        if call.receiver is None or call.receiver in _SELF:
            classes = [d for d in self.around.get(call.line, ()) if not d.is_function]
            # A class names its parents where it begins.
            header = [line for d in classes for line in self.lines[d.first - 1 : d.first + 2]]
            if not target.owner or target.owner in WORD.findall(" ".join(header)):
                return here or bool(target.owner)
            if call.receiver is None:
                return False
        receiver = call.receiver.strip("_").lower()
        return (
            receiver in _places(target)
            or (len(receiver) > 2 and receiver.replace("_", "") in target.owner.lower())
            or (unique and (here or target.owner in self.words))
            or (unique and len(call.name) >= _DISTINCTIVE_CHARS)
        )

    def _sees(self, target: Target, unique: bool) -> bool:
        """Whether the bare name means the target, in a file other than the target's."""
        if any(len(chain) == 1 for chain in self.defined.get(target.name, ())):
            return False
        naming = [words for words in self.imports if target.name in words]
        sources = {word.lower() for words in naming for word in words}
        near = target.path.rpartition("/")[0] == self.path.rpartition("/")[0]
        if not naming:
            return unique or near
        places = _places(target)
        return places[-1] in sources or (unique and not sources.isdisjoint(places))


def _places(target: Target) -> list[str]:
    """The words by which an import could name the target's folders and, last, its module."""
    words = WORD.findall(target.path.rpartition(".")[0].lower()) or [""]
    return words[:-1] if len(words) > 1 and words[-1] in ("__init__", "index", "mod") else words
