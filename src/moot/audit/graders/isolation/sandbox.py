"""The sandbox for a grader: its Python environment, and a throwaway copy of its project."""

import asyncio
import os
import shutil
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import DEVNULL, PIPE
from tempfile import mkdtemp

from msgspec.structs import replace

from moot.audit.graders.isolation.process import Child, Launcher, python_variables
from moot.audit.worker import ONE_THREAD
from moot.change.credentials import holds_credentials
from moot.sandbox import selftest
from moot.sandbox.box import Sandbox
from moot.sandbox.cell import Cell, remove
from moot.sandbox.settings import RunSettings
from moot.sandbox.toolchains import is_environment

# The copy is made again whenever a reply changes a file, so it leaves out checkpoints and logs.
_MOST_FILES, _MOST_BYTES, _LARGEST_FILE = 2000, 32 * 2**20, 4 * 2**20


def run_settings(config: str | None) -> RunSettings | None:
    """The trusted `[run]` table, if there is one."""
    from moot.change.git import Repository
    from moot.config import load_config

    repository = Repository.find(Path.cwd())
    root, explicit = repository.root if repository else Path.cwd(), Path(config) if config else None
    return load_config(root, explicit=explicit).config.run


def sandbox_launcher(name: str, settings: RunSettings | None, rows: Path) -> Launcher:
    """For the grader `FILE.py:NAME`. It may raise SandboxError."""
    root = Path.cwd()
    folder = Path(name.rpartition(":")[0]).resolve().parent
    package = folder
    while (package / "__init__.py").exists() and (package.parent / "__init__.py").exists():
        package = package.parent
    paths = {Path(each).resolve() for each in (*sys.path, sys.prefix, sys.base_prefix)}
    paths |= {Path(sys.prefix), Path(__file__).resolve().parents[3]}
    paths |= set() if package.is_relative_to(root) else {package}
    readable = [
        path
        for path in sorted(paths)
        if path.exists() and not (root.is_relative_to(path) or Path.home().is_relative_to(path))
    ]
    settings = settings or RunSettings()
    variables = ONE_THREAD | python_variables() | settings.env
    sandbox = Sandbox(replace(settings, env=variables), root, readable)
    asyncio.run(selftest.check(sandbox))
    files = [each for each in _project_files(root, folder) if each != rows.resolve()]
    return partial(_launch, sandbox, files)


def _project_files(root: Path, first: Path) -> Iterator[Path]:
    """Those in the folder `first`, then the shallowest, as far as the limits allow."""
    waiting = deque([first, root] if first.is_relative_to(root) else [root])
    seen: set[Path] = set()
    files = size = 0
    while waiting and len(seen) < _MOST_FILES:
        if (folder := waiting.popleft()) in seen or is_environment(folder):
            continue
        seen.add(folder)
        with suppress(OSError):
            for path in sorted(folder.iterdir()):
                if path.name.startswith((".", "__pycache__")) or path.is_symlink():
                    continue
                if path.is_dir():
                    waiting.append(path)
                elif path.is_file() and (bytes_ := path.stat().st_size) <= _LARGEST_FILE:
                    files, size = files + 1, size + bytes_
                    if files > _MOST_FILES or size > _MOST_BYTES:
                        return
                    if not holds_credentials(path.relative_to(root).as_posix()):
                        yield path


@contextmanager
def _launch(sandbox: Sandbox, files: Sequence[Path], arguments: Sequence[str]) -> Iterator[Child]:
    cell = Cell(Path(mkdtemp(prefix="moot-")).resolve())
    last: dict[str, tuple[int, int]] = {}

    def changed_files() -> bool:
        nonlocal last
        before, last = last, _file_states(cell.folder)
        return before != last

    try:
        cell.prepare()
        for path in files:
            copy = cell.copy / path.relative_to(sandbox.view.root)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        confined = sandbox.start(
            arguments, cell, size=_MOST_BYTES, stdin=PIPE, stdout=PIPE, stderr=DEVNULL
        )
        with closing(confined):
            yield Child(confined.process, changed_files)
    finally:
        remove(cell.folder)


def _file_states(top: Path) -> dict[str, tuple[int, int]]:
    states = {}
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names):
            with suppress(OSError):
                status = path.lstat()
                states[str(path)] = status.st_ctime_ns, status.st_size
    return states
