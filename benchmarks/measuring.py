"""Runs a command, and gives its time and peak memory."""

import os
import subprocess
import sys
from typing import NamedTuple

# A child's peak is never less than its parent's size, so a small parent starts it.
_PARENT = """
import os, sys, time
started = time.perf_counter()
to_stderr = [(os.POSIX_SPAWN_DUP2, 2, 1)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=to_stderr)
_, status, usage = os.wait4(child, 0)
seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
print(os.waitstatus_to_exitcode(status), seconds, cpu, usage.ru_maxrss)
"""


class Usage(NamedTuple):
    code: int
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Of the largest process."""
    output: str


def measured(command, folder=None):
    parent = [sys.executable, "-S", "-c", _PARENT, *command]
    # An installed program doesn't compile its modules at every start.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    done = subprocess.run(parent, cwd=folder, env=environment, capture_output=True, check=True)
    code, seconds, cpu, peak = map(float, done.stdout.split())
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(int(code), seconds, cpu, megabytes, done.stderr.decode(errors="replace"))
