"""Serves one conversation's toolbox to a coding agent, over MCP. Slow to import.

The server runs in this process, so masking and the look-up log are the toolbox's own. The agent
starts only a relay, with an empty environment, to a socket in a folder closed to other users.
"""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from typing import Any, cast

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from moot.models.agents import SERVER, stdio_to_socket
from moot.models.base import MAX_REPLY_BYTES, Toolbox
from moot.text import well_formed

# A socket's whole path may have about a hundred bytes.
_LONGEST_FOLDER = 70


class _Lines:
    """A connection, as the text file that the SDK reads and writes."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self.flush = writer.drain

    async def __aiter__(self) -> AsyncIterator[str]:
        async for line in self._reader:
            yield line.decode(errors="replace")

    async def write(self, text: str) -> None:
        self._writer.write(text.encode())


@asynccontextmanager
async def serve(toolbox: Toolbox) -> AsyncIterator[list[str]]:
    """Gives the command that an agent is to start as a stdio server."""
    server = _server(toolbox)
    sessions: list[asyncio.Task[None]] = []

    async def session(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        lines = cast(Any, _Lines(reader, writer))
        try:
            with suppress(ConnectionError, ExceptionGroup):  # the agent may go at any moment
                async with stdio_server(lines, lines) as (incoming, outgoing):
                    await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            writer.close()

    parent = None if len(os.fsencode(gettempdir())) <= _LONGEST_FOLDER else "/tmp"
    with TemporaryDirectory(prefix="moot-", dir=parent) as folder:
        path = str(Path(folder, "tools"))
        listener = await asyncio.start_unix_server(
            lambda *ends: sessions.append(asyncio.create_task(session(*ends))),
            path,
            limit=MAX_REPLY_BYTES,
        )
        # Agents hand their keys to every server that they start. Some Pythons need this variable.
        kept = [f"{name}={os.environ[name]}" for name in {"LD_LIBRARY_PATH"} & os.environ.keys()]
        script = stdio_to_socket.__file__
        try:
            yield ["/usr/bin/env", "-i", *kept, sys.executable, "-I", "-S", script, path]
        finally:
            listener.close()
            for task in sessions:
                task.cancel()
            await asyncio.gather(*sessions, return_exceptions=True)


def _server(toolbox: Toolbox) -> Server:
    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        # Nothing that outlives a call is changed, so an agent may run calls together.
        harmless = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
        tools = [
            types.Tool(
                name=tool.name,
                description=tool.description,
                input_schema=dict(tool.parameters),
                annotations=harmless,
            )
            for tool in toolbox.tools
        ]
        return types.ListToolsResult(tools=tools)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        result = await toolbox.call(call.name, call.arguments or {})
        text = well_formed(result.text)  # a file's name may not be text
        return types.CallToolResult(content=[types.TextContent(text=text)], is_error=result.failed)

    return Server(SERVER, on_list_tools=list_tools, on_call_tool=call_tool)
