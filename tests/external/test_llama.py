"""A review through a real llama.cpp server. Its tiny model proves the protocol, not quality."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx2
import pytest

from moot.config import load_config
from moot.models.base import SeatError
from moot.models.providers import PROVIDERS
from support.models import ask, seat

WINDOW = 4096


@pytest.fixture(scope="module")
def url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model = os.environ["MOOT_TEST_GGUF"]
    options = f"--alias smollm --host 127.0.0.1 --port {port} -c {WINDOW} -np 1 -t 1 --log-disable"
    with subprocess.Popen([os.environ["MOOT_TEST_LLAMA"], "-m", model, *options.split()]) as server:
        try:
            wait_until_ready(f"http://127.0.0.1:{port}", server)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def wait_until_ready(url, server):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{url}/health").is_success:
                return
        time.sleep(0.2)
    pytest.fail("llama-server didn't start")


def test_a_review(cli, repo, url):
    repo.commit({"a.py": "def last(items):\n    return items[-1]\n"})
    repo.write({"a.py": "def last(items):\n    return items[len(items)]\n"})
    # So small a model rambles unless it is pushed to close each string and list.
    settings = Path.home() / "seats.toml"
    settings.write_text(f"""
[seats.smol]
model = "llamacpp:smollm"
base_url = "{url}"
max_output_tokens = 600
options = {{temperature = 0, logit_bias = [["]", 12], ['"', 4]]}}
""")
    result = cli("review", "--config", settings, "-m", "smol", "--format", "json")
    (smol,) = [seat for seat in result.json["reviewers"] if seat["name"] == "smol"]
    assert (smol["status"], smol["error"]) == ("ok", None)
    assert smol["usage"]["input_tokens"] > 500
    assert smol["cost"] == 0


def test_a_reply_that_is_cut_off_fails(url):
    with pytest.raises(SeatError, match="cut off"):
        ask(seat(model="llamacpp:smollm", base_url=url, max_output_tokens=3))


def test_a_brief_past_the_window_fails(url):
    with pytest.raises(SeatError, match="set the seat's window"):
        ask(seat(model="llamacpp:smollm", base_url=url), "word " * WINDOW)


def test_init_finds_the_server_and_its_window(cli, url, serve, monkeypatch, tmp_path):
    nothing = serve(lambda _: {})
    monkeypatch.setenv("PATH", str(tmp_path))
    for kind, provider in PROVIDERS.items():
        monkeypatch.setenv(provider.url_variable, url if kind == "llamacpp" else nothing.url)
    assert cli("init", "--yes").code == 0
    assert load_config(Path.cwd()).config.seats["llamacpp:smollm"].window == WINDOW
