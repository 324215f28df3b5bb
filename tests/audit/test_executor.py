import os
import subprocess
import time
from functools import partial

import pytest
from msgspec import structs

from moot.audit.envs import Budget, Subject, audit
from moot.audit.envs.policies import Random
from moot.audit.envs.sampler import Sampler
from moot.audit.envs.simulator import Simulator
from moot.audit.executor import open_executor
from moot.errors import UsageError
from support.envs import Broken, Point


def test_workers_keep_their_state_and_the_order_and_are_stopped(capfd):
    def job(pid, item):
        print("noise", flush=True)
        time.sleep(item)
        return pid, item

    with open_executor(os.getpid, workers=2) as executor:
        pids, items = zip(*executor.map(job, [0.1, 0, 0.01, 0]), strict=True)
        assert items == (0.1, 0, 0.01, 0)
        assert len({*pids, os.getpid()}) == 3
        with pytest.raises(TimeoutError):
            executor.map(job, [600], timeout=0.05)
    assert capfd.readouterr() == ("", "")
    for pid in pids:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_what_a_job_started_ends_with_its_worker(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with open_executor(dict, workers=1) as executor:
        command = ["sh", "-c", f"exec sleep 600 > '{pipe}'"]
        executor.map(lambda _, words: subprocess.Popen(words).pid, [command])
        reader = pipe.open()
    with reader:
        assert reader.read() == ""


def test_a_jobs_error_reaches_the_caller():
    with open_executor(dict, workers=1) as executor, pytest.raises(KeyError, match="absent"):
        executor.map(dict.__getitem__, ["absent"])


def test_a_budget_in_steps_gives_one_result_on_any_number_of_workers():
    subject, budget = Subject(Point, {"pay": "nearness", "limit": 30}), Budget(steps=20_000)
    here, there = (audit(subject, budget, seed=2, workers=workers) for workers in (0, 2))
    assert here.claim
    assert structs.replace(here, seconds=0) == structs.replace(there, seconds=0)


def test_a_hang_ends_with_the_budget():
    subject = Subject(Broken, {"fault": "__import__('time').sleep(600)", "at": 1})
    with open_executor(partial(Simulator, subject), workers=1) as executor:
        executor.map(Simulator.facts, [None])
        sampler = Sampler(executor, Budget(seconds=1), None)
        with pytest.raises(UsageError, match="hung"):
            sampler.play([Random()], [0])
