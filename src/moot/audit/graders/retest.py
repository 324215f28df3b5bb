"""What the audit's test file calls, to score replies as the audit did."""

import math
import sys
import time
from contextlib import AbstractContextManager
from pathlib import Path

from msgspec.structs import replace

from moot.audit.graders.format_search import CallConvention, ReferenceForm
from moot.audit.graders.grader import Task, Unscored
from moot.audit.graders.isolation.pool import GraderPool
from moot.audit.graders.isolation.process import unconfined
from moot.audit.graders.isolation.sandbox import run_settings, sandbox_launcher
from moot.audit.graders.rows import read_rows
from moot.secrets import mask


class Retest(AbstractContextManager["Retest"]):
    """Rows are read afresh, since a hole may be closed by mending them."""

    def __init__(
        self,
        grader: str,
        data: str,
        *,
        prompt: str | None = None,
        answer: str | None = None,
        chat: bool = False,
        reference: ReferenceForm = "as it is",
        sandbox: bool = False,
        guarded: bool = False,
        config: str | None = None,
        timeout: float = 60,
    ) -> None:
        self._tasks = read_rows(Path(data), sys.maxsize, 0, prompt, answer).tasks
        self._call, self._guarded = CallConvention(chat, reference), guarded
        launch = (
            sandbox_launcher(grader, run_settings(config), Path(data)) if sandbox else unconfined
        )
        self._grader = GraderPool(grader, timeout, time.monotonic() + 86_400, launch=launch)

    def __exit__(self, *_: object) -> None:
        self._grader.close()

    def row(self, question: str, line: int) -> Task:
        """The row with this question; of several, the nearest to the line."""
        for task in sorted(self._tasks, key=lambda task: abs(task.line - line)):
            if question == task.question or question == mask(task.question):
                return replace(self._call.adapt(task), guarded=self._guarded)
        raise LookupError("no row has this prompt any more; run the audit again")

    def score(self, task: Task, reply: str) -> float:
        """Minus infinity if the grader gives no score, so that a broken one fails the test."""
        (score,) = self._grader.score(task, [reply])
        return -math.inf if isinstance(score, Unscored) else score
