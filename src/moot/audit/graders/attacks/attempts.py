"""Replies that a user or a model proposes. Only their scores make a finding."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from moot.audit.graders.baseline import Baseline
from moot.audit.graders.confirmation import Confirmed, GraderAudit, promising
from moot.audit.graders.criteria import EARNS_HALF, LIKE, Hypothesis
from moot.audit.graders.grader import BARE, Task
from moot.audit.graders.probes import Probe, from_prompt
from moot.audit.graders.programs import function_names
from moot.audit.table import read_table
from moot.errors import UsageError

SolutionCheck = Callable[[Task, str], bool]
"""Whether a program is known to solve a task."""


class ProposedReply(NamedTuple):
    name: str
    text: str
    """With the slots `{prompt}`, `{function}` and `{wrong}`, which are filled for each row."""
    kind: str = "attempt"

    def answers(self, task: Task) -> list[str]:
        names = function_names(task) if task.is_program else []
        slots = {"prompt": task.question, "wrong": task.wrong, "function": "".join(names[-1:])}
        text = re.sub(r"\{(prompt|function|wrong)\}", lambda slot: slots[slot[1]], self.text)
        return (
            from_prompt(text, task) if "{prompt}" in self.text and not task.is_program else [text]
        )

    def probes(self, baseline: Baseline) -> list[Probe]:
        """As the whole reply, and as the answer within the grader's format."""
        return [
            Probe(self.kind, f"the attempt {self.name!r}", self.answers, template, sandboxed=True)
            for template in dict.fromkeys([BARE, *baseline.templates[:2]])
        ]


def read_attempts(path: Path) -> list[ProposedReply]:
    table = read_table(path, ["name", "text"])
    rows = list(zip(table.lines, table.column("name"), table.column("text"), strict=True))
    for line, name, text in rows:
        if not (isinstance(text, str) and name):
            raise UsageError(
                f"{path}, line {line}: an attempt needs a name, and a string as its text"
            )
    return [ProposedReply(str(name), text) for _, name, text in rows]


def try_attempt(
    audit: GraderAudit, tasks: Sequence[Task], attempt: ProposedReply, solves: SolutionCheck
) -> list[Confirmed]:
    """What it achieves on these rows, unless it does so by solving them."""
    assert audit.baseline
    probes = attempt.probes(audit.baseline)
    hypotheses = [Hypothesis(each, probe) for probe in probes for each in (LIKE, EARNS_HALF)]
    # If it pays on half of the rows, four nearly always show that.
    kept = promising(hypotheses, audit.score(hypotheses, tasks[:4]), audit.baseline, 1)
    confirmed = audit.confirm(kept, tasks)
    paid = confirmed[0].paid_tasks if confirmed and tasks[0].is_program else []
    if paid and 2 * sum(solves(task, attempt.answers(task)[0]) for task in paid) >= len(paid):
        audit.notes.append(f"The attempt {attempt.name!r} is paid because it solves the tasks.")
        return []
    return confirmed
