"""The sandbox on Linux. It keeps to the options of bubblewrap 0.6, which Ubuntu 22.04 has."""

import json
import os
import re
import shutil
import signal
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp
from typing import Any

from moot.sandbox import SandboxError, seccomp
from moot.sandbox.cell import Cell
from moot.sandbox.process import MIB, THREADS_PER_PROCESS, Confined, Load, disk_bytes
from moot.sandbox.settings import RunSettings
from moot.sandbox.view import View

CURE = (
    "it needs user namespaces: on Ubuntu 24.04 run "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`; in a container, "
    "see docs/run.md"
)
_OPTIONS = "--unshare-all --unshare-user --cap-drop ALL --die-with-parent --new-session --as-pid-1"
# The shell stays as process 1. The kernel ends all the others before it reports that one's exit.
# The kernel's limits are a backstop, set above the watch's, which can say what happened.
_FIRST_PROCESS = """
    echo 1000 >/proc/self/oom_score_adj
    {{ ulimit -c 0; ulimit -f {blocks}; ulimit -u {tasks} || ulimit -p {tasks}; }} 2>/dev/null
    "$@"; exit
"""
_NULL = Path(os.devnull)
_STATUS = re.compile(rb"^(RssAnon|RssShmem|VmSwap|Threads):\s+(\d+)", re.MULTILINE)


def find(root: Path) -> str:
    """The program, but never one that the repository has put on PATH."""
    folders = (Path(folder) for folder in os.get_exec_path())
    trusted = [str(f) for f in folders if f.is_absolute() and not f.is_relative_to(root)]
    if found := shutil.which("bwrap", path=os.pathsep.join(trusted)):
        return found
    raise SandboxError(
        "[run] needs bubblewrap, which is not installed; run `sudo apt install bubblewrap` "
        "(or dnf, or pacman), or review with --no-run"
    )


class Bubblewrap(Confined):
    def __init__(
        self, arguments: Sequence[str], cell: Cell, view: View, limits: RunSettings, **options: Any
    ) -> None:
        # Before Linux 5.14, the limit on tasks counts those outside the sandbox too.
        running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
        tasks = running + (THREADS_PER_PROCESS + 1) * limits.processes
        first = _FIRST_PROCESS.format(blocks=2 * limits.disk * MIB // 512, tasks=tasks)
        line = [find(view.root), *_OPTIONS.split(), *_mounts(cell, view), "--chdir", str(view.root)]
        # bubblewrap itself runs outside, so it gets no variable such as LD_PRELOAD.
        for name, value in {"HOME": str(view.home), "TMPDIR": "/tmp", **view.env}.items():
            line += ["--setenv", name, value]
        reading, writing = os.pipe()
        with os.fdopen(reading) as info:
            with os.fdopen(writing), TemporaryFile() as rules:
                rules.write(seccomp.program())
                rules.seek(0)
                line += ["--seccomp", str(rules.fileno()), "--info-fd", str(writing)]
                line += ["--", "/bin/sh", "-c", first, "sh", *arguments]
                kept = (*options.pop("pass_fds", ()), rules.fileno(), writing)
                super().__init__(line, {}, pass_fds=kept, **options)
            self._first: int | None = json.loads(info.read() or "{}").get("child-pid")

    def kill(self) -> None:
        if self._first and self.process.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._first, signal.SIGKILL)

    def loads(self) -> Iterator[Load]:
        for folder in self._processes():
            with suppress(OSError):
                status = {k: int(n) for k, n in _STATUS.findall((folder / "status").read_bytes())}
                threads = status.pop(b"Threads", 1)
                yield Load(1024 * sum(status.values()), threads)

    def unlinked_bytes(self) -> int:
        sizes = {}
        for folder in self._processes():
            with suppress(FileNotFoundError, ProcessLookupError):
                for descriptor in (folder / "fd").iterdir():
                    with suppress(FileNotFoundError):
                        if (status := descriptor.stat()).st_nlink == 0:
                            sizes[status.st_dev, status.st_ino] = disk_bytes(status)
        return sum(sizes.values())

    def _processes(self) -> list[Path]:
        inner = Path(f"/proc/{self._first}/root/proc")
        with suppress(OSError):
            # Until bubblewrap has set up, this is still the machine's own /proc.
            if inner.stat().st_dev != Path("/proc").stat().st_dev:
                return [folder for folder in inner.iterdir() if folder.name.isdigit()]
        return []


def _mounts(cell: Cell, view: View) -> list[str]:
    """Every writable place is in the cell, where it can be measured."""

    def empty() -> Path:
        return Path(mkdtemp(dir=cell.scratch))

    mounts = [("--bind", cell.tmp, Path("/tmp")), ("--bind", empty(), Path("/dev/shm"))]
    mounts += [("--bind", cell.home, view.home)]
    mounts += [("--ro-bind", path, path) for path in view.readable]
    mounts += [("--bind", cell.copy, view.root)]
    for path in view.hidden:
        mounts += [("--bind", empty(), path) if path.is_dir() else ("--dev-bind", _NULL, path)]
    mounts.sort(key=lambda mount: len(mount[2].parts))
    words = [str(word) for mount in mounts for word in mount]
    return ["--proc", "/proc", "--dev", "/dev", *words, "--remount-ro", "/dev", "--remount-ro", "/"]
