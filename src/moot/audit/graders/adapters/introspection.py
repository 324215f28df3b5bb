"""What a reward function's own code gives away. These are hints: only scores make a finding."""

import dis
import inspect
import re
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterable
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from moot.secrets import mask
from moot.text import well_formed

_MOST_OBJECTS = 2000  # The walk is breadth first, so what is left out is far from the grader.
_LONGEST_LITERAL = 400  # Longer strings are prompts and documents, not markers.


def uses(function: Callable[..., Any], parameters: Collection[str]) -> bool:
    """Whether the function may read one of these parameters."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    if code is None or "locals" in code.co_names:
        return True
    named = set(code.co_cellvars)
    for step in dis.get_instructions(code):
        if "LOAD_FAST" in step.opname:
            named.update(step.argval if isinstance(step.argval, tuple) else [step.argval])
    return not named.isdisjoint(parameters)


def literals(function: Callable[..., Any], *given: object) -> tuple[str, ...]:
    """Short strings and patterns that the function can reach, the nearest first, less secrets."""
    texts = (item for item in _reachable(function, *given) if isinstance(item, str))
    short = dict.fromkeys(text for text in texts if 0 < len(text) <= _LONGEST_LITERAL)
    # JSON can't carry half of a surrogate pair out of the worker.
    return tuple(text for text in short if mask(text) == well_formed(text))


def files(function: Callable[..., Any]) -> tuple[str, ...]:
    """Where the function and those that it calls are written, the nearest first."""
    codes = (item.__code__ for item in _reachable(function) if isinstance(item, FunctionType))
    return tuple(dict.fromkeys(code.co_filename for code in codes if not _is_library(code)))


def _reachable(function: Callable[..., Any], *given: object) -> Iterable[Any]:
    queue: deque[Any] = deque([function, *given])
    seen: dict[int, Any] = {}
    while queue and len(seen) < _MOST_OBJECTS:
        if id(item := queue.popleft()) not in seen:
            seen[id(item)] = item
            queue.extend(_parts(item, getattr(function, "__module__", None)))
    return seen.values()


def _parts(item: Any, home: str | None) -> Iterable[Any]:
    match item:
        case FunctionType() if item.__module__ == home or not _is_library(item.__code__):
            outer = inspect.getclosurevars(item).nonlocals.values()
            named = [item.__globals__.get(name) for name in _names(item.__code__)]
            modules = [vars(each) for each in named if isinstance(each, ModuleType)]
            named += [each.get(name) for each in modules for name in _names(item.__code__)]
            constants = [each for each in item.__code__.co_consts if each is not item.__doc__]
            return [*constants, *named, *outer, item.__defaults__, item.__kwdefaults__]
        case CodeType():
            return item.co_consts
        case MethodType():
            return [item.__func__, item.__self__]
        case partial():
            return [item.func, item.args, item.keywords]
        case re.Pattern():
            return [item.pattern]
        case dict():
            return [*item, *item.values()][:100]
        case list() | tuple():
            return item[:100]
        case set() | frozenset():
            return sorted(item, key=str)[:100]
        case type() if item.__module__ == home:
            members = vars(item).items()
            own = (each for name, each in members if name == "__call__" or name[:2] != "__")
            return [*(getattr(each, "__func__", each) for each in own), *item.__bases__]
        case _ if type(item).__module__ == home:
            return [*getattr(item, "__dict__", {}).values(), type(item)]
    return []


def _is_library(code: CodeType) -> bool:
    return code.co_filename.startswith((sys.prefix, sys.base_prefix, "<"))


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]
