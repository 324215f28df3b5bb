"""A review through a real llama.cpp server. Its tiny model proves the protocol, not quality."""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2
import pytest

from moot.config import load_config
from moot.models import client
from moot.models.base import SeatError
from moot.models.providers import PROVIDERS
from support.dialects import Files, converse, may_call
from support.models import ask, seat
from support.server import Response

WINDOW = 8192
CALL = '<tool_call>\n{"name": "read", "arguments": {"path": "limits.py"}}\n</tool_call>'


@contextmanager
def llama_server(*more):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    model = os.environ["MOOT_TEST_GGUF"]
    options = f"--alias smollm --host 127.0.0.1 --port {port} -c {WINDOW} -np 1 -t 1 --log-disable"
    command = [os.environ["MOOT_TEST_LLAMA"], "-m", model, *options.split(), *more]
    with subprocess.Popen(command) as server:
        try:
            wait_until_ready(f"http://127.0.0.1:{port}", server)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def url():
    with llama_server("--chat-template-file", Path(__file__).with_name("tools.jinja")) as address:
        yield address


def wait_until_ready(url, server):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            if httpx2.get(f"{url}/health").is_success:
                return
        time.sleep(0.2)
    pytest.fail("llama-server didn't start")


def test_a_review_with_a_look_up(cli, repo, url, serve, monkeypatch):
    def steer(received):
        """So small a model calls no tool unless it has calls to copy."""
        body = received.json if received.body else None
        if body and may_call(received):
            again = {"role": "user", "content": "Again."}
            body["messages"] += [{"role": "assistant", "content": CALL}, again] * 4
            body["logit_bias"] = []
        answer = httpx2.request(received.method, url + received.path, json=body, timeout=600)
        return Response(answer.content, answer.status_code)

    monkeypatch.setattr(client, "MAX_TURNS", 2)
    proxy = serve(steer)
    repo.commit({"a.py": "def last(items):\n    return items[-1]\n", "limits.py": "MOST = 731\n"})
    repo.write({"a.py": "def last(items):\n    return items[len(items)]\n"})
    # So small a model rambles unless it is pushed to close each string and list.
    settings = Path.home() / "seats.toml"
    settings.write_text(f"""
[seats.smol]
model = "llamacpp:smollm"
base_url = "{proxy.url}"
max_output_tokens = 600
options = {{temperature = 0, logit_bias = [["]", 12], ['"', 4]]}}
""")
    result = cli("review", "--config", settings, "-m", "smol", "--format", "json")
    (smol,) = [seat for seat in result.json["reviewers"] if seat["name"] == "smol"]
    assert (smol["status"], smol["error"]) == ("ok", None)
    assert smol["usage"]["input_tokens"] > 500
    assert (smol["calls"], smol["cost"]) == (2, 0)
    *_, call, result, _ = proxy.received[-1].json["messages"]
    assert result["tool_call_id"] == call["tool_calls"][0]["id"]
    assert "MOST = 731" in result["content"]


@pytest.mark.parametrize("options", [[], ["--no-jinja"]])
def test_without_a_template_for_tools_there_is_one_turn_held_to_the_schema(options):
    with llama_server(*options) as url:
        closing = {"temperature": 0, "logit_bias": [["]", 12], ['"', 4]]}
        end = converse(seat(model="llamacpp:smollm", base_url=url, options=closing), Files())
    assert (end.had_tools, "findings" in json.loads(end.text)) == (False, True)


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
