"""A seat for any program that prints moot's reply format or SARIF."""

import asyncio
import shutil
from bisect import bisect_left
from collections.abc import Mapping
from contextlib import ExitStack
from math import ceil
from os.path import lexists
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec.structs import replace

from moot.change.checkout import checkout
from moot.change.model import Change, FileChange, FileStatus
from moot.change.patterns import matcher
from moot.errors import UsageError
from moot.findings import Finding, Role, Seat
from moot.models import process
from moot.models.base import Answer, Request, SeatError, Seating, Usage
from moot.reviewers.replies import read_review
from moot.reviewers.sarif import Result, is_sarif, read_sarif

FILES = "{files}"
_NO_TREE = "it has no files to run on; review the patch in a repository that it fits"


class CommandSeat:
    fingerprint = None  # what it prints depends on files that no request holds

    def __init__(self, seating: Seating) -> None:
        settings = seating.settings
        program, *arguments = settings.command
        if any(FILES in argument and argument != FILES for argument in settings.command):
            raise UsageError(f"in {seating.name}'s command, make {FILES} an argument of its own")
        self._covers = matcher(settings.paths, f"the paths of {seating.name}")
        self._arguments = [_locate(program, seating), *arguments]
        passed = [*settings.env, *filter(None, [settings.api_key_env])]
        self._environ = process.visible(seating.environ, passed)

        role = Role.MODEL if settings.family else Role.COMMAND
        self.seat = Seat(seating.name, settings.family or seating.name, role)
        self.destination = f"the program {program}"
        if role is Role.COMMAND and settings.input_price is None:
            settings = replace(settings, input_price=0.0, output_price=0.0)
        self.settings = settings

    async def ask(self, request: Request) -> Answer:
        change = request.change or Change(files=())
        files = [file for file in change.files if self.concerns(file)]
        present = [file for file in files if file.status is not FileStatus.DELETED]
        wants_files = FILES in self._arguments
        nothing_to_do = (self.settings.paths and not files) or (wants_files and not present)
        if nothing_to_do and self.seat.role is Role.COMMAND:
            return _answer([])
        new_side = checkout(change)
        if wants_files and not new_side:
            raise SeatError(_NO_TREE, usage=Usage())
        # With "./", no file's name can pass for an option.
        names = [f"./{file.path}" for file in present]
        arguments = [x for word in self._arguments for x in (names if word == FILES else [word])]
        brief = f"{request.instructions}\n\n{request.body}"
        with ExitStack() as stack:
            if new_side:  # checking a commit out must not hold up the other seats
                folder = await asyncio.to_thread(lambda: stack.enter_context(new_side))
            else:
                folder = Path(stack.enter_context(TemporaryDirectory(prefix="moot-")))
            done = await process.run(arguments, brief, folder, self._environ)
            # A linter finds nothing wrong in an empty folder.
            if is_sarif(done.out) and not (new_side or done.read_input):
                raise SeatError(_NO_TREE)
            return self._read(done, files, folder)

    def concerns(self, file: FileChange) -> bool:
        if self.settings.paths:
            return self._covers(file.path) or self._covers(file.source)
        return not file.skipped

    def _read(self, done: process.Finished, files: list[FileChange], folder: Path) -> Answer:
        crash = SeatError(f"it exited with {done.code}: {done.last_words}")
        # Linters exit 1 when they find something, and so do many programs when they crash.
        if done.code not in (0, 1) or not done.out.strip():
            raise crash
        if not is_sarif(done.out):
            if done.code and not _has_findings(done.out):
                raise crash
            return Answer(done.out, Usage() if self.seat.role is Role.COMMAND else None)
        results = read_sarif(done.out, self.seat.name, folder)
        if done.code and not results and done.err.strip():
            raise crash
        touched = {file.path: _touched(file) for file in files}
        kept = (self._in_scope(result, touched, folder) for result in results)
        return _answer([finding for finding in kept if finding])

    def _in_scope(
        self, result: Result, touched: Mapping[str, list[float]], folder: Path
    ) -> Finding | None:
        finding, scope = result.finding, self.settings.scope
        if not finding.path:
            return finding
        if finding.path not in touched:
            # A path that names no file here may be a changed file, as a container spells it.
            elsewhere = not finding.path.startswith("/") and lexists(folder / finding.path)
            return None if elsewhere and scope != "all" else finding
        if not (finding.line and result.last_line):
            return finding
        lines = touched[finding.path]
        first = bisect_left(lines, finding.line)
        if first < len(lines) and lines[first] <= result.last_line:
            line = ceil(lines[first])
            return finding if line == finding.line else replace(finding, line=line, quote=None)
        return None if scope == "lines" else finding


def _touched(file: FileChange) -> list[float]:
    """In order, each added line's number, and for a removal, the half between its neighbours."""
    places: list[float] = []
    for hunk in file.hunks:
        last = hunk.new_range.start - 1
        for line in hunk.lines:
            last = line.new or last
            if line.mark != " ":
                places.append(line.new or last + 0.5)
    return places


def _has_findings(text: str) -> bool:
    try:
        return bool(read_review(text, "").findings)
    except SeatError:
        return False


def _answer(findings: list[Finding]) -> Answer:
    return Answer(msgspec.json.encode({"findings": findings}).decode(), Usage())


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
