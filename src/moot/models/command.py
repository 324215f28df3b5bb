"""A program in a seat. With a `family` it is a model; without one, a linter runs it."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from moot.change.checkout import checkout
from moot.change.model import Change, FileChange, FileStatus
from moot.errors import UsageError
from moot.findings import Seat
from moot.models import process
from moot.models.base import Answer, Request, SeatError, Seating, Usage

FILES = "{files}"
NO_TREE = "it has no files to run on; review the patch in a repository that it fits"


class Execution(NamedTuple):
    done: process.Finished
    folder: Path
    had_files: bool

    @property
    def crash(self) -> SeatError:
        return SeatError(f"it exited with {self.done.code}: {self.done.complaint}")


class Program:
    def __init__(self, seating: Seating) -> None:
        settings = seating.settings
        program, *arguments = settings.command
        if any(FILES in argument and argument != FILES for argument in settings.command):
            raise UsageError(f"in {seating.name}'s command, make {FILES} an argument of its own")
        self._arguments = [_locate(program, seating), *arguments]
        passed = [*settings.env, *filter(None, [settings.api_key_env])]
        self._environ = process.visible(seating.environ, passed)
        self.wants_files = FILES in arguments
        self.destination = f"the program {program}"

    @asynccontextmanager
    async def run(
        self, change: Change, files: Sequence[FileChange], brief: str
    ) -> AsyncIterator[Execution]:
        """Run on the change's new side, whose folder lasts as long as the block."""
        new_side = checkout(change)
        if self.wants_files and not new_side:
            raise SeatError(NO_TREE, usage=Usage())
        # With "./", no file's name can pass for an option.
        names = [f"./{file.path}" for file in files if file.status is not FileStatus.DELETED]
        arguments = [x for word in self._arguments for x in (names if word == FILES else [word])]
        with ExitStack() as stack:
            if new_side:  # checking a commit out must not hold up the other seats
                folder = await asyncio.to_thread(lambda: stack.enter_context(new_side))
            else:
                folder = Path(stack.enter_context(TemporaryDirectory(prefix="moot-")))
            done = await process.run(arguments, brief, folder, self._environ)
            execution = Execution(done, folder, had_files=bool(new_side))
            # Linters exit 1 when they find something, and so do many programs when they crash.
            if done.code not in (0, 1) or not done.out.strip():
                raise execution.crash
            yield execution


class CommandModel:
    fingerprint = None  # what it prints may depend on files that no request holds

    def __init__(self, seating: Seating) -> None:
        self._program = Program(seating)
        self.settings = seating.settings
        self.seat = Seat(seating.name, self.settings.family or seating.name)
        self.destination = self._program.destination

    async def ask(self, request: Request) -> Answer:
        change = request.change or Change(files=())
        files = [file for file in change.files if not file.skipped]
        brief = f"{request.instructions}\n\n{request.body}"
        async with self._program.run(change, files, brief) as execution:
            done, folder, _ = execution
        # Exit 1 stands for findings, and each of those has a title or SARIF's message.
        if done.code and '"title"' not in done.out and '"message"' not in done.out:
            raise execution.crash
        return Answer(done.out.replace(f"{folder.as_uri()}/", "").replace(f"{folder}/", ""))


def _locate(program: str, seating: Seating) -> str:
    """Found now, since a staged or committed tree has no .venv or node_modules."""
    if "/" not in program:
        return process.find(program, seating, "install it, or give its path")
    here = seating.folder.absolute()
    root = next((folder for folder in (here, *here.parents) if (folder / ".git").exists()), here)
    path = root / Path(program).expanduser()
    if found := shutil.which(path):
        return str(found)
    raise UsageError(f"{seating.name} needs {path}, which is not a program; install it")
