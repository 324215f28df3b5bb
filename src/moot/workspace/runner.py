"""Runs commands on throwaway copies of a change's two sides."""

import asyncio
import os
import re
import threading
import weakref
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile, mkdtemp
from typing import Literal, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from moot.change.content import text_of
from moot.change.credentials import named_for_credentials
from moot.change.model import Change
from moot.errors import UsageError
from moot.findings import Run, Script
from moot.sandbox import SandboxError, selftest
from moot.sandbox.box import Sandbox
from moot.sandbox.cell import View, remove
from moot.sandbox.settings import RunSettings
from moot.secrets import mask, mask_file
from moot.secrets.scan import scan
from moot.text import one_line
from moot.workspace import dependencies, snapshots
from moot.workspace.copies import Copy, folders_of
from moot.workspace.printed import PrintedSecrets
from moot.workspace.snapshots import EXECUTABLE, LINK, Blobs, Entry, Snapshot, is_program

Side = Literal["old", "new"]
Result = TypeVar("Result")

MAX_OUTPUT = 8_000
"""Characters of a run's output that are kept."""
_MAX_COMMAND_BYTES = 100_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")


class Tested(NamedTuple):
    run: Run
    reports: list[bytes]
    """The XML files that the command wrote, masked only in tests' parameters."""


class _Lane:
    """Runs that wait for each other, and the copies that they take turns with."""

    def __init__(self, width: int) -> None:
        self.turn = asyncio.Semaphore(width)
        self.idle: list[Copy] = []
        self.hidden: list[Path] = []
        """What these runs don't see of the dependency folders."""


class Runner:
    old: Snapshot
    new: Snapshot
    blobs: Blobs
    """These three are there once it has started."""

    def __init__(
        self, change: Change, settings: RunSettings, root: Path, ignored: Callable[[str], bool]
    ) -> None:
        self._change, self._settings, self._root, self._ignored = change, settings, root, ignored
        cores = os.cpu_count() or 1
        # Apart, so that a slow suite never keeps a seat waiting.
        self._seats, self._tests = _Lane(min(4, max(2, cores // 2))), _Lane(1 if cores < 4 else 2)
        self._checking: asyncio.Future[None] | None = None
        self._starting: asyncio.Future[None] | None = None
        self._masking: asyncio.Future[dict[Side, Snapshot]] | None = None
        self._cleanup = ExitStack()
        weakref.finalize(self, self._cleanup.close)
        self._closed = False
        self._disk = threading.Lock()

    async def check(self) -> None:
        """Test the sandbox. Raises SandboxError."""
        self._checking = self._checking or _shared(self._check())
        await asyncio.shield(self._checking)

    async def start(self) -> None:
        """The same, and read both sides."""
        self._starting = self._starting or _shared(self._start())
        await asyncio.shield(self._starting)

    async def run(self, script: Script, side: Side) -> Run:
        """Run a script for a seat: without the files under `ignore`, and with secrets masked."""
        await self.start()
        self._masking = self._masking or _shared(self._in_thread(self._for_seats))
        files = (await asyncio.shield(self._masking))[side]
        if "\0" in script.command or len(script.command.encode()) > _MAX_COMMAND_BYTES:
            raise ValueError("the command is too long or holds a NUL; put the script in `text`")
        if script.path:
            path = self._script_path(script.path, files)
            content = (script.text or "").encode(errors="replace")
            blob_id = await self._in_thread(lambda: self.blobs.add(content))
            files = {**files, path: Entry(EXECUTABLE, blob_id)}
        return (await self._run(self._seats, script.command, files, None)).run

    async def test(self, command: str, files: Snapshot, timeout: float | None = None) -> Tested:
        """Run a trusted command on any mixture of `old` and `new`. No seat may see the result."""
        return await self._run(self._tests, command, files, timeout)

    async def edited(self, entry: Entry | None, text: str) -> Entry:
        return await self._in_thread(lambda: self.blobs.edited(entry, text))

    def surroundings(self) -> str:
        """A digest of what commands see besides their files. Installing a package changes it."""
        view = self._sandbox.view
        folders = [*view.readable, *map(Path, view.env.get("PATH", "").split(os.pathsep))]
        inner = ("lib/python*/site-packages", "python*/site-packages", ".package-lock.json")
        folders += [path for f in view.readable for pattern in inner for path in f.glob(pattern)]
        # A version manager touches its shims whenever a shell starts.
        folders = [f for f in folders if f.name != "shims" and os.access(f, os.F_OK)]
        times = [(str(folder), folder.stat().st_mtime_ns) for folder in folders]
        seen = [ascii((self._root, times, view.env)), self._settings]
        return sha256(msgspec.json.encode(seen)).hexdigest()

    def close(self) -> None:
        """End every command, and delete the copies."""
        self._closed = True
        with self._disk:
            self._cleanup.close()

    async def _in_thread(self, work: Callable[[], Result]) -> Result:
        def guarded() -> Result:
            with self._disk:
                if self._closed:
                    raise SandboxError("the review has ended")
                try:
                    return work()
                except (OSError, UsageError, RecursionError) as error:
                    cure = "check the space in TMPDIR, or review with --no-run"
                    raise SandboxError(one_line(f"can't copy the code: {error}; {cure}")) from None

        return await asyncio.to_thread(guarded)

    async def _check(self) -> None:
        await self._in_thread(self._open)
        await selftest.check(self._sandbox)

    async def _start(self) -> None:
        await self.check()
        self.old, self.new = await self._in_thread(lambda: snapshots.take(self._change, self.blobs))
        self._printed = PrintedSecrets(self.old.items() | self.new.items(), self.blobs)

    def _open(self) -> None:
        repository = snapshots.repository_of(self._change)
        self._root = repository.root
        self._folder = Path(mkdtemp(prefix="moot-")).resolve()
        self._cleanup.callback(remove, self._folder)
        self.blobs = Blobs(repository, self._cleanup.enter_context(TemporaryFile()))  # noqa: SIM115
        self._dependencies = dependencies.find(repository, self._settings.read)
        self._sandbox = Sandbox(self._settings, self._root, self._dependencies)
        self._caches = tuple(dependencies.caches(self._dependencies))
        self._cleanup.callback(self._sandbox.close)

    def _for_seats(self) -> dict[Side, Snapshot]:
        """A script could print a secret in a form that no mask knows, so the files are masked."""
        self._seats.hidden = dependencies.private(self._root, self._dependencies, self._ignored)
        shown: dict[tuple[str, Entry], Entry] = {}
        for path, entry in self.old.items() | self.new.items():
            if not (self._closed or self._ignored(path)):
                text = None if entry.mode == LINK else text_of(path, self.blobs[entry.id])
                masked = _masked(path, text) if text else None
                shown[path, entry] = self.blobs.edited(entry, masked) if masked else entry
        # A file that is moved to a name under `ignore` is as private at its old name.
        moved = {file.source for file in self._change.files if self._ignored(file.path)}
        sides: dict[Side, Snapshot] = {"old": self.old, "new": self.new}
        return {
            side: {p: shown[p, e] for p, e in files.items() if (p, e) in shown and p not in moved}
            for side, files in sides.items()
        }

    def _script_path(self, given: str, files: Snapshot) -> str:
        path = PurePosixPath(given)
        name, parts = str(path), [part.lower() for part in path.parts]
        if path.is_absolute() or not parts or {"..", ".git"} & {*parts} or not name.isprintable():
            why = "must be a file's name inside the repository"
        elif len(name.encode()) > 250:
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
        self,
        lane: _Lane,
        command: str,
        files: Snapshot,
        timeout: float | None,
    ) -> Tested:
        async with lane.turn:
            folders = folders_of(files)
            copy = await self._in_thread(lambda: self._filled(lane, files, folders))
            if self._closed:
                raise SandboxError("the review has ended")
            view = self._view(lane, files, folders)
            run = await self._sandbox.run(
                command, copy.cell, size=copy.size, view=view, timeout=timeout
            )
            reports: list[bytes] = []
            if run.exit is None:  # It may be huge, or still in use by a wrapper's container.
                await self._in_thread(lambda: remove(copy.cell.folder))
            else:
                if lane is self._tests:
                    reports = await self._in_thread(
                        lambda: list(map(self._printed.mask_report, copy.reports()))
                    )
                lane.idle.append(copy)
        output = run.output
        if lane is self._tests:  # Unlike a seat's, its files aren't masked.
            output = await self._in_thread(lambda: self._printed.mask(_COLOUR.sub("", run.output)))
        return Tested(Run(run.exit, _shortened(mask(output))), reports)

    def _filled(self, lane: _Lane, files: Snapshot, folders: set[str]) -> Copy:
        if lane.idle:
            copy = lane.idle.pop()
            with suppress(OSError):  # The last command may have left what can't be put back.
                copy.fill(files, folders)
                return copy
            remove(copy.cell.folder)
        copy = Copy(self._folder, self.blobs, lambda: self._closed)
        copy.fill(files, folders)
        return copy

    def _view(self, lane: _Lane, files: Snapshot, folders: set[str]) -> View:
        """Without dependency folders that would cover a side's own files, or follow its links."""
        view = self._sandbox.view
        names = {path: path.relative_to(self._root).as_posix() for path in self._dependencies}
        covering = [
            p for p, n in names.items() if n in folders or files.keys() & {n, *folders_of([n])}
        ]
        readable = tuple(path for path in view.readable if path not in covering)
        hidden = (*view.hidden, *self._caches, *lane.hidden)
        hidden = tuple(path for path in hidden if not any(map(path.is_relative_to, covering)))
        return replace(view, readable=readable, hidden=hidden)


def _masked(path: str, text: str) -> str | None:
    """The file with its secrets masked, or None if it has none.

    Masking also guesses from the lines around, which would change what sound programs do. So
    a program's line is masked only if it gives itself away.
    """
    if (masked := mask_file(path, text)) == text:
        return None
    if not is_program(path, text) or named_for_credentials(path):
        return masked
    sure = {text[start:end] for secret in scan(text) for start, end in secret.spans}
    return "\n".join(
        hidden if hidden != line and (mask(line) != line or any(s in line for s in sure)) else line
        for line, hidden in zip(text.split("\n"), masked.split("\n"), strict=True)
    )


def _shared(work: Awaitable[Result]) -> asyncio.Future[Result]:
    """Work that many wait for. If they are all cancelled, asyncio mustn't print its error."""
    future = asyncio.ensure_future(work)
    future.add_done_callback(lambda done: done.cancelled() or done.exception())
    return future


def _shortened(output: str) -> str:
    """Failures are mostly reported last, so the end gets more room."""
    if len(output) <= MAX_OUTPUT:
        return output
    head = MAX_OUTPUT // 4
    return f"{output[:head]}\n[... output left out ...]\n{output[head - MAX_OUTPUT :]}"
