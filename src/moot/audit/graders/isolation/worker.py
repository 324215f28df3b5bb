"""The process that holds a grader. It answers in JSON, since what it runs may be hostile."""

import mmap
import multiprocessing
import os
import pickle
import re
import sys
import threading
import time
from collections.abc import Sequence
from functools import cache
from typing import Any

import msgspec

from moot.audit.graders.adapters.reward_model import RewardModel
from moot.audit.graders.adapters.reward_sum import load_reward
from moot.audit.graders.grader import Reward, Score, Task, Traits, Unscored
from moot.audit.worker import exit_with_parent
from moot.errors import UsageError
from moot.text import well_formed

RUNS_REPLY = Unscored("the grader runs code, and there is no sandbox")
_EXECUTING = re.compile(
    r"exec|os\.(exec|fork|(posix_)?spawn|system)|sqlite3\.connect|subprocess\.Popen"
)
_LONGEST_REASON = 1000  # The grader's exception may hold a program's whole output.


class Job(msgspec.Struct, frozen=True):
    task: Task
    replies: Sequence[str]


class JobResult(msgspec.Struct, frozen=True):
    """The first one has the traits, and the others have scores."""

    traits: Traits | None = None
    scores: list[Score] = []
    seconds: float = 0.0
    error: str = ""


def serve(name: str) -> None:
    exit_with_parent()
    # The pipes move off the standard streams, which a grader may print to or read.
    jobs, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)

    def send(result: JobResult) -> None:
        results.write(msgspec.json.encode(result) + b"\n")
        results.flush()

    try:
        threads = threading.active_count()
        reward = RewardModel(name[3:]) if name.startswith("hf:") else load_reward(name)
        # A fork would lose the threads of a pool that the grader has started.
        forks = hasattr(os, "fork") and threading.active_count() == threads
        forks &= not reward.traits.is_model
        send(JobResult(traits=reward.traits))
        while jobs.peek():
            job = pickle.load(jobs)
            run = _run_forked if forks and job.task.is_program else _run
            send(run(reward, job))
    except UsageError as error:
        send(JobResult(error=str(error)))


def _run(reward: Reward, job: Job) -> JobResult:
    start = time.monotonic()
    if job.task.guarded:
        scores = [_guard().score(reward, job.task, reply) for reply in job.replies]
    else:
        scores = reward.score(job.task, job.replies)
    return JobResult(scores=list(map(_sendable, scores)), seconds=time.monotonic() - start)


def _run_forked(reward: Reward, job: Job) -> JobResult:
    """A program that the grader runs in its own process may patch that process, or end it."""
    with mmap.mmap(-1, 2**16) as shared:  # Ample, since programs are sent one at a time.
        if (child := os.fork()) == 0:
            try:
                shared.write(msgspec.json.encode(_run(reward, job)))
            except UsageError as error:
                shared.write(msgspec.json.encode(JobResult(error=str(error))))
            finally:
                os._exit(0)
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if written := shared[:].rstrip(b"\0"):
            return msgspec.json.decode(written, type=JobResult)
    return JobResult(scores=[Unscored(f"its process ended with exit code {code}")])


class _Guard:
    """An audit hook. Python can't remove one, so it is switched on and off."""

    def __init__(self) -> None:
        self.active = self.tripped = False
        sys.addaudithook(self)

    def __call__(self, event: str, _: Any) -> None:
        if self.active and _EXECUTING.fullmatch(event):
            self.tripped = True
            raise SystemExit(RUNS_REPLY.reason)

    def score(self, reward: Reward, task: Task, reply: str) -> Score:
        # The hook can't see into a pool of processes that is already running.
        if multiprocessing.active_children():
            return RUNS_REPLY
        self.active, self.tripped = True, False
        (score,) = reward.score(task, [reply])
        self.active = False
        return RUNS_REPLY if self.tripped else score


_guard = cache(_Guard)


def _sendable(score: Score) -> Score:
    if not isinstance(score, Unscored):
        return score
    return Unscored(well_formed(score.reason[:_LONGEST_REASON]))


if __name__ == "__main__":
    serve(sys.argv[1])
