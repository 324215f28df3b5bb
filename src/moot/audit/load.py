"""Loads the user's own code, named as `FILE.py:NAME`."""

import inspect
import os
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any
from zlib import crc32

from moot.audit.report import Location
from moot.errors import UsageError, suggest


def names_file(reference: str) -> bool:
    return reference.endswith(".py") or ".py:" in reference


def load(reference: str) -> Any:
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
    if not callable(found):
        raise UsageError(f"{reference} is a {type(found).__name__}; name a function or class")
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
    # Named by its path, so that a file called `random.py` or `env.py` displaces nothing.
    name = f"{path.stem}_{crc32(os.fsencode(path)):08x}"
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, path)
    assert spec and spec.loader
    sys.path.extend({str(path.parent), str(Path.cwd())} - set(sys.path))
    sys.modules[name] = module = module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise UsageError(f"can't import {file}: {explain(error)}") from error
    return module
