"""One view of every grammar's syntax tree, so that the rules are written once."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from msgspec import Struct

from moot.change.model import FileChange
from moot.reviewers.gaming.reading.patterns import STRING
from moot.reviewers.gaming.reading.sides import FileSide, SourceSpan
from moot.syntax.trees import parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode

_Value = Literal["name", "string", "number", "constant", "list", "pair", "struct"]
_Operation = Literal["call", "arguments", "member", "subscript", "binary", "unary", "assign"]
_Control = Literal["if", "case", "loop", "try", "catch", "with", "return", "continue", "throw"]
_Other = Literal["function", "class", "mark", "block", "assert", "defer", "comment", "other"]
NodeRole = Literal[_Value, _Operation, _Control, _Other]
LITERALS: tuple[NodeRole, ...] = ("string", "number", "constant")
_LEAVES = (*LITERALS, "name", "comment")

# The kinds of tree-sitter node that play each role.
_KINDS: dict[NodeRole, str] = {
    "name": "identifier property_identifier field_identifier type_identifier this self "
    "shorthand_property_identifier package_identifier",
    "string": "string template_string concatenated_string interpreted_string_literal regex "
    "raw_string_literal string_literal char_literal character_literal rune_literal",
    "number": "integer float number int_literal float_literal integer_literal negative_literal "
    "decimal_integer_literal decimal_floating_point_literal hex_integer_literal",
    "constant": "true false none null nil undefined null_literal boolean_literal",
    "list": "list tuple set dictionary array object literal_value array_expression "
    "tuple_expression array_initializer element_value_array_initializer field_initializer_list "
    "expression_list",
    "pair": "pair keyed_element keyword_argument element_value_pair field_initializer",
    "struct": "composite_literal struct_expression",
    "call": "call call_expression method_invocation macro_invocation new_expression "
    "object_creation_expression",
    "arguments": "arguments argument_list",
    "member": "attribute member_expression selector_expression field_expression field_access "
    "scoped_identifier",
    "subscript": "subscript subscript_expression index_expression array_access",
    "binary": "comparison_operator boolean_operator binary_operator binary_expression "
    "instanceof_expression",
    "unary": "not_operator unary_operator unary_expression",
    "assign": "assignment assignment_expression variable_declarator short_var_declaration "
    "var_spec const_spec assignment_statement let_declaration const_item static_item",
    "if": "if_statement if_expression elif_clause conditional_expression ternary_expression",
    "case": "case_clause switch_case expression_case match_arm switch_rule "
    "switch_block_statement_group",
    "loop": "for_statement for_in_statement enhanced_for_statement for_expression while_statement",
    "try": "try_statement try_with_resources_statement",
    "catch": "except_clause catch_clause",
    "with": "with_statement",
    "return": "return_statement return_expression",
    "continue": "continue_statement continue_expression",
    "throw": "raise_statement throw_statement",
    "function": "function_definition function_declaration method_definition method_declaration "
    "function_item constructor_declaration generator_function_declaration lambda arrow_function "
    "function_expression func_literal closure_expression lambda_expression",
    "class": "class_definition class_declaration record_declaration impl_item mod_item",
    "mark": "decorator attribute_item annotation marker_annotation",
    "block": "block statement_block constructor_body",
    "assert": "assert_statement",
    "defer": "defer_statement",
    "comment": "comment line_comment block_comment",
}
_ROLES = {kind: role for role, kinds in _KINDS.items() for kind in kinds.split()}
# These say nothing when they hold one node, which then takes their place.
_WRAPPER_KINDS = (
    "parenthesized_expression expression_statement await await_expression non_null_expression "
    "try_expression reference_expression literal_element lexical_declaration "
    "variable_declaration export_statement expression_list"
)
_WRAPPERS = frozenset(_WRAPPER_KINDS.split())
_NUMBER = r"(?i)(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:[fdln]|[fiu]\d+|usize)?"
_CONSTRUCTOR = (
    r"Some|Ok|Err|Decimal|Fraction|BigDecimal|vec|date|datetime|float64|int64|set|frozenset"
    r"|[A-Z]\w*\.(of|from|new|valueOf|asList|singletonList)"
)
_CONVERTED_STRING = r'".*"\.(to_string|to_owned|into)\(\)'
_INTERPOLATED = r"(?s)f['\"].*\{|`.*\$\{"
# Deeper than any code that people write; it keeps the rules' recursion within Python's limit.
_MAX_DEPTH = 120


class Link(Struct, frozen=True):
    """A step of a chain such as `expect(x).not.toBe(1)`. Only a call has arguments."""

    name: str
    arguments: "list[SyntaxNode] | None" = None


class SyntaxNode(SourceSpan):
    """A part that a node lacks is `MISSING`, which is false and has no parts of its own."""

    def __init__(self, raw: "SgNode", parent: "SyntaxNode", file_rows: Sequence[int] = ()) -> None:
        """`file_rows` has the file's row for each line that the parser saw, if not the parent's."""
        self._outermost = raw
        while (kind := raw.kind()) in _WRAPPERS and len(inner := raw.named_children()) == 1:
            raw = inner[0]
        self.raw, self.kind, self.parent = raw, kind, parent
        self.role: NodeRole = _ROLES.get(kind, "other")
        self.source = parent.source
        self.depth: int = parent.depth + 1
        self.file_rows: Sequence[int] = file_rows or parent.file_rows
        span = raw.range()
        self.start = (self.file_rows[span.start.line], span.start.column)
        self.end = (self.file_rows[span.end.line], span.end.column)
        self.rows = range(self.start[0], self.end[0] + 1)
        if self.role in _LEAVES or self.depth > _MAX_DEPTH:
            self.parts = self.children = []

    @cached_property
    def text(self) -> str:
        return self.raw.text()

    @cached_property
    def tokens(self) -> list[str]:
        return tokenize(self.text)

    @cached_property
    def parts(self) -> "list[SyntaxNode]":
        """The nodes directly in this one, comments included."""
        found = []
        for raw in self.raw.named_children():
            child = SyntaxNode(raw, self)
            if child.kind == "statement_list":
                found += [SyntaxNode(inner, self) for inner in raw.named_children()]
            elif child.kind == "token_tree" and self.role == "call":
                found.append(self._macro_arguments(child))
            else:
                found.append(child)
        return found

    def _macro_arguments(self, tokens: "SyntaxNode") -> "SyntaxNode":
        """Rust's grammar leaves them as bare tokens, so they are parsed again, as a call's."""
        listed = tokens.text.startswith("[")
        callee, code = ("", tokens.text) if listed else ("f", f"({tokens.text[1:-1]})")
        # The padding keeps each node in the column that it has in the file.
        root = parse("macro.rs", f"fn f() {{ {callee}\n{' ' * tokens.start[1]}{code}}}")
        raw = root and root.find(kind="array_expression" if listed else "arguments")
        return SyntaxNode(raw, self, (0, *tokens.rows)) if raw else tokens

    @cached_property
    def children(self) -> "list[SyntaxNode]":
        return [part for part in self.parts if part.role != "comment"]

    @property
    def first(self) -> "SyntaxNode":
        return self.children[0] if self.children else MISSING

    @property
    def last(self) -> "SyntaxNode":
        return self.children[-1] if self.children else MISSING

    def field(self, *names: str) -> "SyntaxNode":
        """The child that the grammar knows by one of these names."""
        raws = [self.raw.field(name) for name in names] if self.children else []
        return next((child for child in self.children if child._outermost in raws), MISSING)

    def walk(self, closed: NodeRole | None = None) -> "Iterator[SyntaxNode]":
        """This node and those in it, in order, without entering inner nodes of the closed role."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            if node is self or node.role != closed:
                stack += reversed(node.children)

    def find(self, *roles: NodeRole) -> "list[SyntaxNode]":
        return [node for node in self.walk() if node.role in roles]

    def touching(self, rows: Sequence[int]) -> "list[SyntaxNode]":
        """This node and those in it, but only the ones that have any of these sorted rows."""
        if not self.touches(rows):
            return []
        return [self, *(node for child in self.children for node in child.touching(rows))]

    def ancestors(self, *roles: NodeRole, below: "SyntaxNode | None" = None) -> "list[SyntaxNode]":
        """The nodes around this one, nearest first; if roles are given, only those with one."""
        found, node = [], self.parent
        while node.depth > (below or MISSING).depth:
            found.append(node)
            node = node.parent
        return [node for node in found if not roles or node.role in roles]

    def inside(self, *roles: NodeRole, below: "SyntaxNode | None" = None) -> "SyntaxNode":
        return next(iter(self.ancestors(*roles, below=below)), MISSING)

    def touches(self, rows: Sequence[int]) -> bool:
        """Whether it has any of these sorted rows."""
        index = bisect_left(rows, self.start[0])
        return index < len(rows) and rows[index] <= self.end[0]

    def holds(self, other: "SyntaxNode") -> bool:
        return self.start <= other.start and other.end <= self.end

    @cached_property
    def links(self) -> list[Link]:
        if self.role == "member":
            return [*self.first.links, Link(self.last.text)]
        if self.kind == "generic_function":
            return self.first.links
        if self.role != "call":
            return [Link(self.text)]
        lists = (child.children for child in self.children if child.role == "arguments")
        arguments = next(lists, self.children[1:])
        if name := self.field("name"):
            return [*(self.first.links if self.field("object") else ()), Link(name.text, arguments)]
        *owner, last = self.first.links
        if last.arguments is None:
            return [*owner, Link(last.name, arguments)]
        return [*owner, last, Link("", arguments)]

    @cached_property
    def callee(self) -> str:
        return ".".join(link.name for link in self.links if link.name)

    @property
    def name(self) -> str:
        """The last name of a chain."""
        return self.links[-1].name

    @property
    def arguments(self) -> "list[SyntaxNode]":
        return self.links[-1].arguments or []

    def prefix(self, length: int) -> "SyntaxNode":
        """The start of a chain: its first `length` links, or all but the last for -1."""
        node = self
        while len(node.links) > len(self.links[:length]) and node.first:
            node = node.first
        return node

    @property
    def operator(self) -> str:
        return self.keywords if self.role in ("binary", "unary") else ""

    @property
    def keywords(self) -> str:
        """The words and signs between its children."""
        return " ".join(raw.text() for raw in self.raw.children() if not raw.is_named())

    @property
    def condition(self) -> "SyntaxNode":
        """What an `if` or a `let ... else` tests, or a case matches."""
        if self.role == "assign":
            return self.field("value")
        if self.kind == "conditional_expression" and self.children[1:]:
            return self.children[1]
        return self.field("condition") or self.first

    @property
    def consequence(self) -> "SyntaxNode":
        """What runs when the condition holds."""
        if self.role == "case":
            return next(iter(self.children[1:]), MISSING)
        return self.field("consequence") or self.first

    @property
    def is_statement(self) -> bool:
        return self.parent.role == "block" or self.parent.operator == "void"

    @property
    def statements(self) -> "list[SyntaxNode]":
        """A block's statements without its docstring, or a lone statement as a list."""
        if self.role != "block":
            return [self]
        documented = self.kind == "block" and self.first.role == "string"
        return (documented and self.children[1:]) or self.children

    @property
    def target(self) -> "SyntaxNode":
        """What an assignment or a loop sets. Of several, as in Go's `got, err :=`, the first."""
        target = self.field("left", "name", "pattern")
        return target.first if target.kind == "expression_list" else target

    @cached_property
    def is_constant(self) -> bool:
        """Whether it is plain data, or data in a constructor such as `Some(3)`."""
        if self.role == "call":
            made = re.search("new|creation", self.kind) or re.fullmatch(_CONSTRUCTOR, self.callee)
            of_data = made and self.arguments and all(a.is_constant for a in self.arguments)
            return bool(of_data or re.fullmatch(_CONVERTED_STRING, self.text))
        if self.role in ("pair", "struct"):
            return self.last.is_constant
        if self.role in ("list", "unary", "binary"):
            return all(child.is_constant for child in self.children)
        is_literal = self.role in LITERALS or self.text == "None"
        return is_literal and not re.match(_INTERPOLATED, self.text)

    def names(self) -> set[str]:
        return {node.text for node in self.find("name")}

    def literals(self) -> list[str]:
        """The strings, numbers and constants in here, each spelled one way."""
        return [spelled(node.text, node.role == "string") for node in self.find(*LITERALS)]


class Nothing(SyntaxNode):
    """An absent node. One also stands above each tree, to tell the nodes their file."""

    def __init__(self, source: FileSide) -> None:
        self.source, self.parent, self.depth, self.rows = source, self, 0, range(0)
        self.kind, self.role, self.text, self.parts = "", "other", "", []
        self.start = self.end = (0, 0)

    def __bool__(self) -> bool:
        return False


KEYWORDS = frozenset({"true", "false", "none", "null", "nil", "undefined"})
MISSING: SyntaxNode = Nothing(FileSide(FileChange(path=""), "new"))


def tokenize(text: str) -> list[str]:
    """Code without what a formatter changes: spacing, quote marks and trailing commas."""
    found = re.findall(rf",(?!\s*(?:[)\]}}]|\Z))|{STRING}|\d[\w.]*|\w+|[^\s,;]", text)
    return [f'"{token[1:-1]}"' if token[0] == "'" and token[1:] else token for token in found]


def number(text: str) -> float | None:
    found = re.fullmatch(_NUMBER, text.replace("_", "").replace(" ", ""))
    return float(found[1]) if found else None


def spelled(literal: str, is_string: bool = False) -> str:
    """One spelling for `'a'` and `r"a"`, for `1000` and `1e3`, and for `True` and `true`."""
    if is_string:
        return '"' + re.sub(r"^\w*#*['\"`]+|['\"`]+#*$", "", literal) + '"'
    value = number(literal)
    return literal.lower() if value is None else f"{value:.15g}"
