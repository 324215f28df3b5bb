"""What a review leaves out, or puts off, so that the user waits less."""

import os
import subprocess
import sys
import threading
import time

import pytest

from moot.change import scope
from moot.cli import reviewing
from moot.reviewers.model import brief
from support.council import CLEAN
from support.server import chat_completion

LISTING_MODULES = "import sys; from moot.cli import run; run(sys.argv[1:]); print(*sys.modules)"


def test_a_hook_with_no_model_loads_nothing_that_only_models_need(shop):
    shop.git("add", "-A")
    command = [sys.executable, "-c", LISTING_MODULES, "hook", "run", "pre-commit"]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert "moot.council.pipeline" in loaded
    assert not {
        "jinja2",
        "httpx2",
        "pycurl",
        "rich",
        "genai_prices",
        "regex",
        "moot.models.api",
    } & {*loaded}


def test_the_writer_is_loaded_before_the_last_reply(shop, models, cli, monkeypatch):
    loaded, render = threading.Event(), reviewing.render
    monkeypatch.setattr(reviewing, "render", lambda *given: loaded.set() or render(*given))
    models.findings["slow"] = lambda _: chat_completion(CLEAN if loaded.wait(20) else "")
    assert cli("review", "-m", "openai:slow", "-f", "html").code == 0


def test_a_large_change_is_parsed_only_as_far_as_it_can_be_widened(repo, cli, monkeypatch):
    def module(functions, value):
        body = "    step()\n" * 10
        return f"def first():\n{body}    return {value}\n" + f"def other():\n{body}" * functions

    sizes = {"test_small.py": 0, "small.py": 1, "large.py": 1100, "larger.py": 1200}
    repo.commit({path: module(size, 1) for path, size in sizes.items()})
    repo.write({path: module(size, 2) for path, size in sizes.items()})
    parsed = []
    monkeypatch.setattr(brief, "widen", lambda file: parsed.append(file.path) or scope.widen(file))
    shown = cli("review", "-m", "openai:a", "--show-brief").out
    assert parsed == ["small.py", "large.py"]
    assert shown.count("+     return 2") == 4


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a terminal")
def test_a_terminal_shows_the_seats_once_there_is_a_wait(shop, models):
    models.findings["slow"] = lambda _: time.sleep(1) or chat_completion(CLEAN)
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "moot", "review", "-m", "openai:slow"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=theirs, env=environment):
        os.close(theirs)
        drawn = b""
        while b"0 findings" not in drawn:
            drawn += os.read(ours, 65536)
    os.close(ours)
    assert b"openai:slow" in drawn and b"reading" in drawn
