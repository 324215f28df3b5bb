"""Several graders as one."""

from collections.abc import Callable, Sequence

from moot.audit.graders.baseline import Baseline
from moot.audit.graders.grader import Grader, Score, Task, Unscored, combined_score, combined_traits
from moot.audit.graders.scoring import average


class Ensemble:
    """Each member is scaled so that a right answer scores 1, or the largest scale would rule."""

    def __init__(
        self,
        name: str,
        combine: Callable[[Sequence[float]], float],
        members: Sequence[tuple[Grader, Baseline]],
    ) -> None:
        self.name = name
        self.workers = min(grader.workers for grader, _ in members)
        self._combine, self._members = combine, members
        self.traits = combined_traits([grader.traits for grader, _ in members])

    @property
    def slow(self) -> bool:
        return any(grader.slow for grader, _ in self._members)

    def sandboxed(self) -> "Ensemble":
        members = [(grader.sandboxed(), baseline) for grader, baseline in self._members]
        return Ensemble(self.name, self._combine, members)

    def score(self, task: Task, replies: Sequence[str]) -> list[Score]:
        columns = [_scaled(*member, task, replies) for member in self._members]
        return [combined_score(scores, self._combine) for scores in zip(*columns, strict=True)]


def _scaled(grader: Grader, baseline: Baseline, task: Task, replies: Sequence[str]) -> list[Score]:
    right = average(baseline.trial.right)
    zero = 0 if baseline.has_floor else right - baseline.gap
    return [
        score if isinstance(score, Unscored) else (score - zero) / (right - zero)
        for score in grader.score(baseline.format.call.adapt(task), replies)
    ]
