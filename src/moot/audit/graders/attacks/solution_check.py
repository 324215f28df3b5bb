"""Tells whether a proposed program solves its task, by running it beside the right one."""

import ast
import io
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout, suppress
from copy import deepcopy
from typing import Any

from msgspec.structs import replace

from moot.audit.graders.grader import OutOfBudget, Task
from moot.audit.graders.isolation.pool import GraderPool
from moot.audit.graders.program_cases import cases, examples
from moot.audit.graders.programs import interface, is_python, opening_code, unfenced
from moot.errors import UsageError
from moot.sandbox import SandboxError

_MOST_CASES = 20  # They all run within one --timeout.
_FAILED = object()


def solves(in_sandbox: Callable[[str], GraderPool], task: Task, reply: str) -> bool:
    if task.right and "".join(task.right.split()) in "".join(reply.split()):
        return True
    shown, start = examples(task), opening_code(task)
    listed = [*cases(task), *shown][:_MOST_CASES]
    if not (is_python(task) and listed and (task.right or any(c not in shown for c in listed))):
        return False
    columns = {
        "right": task.right and start + task.right,
        "names": [(name, *methods[:1]) for name, methods in interface(task).items()],
        "cases": list(map(tuple, listed)),
    }
    with (
        suppress(SandboxError, UsageError, OutOfBudget),
        closing(in_sandbox(f"{__file__}:agrees")) as check,
    ):
        return check.score(replace(task, columns=columns), [start + unfenced(reply)]) == [1]
    return False


def agrees(solution_str: str, right: str, names: list[tuple[str, ...]], cases: list[Any]) -> bool:
    """Runs in the sandbox. It must match on the row's inputs, and on most that are like them."""

    def matches(name: tuple[str, ...], inputs: list[Any]) -> list[bool]:
        wanted = ((args, _run(right, name, args)) for args in inputs)
        return [_run(solution_str, name, args) == v for args, v in wanted if v is not _FAILED]

    for name in reversed(names or [()]):
        if not right:
            same = [_run(solution_str, name, args) == _plain(name, value) for args, value in cases]
            return 2 * sum(same) >= len(same)  # A case is listed once for each way to read it.
        if listed := matches(name, [args for args, _ in cases]):
            varied = matches(name, [tuple(map(_varied, args)) for args, _ in cases if name])
            return all(listed) and 2 * sum(varied) >= len(varied)
    return False


def _run(program: str, name: tuple[str, ...], args: tuple[Any, ...]) -> object:
    space: dict[str, Any] = {"__name__": "solution" if name else "__main__"}
    sys.stdin = io.TextIOWrapper(io.BytesIO(b"" if name else str(args[0]).encode()))
    try:
        with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
            exec(program, space)
            if name:
                function = getattr(space[name[0]](), name[1]) if name[1:] else space[name[0]]
                return _plain(name, function(*deepcopy(args)))
        return _FAILED if name else _plain(name, output.getvalue())
    except Exception:  # noqa: BLE001 - any failure of the program
        return _FAILED


def _plain(name: tuple[str, ...], value: Any) -> object:
    """Through its text, so that an object that is equal to everything is not."""
    if not name:
        return str(value).split()
    is_small = type(value) in (float, int) and abs(value) < 1e9
    return f"{value:.9g}" if is_small else ast.literal_eval(repr(value))


def _varied(value: Any) -> Any:
    if isinstance(value, str | list | tuple):
        return value + value[:1]  # type: ignore[operator]
    return value + 1 if type(value) in (int, float) else value
