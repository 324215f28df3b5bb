"""The sandbox on macOS. Seatbelt can't mount, so a command runs at the copy's own path."""

import os
import subprocess
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from moot.sandbox.cell import Cell
from moot.sandbox.process import MIB, Confined, Load
from moot.sandbox.settings import RunSettings
from moot.sandbox.view import View

CURE = "Seatbelt can't start inside another sandbox; run moot outside it, or set `wrapper` in [run]"
# No rule allows the network, so loopback is closed too: here it is the machine's own.
_PROFILE = """(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow ipc-posix-sem)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.maxproc" "kern.version"
    "kern.usrstack64" "kern.secure_kernel" "sysctl.proc_cputype" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow sysctl-read (sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp."))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow pseudo-tty)
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx")
  (require-all (regex #"^/dev/ttys[0-9]+") (extension "com.apple.sandbox.pty")))
(allow file-read-metadata)
(allow file-read* file-map-executable
  (literal "/") (subpath "/System/Library") (subpath "/System/Cryptexes")
  (subpath "/System/Volumes/Preboot/Cryptexes") (subpath "/Library/Apple")
  (subpath "/Library/Developer/CommandLineTools") (subpath "/Applications/Xcode.app")
  (subpath "/Library/Frameworks") (subpath "/Library/Java") (subpath "/private/var/select")
  (subpath "/private/var/db/timezone") (subpath "/private/var/db/dyld")
  (literal "/dev/random" "/dev/urandom" "/dev/zero"))
(allow file-read* file-write-data (literal "/dev/null") (subpath "/dev/fd"))
(allow file-read* file-write* file-map-executable
  (subpath (param "COPY")) (subpath (param "HOME")) (subpath (param "TMP")))
"""
_LIMITS = 'ulimit -c 0; ulimit -f {blocks}; exec "$@"'


class Seatbelt(Confined):
    def __init__(
        self, arguments: Sequence[str], cell: Cell, view: View, limits: RunSettings, **options: Any
    ) -> None:
        _link(cell, view)
        env = {name: _moved(value, view.root, cell.copy) for name, value in view.env.items()}
        # An editable install names the work tree, which can't be read.
        first = [env.get("PYTHONPATH"), cell.copy / "src", cell.copy]
        env |= {"PYTHONPATH": os.pathsep.join(str(folder) for folder in first if folder)}
        env |= {"HOME": str(cell.home), "TMPDIR": str(cell.tmp)}
        shell = ["/bin/sh", "-c", _LIMITS.format(blocks=2 * limits.disk * MIB // 512), "sh"]
        line = [*command_line(cell, view), "/usr/bin/env", *map("=".join, env.items())]
        super().__init__([*line, *shell, *arguments], {}, cwd=cell.copy, **options)

    def loads(self) -> Iterator[Load]:
        table = subprocess.run(["/bin/ps", "-Ao", "pgid=,rss="], capture_output=True, check=False)
        for group, size in map(bytes.split, table.stdout.splitlines()):
            if int(group) == self.process.pid:
                yield Load(1024 * int(size))


def command_line(cell: Cell, view: View) -> list[str]:
    """Paths are parameters, so that no name can be read as a rule. The last matching rule wins."""
    paths = {"COPY": cell.copy, "HOME": cell.home, "TMP": cell.tmp}
    rules = [_PROFILE]
    outside = [path for path in view.readable if not path.is_relative_to(view.root)]
    inside = [path for path in view.readable if path.is_relative_to(view.root)]
    allow, deny = "allow file-read* file-map-executable", "deny file-read-data"
    steps = ((allow, outside), (deny, [view.root]), (allow, inside), (deny, view.hidden))
    for action, group in steps:
        for path in group:
            name = f"PATH_{len(paths)}"
            paths[name] = path
            rules.append(f'({action} (subpath (param "{name}")))')
    parameters = [f"-D{name}={path.resolve()}" for name, path in paths.items()]
    return ["/usr/bin/sandbox-exec", "-p", "\n".join(rules), *parameters, "--"]


def _link(cell: Cell, view: View) -> None:
    """Put links to the readable paths where programs look for them."""
    for path in view.readable:
        places = ((view.root, cell.copy), (view.home, cell.home))
        moved = (new / path.relative_to(old) for old, new in places if old in path.parents)
        if (link := next(moved, None)) and not os.path.lexists(link):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)


def _moved(value: str, root: Path, copy: Path) -> str:
    return os.pathsep.join(
        str(copy / Path(part).relative_to(root)) if Path(part).is_relative_to(root) else part
        for part in value.split(os.pathsep)
    )
