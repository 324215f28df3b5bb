"""A sandbox that the user names, such as a container."""

import os
import re
import signal
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from math import ceil
from typing import Any

from moot.sandbox.cell import Cell
from moot.sandbox.process import Confined
from moot.sandbox.settings import RunSettings
from moot.sandbox.view import View

CURE = "mend `wrapper` in [run] (see docs/run.md)"
_CLIENT_VARIABLES = "PATH HOME XDG_RUNTIME_DIR DOCKER_HOST DOCKER_CONTEXT CONTAINER_HOST"
# For a container's client to pass a signal on.
_GRACE_SECONDS = 1


class Wrapper(Confined):
    def __init__(
        self, arguments: Sequence[str], cell: Cell, view: View, limits: RunSettings, **options: Any
    ) -> None:
        values = {
            "{copy}": str(cell.copy),
            "{repo}": str(view.root),
            "{user}": f"{os.getuid()}:{os.getgid()}",
            "{timeout}": str(ceil(limits.timeout) + _GRACE_SECONDS),
        }
        line = [re.sub(r"\{\w+\}", lambda m: values.get(m[0], m[0]), w) for w in limits.wrapper]
        line += ["env", *(f"{name}={value}" for name, value in view.env.items()), *arguments]
        env = {name: os.environ[name] for name in _CLIENT_VARIABLES.split() if name in os.environ}
        # Not started in the copy, where a relative name would be a program of the change's.
        super().__init__(line, env, cwd=cell.scratch, **options)

    def kill(self) -> None:
        # A container's client passes this signal on. Killed, it would leave the container running.
        self.signal_group(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_GRACE_SECONDS)
        super().kill()
