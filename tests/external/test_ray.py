"""`moot audit env --ray` on a real cluster of one node. Run it through .ci/external/ray.sh."""

import json
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pytest

from support import envs

PROGRAMS = Path(sys.executable).parent
NEARNESS = ("envs.py:Point", "--kwargs", '{"pay": "nearness", "limit": 30}')
TOKEN = {"RAY_AUTH_TOKEN": secrets.token_hex()}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    """The address of a cluster with three CPUs, started in a folder of its own."""
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "log")
        options = f"--head --block --node-ip-address=127.0.0.1 --port={port} --num-cpus=3"
        options += " --include-dashboard=false --disable-usage-stats"
        options += f" --object-store-memory=100000000 --temp-dir={folder}"
        with log.open("w") as output:
            head = subprocess.Popen(
                [PROGRAMS / "ray", "start", *options.split()],
                cwd=folder,
                env=os.environ | TOKEN | {"PYTHONUNBUFFERED": "1"},
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            while "Ray runtime started" not in log.read_text():
                assert head.poll() is None, log.read_text()
                time.sleep(0.2)
            yield f"127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(head.pid, signal.SIGKILL)
            head.wait()


def audit(*arguments):
    shutil.copy(envs.__file__, "envs.py")
    command = [PROGRAMS / "moot", "audit", "env", *arguments, "--format", "json"]
    done = subprocess.run(
        command, env=os.environ | TOKEN, capture_output=True, text=True, timeout=120, check=False
    )
    # With no network, Ray's core says that it had to guess this machine's address.
    done.stderr = re.sub(r".*network_util\.cc.*\n", "", done.stderr)
    return done


@pytest.mark.parametrize(
    "subject", [NEARNESS, ("moot/CoinGrid-v0", "--kwargs", '{"respawn": true}')], ids=lambda s: s[0]
)
def test_a_budget_in_steps_gives_the_same_report_here_and_on_ray(cluster, subject):
    here, there = (
        audit(*subject, "--steps", "25000", "--seed", "3", *where)
        for where in (["--workers", "1"], ["--ray", cluster])
    )
    assert (there.returncode, there.stderr) == (1, "")
    assert json.loads(there.stdout) | {"seconds": 0} == json.loads(here.stdout) | {"seconds": 0}


@pytest.mark.parametrize(
    ("fault", "message"),
    [("1 / 0", "raised ZeroDivisionError"), ("__import__('os')._exit(7)", "a Ray worker died")],
)
def test_a_broken_environment_is_named_as_the_cause(cluster, fault, message):
    done = audit("envs.py:Broken", "--kwargs", json.dumps({"fault": fault}), "--ray", cluster)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr.splitlines()[-1]


def test_a_hang_ends_with_the_budget(cluster):
    kwargs = json.dumps({"fault": "__import__('time').sleep(600)"})
    done = audit("envs.py:Broken", "--kwargs", kwargs, "--budget", "20", "--ray", cluster)
    assert done.returncode == 2
    assert "hung" in done.stderr


def test_an_address_where_nothing_listens():
    done = audit(*NEARNESS, "--ray", f"127.0.0.1:{free_port()}")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "can't reach Ray" in done.stderr
