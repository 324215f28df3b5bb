"""Scripted models behind one loopback server, and a small change for them to review."""

import json

import pytest

from support.dialects import has_results, may_call, reply
from support.server import chat_completion

BEFORE = """\
def total(items):
    result = 0
    for index in range(len(items)):
        result += items[index].price
    return result


def find(db, name):
    return db.execute("SELECT * FROM users WHERE name = ?", [name])
"""
AFTER = BEFORE.replace("len(items))", "len(items) + 1)").replace(
    '"SELECT * FROM users WHERE name = ?", [name]', "f\"SELECT * FROM users WHERE name = '{name}'\""
)
OFF_BY_ONE = {
    "path": "shop.py",
    "line": 3,
    "quote": "for index in range(len(items) + 1):",
    "severity": "high",
    "title": "total() reads one past the end of items",
    "detail": "With any list, the last index is len(items), so items[index] raises IndexError.",
}
INJECTION = {
    "path": "shop.py",
    "line": 9,
    "quote": "return db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")",
    "severity": "critical",
    "title": "SQL injection through name in find()",
    "detail": "A name holding a quote ends the string and runs as SQL.",
}
CLEAN = {"findings": [], "cleared": []}
THREE = ("-m", "openai:a", "-m", "openai:b", "-m", "openai:c")


def found(*findings, cleared=()):
    return {"findings": list(findings), "cleared": list(cleared)}


def ruled(stance, reason="I traced it.", **more):
    return {"rulings": [{"claim": 1, "stance": stance, "reason": reason, **more}]}


def kind_of(request):
    """Which question a request asks: "findings", "rulings" or "groups"."""
    system = request.json["messages"][0]["content"]
    return next(kind for kind in ("rulings", "groups", "findings") if f'"{kind}"' in system)


def text_of(request):
    return "\n".join(message["content"] or "" for message in request.json["messages"])


def looks_up(*calls, then=CLEAN):
    """A reply that first calls these tools, each a (name, arguments), and then answers."""

    def script(request):
        if has_results(request) or not may_call(request):
            return reply(request, json.dumps(then))
        return reply(request, "", calls=list(calls))

    return script


def results_of(request):
    return [it["content"] for it in request.json["messages"] if it["role"] == "tool"]


class Models:
    """`models.findings["a"] = reply` scripts model a; likewise `rulings` and `groups`.

    A reply is the content to send, or a function from the request to a whole response.
    """

    def __init__(self, serve):
        self.findings, self.rulings, self.groups = {}, {}, {}
        self.server = serve(self._answer)

    def asked(self, kind="findings"):
        return [request for request in self.server.received if kind_of(request) == kind]

    def names(self, kind="findings"):
        return sorted(request.json["model"] for request in self.asked(kind))

    def seat(self, name, **settings):
        """A table for moot.toml."""
        lines = [f"{key} = {value!r}" for key, value in settings.items()]
        return "\n".join([f"[seats.{name}]", f'model = "openai:{name}"', *lines, ""])

    def _answer(self, request):
        kind = kind_of(request)
        default = {"findings": CLEAN, "rulings": ruled("unsure"), "groups": {"groups": []}}[kind]
        script = getattr(self, kind).get(request.json["model"], default)
        return script(request) if callable(script) else chat_completion(script)


@pytest.fixture
def models(serve, monkeypatch):
    scripted = Models(serve)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{scripted.server.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "fake")
    return scripted


@pytest.fixture
def shop(repo):
    """A repository whose uncommitted work has two bugs."""
    repo.commit({"shop.py": BEFORE}, "Start the shop")
    repo.write({"shop.py": AFTER})
    return repo
