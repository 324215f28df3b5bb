"""Runs someone else's program: no shell, no secrets, bounded output, and nothing left behind."""

import asyncio
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import webencodings
from msgspec import Struct

from moot.errors import UsageError
from moot.models.base import MAX_REPLY_BYTES, SeatError, Seating, Usage, excerpt, hide
from moot.text import one_line

_LONGEST_POLL = 0.02
"""In seconds: too short to notice, and a runaway program writes little meanwhile."""
# A list of what may pass, since secrets go by any name.
_HARMLESS_VARIABLES = """
    PATH HOME USER LOGNAME SHELL TMPDIR TZ LANG LANGUAGE LC_ALL LC_CTYPE LD_LIBRARY_PATH
    XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME XDG_STATE_HOME XDG_RUNTIME_DIR
    HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy
    SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE NODE_EXTRA_CA_CERTS
    VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYENV_ROOT PYENV_VERSION NODE_PATH NVM_DIR VOLTA_HOME
    JAVA_HOME GOPATH GOROOT CARGO_HOME RUSTUP_HOME GEM_HOME GEM_PATH ASDF_DATA_DIR
    SYSTEMROOT COMSPEC PATHEXT TEMP TMP USERPROFILE APPDATA LOCALAPPDATA
"""


class Finished(Struct, frozen=True):
    code: int
    out: str
    err: str
    read_input: bool = False

    @property
    def complaint(self) -> str:
        """Why it failed: some programs say so first, and others after a stack trace."""
        lines = (self.err.strip() or self.out.strip()).splitlines()
        text = one_line(" ".join(line for line in lines if not line.startswith("    ")))
        if len(text) > 230:  # Both ends must fit in an `excerpt`.
            text = f"{excerpt(text, 110)} {text[-115:].partition(' ')[2]}"
        return text or "it printed nothing"


def visible(environ: Mapping[str, str], extra: Iterable[str]) -> dict[str, str]:
    """The variables that a program gets: the harmless ones, and `extra`."""
    names = [*_HARMLESS_VARIABLES.split(), *extra]
    return {name: environ[name] for name in names if name in environ}


def is_secret(variable: str) -> bool:
    return bool(re.search("(?i)KEY|TOKEN|SECRET|PASS", variable))


def find(program: str, seating: Seating, cure: str) -> str:
    """The program's absolute path."""
    if found := shutil.which(program, path=seating.environ.get("PATH", "")):
        return str(Path(found).absolute())
    if " " in program:
        cure = "no shell runs it, so give each argument as its own item of the list"
    raise UsageError(f"{seating.name} needs the program {program!r}, which is not on PATH; {cure}")


async def run(
    arguments: Sequence[str], stdin: str, folder: Path, environ: Mapping[str, str]
) -> Finished:
    """What the program printed, without its keys. Cancelling ends its whole process group."""
    name = Path(arguments[0]).name
    secrets = [value for key, value in environ.items() if is_secret(key)]
    # Files, not pipes: a pipe stays open for as long as any stray child holds it.
    with TemporaryFile() as feed, TemporaryFile() as out, TemporaryFile() as err:
        feed.write(stdin.encode(errors="replace"))
        feed.seek(0)
        try:
            process = subprocess.Popen(
                arguments,
                stdin=feed,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=environ,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise SeatError(f"can't run {name}: {error}", usage=Usage()) from error
        try:
            started = time.monotonic()
            while True:
                code = process.poll()
                if sum(os.fstat(file.fileno()).st_size for file in (out, err)) > MAX_REPLY_BYTES:
                    raise SeatError(f"{name} printed more than {MAX_REPLY_BYTES >> 20} MiB")
                if code is not None:
                    break
                # A fast linter is not kept waiting for more than a tenth of its own time.
                await asyncio.sleep(min((time.monotonic() - started) / 10, _LONGEST_POLL))
        finally:
            _end(process)
        read_input = os.lseek(feed.fileno(), 0, os.SEEK_CUR) > 0  # the position is shared
        return Finished(code, hide(_text(out), secrets), hide(_text(err), secrets), read_input)


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    text: str = webencodings.decode(file.read(MAX_REPLY_BYTES), "utf-8")[0]
    return text


def _end(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        # macOS says "not permitted" for a group that has only dead members.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()
