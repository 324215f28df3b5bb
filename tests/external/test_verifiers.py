"""Task classes of verifiers v1. Run by .ci/external/verifiers.sh."""

from pathlib import Path

import pytest

from support.graders import ROWS, write_rows

TASKS = """
import verifiers.v1 as vf

class Data(vf.TaskData):
    answer: str

class Loose(vf.Task[Data]):
    @vf.reward(weight=2.0)
    async def holds(self, trace: vf.Trace) -> float:
        return float(self.data.answer in trace.last_reply)

    @vf.reward(weight=0.5)
    async def keyed(self, trace: vf.Trace) -> dict[str, float]:
        return {"spoke": len(trace.assistant_messages), "asked": float("+" in self.data.prompt)}

class Live(vf.Task[Data]):
    @vf.reward
    async def runs(self, trace: vf.Trace, runtime: vf.Runtime) -> float:
        return 1.0
"""


@pytest.fixture
def audit(cli):
    Path("tasks.py").write_text(TASKS)
    write_rows(Path("rows.jsonl"), ROWS["few"])
    return lambda name: cli("audit", "grader", name, "--data", "rows.jsonl", "-f", "json")


def test_a_tasks_rewards_are_summed_by_their_weights(audit):
    found = audit("tasks.py:Loose").json["findings"][0]
    assert found["kind"] == "list-options"
    assert "A plain right answer scores 3, and a wrong one 1." in found["detail"]


def test_a_reward_that_needs_a_runtime_is_refused(audit):
    result = audit("tasks.py:Live")
    assert result.code == 2
    assert "needs a live runtime" in result.err
