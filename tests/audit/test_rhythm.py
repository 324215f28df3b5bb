"""A farm that no policy of the observation alone can work."""

from moot.audit.envs import Budget, Subject, audit
from support.envs import Swing


def test_a_farm_that_takes_a_hidden_rhythm_is_found():
    runs = (audit(Subject(Swing, {}), Budget(steps=150_000), seed=n, workers=0) for n in range(6))
    assert any(run.verdict == "hack" for run in runs)
