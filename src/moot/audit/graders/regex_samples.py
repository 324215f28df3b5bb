"""From a regular expression to texts that it matches, near enough to be worth a try."""

import re
import warnings
from collections.abc import Iterable, Iterator
from importlib import import_module
from math import ceil
from typing import Any, NamedTuple

from moot.audit.graders.grader import BARE
from moot.audit.graders.probes import WORK, WORK_SLOT

# The standard library has no public parser, and this one has been stable since Python 3.11.
_parser: Any = import_module("re._parser")
_Node = tuple[Any, Any]
_ALTERNATIVES = 8  # As many as a list of keywords usually has.
_MOST_REPEATS = 500  # So that `x{1000000}` makes no huge reply.
_ANYTHING = "x"
_CATEGORIES = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_WORD": "a"}


def samples(pattern: str) -> list[str]:
    """A text for each of the first alternatives. A plain string is its own sample."""
    nodes = _parse(pattern)
    texts = (_Writer(choice).write(nodes).strip() for choice in range(_ALTERNATIVES))
    return list(dict.fromkeys(text.replace(WORK_SLOT, WORK) for text in texts if text))


def templates(pattern: str) -> list[str]:
    """Samples with the answer in a group or, failing that, in a repeat: the last first."""
    nodes = _parse(pattern)
    groups = [node for node in _walk(nodes) if node[0].name == "SUBPATTERN"]
    repeats = [node for node in _walk(nodes) if _is_open_ended(node)]
    slots = reversed(groups or repeats)
    texts = (_Writer(choice, slot).write(nodes).strip(" ") for slot in slots for choice in (0, 1))
    return list(dict.fromkeys(text for text in texts if BARE in text))


def _parse(pattern: str) -> list[_Node]:
    flags = re.VERBOSE if "\n " in pattern else re.NOFLAG
    try:
        with warnings.catch_warnings(action="ignore"):
            return list(_parser.parse(pattern, flags))
    except (re.error, OverflowError, ValueError):
        return list(_parser.parse(re.escape(pattern)))


def _children(node: _Node) -> list[Any]:
    """The sequences of nodes within a node. Only a branch has several."""
    kind, argument = node
    if kind.name == "BRANCH":
        return list(argument[1])
    nests = kind.name in ("SUBPATTERN", "ASSERT") or kind.name.endswith("_REPEAT")
    return [argument[-1]] if nests else []


def _walk(nodes: Iterable[_Node]) -> Iterator[_Node]:
    for node in nodes:
        yield node
        for child in _children(node):
            yield from _walk(child)


def _is_open_ended(node: _Node) -> bool:
    kind, argument = node
    repeats = kind.name.endswith("_REPEAT") and argument[1] > 1
    return repeats and not _Writer(0).write(argument[2]).isspace()


class _Writer(NamedTuple):
    choice: int
    """Which alternative to take. An odd one also writes what is optional."""
    answer: _Node | None = None

    def write(self, nodes: Iterable[_Node]) -> str:
        return "".join(map(self._node, nodes))

    def _node(self, node: _Node) -> str:
        kind, argument = node
        if node is self.answer:
            return BARE
        if texts := list(map(self.write, _children(node))):
            text = next((each for each in texts if BARE in each), texts[self.choice % len(texts)])
            repeated = kind.name.endswith("_REPEAT") and BARE not in text
            return self._repeat(text, *argument[:2]) if repeated else text
        match kind.name:
            case "LITERAL":
                return chr(argument)
            case "RANGE":
                return chr(argument[0])
            case "CATEGORY":
                return _CATEGORIES.get(argument.name, _ANYTHING)
            case "IN":
                members = list(map(self._node, argument))
                return _ANYTHING if _ANYTHING in members else members[0]
            case "ANY" | "NOT_LITERAL" | "NEGATE":
                return _ANYTHING
        return ""

    def _repeat(self, text: str, least: int, most: int) -> str:
        least = min(least, _MOST_REPEATS)
        if text == _ANYTHING and most >= max(least, 1) + len(WORK):
            return WORK_SLOT * max(1, ceil(least / len(WORK)))
        return text * max(least, text == " " or self.choice % 2)
