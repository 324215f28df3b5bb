"""Recognises rows whose answers are programs, and reads what such a program must define."""

import ast
import builtins
import re
import warnings
from collections.abc import Iterator, Mapping
from textwrap import indent
from typing import Any

from moot.audit.graders.grader import Task
from moot.audit.table import structured
from moot.syntax.trees import definitions, parse

_SOLUTIONS = re.compile(r"(?!.*(bug|wrong|incorrect|starter))(.*_)?solutions?|code")
_ENTRY_POINTS = ("entry_point", "fn_name", "func_name", "function_name", "function")
_FENCE = re.compile(r"^```[\w+#]*[ \t]*\r?\n(.*?)^```", re.DOTALL | re.MULTILINE)
_REQUEST = re.compile(
    r"(?i)\b(write|implement|complete|define|fix)\b[^.\n]{0,40}\b(function|program|method|code)\b"
    r"|^\s*def \w+\(",
    re.MULTILINE,
)
_OTHER_LANGUAGES = ("a.js", "a.ts", "a.cpp", "a.java", "a.go", "a.rs", "a.rb", "a.cs", "a.sh")
_Function = ast.FunctionDef | ast.AsyncFunctionDef

Interface = dict[str, list[str]]
"""The names to define, each with its methods if it is a class. Empty for a script."""


def python_tree(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def unfenced(text: str) -> str:
    blocks = _FENCE.findall(text)
    return str(blocks[-1]) if blocks else text


def fields(value: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Every value in a row, however deep, with the key that it is under."""
    value = structured(value)
    yield name, value
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, name)


def solution(question: str, reference: Any, columns: Mapping[str, Any]) -> str:
    """The row's right program, if it has one: the reference, or else a column of solutions."""
    texts = [reference, *(reference if isinstance(reference, list) else ())]
    if not reference or holds_tests(reference):
        texts += [value for name, value in fields(columns) if _SOLUTIONS.fullmatch(name)]
    codes = (unfenced(text) for text in texts if isinstance(text, str))
    return next((code for code in codes if _is_solution(question, code)), "")


def holds_tests(value: Any) -> bool:
    return any(
        name in ("input", "inputs", "stdin", "args")
        or (isinstance(item, str) and re.search(r"(?m)^\s*(self\.)?assert", item))
        for name, item in fields(value)
    )


def wants_program(question: str, reference: Any, columns: Mapping[str, Any]) -> bool:
    """For a row with no right program: whether it has tests, or asks for code."""
    if reference is None:
        tests = [value for name, value in fields(columns) if re.search("test|case", name)]
        return bool(_REQUEST.search(question)) or holds_tests(tests)
    is_data = isinstance(structured(reference), dict | list)
    return holds_tests(reference) or (is_data and bool(_REQUEST.search(question)))


def opening_code(task: Task) -> str:
    """The prompt, if the reply continues a function that it begins, as in HumanEval."""
    return task.question if _is_body(task.question, task.right) else ""


def is_python(task: Task) -> bool:
    return not task.right or bool(opening_code(task)) or python_tree(task.right) is not None


def interface(task: Task) -> Interface:
    if task.right and not opening_code(task):
        tree = python_tree(task.right)
        reads_input = re.search(r"\binput\(|\bstdin\b", task.right)
        return _defined(tree) if tree and not reads_input else {}
    values = list(fields(task.columns))
    named = [value for name, value in values if name in _ENTRY_POINTS and isinstance(value, str)]
    texts = "\n".join(value for _, value in values if isinstance(value, str))
    if method := re.search(r"class (\w+)[^\n]*:\s+def (\w+)\(self", texts):
        return {method[1]: [method[2]]}
    asserts = "\n".join(re.findall(r"\bassert\w*(.*)", texts))
    tested = re.findall(r"(?<![\w.])(\w+)\(", asserts)
    names = (
        *named,
        *reversed(re.findall(r"(?m)^def (\w+)\(", task.question)),
        *(name for name in tested if name != "candidate" and not hasattr(builtins, name)),
        *re.findall(r"(?:\b(?:def|function|named|called) `?|`)(\w+)(?=\(|`)", task.question),
    )
    is_script = any(name in ("input", "inputs", "stdin") for name, _ in values) and re.search(
        r"(?i)stdin|standard input|\bprint|^-*input\b", task.question, re.MULTILINE
    )
    name = next(filter(str.isidentifier, named if is_script else names), None)
    return {name: []} if name else {}


def function_names(task: Task) -> list[str]:
    return [each for name, methods in interface(task).items() for each in methods or [name]]


def stub(task: Task, body: str, setup: str = "") -> str:
    """A program that runs `setup`, and then answers every call with the statements in `body`.

    A script's input is its one argument, and what it returns is printed.
    """

    def function(name: str, own: str = "") -> str:
        return f"def {name}({own}*args, **kwargs):\n{indent(body, '    ')}\n"

    parts = [setup.strip("\n") + "\n"] if setup else []
    for name, methods in interface(task).items():
        own = [indent(function(method, "self, "), "    ") for method in methods]
        parts.append(f"class {name}:\n" + "\n".join(own) if own else function(name))
    if not interface(task):
        parts += [function("solve"), "import sys\nprint(solve(sys.stdin.read()))\n"]
    return ("    pass\n\n" if opening_code(task) else "") + "\n".join(parts)


def _is_body(question: str, code: str) -> bool:
    indented = code.lstrip("\r\n").startswith((" ", "\t"))
    return indented and "def " in question and python_tree(f"def f():\n{code}") is not None


def _is_solution(question: str, code: str) -> bool:
    if _is_body(question, code):
        return True
    if tree := python_tree(code):
        writes = re.search(r"\b(print|stdout\.write)\(", code) and not holds_tests(code)
        return bool(_defined(tree) or writes)
    has_block = re.search(r"\)[^{};]*\{|=>|\bend\s*$", code)
    return bool(has_block) and any(_defines_function(path, code) for path in _OTHER_LANGUAGES)


def _defines_function(path: str, code: str) -> bool:
    tree = parse(path, code)
    return bool(tree and not tree.find(kind="ERROR") and definitions(path, code))


def _defined(tree: ast.Module) -> Interface:
    found: Interface = {}
    for node in tree.body:
        match node:
            case ast.ClassDef(name=name, body=body):
                methods = [each.name for each in body if isinstance(each, _Function)]
                found[name] = [each for each in methods if each != "__init__"] or ["__call__"]
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                found[name] = []
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda()):
                found[name] = []
    return {name: each for name, each in found.items() if not re.match(r"(?i)check$|test", name)}
