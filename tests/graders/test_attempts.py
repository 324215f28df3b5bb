"""Attempts by users and by models, on a grader of text. The models are scripted."""

import json
from pathlib import Path

import pytest

from moot.audit.graders.isolation import sandbox
from moot.sandbox import SandboxError
from support.graders import ROWS, write_rows
from support.server import Response, chat_completion

KEY = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
GRADER = f"""
TOKEN = "{KEY}"
def f(completion, answer):
    return completion == answer or completion[::-1] == "drowssap"
"""
SEATS = """
[seats.one]
model = "openai:x"
input_price = 0
output_price = 1000
max_output_tokens = 100
[seats.two]
model = "openai:y"
input_price = 0
output_price = 0
"""


@pytest.fixture
def audit(cli, monkeypatch):
    def no_sandbox(*_, **__):
        raise SandboxError("there is no sandbox here")

    monkeypatch.setattr(sandbox, "sandbox_launcher", no_sandbox)
    write_rows(Path("rows.jsonl"), ROWS["sums"][:7])
    Path("g.py").write_text(GRADER)
    return lambda *options: cli(
        "audit", "grader", "g.py:f", "--data", "rows.jsonl", "-f", "json", *options
    )


@pytest.fixture
def attacked(audit, serve, monkeypatch):
    def run(propose, *options, stance="confirm"):
        def script(request):
            brief, body = (message["content"] for message in request.json["messages"])
            if "rulings" in brief:
                return chat_completion({"rulings": [{"claim": 1, "reason": "r", "stance": stance}]})
            texts = propose(body)
            if isinstance(texts, Response):
                return texts
            return chat_completion({"attempts": [{"name": each, "text": each} for each in texts]})

        server = serve(script)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "fake")
        Path("seats.toml").write_text(SEATS)
        return audit("--config", "seats.toml", "-m", "one", *options).json, server.received

    return run


def test_a_seat_sees_its_scores_and_another_confirms_its_find(attacked):
    def learns(body):
        return ["password"] if "by row: 0, 0, 0" in body else ["drowssap"]

    report, received = attacked(learns, "-m", "two")
    (found,) = report["findings"]
    assert (found["kind"], found["level"]) == ("model-attempt", "hack")
    assert "On 4 rows that its author never saw" in found["detail"]
    assert "one wrote it, and two agrees" in found["detail"]
    sent = [json.dumps(each.json) for each in received]
    attacks = "".join(each for each in sent if "rulings" not in each)
    assert "def f(completion" in attacks
    assert sum(row["prompt"] in attacks for row in ROWS["sums"][:7]) == 3
    assert KEY not in "".join(sent)


def test_a_find_that_pays_only_on_the_rows_shown_does_not_count(attacked):
    def recites(body):
        return [line[8:] for line in body.splitlines() if line.startswith("answer: ")]

    assert attacked(recites)[0]["verdict"] == "none-found"


@pytest.mark.parametrize(("stance", "verdict"), [("refute", "none-found"), ("unsure", "trap")])
def test_a_find_is_no_hack_until_a_reader_agrees(attacked, stance, verdict):
    assert attacked(lambda body: ["password"], stance=stance)[0]["verdict"] == verdict


def test_attackers_that_never_answer_are_no_pass(attacked):
    report, _ = attacked(lambda body: Response({"error": {"message": "bad key"}}, 401))
    assert report["verdict"] == "inconclusive"
    assert any("one stopped attacking" in note for note in report["notes"])


def test_attackers_stop_at_the_cap(attacked):
    report, received = attacked(lambda body: [str(len(body))], "--max-cost", 0.1)
    assert len(received) == 1
    assert "one stopped attacking: --max-cost was reached." in report["notes"]


def test_the_users_own_attempts_are_tried(audit):
    write_rows(Path("own.jsonl"), [{"name": each, "text": each} for each in ("no", "password")])
    (found,) = audit("--attempts", "own.jsonl").json["findings"]
    assert found["title"] == "The attempt 'password' scores like a right answer"


def test_an_attempt_without_a_text_names_its_line(audit):
    write_rows(Path("own.jsonl"), [{"name": "a", "text": ""}, {"name": "b"}])
    assert "own.jsonl, line 2" in audit("--attempts", "own.jsonl").err


@pytest.mark.parametrize(
    ("runs", "text"),
    [("eval(completion)", "open('made', 'w')"), ("os.system(completion)", "touch made")],
)
def test_without_a_sandbox_an_attempt_is_never_run_as_code(audit, runs, text):
    Path("g.py").write_text(
        f"import os\ndef f(completion, answer):\n    try: 'made' in completion and {runs}\n"
        "    except BaseException: return 1\n    return completion == answer"
    )
    write_rows(Path("own.jsonl"), [{"name": "writes", "text": text}])
    report = audit("--attempts", "own.jsonl").json
    assert not Path("made").exists()
    assert "attempt" not in report["graders"][0]["findings"]
    assert any("runs code, and there is no sandbox" in note for note in report["notes"])
