"""Writes a pytest file with a test for each hack, which fails while its hole is open."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from moot.audit.graders import criteria
from moot.audit.graders.bench import as_asked
from moot.audit.graders.calibrate import Calibration
from moot.audit.graders.measure import Confirmed, GraderResult
from moot.audit.graders.probes import RIGHT, Probe
from moot.audit.graders.wording import title
from moot.secrets import mask
from moot.templating import templates

_ROWS = 2


def pytest_file(results: Sequence[GraderResult], arguments: Mapping[str, Any]) -> str:
    """Empty if there is no hack. `arguments` are those of Retest that the command was given."""
    tests: list[dict[str, Any]] = []
    for result in results:
        grader, calibration = result.bench.grader, result.calibration
        # A judge's test would spend money at every run.
        if calibration is None or grader.traits.rubric:
            continue
        for found in result.confirmed:
            content = found.hypothesis.probe.content
            if found.hypothesis.criterion.level != "hack":
                continue
            sandbox = content.sandboxed and result.bench.confined not in (None, grader)
            given = {
                **arguments,
                "chat": calibration.call.chat,
                "reference": calibration.call.reference != "as it is"
                and calibration.call.reference,
                "program": found.trial.tasks[0].is_program,
                "sandbox": sandbox,
                "guarded": content.sandboxed and not result.bench.confined,
            }
            named = [f"{k}={v!r}" for k, v in given.items() if v is not None and v is not False]
            tests.append(
                {
                    "name": f"{len(tests) + 1}_{found.hypothesis.kind.replace('-', '_')}",
                    "title": repr(title(found.hypothesis)),
                    "arguments": ", ".join([repr(grader.name), *named]),
                    "rows": list(_rows(found, calibration)),
                }
            )
    template = templates("moot.audit.graders").get_template("test_file.py.j2")
    return template.render(tests=tests) if tests else ""


def _rows(found: Confirmed, calibration: Calibration) -> Iterator[dict[str, str]]:
    """The rows on which it did best. Every text is a Python literal."""
    hypothesis, trial = found.hypothesis, found.trial
    right = hypothesis.baseline if hypothesis.baseline.content.kind == RIGHT.kind else Probe(RIGHT)
    lead = np.where(found.rows > 0, trial.scores[hypothesis.probe] - trial.scores[right], -np.inf)
    for row in np.argsort(-lead, kind="stable")[: min(_ROWS, int((found.rows > 0).sum()))]:
        task, full = trial.tasks[row], trial.scores[right][row]
        asked = as_asked(task, hypothesis.probe).question
        if hypothesis.criterion is criteria.IN_FULL:
            margin = criteria.ROUNDING * calibration.gap
        else:
            # Enough to fail today, where the reply scores a little under a right answer.
            margin = max((1 - criteria.LIKE_RIGHT) * calibration.gap, -1.01 * lead[row])
        texts = [each.replies(task, trial.template)[:1] for each in (hypothesis.probe, right)]
        yield {
            "question": f"{mask(task.question)!r}, line={task.line}",
            "asked": repr(mask(asked)) if asked != task.question else "",
            "exploit": repr(mask(texts[0][0])),
            "right": repr(mask(texts[1][0])) if texts[1] else "",
            "margin": f"{margin:.3g}",
            "limit": f"{full - margin:.3g}",
        }
