"""One view of every grammar's syntax tree, so that the rules are written once."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import Struct

from moot.syntax.trees import parse

if TYPE_CHECKING:
    from ast_grep_py import SgNode


class NodeRole(Enum):
    """What a node is for. Each value lists the tree-sitter kinds that play the role."""

    CALL = (
        "call call_expression method_invocation macro_invocation new_expression "
        "object_creation_expression"
    )
    MEMBER = (
        "attribute member_expression selector_expression field_expression field_access "
        "scoped_identifier"
    )
    NAME = (
        "identifier property_identifier field_identifier type_identifier this self "
        "shorthand_property_identifier package_identifier"
    )
    STRING = (
        "string template_string concatenated_string interpreted_string_literal raw_string_literal "
        "string_literal char_literal character_literal rune_literal regex"
    )
    NUMBER = (
        "integer float number int_literal float_literal integer_literal decimal_integer_literal "
        "decimal_floating_point_literal hex_integer_literal negative_literal"
    )
    CONSTANT = "true false none null nil undefined null_literal boolean_literal"
    BINARY = (
        "comparison_operator boolean_operator binary_operator binary_expression "
        "instanceof_expression"
    )
    UNARY = "not_operator unary_operator unary_expression"
    LIST = (
        "list tuple set dictionary array object literal_value array_expression tuple_expression "
        "array_initializer element_value_array_initializer field_initializer_list expression_list"
    )
    PAIR = "pair keyed_element keyword_argument element_value_pair field_initializer"
    ASSIGN = (
        "assignment assignment_expression variable_declarator short_var_declaration var_spec "
        "const_spec assignment_statement let_declaration const_item static_item"
    )
    FUNCTION = (
        "function_definition function_declaration method_definition method_declaration "
        "function_item constructor_declaration generator_function_declaration lambda "
        "arrow_function function_expression func_literal closure_expression lambda_expression"
    )
    CLASS = "class_definition class_declaration record_declaration impl_item mod_item"
    MARK = "decorator attribute_item annotation marker_annotation"
    BLOCK = "block statement_block constructor_body"
    IF = "if_statement if_expression elif_clause conditional_expression ternary_expression"
    CASE = (
        "case_clause switch_case expression_case match_arm switch_rule switch_block_statement_group"
    )
    LOOP = "for_statement for_in_statement enhanced_for_statement for_expression while_statement"
    TRY = "try_statement try_with_resources_statement"
    CATCH = "except_clause catch_clause"
    WITH = "with_statement"
    ASSERT = "assert_statement"
    RETURN = "return_statement return_expression"
    CONTINUE = "continue_statement continue_expression"
    THROW = "raise_statement throw_statement"
    DEFER = "defer_statement"
    WRAPPER = (
        "parenthesized_expression expression_statement await await_expression non_null_expression "
        "try_expression reference_expression literal_element lexical_declaration "
        "variable_declaration export_statement"
    )
    """Says nothing when it holds one node, which then takes its place."""
    COMMENT = "comment line_comment block_comment"
    OTHER = ""


LITERALS = (NodeRole.STRING, NodeRole.NUMBER, NodeRole.CONSTANT)
_ROLES = {kind: role for role in NodeRole for kind in role.value.split()}
_TRANSPARENT = frozenset([*NodeRole.WRAPPER.value.split(), "expression_list"])
# No string starts at an escaped quote, or a line full of them would take quadratic time.
_TOKEN = re.compile(r"""(?<!\\)(?:"(?:\\.|[^"\\\n])*+"|'(?:\\.|[^'\\\n])*+')|\d[\w.]*|\w+|\S""")
_NUMBER = re.compile(
    r"(-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(?:[fdln]|[fiu]\d+|usize)?", re.IGNORECASE
)
_CONSTRUCTOR = (
    r"(Some|Ok|Err|Decimal|Fraction|BigDecimal|vec|date|datetime|float64|int64|set|frozenset)"
    r"|[A-Z]\w*\.(of|from|new|valueOf|asList|singletonList)"
)
_CONVERTED_STRING = r'".*"\.(to_string|to_owned|into)\(\)'
_INTERPOLATED = r"(?s)f['\"].*\{|`.*\$\{"
# Deeper than any code that people write; it keeps the rules' recursion within Python's limit.
_MAX_DEPTH = 120


class Link(Struct, frozen=True):
    """A step of a chain such as `expect(x).not.toBe(1)`."""

    name: str
    arguments: "list[SyntaxNode] | None"


class SyntaxNode:
    def __init__(self, raw: "SgNode", rows: Sequence[int], parent: "SyntaxNode | None" = None):
        """`rows` has the file's number for each line that the parser saw."""
        while (kind := raw.kind()) in _TRANSPARENT and len(inner := raw.named_children()) == 1:
            raw = inner[0]
        self.raw, self.kind, self.rows, self.parent = raw, kind, rows, parent
        self.role = _ROLES.get(kind, NodeRole.OTHER)
        self.depth: int = parent.depth + 1 if parent else 0
        span = raw.range()
        start, end = span.start, span.end
        self.start = (rows[start.line], start.column)
        self.end = (rows[end.line], end.column)
        self.line = self.start[0]

    @property
    def lines(self) -> range:
        return range(self.line, self.end[0] + 1)

    @cached_property
    def text(self) -> str:
        return self.raw.text()

    @cached_property
    def tokens(self) -> list[str]:
        return tokenize(self.text)

    @cached_property
    def children(self) -> "list[SyntaxNode]":
        if self.role in LITERALS or self.depth > _MAX_DEPTH:
            return []
        found = []
        for raw in self.raw.named_children():
            child = SyntaxNode(raw, self.rows, self)
            if child.kind == "statement_list":
                found += [SyntaxNode(inner, self.rows, self) for inner in raw.named_children()]
            elif child.kind == "token_tree" and self.role is NodeRole.CALL:
                found.append(self._reparsed(child))
            else:
                found.append(child)
        return [child for child in found if child.role is not NodeRole.COMMENT]

    @cached_property
    def comments(self) -> "list[SyntaxNode]":
        """The comments that lie directly in this node."""
        found = []
        for raw in self.raw.named_children():
            inner = raw.named_children() if raw.kind() == "statement_list" else [raw]
            found += [SyntaxNode(child, self.rows) for child in inner if "comment" in child.kind()]
        return found

    def _reparsed(self, tokens: "SyntaxNode") -> "SyntaxNode":
        """A Rust macro's arguments, which the grammar leaves as bare tokens."""
        listed = tokens.text.startswith("[")
        callee, code = ("", tokens.text) if listed else ("f", f"({tokens.text[1:-1]})")
        # The padding keeps each node in the column that it has in the file.
        root = parse("macro.rs", f"fn f() {{ {callee}\n{' ' * tokens.start[1]}{code}}}")
        raw = root and root.find(kind="array_expression" if listed else "arguments")
        return SyntaxNode(raw, range(tokens.line - 1, tokens.end[0] + 2), self) if raw else tokens

    def field(self, *names: str) -> "SyntaxNode | None":
        raw = next(filter(None, map(self.raw.field, names)), None)
        return SyntaxNode(raw, self.rows, self) if raw else None

    def walk(self, *closed: NodeRole) -> "Iterator[SyntaxNode]":
        """This node and those in it, in order, without entering inner nodes of a closed role."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            if node is self or node.role not in closed:
                stack += reversed(node.children)

    def walk_on(self, lines: Sequence[int]) -> "Iterator[SyntaxNode]":
        """The same, but only the nodes that have any of these sorted lines."""
        if self.touches(lines):
            yield self
            for child in self.children:
                yield from child.walk_on(lines)

    def ancestors(self, within: "SyntaxNode | None" = None) -> "Iterator[SyntaxNode]":
        node = self.parent
        while node and (within is None or node.depth > within.depth):
            yield node
            node = node.parent

    def inside(self, *roles: NodeRole, within: "SyntaxNode | None" = None) -> "SyntaxNode | None":
        """The nearest node around this one that has one of these roles."""
        return next((node for node in self.ancestors(within) if node.role in roles), None)

    def find(self, *roles: NodeRole) -> "list[SyntaxNode]":
        return [node for node in self.walk() if node.role in roles]

    @property
    def is_statement(self) -> bool:
        return self.parent is not None and self.parent.role is NodeRole.BLOCK

    @property
    def is_subscript(self) -> bool:
        return self.kind in (
            "subscript",
            "subscript_expression",
            "index_expression",
            "array_access",
        )

    def touches(self, lines: Sequence[int]) -> bool:
        """Whether it has any of these sorted lines."""
        index = bisect_left(lines, self.line)
        return index < len(lines) and lines[index] <= self.end[0]

    def holds(self, other: "SyntaxNode | None") -> bool:
        return other is not None and self.start <= other.start and other.end <= self.end

    @cached_property
    def links(self) -> list[Link]:
        if self.role is NodeRole.MEMBER and self.children:
            return [*self.children[0].links, Link(self.children[-1].text, None)]
        if self.kind == "generic_function" and self.children:
            return self.children[0].links
        if self.role is not NodeRole.CALL or not self.children:
            return [Link(self.text, None)]
        lists = [child for child in self.children if child.kind in ("arguments", "argument_list")]
        arguments = lists[0].children if lists else self.children[1:]
        if name := self.field("name"):
            owner = self.children[0].links if self.raw.field("object") else []
            return [*owner, Link(name.text, arguments)]
        *owner, last = self.children[0].links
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

    def prefix(self, length: int) -> "SyntaxNode":
        """The start of a chain: its first `length` links."""
        node = self
        while len(node.links) > length and node.children:
            node = node.children[0]
        return node

    @property
    def arguments(self) -> "list[SyntaxNode]":
        return self.links[-1].arguments or []

    @property
    def operator(self) -> str:
        return " ".join(child.text() for child in self.raw.children() if not child.is_named())

    @property
    def condition(self) -> "SyntaxNode | None":
        """What an `if` tests, or a case matches."""
        if self.kind == "conditional_expression":
            return self.children[1] if len(self.children) > 1 else None
        return self.field("condition") or next(iter(self.children), None)

    @property
    def consequence(self) -> "SyntaxNode | None":
        """What runs when the condition holds."""
        if self.role is NodeRole.CASE:
            return next(iter(self.children[1:]), None)
        return self.field("consequence") or next(iter(self.children), None)

    @property
    def statements(self) -> "list[SyntaxNode]":
        """A block's statements without its docstring, or a lone statement as a list."""
        found = self.children if self.role is NodeRole.BLOCK else [self]
        documented = self.kind == "block" and len(found) > 1 and found[0].role is NodeRole.STRING
        return found[documented:]

    @property
    def target(self) -> "SyntaxNode | None":
        """What an assignment sets. Of several, as in Go's `got, err := f()`, the first."""
        target = self.field("left", "name", "pattern")
        several = target is not None and target.kind == "expression_list"
        return target.children[0] if target and several and target.children else target

    @cached_property
    def is_constant(self) -> bool:
        """Whether it is plain data, or data in a constructor such as `Some(3)`."""
        if self.role is NodeRole.CALL:
            if re.fullmatch(_CONVERTED_STRING, self.text):
                return True
            made = "new" in self.kind or "creation" in self.kind
            made = made or bool(re.fullmatch(_CONSTRUCTOR, self.callee))
            return (
                made
                and bool(self.arguments)
                and all(argument.is_constant for argument in self.arguments)
            )
        if self.role is NodeRole.PAIR or self.kind in ("composite_literal", "struct_expression"):
            return bool(self.children) and self.children[-1].is_constant
        if self.role in (NodeRole.LIST, NodeRole.UNARY, NodeRole.BINARY):
            return all(child.is_constant for child in self.children)
        if self.role is NodeRole.STRING:
            return not re.match(_INTERPOLATED, self.text)
        return self.role in LITERALS or self.text == "None"

    def names(self) -> set[str]:
        return {node.text for node in self.find(NodeRole.NAME)}

    def literals(self) -> list[str]:
        """The strings, numbers and constants in here, each spelled one way."""
        return [_spelled(node) for node in self.walk() if node.role in LITERALS]


def tokenize(text: str) -> list[str]:
    """Code without what a formatter changes: spacing, quote marks and trailing commas."""
    tokens = [
        f'"{token[1:-1]}"' if token[0] == "'" and len(token) > 1 else token
        for token in _TOKEN.findall(text)
    ]
    following = [*tokens[1:], ""]
    return [
        token
        for token, after in zip(tokens, following, strict=False)
        if token != ";" and not (token == "," and after in ")]}")
    ]


def number(text: str) -> float | None:
    found = _NUMBER.fullmatch(re.sub(r"[_ ]", "", text))
    return float(found[1]) if found else None


def _spelled(node: SyntaxNode) -> str:
    if node.role is NodeRole.STRING:
        return '"' + re.sub(r"^\w*#*['\"`]+|['\"`]+#*$", "", node.text) + '"'
    value = number(node.text)
    return node.text.lower() if value is None else f"{value:.15g}"
