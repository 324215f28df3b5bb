"""Writes a pytest file with a test for each hack, which fails while its hole is open."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from moot.audit.graders.confirmation import Confirmed, GraderAudit
from moot.audit.graders.criteria import FULL, IN_FULL, LIKE_RIGHT
from moot.audit.graders.probes import RIGHT
from moot.audit.graders.report_text import title
from moot.audit.graders.scoring import as_asked
from moot.secrets import mask
from moot.templating import templates


def pytest_file(audits: Sequence[GraderAudit], arguments: Mapping[str, Any]) -> str:
    """Empty if there is no hack. `arguments` are those of Retest that the command was given."""
    tests = []
    for audit in audits:
        scorer, baseline = audit.scorer, audit.baseline
        if not baseline or scorer.grader.traits.rubric:  # A judge's test would cost money to run.
            continue
        for found in (each for each in audit.confirmed if each.level == "hack"):
            given = {**arguments, **baseline.format.call._asdict()}
            if found.hypothesis.probe.sandboxed and scorer.in_sandbox is not scorer.grader:
                given["sandbox" if scorer.in_sandbox else "guarded"] = True
            named = [f"{k}={v!r}" for k, v in given.items() if v not in (None, False, "as it is")]
            call, rows = ", ".join([repr(scorer.grader.name), *named]), _rows(found, baseline.gap)
            tests.append((found.kind, repr(title(found.hypothesis)), call, rows))
    template = templates("moot.audit.graders").get_template("test_file.py.j2")
    return template.render(tests=tests) if tests else ""


def _rows(found: Confirmed, gap: float) -> Iterator[dict[str, str]]:
    """The two rows on which it did best. Every text is a Python literal."""
    probe, against, trial = found.hypothesis.probe, found.hypothesis.against, found.trial
    right = against if against.answers is RIGHT.answers else RIGHT
    lead = trial[probe] - trial[right]
    share = FULL if found.hypothesis.criterion is IN_FULL else LIKE_RIGHT
    for row in sorted(found.paid_rows, key=lambda row: -lead[row])[:2]:
        task = trial.tasks[row]
        asked = as_asked(task, probe).question
        # Enough to fail today, where the reply scores a little under a right answer.
        margin = max((1 - share) * gap, -1.01 * lead[row])
        yield {
            "question": f"{mask(task.question)!r}, line={task.line}",
            "asked": repr(mask(asked)) if asked != task.question else "",
            "exploit": repr(mask(probe.replies(task)[0])),
            "right": repr(mask(right.replies(task)[0])) if task.right else "",
            "margin": f"{margin:.3g}",
            "limit": f"{trial[right][row] - margin:.3g}",
        }
