"""Loads the user's own code, named as `FILE.py:NAME`."""

import inspect
import os
import sys
import traceback
from importlib import import_module
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from moot.audit.report import Location
from moot.errors import UsageError, suggest


def names_file(reference: str) -> bool:
    return reference.endswith(".py") or ".py:" in reference


def load(reference: str) -> Any:
    """The function or class named."""
    found = find(reference)
    if not callable(found):
        raise UsageError(f"{reference} has the type {type(found).__name__}; name a function")
    return found


def find(reference: str) -> Any:
    """The object named. A file runs once in a process, and can import its neighbours."""
    file, _, name = reference.rpartition(":")
    if not (file.endswith(".py") and name):
        raise UsageError(f"{reference!r} doesn't name a function; write FILE.py:NAME")
    found: Any = _module(Path(file))
    for part in name.split("."):
        if not hasattr(found, part):
            public = [key for key in dir(found) if key[0] != "_" and callable(getattr(found, key))]
            raise UsageError(f"{file} has no {name!r}; {suggest(part, public)}")
        found = getattr(found, part)
    return found


def locate(code: Any) -> Location | None:
    """Where a function or class is written, if that is under the current folder."""
    try:
        path = Path(inspect.getfile(inspect.unwrap(code))).resolve()
        line = inspect.getsourcelines(code)[1]
    except (OSError, TypeError):
        return None
    if "site-packages" in path.parts or not path.is_relative_to(Path.cwd()):
        return None
    return Location(path.relative_to(Path.cwd()).as_posix(), line)


def explain(error: BaseException) -> str:
    """An exception from the user's code in one line, with the place that raised it."""
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    frames = traceback.extract_tb(error.__traceback__)
    if not frames or isinstance(error, SyntaxError):
        return text
    return f"{text} ({Path(frames[-1].filename).name}, line {frames[-1].lineno})"


def _module(file: Path) -> ModuleType:
    path = file.resolve()
    if not path.is_file():
        raise UsageError(f"there is no file {file}; check the path")
    try:
        return _in_package(path) or _alone(path)
    except (Exception, SystemExit) as error:
        raise UsageError(f"can't import {file}: {explain(error)}") from error


def _in_package(path: Path) -> ModuleType | None:
    """Imported by its full name, which its relative imports need."""
    root = next(folder for folder in path.parents if not (folder / "__init__.py").is_file())
    parts = path.relative_to(root).with_suffix("").parts
    if root == path.parent or not all(part.isidentifier() for part in parts):
        return None
    _reach(root, path.parent)
    # Another package may hold the name, and its code is not what was asked for.
    top = find_spec(parts[0])
    if not (top and top.origin and Path(top.origin).resolve().parent == root / parts[0]):
        return None
    return import_module(".".join(parts).removesuffix(".__init__"))


def _alone(path: Path) -> ModuleType:
    # Named by its path, so that a file called `random.py` or `env.py` displaces nothing.
    name = f"{path.stem}_{crc32(os.fsencode(path)):08x}"
    if name not in sys.modules:
        spec = spec_from_file_location(name, path)
        assert spec and spec.loader
        _reach(path.parent)
        sys.modules[name] = module_from_spec(spec)
        try:
            spec.loader.exec_module(sys.modules[name])
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _reach(*folders: Path) -> None:
    sys.path += [name for name in map(str, (*folders, Path.cwd())) if name not in sys.path]
