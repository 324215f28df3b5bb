"""Chooses this machine's sandbox, and runs commands in it."""

import asyncio
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from moot.findings import Run
from moot.sandbox import SandboxError, bubblewrap, seatbelt, wrapper
from moot.sandbox.cell import Cell
from moot.sandbox.process import MIB, Confined
from moot.sandbox.settings import RunSettings
from moot.sandbox.view import View, view_of
from moot.text import one_line

_KEPT_BYTES = 2**17
"""Of each end of a command's output: many times what is shown, since it is masked first."""
# Or an endless printer would keep a core busy until its time ran out.
_MOST_OUTPUT = 64 * MIB
# A sandbox that fails to start exits as a failed test would. Only a real run prints this.
_STARTED = "moot: started\n"


class Sandbox:
    """Commands that see a cell's copy as the folder `root`. Pass `selftest.check` before use."""

    def __init__(self, settings: RunSettings, root: Path, readable: Iterable[Path] = ()) -> None:
        """Of what is under `root`, commands see only `readable`, whatever `settings.read` names."""
        self.settings = settings
        self._running: set[Confined] = set()
        self._kind: type[bubblewrap.Bubblewrap | seatbelt.Seatbelt | wrapper.Wrapper]
        if sys.platform == "win32":
            raise SandboxError("moot has no sandbox for Windows; use WSL, or review with --no-run")
        if settings.wrapper:
            self._kind, self.cure = wrapper.Wrapper, wrapper.CURE
            self.view = View(root=root, home=Path.home(), env=settings.env)
            return
        if sys.platform == "darwin":
            self._kind, self.cure = seatbelt.Seatbelt, seatbelt.CURE
        else:
            self._kind, self.cure = bubblewrap.Bubblewrap, bubblewrap.CURE
        self.view = view_of(settings, root, list(readable))

    def start(
        self,
        arguments: Sequence[str],
        cell: Cell,
        *,
        size: int = 0,
        view: View | None = None,
        **options: Any,
    ) -> Confined:
        """Start a program under every limit but time. The caller closes it.

        `size` is what the prepared cell holds, and `options` go to Popen. On Linux the program
        also ends with the thread that calls this.
        """
        try:
            confined = self._kind(arguments, cell, view or self.view, self.settings, **options)
        except OSError as error:
            raise SandboxError(one_line(f"the sandbox can't start: {error}; {self.cure}")) from None
        confined.watch(self.settings, cell, size)
        return confined

    async def run(
        self,
        command: str,
        cell: Cell,
        *,
        size: int = 0,
        view: View | None = None,
        timeout: float | None = None,
    ) -> Run:
        """Run a shell line. Its output is not masked."""
        timeout = timeout or self.settings.timeout
        shell = ["/bin/sh", "-c", f'printf "{_STARTED}"; exec /bin/sh -c "$1" sh', "sh", command]
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        confined = self.start(shell, cell, size=size, view=view, **pipes)
        self._running.add(confined)
        try:
            output = await asyncio.to_thread(_collect, confined, timeout)
        finally:
            confined.close()
            self._running.discard(confined)
        before, started, output = output.partition(_STARTED)
        output = output.replace(str(cell.copy), str(self.view.root))
        if confined.stopped:
            return Run(None, f"{output}\n[Stopped: {confined.stopped}.]".lstrip("\n"))
        if not started:
            said = one_line(before)[:300] or "it printed nothing"
            raise SandboxError(f"the sandbox can't start ({said}); {self.cure}")
        code = confined.process.returncode
        return Run(code if code >= 0 else 128 - code, output)

    def close(self) -> None:
        for confined in list(self._running):
            confined.stop("the review ended")
            confined.close()


def _collect(confined: Confined, timeout: float) -> str:
    """Both ends of what the command prints, until it ends."""
    assert confined.process.stdout
    deadline = time.monotonic() + timeout
    head, tail, total = b"", b"", 0
    with confined.process.stdout as pipe:
        poll = select.poll()
        poll.register(pipe, select.POLLIN)
        while True:
            ended = confined.process.poll() is not None
            if not ended and time.monotonic() > deadline:
                confined.stop(f"time ran out after {timeout:g} s (`timeout`)")
            if total > _MOST_OUTPUT:
                confined.stop(f"it printed more than {_MOST_OUTPUT // MIB} MiB")
                break
            if not poll.poll(0 if ended else 50):
                if ended:  # A stray child may hold the pipe open.
                    break
            elif chunk := os.read(pipe.fileno(), _KEPT_BYTES):
                room = _KEPT_BYTES - len(head)
                head, tail = head + chunk[:room], (tail + chunk[room:])[-_KEPT_BYTES:]
                total += len(chunk)
            elif ended:
                break
            else:
                with suppress(subprocess.TimeoutExpired):
                    confined.process.wait(0.05)
    gap = b"\n[...]\n" if total > len(head) + len(tail) else b""
    return (head + gap + tail).decode(errors="replace")
