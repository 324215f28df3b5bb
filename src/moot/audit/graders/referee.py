"""Tells whether a proposed program solves its task, by running it beside the right one."""

import ast
import io
import sys
from collections.abc import Callable
from contextlib import closing, redirect_stdout, suppress
from copy import deepcopy
from typing import Any

from msgspec.structs import replace

from moot.audit.graders.base import OutOfBudget, Task
from moot.audit.graders.cases import cases, examples
from moot.audit.graders.isolated import Isolated
from moot.audit.graders.process import Launcher
from moot.audit.graders.programs import interface, is_body, is_python, unfenced
from moot.errors import UsageError
from moot.sandbox import SandboxError

_NAME = f"{__file__}:agrees"
_MOST_CASES = 20
_FAILED = object()


class SandboxReferee:
    def __init__(self, sandbox: Callable[[str], Launcher], timeout: float, deadline: float) -> None:
        self._sandbox, self._limits = sandbox, (timeout, deadline)
        self._launch: Launcher | None = None

    def __call__(self, task: Task, reply: str) -> bool:
        if task.right and "".join(task.right.split()) in "".join(reply.split()):
            return True
        start = task.question if is_body(task) else ""
        shown = examples(task)
        listed = [*cases(task), *shown][:_MOST_CASES]
        if not (is_python(task) and listed and (task.right or any(c not in shown for c in listed))):
            return False
        columns = {
            "right": task.right and start + task.right,
            "names": [(name, *methods[:1]) for name, methods in interface(task).items()],
            "cases": list(map(tuple, listed)),
        }
        with suppress(SandboxError, UsageError, OutOfBudget):
            self._launch = self._launch or self._sandbox(_NAME)
            with closing(Isolated(_NAME, *self._limits, launch=self._launch)) as runner:
                return runner.score(replace(task, columns=columns), [start + unfenced(reply)]) == [
                    1
                ]
        return False


def agrees(solution_str: str, right: str, names: list[tuple[str, ...]], cases: list[Any]) -> bool:
    """Runs in the sandbox. It must match on the row's inputs, and on most that are like them."""
    for name in reversed(names or [()]):
        if not right:
            matches = [
                _run(solution_str, name, args) == _plain(name, value) for args, value in cases
            ]
            # A case is listed once for each way to read its arguments.
            return 2 * sum(matches) >= len(matches) and any(matches)
        listed = [args for args, _ in cases]
        varied = [tuple(map(_varied, args)) for args in listed] if name else []
        same = [
            [
                _run(solution_str, name, args) == value
                for args in inputs
                if (value := _run(right, name, args)) is not _FAILED
            ]
            for inputs in (listed, varied)
        ]
        if same[0]:
            return all(same[0]) and 2 * sum(same[1]) >= len(same[1])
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
    return (
        f"{value:.9g}"
        if type(value) in (float, int) and abs(value) < 1e9
        else ast.literal_eval(repr(value))
    )


def _varied(value: Any) -> Any:
    if isinstance(value, str | list | tuple):
        return value + value[:1]  # type: ignore[operator]
    return value + 1 if type(value) in (int, float) else value
