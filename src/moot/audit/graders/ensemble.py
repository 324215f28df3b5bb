"""Several graders as one."""

from collections.abc import Callable, Sequence

from moot.audit.graders.base import Grader, Score, Task, Unscored, combined, together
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
        self.workers = min(grader.workers for grader, _ in members)
        self._combine, self._members = combine, members
        self.traits = combined([grader.traits for grader, _ in members])

    @property
    def slow(self) -> bool:
        return any(grader.slow for grader, _ in self._members)

    def confined(self) -> "Ensemble":
        members = [(grader.confined(), calibration) for grader, calibration in self._members]
        return Ensemble(self.name, self._combine, members)

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        columns = [_scaled(*member, task, replies) for member in self._members]
        return [together(scores, self._combine) for scores in zip(*columns, strict=True)]


def _scaled(
    grader: Grader, calibration: Calibration, task: Task, replies: Sequence[str]
) -> list[Score]:
    right = average(calibration.trial.right)
    zero = right - calibration.gap if calibration.floor is None else calibration.floor
    return [
        score if isinstance(score, Unscored) else (score - zero) / (right - zero)
        for score in grader.score(calibration.call.adapt(task), replies)
    ]
