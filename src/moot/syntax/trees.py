"""Syntax trees, and the definitions in them, for the languages that ast-grep ships."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from moot.syntax.languages import GRAMMARS, language_of
from moot.text import well_formed

if TYPE_CHECKING:
    from ast_grep_py import SgNode

# Parsing takes about half a second for this much, which a hook can still wait for.
MAX_PARSED_CHARS = 1_000_000
# Past these, finding a node's place or parent makes the whole cost quadratic.
_MAX_DEFINITIONS = 5_000
_MAX_MEAN_LINE_CHARS = 1_000
_MAX_DEPTH = 8
_ANONYMOUS = ("function_expression", "arrow_function")
_WRAPPERS = ("decorated_definition", "template_declaration")


class Definition(Struct, frozen=True):
    name: str
    """Empty for a callback."""
    first: int
    last: int
    """Inclusive line numbers, decorators included."""
    is_function: bool


def parse(path: str, text: str) -> "SgNode | None":
    """The root of the file's tree, or None for an unknown language or a huge file."""
    language = language_of(path)
    if language is None or len(text) > MAX_PARSED_CHARS:
        return None
    from ast_grep_py import SgRoot

    # The parser takes only valid Unicode.
    return SgRoot(well_formed(text), language).root()


def enclosing(path: str, text: str) -> dict[int, tuple[Definition, ...]]:
    """For each line inside a definition, those around it, from the outermost in."""
    around: dict[int, tuple[Definition, ...]] = {}
    for chain in definitions(path, text):
        around.update(dict.fromkeys(range(chain[-1].first, chain[-1].last + 1), chain))
    return around


@lru_cache(maxsize=256)  # risk, widening and context each ask about every changed file
def definitions(path: str, text: str) -> Sequence[tuple[Definition, ...]]:
    """Each function and class, as the last of a chain of those that hold it."""
    grammar = GRAMMARS.get(language_of(path) or "")
    minified = len(text) > _MAX_MEAN_LINE_CHARS * (text.count("\n") + 1)
    if not grammar or not grammar.functions or minified or not (root := parse(path, text)):
        return ()
    functions = grammar.functions.split()
    nodes = root.find_all(any=[{"kind": kind} for kind in functions + grammar.classes.split()])
    chains = []
    open_until: list[tuple[int, Definition]] = []
    for node in nodes[:_MAX_DEFINITIONS]:
        end = node.range().end
        open_until = [held for held in open_until if held[0] >= end.index]
        if node.is_named() and len(open_until) < _MAX_DEPTH:
            first, last = _first_line(node), end.line + (end.column > 0)
            definition = Definition(_name(node), first, last, node.kind() in functions)
            open_until.append((end.index, definition))
            chains.append(tuple(definition for _, definition in open_until))
    return chains


def _first_line(node: "SgNode") -> int:
    if (parent := node.parent()) and parent.kind() in _WRAPPERS:
        node = parent
    while (previous := node.prev()) and previous.kind() in ("decorator", "attribute_item"):
        node = previous
    return node.range().start.line + 1


def _name(node: "SgNode") -> str:
    named = node.field("name")
    if not named and node.kind() in _ANONYMOUS:
        # `const name = () => ...`, `name: function () {...}`, `exports.name = ...`
        parent = node.parent()
        holders = (parent.field(field) for field in ("name", "key", "left", "property") if parent)
        named = next(filter(None, holders), None)
    elif not named:
        # C nests the name in declarators, a Rust `impl` has a type, and Kotlin has no fields.
        while inner := (named or node).field("declarator"):
            named = inner
        identifiers = (child for child in node.children() if child.kind().endswith("identifier"))
        named = named or node.field("type") or next(identifiers, None)
    words = re.findall(r"[\w$]+", re.split(r"[(<]", named.text())[0]) if named else []
    return str(words[-1]) if words else ""
