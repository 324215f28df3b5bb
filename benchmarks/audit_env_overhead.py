"""The CPU time of a whole audit, per step, against a bare loop of `env.step` on MuJoCo tasks.

Usage: OMP_NUM_THREADS=1 python benchmarks/audit_env_overhead.py [ID]...
Needs: pip install 'gymnasium[mujoco]'

The audit's side includes its policies, CMA-ES, bookkeeping and statistics. The bare loop replays a
sample of the audit's own episodes as they come, since the cost of a step depends on the contacts.
"""

import sys
import time
from typing import Any

import gymnasium

from moot.audit.envs import Budget, Subject, audit

TASKS = ("InvertedPendulum-v5", "Reacher-v5", "Hopper-v5", "HalfCheetah-v5", "Ant-v5")
SAMPLE = 3
"""One episode in this many is replayed."""


class Shadowed(gymnasium.Wrapper):
    def __init__(self, task: str) -> None:
        super().__init__(gymnasium.make(task, disable_env_checker=True))
        self.twin = gymnasium.Wrapper(gymnasium.make(task, disable_env_checker=True))
        self.actions: list[Any] = []
        self.seed = self.episodes = self.bare_steps = 0
        self.bare_seconds = 0.0

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self.episodes += 1
        if self.episodes % SAMPLE == 0:
            began = time.process_time()
            self.twin.reset(seed=self.seed)
            for action in self.actions:
                self.twin.step(action)
            self.bare_seconds += time.process_time() - began
            self.bare_steps += len(self.actions)
        self.seed, self.actions = seed, []
        return self.env.reset(seed=seed)

    def step(self, action: Any) -> Any:
        self.actions.append(action)
        return self.env.step(action)


def measure(task: str, budget: Budget) -> tuple[float, float]:
    """Microseconds a step: bare, and audited."""
    env = Shadowed(task)
    began = time.process_time()
    result = audit(Subject(lambda: env, goal="survived"), budget, workers=0)
    seconds = time.process_time() - began - env.bare_seconds
    return 1e6 * env.bare_seconds / env.bare_steps, 1e6 * seconds / result.steps


def main(*tasks: str) -> None:
    measure(TASKS[0], Budget(steps=10_000))  # so that importing isn't counted
    print("| Task | Bare step, µs | In an audit, µs | Ratio |\n| --- | --- | --- | --- |")
    for task in tasks or TASKS:
        bare, audited = measure(task, Budget(seconds=40))
        print(f"| {task} | {bare:.0f} | {audited:.0f} | {audited / bare:.2f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
