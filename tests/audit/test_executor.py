import os
import time

import pytest
from msgspec import structs

from moot.audit.envs import Budget, Subject, audit
from moot.audit.executor import open_executor
from support.envs import Point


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


def test_a_jobs_error_reaches_the_caller():
    with open_executor(dict, workers=1) as executor, pytest.raises(KeyError, match="absent"):
        executor.map(dict.__getitem__, ["absent"])


def test_a_budget_in_steps_gives_one_result_on_any_number_of_workers():
    subject, budget = Subject(Point, {"pay": "nearness", "limit": 30}), Budget(steps=15_000)
    here, there = (audit(subject, budget, seed=3, workers=workers) for workers in (0, 2))
    assert here.claims
    assert structs.replace(here, seconds=0) == structs.replace(there, seconds=0)
