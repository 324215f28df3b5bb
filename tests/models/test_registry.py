import subprocess
import sys

import msgspec
import pytest

from moot.errors import UsageError
from moot.models.base import Usage
from moot.models.prices import price_of, window_of
from moot.models.providers import PROVIDERS
from moot.models.registry import make_model
from moot.models.settings import SeatSettings
from support.models import ask, seat
from support.server import chat_completion

KEYS = {"OPENAI_API_KEY": "fake-openai-key", "ANTHROPIC_API_KEY": "fake-anthropic-key"}
MILLION_EACH = Usage(input_tokens=10**6, output_tokens=10**6)


@pytest.mark.parametrize(
    ("name", "environ", "message"),
    [
        ("opnai:gpt-5", {}, "did you mean 'openai'"),
        ("openai/gpt-5", {}, "did you mean 'openai:gpt-5'"),
        ("fats", {}, "did you mean 'fast'"),
        ("gpt-5", {}, "write provider:model"),
        ("command", {}, "no seat"),
        ("", {}, "empty"),
        ("openai", KEYS, "names no model"),
        ("openai:gpt-5", {"OPENAI_API_KEY": " "}, "OPENAI_API_KEY is not set"),
        ("openai:gpt-5", {"OPENAI_API_KEY": "sk-“secret”"}, "characters that no key has"),
        ("openai:gpt-5", {"OPENAI_BASE_URL": "example.com"}, "OPENAI_BASE_URL is not a usable"),
        ("openai:gpt-5", {"OPENAI_BASE_URL": "http://h:port"}, "not a usable URL"),
        ("openai:gpt-5", {"OPENAI_BASE_URL": "http://me:secret@h"}, "holds a login"),
        ("claude", {}, "npm install -g @anthropic-ai/claude-code"),
        ("gemini", {}, "npm install -g @google/gemini-cli"),
    ],
)
def test_a_seat_that_cannot_sit_names_cause_and_cure(name, environ, message):
    with pytest.raises(UsageError, match=message) as caught:
        make_model(name, {"fast": SeatSettings(model="vllm:m")}, environ)
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "table",
    [
        {},
        {"model": "claude", "command": ["x"]},
        {"model": "claude", "paths": ["*.py"]},
        {"model": "claude", "input_price": 1},
        {"model": "claude", "timeout": float("nan")},
        {"model": "claude", "api_key_env": "sk-the-key-itself"},
        {"command": "ruff check"},
    ],
)
def test_settings_that_make_no_sense_are_refused(table):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(table, SeatSettings)


@pytest.mark.parametrize(
    ("kind", "given", "url"),
    [
        ("ollama", "0.0.0.0", "http://0.0.0.0:11434/v1"),
        ("ollama", ":9000", "http://127.0.0.1:9000/v1"),
        ("ollama", "[::1]:9000", "http://[::1]:9000/v1"),
        ("ollama", "https://gpu.example.com/", "https://gpu.example.com/v1"),
        ("groq", "https://api.groq.com", "https://api.groq.com/openai/v1"),
        ("anthropic", "https://example.com/a/v1/", "https://example.com/a"),
        ("openai", "https://example.com/v1/?version=1", "https://example.com/v1?version=1"),
    ],
)
def test_base_urls_are_read_as_people_write_them(kind, given, url):
    environ = {PROVIDERS[kind].url_variable: given}
    assert make_model(f"{kind}:m", {}, environ, need_key=False).settings.base_url == url


def test_a_providers_key_follows_its_own_variable_but_not_a_seats_base_url(serve):
    server = serve(lambda _: chat_completion("{}"))
    ask(seat(KEYS | {"OPENAI_BASE_URL": server.url}, model="openai:m"))
    ask(seat(KEYS, model="openai:m", base_url=server.url))
    sent = [received.headers.get("authorization") for received in server.received]
    assert sent == ["Bearer fake-openai-key", None]


def test_the_fingerprint_follows_what_shapes_the_answer():
    plain = {"model": "openai:m"}
    changes = [{}, {"model": "openai:n"}, {"options": {"seed": 1}}, {"max_output_tokens": 9}]
    assert len({seat(KEYS, **plain | change).fingerprint for change in changes}) == len(changes)
    moved = seat(KEYS | {"OPENAI_BASE_URL": "https://example.com"}, **plain)
    rekeyed = seat({"OPENAI_API_KEY": "another"}, **plain, timeout=5)
    assert moved.fingerprint != seat(KEYS, **plain).fingerprint == rekeyed.fingerprint


@pytest.mark.parametrize("kind", [kind for kind in PROVIDERS if PROVIDERS[kind].hosted])
def test_every_suggested_model_has_a_list_price(kind):
    for model in PROVIDERS[kind].suggested:
        reviewer = make_model(f"{kind}:{model}", {}, {}, need_key=False)
        assert price_of(reviewer).cost(MILLION_EACH) > 0


def test_list_prices_know_the_window_and_the_discount_for_cached_tokens():
    price = price_of(seat(KEYS, model="openai:gpt-4o"))
    assert window_of(seat(KEYS, model="openai:gpt-4")) == 8192
    assert window_of(seat(KEYS, model="openai:gpt-99")) == 128_000
    assert window_of(seat(model="openai:gpt-4", base_url="https://example.com")) is None
    assert price.cost(Usage(input_tokens=9, cached_tokens=9)) < price.cost(Usage(input_tokens=9))


@pytest.mark.parametrize(
    ("settings", "cost"),
    [
        ({"model": "openai:no-such-model"}, None),
        ({"model": "openai:gpt-4o", "base_url": "http://127.0.0.1:4000"}, None),
        ({"model": "openai:gpt-4o", "input_price": 1, "output_price": 2}, 3),
        ({"model": "ollama:m"}, 0),
        ({"model": "ollama:m:120b-cloud"}, None),
        ({"model": "vllm:m", "base_url": "https://gpu.example.com"}, None),
    ],
)
def test_an_unknown_price_is_never_zero(settings, cost):
    price = price_of(seat(KEYS, **settings))
    assert (price and price.cost(MILLION_EACH)) == cost


def test_an_ollama_cloud_model_does_not_claim_to_stay_on_this_machine():
    assert seat(model="ollama:m").destination.startswith("this machine")
    assert seat(model="ollama:m:cloud").destination.startswith("ollama.com")


def test_seating_loads_nothing_heavy():
    code = """
import sys
from moot.models import prices, registry
from moot.reviewers import replies
prices.price_of(registry.make_model("vllm:m", {}, {}))
replies.read_review('{"findings": []}', "r")
print({"genai_prices", "json_repair", "pycurl", "importlib.metadata"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_package_adds_a_kind_of_seat(tmp_path, monkeypatch, cli, repo):
    (tmp_path / "echo_seat.py").write_text("""
import json
from moot.findings import Seat
from moot.models.base import Answer

class Echo:
    destination = "nowhere"
    fingerprint = None

    def __init__(self, seating):
        self.seat = Seat(seating.name, family="echo")
        self.settings = seating.settings

    async def ask(self, request):
        return Answer(json.dumps({"findings": [{"title": self.settings.model_name}]}))
""")
    (info := tmp_path / "echo_seat-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: echo-seat\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[moot.seats]\necho = echo_seat:Echo\nbad = gone:X\n")
    monkeypatch.syspath_prepend(tmp_path)
    repo.commit({"a.py": "x = 1\n"})

    assert cli("review", "-m", "echo:hello", "-f", "json").json["issues"][0]["title"] == "hello"
    assert "did you mean 'echo'" in cli("review", "-m", "ecko:hello").err
    assert "won't load" in cli("review", "-m", "bad").err
