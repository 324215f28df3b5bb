"""The workspace as a model's tools: their descriptions, arguments and results."""

import asyncio
import json
from collections.abc import Iterable, Mapping
from hashlib import sha256
from itertools import islice
from typing import Any

import msgspec
from msgspec import Struct

from moot.findings import LookUp, Script
from moot.models.base import Tool, ToolResult
from moot.reviewers.model.listing import fence, list_run
from moot.sandbox import SandboxError
from moot.secrets import mask
from moot.text import one_line, plural, printable, well_formed
from moot.workspace.files import LookUpError, Side, Workspace

# Every later turn pays for a result again, so each is about 4,000 tokens at most.
MAX_RESULT_CHARS = 12_000
MAX_LINE_CHARS = 400
MAX_MATCHES = 100
DEFAULT_LINES = 200


def _tool(name: str, description: str, **properties: Mapping[str, Any]) -> Tool:
    required = [] if name == "list" else [next(iter(properties))]
    parameters = {"type": "object", "properties": properties, "required": required}
    return Tool(name, description, parameters)


_TEXT: dict[str, Any] = {"type": "string"}
_NUMBER = {"type": "integer"}
_SIDE = _TEXT | {"enum": ["new", "old"], "description": "After the change (default), or before."}
_WITHIN = _TEXT | {"description": "A folder, file or glob. Default: the whole repository."}
LOOK_UPS = (
    _tool(
        "read",
        f"Read a file's numbered lines, from `start` to `end` ({DEFAULT_LINES} by default).",
        path=_TEXT | {"description": "From the repository's root."},
        start=_NUMBER,
        end=_NUMBER,
        side=_SIDE,
    ),
    _tool(
        "search",
        "Find the lines that match a regular expression (Python's syntax).",
        pattern=_TEXT,
        path=_WITHIN,
        side=_SIDE,
    ),
    _tool("list", "List file names.", path=_WITHIN, side=_SIDE),
)
RUN = _tool(
    "run",
    "Run a shell line in a fresh, offline copy of each side, from the repository's root. "
    "Gives each side's exit code and output. Nothing is kept between runs.",
    command=_TEXT,
    path=_TEXT | {"description": "A file to write first, such as probe.py."},
    text=_TEXT | {"description": "That file's content."},
)


class _Arguments(Struct, kw_only=True):
    path: str = ""
    start: int = 1
    end: int = 0
    side: Side = "new"
    pattern: str = ""
    command: str = ""
    text: str = ""


class LoggedCall(Struct, frozen=True):
    """What a cache needs in order to tell whether a look-up would give the same answer."""

    shown: LookUp
    arguments: str
    digest: str


class WorkspaceTools:
    """The toolbox of one conversation."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.tools = (*LOOK_UPS, RUN) if workspace.runner else LOOK_UPS
        self.calls: list[LoggedCall] = []

    async def call(self, name: str, arguments: str | Mapping[str, Any]) -> ToolResult:
        written = arguments if isinstance(arguments, str) else json.dumps(arguments)
        written = subject = well_formed(written)
        try:
            given = self._checked(name, written)
            subject = _subject(name, given)
            result = ToolResult(await self._answer(name, given))
        except LookUpError as error:
            result = ToolResult(f"Error: {one_line(mask(str(error)))[:300]}", failed=True)
        shown = LookUp(one_line(mask(name))[:40], one_line(mask(subject))[:120], result.failed)
        self.calls.append(LoggedCall(shown, mask(written), _digest(result)))
        return result

    async def agrees_with(self, calls: Iterable[LoggedCall]) -> bool:
        """Whether each of an earlier conversation's look-ups gives the same answer now."""
        for call in calls:
            if _digest(await self.call(call.shown.tool, call.arguments)) != call.digest:
                return False
        return True

    def _checked(self, name: str, written: str) -> _Arguments:
        tool = next((tool for tool in self.tools if tool.name == name), None)
        if tool is None:
            raise LookUpError(f"the tools are {', '.join(tool.name for tool in self.tools)}")
        try:
            fields = msgspec.json.decode(written.strip() or "{}", type=dict[str, Any])
            # Models send null or "" for an argument that they mean to leave out.
            fields = {key: value for key, value in fields.items() if value not in (None, "")}
            arguments = msgspec.convert(fields, _Arguments, strict=False)
        except (ValueError, RecursionError) as error:
            raise LookUpError(f"bad arguments: {error}") from None
        if missing := [key for key in tool.parameters["required"] if key not in fields]:
            raise LookUpError(f"{name} needs `{missing[0]}`")
        return arguments

    async def _answer(self, name: str, given: _Arguments) -> str:
        if name == "run":
            return await self._run(given)
        look_up = {"read": self._read, "search": self._search, "list": self._list}[name]
        return await asyncio.to_thread(look_up, given)

    def _read(self, given: _Arguments) -> str:
        lines = self._workspace.read(given.path, given.side)
        start = max(given.start, 1)
        if start > len(lines) > 0 or 0 < given.end < start:
            raise LookUpError(f"give start <= end, within the file's {plural(len(lines), 'line')}")
        end = given.end if given.end > 0 else start + DEFAULT_LINES - 1
        # A line asked for alone is shown as fully as a result allows.
        width = MAX_RESULT_CHARS - 100 if start == end else MAX_LINE_CHARS
        numbered = enumerate(lines[start - 1 : end], start)
        rows = _fitting(f"{number} {_clipped(line, 0, width)}" for number, line in numbered)
        last = start + len(rows) - 1
        more = f"Lines {start} to {last} of {len(lines)}. For more, read from start={last + 1}."
        return _fenced(rows or ["(an empty file)"], more if last < len(lines) else "")

    def _search(self, given: _Arguments) -> str:
        found = self._workspace.search(given.pattern, given.path, given.side)
        matches = list(islice(found, MAX_MATCHES + 1))
        rows = _fitting(
            f"{one_line(it.path)}:{it.line}: {_clipped(it.text, it.column, MAX_LINE_CHARS)}"
            for it in matches[:MAX_MATCHES]
        )
        more = "There are more matches. Narrow the search with `path` or the pattern."
        return _fenced(rows, more if len(rows) < len(matches) else "") if rows else "No matches."

    def _list(self, given: _Arguments) -> str:
        names = [*map(one_line, self._workspace.names(given.path, given.side))]
        if len(rows := _fitting(names)) == len(names):
            return _fenced(rows, "")
        depth = len([part for part in given.path.split("/") if part not in ("", ".")]) + 1
        tops = ("/".join(it.split("/")[:depth]) + "/" * (it.count("/") >= depth) for it in names)
        more = f"Cut short: there are {len(names):,} files. For more, list one folder or a glob."
        return _fenced(_fitting(dict.fromkeys(tops)), more)

    async def _run(self, given: _Arguments) -> str:
        runner = self._workspace.runner
        assert runner
        path = given.path or None
        script = Script(command=given.command, path=path, text=given.text if path else None)
        try:
            old, new = await asyncio.gather(runner.run(script, "old"), runner.run(script, "new"))
        except (ValueError, SandboxError) as error:
            raise LookUpError(str(error)) from None
        return fence([list_run("old side", old), list_run("new side", new)])


def _subject(name: str, given: _Arguments) -> str:
    lines = f":{given.start}-{given.end or ''}" if given.start > 1 or given.end else ""
    subject = {
        "read": given.path + lines,
        "search": given.pattern + (f" in {given.path}" if given.path else ""),
        "list": given.path or ".",
        "run": given.command,
    }[name]
    return subject + " (old side)" * (given.side == "old")


def _clipped(line: str, column: int, width: int) -> str:
    """The line, or as much as fits around the column."""
    if len(line) <= width:
        return printable(line)
    start = max(column - width // 4, 0)
    return printable(f"{'…' * bool(start)}{line[start : start + width]}… (a long line, cut)")


def _fitting(rows: Iterable[str]) -> list[str]:
    kept: list[str] = []
    room = MAX_RESULT_CHARS
    for row in rows:
        room -= len(row) + 1
        if room < 0 and kept:
            break
        kept.append(row)
    return kept


def _fenced(rows: list[str], advice: str) -> str:
    return fence(["\n".join(rows)]) + advice


def _digest(result: ToolResult) -> str:
    return sha256(result.text.encode(errors="replace")).hexdigest()[:16]
