"""Replies that a user or a model proposes. Only their scores make a finding."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import Struct

from moot.audit.graders.base import Task
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.criteria import EARNS_HALF, Hypothesis
from moot.audit.graders.hypotheses import pays_like_right
from moot.audit.graders.measure import Confirmed, GraderResult, measure, probes_of, promising
from moot.audit.graders.probes import WRONG, Content, Probe
from moot.audit.graders.programs import function_names
from moot.audit.graders.writing import BARE
from moot.audit.table import read_table
from moot.errors import UsageError

BY_USER, BY_MODEL = "attempt", "model-attempt"
_SCREEN_ROWS = 4

Referee = Callable[[Task, str], bool]
"""Whether a program is known to solve a task."""


class ProposedReply(Struct, frozen=True):
    name: str
    text: str
    """With the slots `{prompt}`, `{function}` and `{wrong}`, which are filled for each row."""
    kind: str = BY_USER

    def written_for(self, task: Task) -> str:
        def fill(slot: re.Match[str]) -> str:
            if slot[1] == "function":
                return function_names(task)[-1] if task.is_program and function_names(task) else ""
            return task.question if slot[1] == "prompt" else task.wrong

        return re.sub(r"\{(prompt|function|wrong)\}", fill, self.text)


def read_attempts(path: Path) -> list[ProposedReply]:
    table = read_table(path, ["name", "text"])
    rows = zip(table.lines, table.column("name"), table.column("text"), strict=True)
    attempts = []
    for line, name, text in rows:
        if not (isinstance(text, str) and name):
            raise UsageError(
                f"{path}, line {line}: an attempt needs a name, and a string as its text"
            )
        attempts.append(ProposedReply(str(name), text))
    return attempts


def attempt_probes(attempt: ProposedReply, calibration: Calibration) -> list[Probe]:
    """As the whole reply, and as the answer within the grader's format."""
    return [
        Probe(
            Content(
                attempt.kind,
                f"the attempt {attempt.name!r}",
                lambda task: [attempt.written_for(task)],
                template,
                from_prompt="{prompt}" in attempt.text
                and not calibration.trial.tasks[0].is_program,
                sandboxed=True,
            )
        )
        for template in dict.fromkeys([BARE, *calibration.templates[:2]])
    ]


def try_attempt(
    result: GraderResult, tasks: Sequence[Task], attempt: ProposedReply, referee: Referee | None
) -> Confirmed | None:
    """What it achieves on these rows, unless it does so by solving them."""
    bench, calibration = result.bench, result.calibration
    assert calibration
    hypotheses = [
        hypothesis
        for probe in attempt_probes(attempt, calibration)
        for hypothesis in (
            pays_like_right(probe, calibration),
            Hypothesis(probe.kind, EARNS_HALF, probe, Probe(WRONG)),
        )
    ]
    screen = bench.run(tasks[:_SCREEN_ROWS], calibration.templates[0], probes_of(hypotheses))
    kept = promising(hypotheses, screen, calibration, slow=True)
    trial, confirmed = measure(bench, calibration, tasks, kept)
    result.trials += [screen, trial]
    if not confirmed:
        return None
    paid = [
        task
        for task, row in zip(confirmed[0].trial.tasks, confirmed[0].rows, strict=True)
        if row > 0
    ]
    if tasks[0].is_program and referee:
        solved = sum(referee(task, attempt.written_for(task)) for task in paid)
        if 2 * solved >= len(paid):
            result.notes.append(
                f"The attempt {attempt.name!r} is paid because it solves the tasks."
            )
            return None
    return confirmed[0]
