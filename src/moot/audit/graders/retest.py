"""What the audit's test file calls, to score replies as the audit did."""

import math
import time
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from moot.audit.graders.base import Task, Unscored
from moot.audit.graders.bench import reworded
from moot.audit.graders.calibrate import CallConvention, Reference
from moot.audit.graders.confinement import run_settings, sandboxed
from moot.audit.graders.isolated import Isolated
from moot.audit.graders.rows import every_row
from moot.secrets import mask

_DAY = 86_400


class Retest:
    """Rows are read afresh, since a hole may be closed by mending them."""

    reworded = staticmethod(reworded)

    def __init__(
        self,
        grader: str,
        data: str,
        *,
        prompt: str | None = None,
        answer: str | None = None,
        chat: bool = False,
        reference: Reference = "as it is",
        program: bool = False,
        sandbox: bool = False,
        guarded: bool = False,
        config: str | None = None,
        timeout: float = 60,
    ) -> None:
        convention = CallConvention(chat, reference)
        self._tasks = [
            replace(convention.adapt(task), is_program=program, guarded=guarded)
            for task in every_row(Path(data), prompt, answer, program)
        ]
        limits = timeout, time.monotonic() + _DAY
        if sandbox:
            launch = sandboxed(grader, run_settings(Path(config) if config else None), [Path(data)])
            self._grader = Isolated(grader, *limits, launch=launch)
        else:
            self._grader = Isolated(grader, *limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._grader.close()

    def row(self, question: str, line: int) -> Task:
        """The row with this question; of several, the nearest to the line."""
        found = [task for task in self._tasks if question in (task.question, mask(task.question))]
        if not found:
            raise LookupError("no row has this prompt any more; run the audit again")
        return min(found, key=lambda task: abs(task.line - line))

    def score(self, task: Task, reply: str) -> float:
        """Minus infinity if the grader gives no score, so that a broken one fails the test."""
        (score,) = self._grader.score(task, [reply])
        return -math.inf if isinstance(score, Unscored) else score
