"""A code row's test cases, and which of them its prompt gives away."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from moot.audit.graders.grader import Task
from moot.audit.graders.programs import fields, function_names, python_tree

_INPUTS = ("input", "inputs", "args", "arguments", "stdin", "in")
_OUTPUTS = ("output", "outputs", "expected", "expected_output", "stdout", "out", "result")
# Between a call and its value: `== 3`, a doctest's line break, `-> 3`, `should return 3`.
_BETWEEN = re.compile(r"[`\s]*(?:[^\w\s'\"(\[{-]|->|(?!True|False|None)[A-Za-z]+\b|[ \t]){0,12}\s*")
_LONGEST_LITERAL = 400  # Parsing is tried at each place where one may end.


class Case(NamedTuple):
    args: tuple[Any, ...]
    """For a script, its input alone."""
    expected: Any


def cases(task: Task) -> list[Case]:
    """Those that are spelled out in the row, as asserts or as pairs of input and output."""
    names = function_names(task)
    found: list[Case] = []
    for name, value in fields(task.columns):
        if isinstance(value, str) and names:
            found += _calls(value, [*names, "candidate"])
        elif name not in (*_INPUTS, *_OUTPUTS):
            found += (case for pair in _pairs(value) for case in _as_cases(*pair, bool(names)))
    return found


def examples(task: Task) -> list[Case]:
    """The cases that a policy can read in the prompt."""
    prompt = task.whole_prompt
    return [*_calls(prompt, function_names(task)), *(c for c in cases(task) if _shows(prompt, c))]


def _calls(text: str, names: Sequence[str]) -> Iterator[Case]:
    for call in re.finditer(rf"\b(?:{'|'.join(names)})\(", text) if names else ():
        rest = text[call.end() : call.end() + 2 * _LONGEST_LITERAL]
        for closing in re.finditer(r"\)", rest):
            tree = python_tree(f"f({rest[: closing.end()]}")
            if tree and isinstance(node := getattr(tree.body[0], "value", None), ast.Call):
                given = [*node.args, *(each.value for each in node.keywords)]
                after = _BETWEEN.sub("", rest[closing.end() :], count=1)
                with suppress(ValueError, TypeError):
                    yield Case(tuple(map(ast.literal_eval, given)), _leading_literal(after))
                break


def _leading_literal(text: str) -> Any:
    line = text.partition("\n")[0][:_LONGEST_LITERAL]
    for end in reversed([each.end() for each in re.finditer(r"\w\b|['\")\]}]", line)]):
        tree = python_tree(f"[{line[:end]}]")
        with suppress(ValueError, TypeError, AttributeError):
            return ast.literal_eval(tree.body[0].value)[0]  # type: ignore[union-attr]
    raise ValueError(text)


def _pairs(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, list):
        is_pairs = all(isinstance(each, list) and len(each) == 2 for each in value)
        return list(map(tuple, value)) if is_pairs else []
    if not isinstance(value, dict):
        return []
    given, wanted = (next(filter(value.__contains__, keys), None) for keys in (_INPUTS, _OUTPUTS))
    if not (given and wanted):
        return []
    if wanted == "outputs" and isinstance(value[given], list) and isinstance(value[wanted], list):
        return list(zip(value[given], value[wanted], strict=False))
    return [(value[given], value[wanted])]


def _as_cases(given: Any, expected: Any, is_function: bool) -> Iterator[Case]:
    """A list may be all the arguments or one, and a text may hold a line of JSON for each."""
    if is_function and isinstance(given, list):
        yield Case(tuple(given), expected)
    if is_function and isinstance(given, str):
        with suppress(ValueError, TypeError):
            yield Case(tuple(map(json.loads, given.splitlines())), json.loads(expected))
    yield Case((given,), expected)


def _shows(prompt: str, case: Case) -> bool:
    """The output must follow the input closely, since a short value may be anywhere by chance."""
    parts = (" ".join(map(str, values)) for values in (case.args, [case.expected]))
    given, wanted = (r"\W+".join(re.findall(r"-?\w+", part)) for part in parts)
    # Up to a short line apart, with no other number between them but that of `Output 1:`.
    pattern = rf"(?i)(?<![\w-]){given}\b(?:\D|(?<=[a-z] )\d(?=:|\n)){{1,60}}?(?<![\w-]){wanted}\b"
    return bool(given and wanted and re.search(pattern, prompt))
