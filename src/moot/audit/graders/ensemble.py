"""Several graders as one."""

from collections.abc import Callable, Sequence

from moot.audit.graders.base import Grader, Score, Task, Traits, Unscored
from moot.audit.graders.bench import average
from moot.audit.graders.calibrate import Calibration


class Ensemble:
    """Each member is scaled so that a right answer scores 1, or the largest scale would rule."""

    def __init__(
        self,
        name: str,
        combine: Callable[[Sequence[float]], float],
        members: Sequence[tuple[Grader, Calibration]],
    ) -> None:
        self.name = name
        self._combine, self._members = combine, members
        traits = [grader.traits for grader, _ in members]
        self.traits = Traits(
            reads_prose=all(each.reads_prose for each in traits),
            reads_task=any(each.reads_task for each in traits),
            literals=tuple(dict.fromkeys(text for each in traits for text in each.literals)),
        )

    @property
    def slow(self) -> bool:
        return any(grader.slow for grader, _ in self._members)

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        columns = [_scaled(*member, task, replies) for member in self._members]
        return [self._together(scores) for scores in zip(*columns, strict=True)]

    def _together(self, scores: Sequence[Score]) -> Score:
        failures = [each for each in scores if isinstance(each, Unscored)]
        values = [each for each in scores if not isinstance(each, Unscored)]
        return failures[0] if failures else self._combine(values)


def _scaled(
    grader: Grader, calibration: Calibration, task: Task, replies: Sequence[str]
) -> list[Score]:
    right = average(calibration.trial.right)
    zero = right - calibration.gap if calibration.floor is None else calibration.floor
    return [
        score if isinstance(score, Unscored) else (score - zero) / (right - zero)
        for score in grader.score(calibration.call.adapt(task), replies)
    ]
