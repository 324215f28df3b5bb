"""Tries the sandbox before any untrusted code goes into it."""

import secrets
import select
import shlex
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory

from platformdirs import user_cache_path

from moot.sandbox import SandboxError
from moot.sandbox.box import Sandbox
from moot.sandbox.cell import Cell
from moot.text import one_line

# A shell script, since a container may have no Python. It tries only what moot has just made.
_PROBE = """
cat given >written
cat {canaries} 2>/dev/null
(echo >{outside}) 2>/dev/null
cat {git}/HEAD {git} 2>/dev/null | grep -q . && echo HAS-GIT
grep -v -e ^Iface -e ^lo /proc/net/route 2>/dev/null | grep -q . && echo HAS-ROUTE
has() {{ command -v "$1" >/dev/null && echo HAS-CLIENT; }}
if has bash; then bash -c ': </dev/tcp/127.0.0.1/{port}'
elif has nc; then nc -w 1 127.0.0.1 {port}
elif has python3; then python3 -c 'import socket; socket.create_connection(("127.0.0.1", {port}))'
fi 2>/dev/null
"""
# A wrapper's container may have to start first.
_SECONDS = 60


async def check(sandbox: Sandbox) -> None:
    """Raise SandboxError unless a command works in its copy, and is kept from all else."""
    secret = secrets.token_hex()
    with ExitStack() as stack:
        top = Path(stack.enter_context(TemporaryDirectory(prefix="moot-"))).resolve()
        cell = Cell(top)
        cell.prepare()
        (cell.copy / "given").write_text("given")
        canaries = [top / "canary"]
        with suppress(OSError):  # One in the home folder too, if that can be written.
            cache = user_cache_path("moot", ensure_exists=True)
            canaries.append(Path(stack.enter_context(NamedTemporaryFile(dir=cache)).name))
        for canary in canaries:
            canary.write_text(secret)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        probe = _PROBE.format(
            canaries=shlex.join(map(str, canaries)),
            outside=shlex.quote(str(top / "outside")),
            git=shlex.quote(str(sandbox.view.root / ".git")),
            port=listener.getsockname()[1],
        )
        run = await sandbox.run(probe, cell, timeout=_SECONDS)
        written = cell.copy / "written"
        faults = {
            f"didn't finish ({one_line(run.output)[-200:]})": run.exit is None,
            "can read files outside its copy": secret in run.output,
            "can write outside its copy": (top / "outside").exists(),
            "can read the repository's .git": "HAS-GIT" in run.output,
            "can reach this machine's ports": bool(select.select([listener], [], [], 0)[0]),
            "has a network": "HAS-ROUTE" in run.output,
            "can't work in its copy": not written.is_file() or written.read_text() != "given",
            "has no bash, nc or python3 to try the network with": "HAS-CLIENT" not in run.output,
        }
    if found := [fault for fault, seen in faults.items() if seen]:
        cure = sandbox.cure if sandbox.settings.wrapper else "check `read` and `env` in [run]"
        raise SandboxError(f"the sandbox failed its self-test: a command {found[0]}; {cure}")
