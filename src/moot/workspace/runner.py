"""Runs commands on throwaway copies of a change's two sides."""

import asyncio
import os
import re
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile, mkdtemp
from typing import NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from moot.change.model import Change
from moot.errors import UsageError
from moot.findings import Run, Script
from moot.sandbox import SandboxError, selftest
from moot.sandbox.box import Sandbox
from moot.sandbox.cell import remove
from moot.sandbox.settings import RunSettings
from moot.sandbox.view import View
from moot.secrets import mask
from moot.text import one_line
from moot.workspace import dependencies, snapshots
from moot.workspace.copies import Copies, folders_of
from moot.workspace.files import Side
from moot.workspace.private import MaskedFiles, PrivateWords
from moot.workspace.snapshots import EXECUTABLE, LINK, Blobs, Entry, Snapshot

Result = TypeVar("Result")

# About 2,000 tokens a side, which a seat's conversation can afford many times.
_MAX_OUTPUT_CHARS = 8_000
# Linux takes 128 KiB for one argument, and 255 bytes for a file's name.
_MAX_COMMAND_BYTES, _MAX_PATH_BYTES = 100_000, 250


class Tested(NamedTuple):
    run: Run
    """With its output redacted."""
    raw_output: str
    reports: list[bytes]
    """The XML files that the command wrote, as it wrote them."""


class Runner:
    """Every coroutine may raise SandboxError."""

    old: Snapshot
    new: Snapshot
    blobs: Blobs
    """These three are there once it has started."""

    def __init__(
        self, change: Change, settings: RunSettings, root: Path, ignored: Callable[[str], bool]
    ) -> None:
        self.settings = settings
        self._change, self._root, self._under_ignore = change, root, ignored
        # A file that is moved to a name under `ignore` is as private at its old name.
        self._moved = {file.source for file in change.files if ignored(file.path)}
        self._steps: dict[object, asyncio.Future[None]] = {}
        self._threads = ThreadPoolExecutor()
        self._cleanup = ExitStack()
        self._closed = threading.Event()

    async def start(self) -> None:
        """Test the sandbox, and read both sides."""
        await self._once(self._start)

    def warm_up(self) -> asyncio.Future[None]:
        """Mask and copy both sides for the seats. It goes on in the background, awaited or not."""
        return self._once(self._prepare_for_seats)

    async def run(self, script: Script, side: Side | Snapshot) -> Run:
        """Run a script for a seat: without the files under `ignore`, and with secrets masked."""
        if "\0" in script.command or len(script.command.encode()) > _MAX_COMMAND_BYTES:
            raise ValueError("the command is too long or holds a NUL; put the script in `text`")
        await self.warm_up()
        real = {"old": self.old, "new": self.new}[side] if isinstance(side, str) else side
        files = await self._in_thread(lambda: self._masked.of(real))
        if script.path:
            path = self._script_path(script.path, files)
            content = (script.text or "").encode(errors="replace")
            files[path] = Entry(EXECUTABLE, await self._in_thread(lambda: self.blobs.add(content)))
        run, _ = await self._run(self._seat_copies, script.command, files)
        return Run(run.exit, _shortened(mask(run.output)))

    async def test(self, command: str, files: Snapshot, timeout: float | None = None) -> Tested:
        """Run a trusted command on any mixture of `old` and `new`, unmasked."""
        run, reports = await self._run(self._test_copies, command, files, timeout)
        plain = re.sub(r"\x1b\[[0-9;]*m", "", run.output)  # A colour's code would join a word.
        return Tested(Run(run.exit, _shortened(await self.redact(plain))), plain, reports)

    async def redact(self, text: str) -> str:
        """What the tests wrote, without the words of secrets and of the files under `ignore`."""
        return await self._in_thread(lambda: self._private.redact(text))

    def surroundings(self) -> str:
        """A digest of what commands see besides their files. Installing a package changes it."""
        view = self._sandbox.view
        folders = [*view.readable, *map(Path, view.env.get("PATH", "").split(os.pathsep))]
        inner = ("lib/python*/site-packages", "python*/site-packages", ".package-lock.json")
        folders += [path for f in view.readable for pattern in inner for path in f.glob(pattern)]
        # A version manager touches its shims whenever a shell starts.
        folders = [f for f in folders if f.name != "shims" and os.access(f, os.F_OK)]
        times = [(str(folder), folder.stat().st_mtime_ns) for folder in folders]
        ignored = sorted(filter(self._ignored, {*self.old, *self.new}))
        seen = [ascii((self._root, times, view.env, ignored)), self.settings]
        return sha256(msgspec.json.encode(seen)).hexdigest()

    def close(self) -> None:
        """End every command, and delete the copies."""
        self._closed.set()
        self._threads.shutdown()
        self._cleanup.close()

    def _ignored(self, path: str) -> bool:
        snapshots.require_open(self._closed)  # Ends a long walk through the dependencies.
        return path in self._moved or self._under_ignore(path)

    def _once(self, step: Callable[[], Awaitable[None]]) -> asyncio.Future[None]:
        """A step that many wait for, and that goes on if one of them is cancelled."""
        if step not in self._steps:
            self._steps[step] = asyncio.ensure_future(step())
        waiting = asyncio.shield(self._steps[step])
        for future in (self._steps[step], waiting):
            # Or asyncio would print the error of a step that nobody waits for.
            future.add_done_callback(lambda done: done.cancelled() or done.exception())
        return waiting

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        snapshots.require_open(self._closed)
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        except (OSError, UsageError, RecursionError) as error:
            cure = "check the space in TMPDIR, or review with --no-run"
            raise SandboxError(one_line(f"can't copy the code: {error}; {cure}")) from None

    def _open(self) -> None:
        repository = snapshots.repository_of(self._change)
        self._root = repository.root
        folder = Path(mkdtemp(prefix="moot-")).resolve()
        self._cleanup.callback(remove, folder)
        self.blobs = Blobs(repository, self._cleanup.enter_context(TemporaryFile()), self._closed)  # noqa: SIM115
        self._masked = MaskedFiles(self.blobs, self._ignored)
        self._dependencies = dependencies.find(repository, self.settings.read)
        self._caches = tuple(dependencies.caches(self._dependencies))
        self._sandbox = Sandbox(self.settings, self._root, self._dependencies)
        self._cleanup.callback(self._sandbox.close)
        # Apart, so that a slow suite never keeps a seat waiting. A proof runs on two sides at once.
        at_once = min(4, max(2, (os.cpu_count() or 1) // 2))
        self._seat_copies = Copies(folder, self.blobs, at_once)
        self._test_copies = Copies(folder, self.blobs, 1)

    async def _start(self) -> None:
        await self._in_thread(self._open)
        await selftest.check(self._sandbox)
        self.old, self.new = await self._in_thread(lambda: snapshots.take(self._change, self.blobs))
        files = self.old.items() | self.new.items()
        self._private = PrivateWords(files, self.blobs, self._ignored)

    async def _prepare_for_seats(self) -> None:
        def prepare() -> None:
            self._ignored_dependencies = dependencies.private(
                self._root, self._dependencies, self._ignored
            )
            sides = map(self._masked.of, (self.old, self.new))
            self._seat_copies.idle = [*map(self._seat_copies.take, sides)]

        await self.start()
        await self._in_thread(prepare)

    def _script_path(self, given: str, files: Snapshot) -> str:
        name = str(PurePosixPath(given))
        if not (snapshots.is_inside(name) and name.isprintable()):
            why = "must be a file's name inside the repository"
        elif len(name.encode()) > _MAX_PATH_BYTES:
            why = "is too long"
        elif folders_of([name]) & files.keys() or (name in files and files[name].mode == LINK):
            why = "goes through a link or a file"
        elif any(other.startswith(f"{name}/") for other in files):
            why = "is a folder"
        elif any(map((self._root / name).is_relative_to, self._dependencies)):
            why = "is in a dependency folder, which can't be written"
        else:
            return name
        raise ValueError(f"the path {given[:300]!r} {why}")

    async def _run(
        self, copies: Copies, command: str, files: Snapshot, timeout: float | None = None
    ) -> tuple[Run, list[bytes]]:
        for_tests = copies is self._test_copies
        async with copies.turn:
            copy = await self._in_thread(lambda: copies.take(files))
            snapshots.require_open(self._closed)
            view = self._view(files, copy.folders, [] if for_tests else self._ignored_dependencies)
            run = await self._sandbox.run(
                command, copy.cell, size=copy.size, view=view, timeout=timeout
            )
            if run.exit is None:  # The copy may be huge, or still in use by a wrapper's container.
                await self._in_thread(lambda: remove(copy.cell.folder))
                return run, []
            reports = await self._in_thread(lambda: list(copy.reports())) if for_tests else []
            copies.idle.append(copy)
            return run, reports

    def _view(self, files: Snapshot, folders: set[str], also_hidden: list[Path]) -> View:
        """Without dependency folders that would cover a side's own files, or follow its links."""
        view = self._sandbox.view
        names = {path: path.relative_to(self._root).as_posix() for path in self._dependencies}
        covering = [
            p for p, n in names.items() if n in folders or files.keys() & {n, *folders_of([n])}
        ]
        readable = tuple(path for path in view.readable if path not in covering)
        hidden = (*view.hidden, *self._caches, *also_hidden)
        hidden = tuple(path for path in hidden if not any(map(path.is_relative_to, covering)))
        return replace(view, readable=readable, hidden=hidden)


def _shortened(output: str) -> str:
    """Failures are mostly reported last, so the end gets more room."""
    if len(output) <= _MAX_OUTPUT_CHARS:
        return output
    head = _MAX_OUTPUT_CHARS // 4
    return f"{output[:head]}\n[... output left out ...]\n{output[head - _MAX_OUTPUT_CHARS :]}"
