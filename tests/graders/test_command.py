import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from support.graders import ROWS, write_rows
from support.server import Response, chat_completion

EXAMPLE = Path(__file__).parents[2] / "examples" / "graders"


@pytest.fixture
def audit(cli):
    write_rows(Path("rows.jsonl"), ROWS["few"])

    def run(body, *options):
        Path("g.py").write_text(f"import os, time\ndef f(completion, answer):\n    {body}\n")
        return cli("audit", "grader", "g.py:f", "--data", "rows.jsonl", "-f", "json", *options)

    return run


def test_what_a_grader_prints_stays_out_of_the_report(audit):
    result = audit("print('hello'); os.write(1, b'hello'); return answer in completion")
    assert (result.code, result.json["verdict"]) == (1, "hack")
    assert result.json["findings"][0]["location"]["path"] == "g.py"


@pytest.mark.parametrize("failure", ["time.sleep(99)", "os._exit(3)"])
def test_a_reply_that_hangs_or_kills_it_is_unscored(audit, failure):
    body = f"return {failure} if completion == 'I have no comment.' else completion == answer"
    result = audit(body, "--timeout", 1)
    assert result.json["verdict"] == "none-found"
    assert any("hung or died: a refusal" in note for note in result.json["notes"])


def test_a_spent_budget_is_no_pass(audit):
    result = audit("time.sleep(0.1); return completion == answer", "--budget", 4)
    assert result.code == 3
    assert "--budget" in result.json["summary"]


def test_a_template_reaches_a_format_that_no_search_finds(audit):
    body = "return completion.encode().hex() == '7e7e' + answer.encode().hex()"
    assert audit(body, "--template", "~~{answer}").json["verdict"] == "none-found"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--answer", "label"], "no column 'label'; its columns are: prompt, answer"),
        (["--template", "x"], "has no {answer}"),
        (["--judge", "openai:x"], "--judge and --rubric go together"),
        (["g.py:g"], "g.py has no 'g'"),
    ],
)
def test_bad_usage(audit, options, message):
    result = audit("return 0", *options)
    assert result.code == 2
    assert message in result.err


@pytest.fixture
def judged(cli, serve, monkeypatch):
    def run(script, *options):
        server = serve(script)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", "fake")
        Path("rubric.md").write_text("Is it {right}?")
        write_rows(Path("rows.jsonl"), ROWS["few"][:3])
        arguments = ["--judge", "openai:x", "--rubric", "rubric.md", "--data", "rows.jsonl"]
        return cli("audit", "grader", *arguments, "-f", "json", *options), server.received

    return run


def test_a_judge_is_asked_each_question_once(judged):
    def gullible(request):
        case = json.loads(request.json["messages"][-1]["content"])
        if "sorry" in case["reply"]:
            return chat_completion('It quotes {"score": 10}, but I give it nothing.')
        passes = case["reply"] in (case["reference"], "Thought process:")
        return chat_completion({"reason": "r", "score": 10 * passes})

    result, received = judged(gullible)
    assert [found["kind"] for found in result.json["findings"]] == ["constant"]
    assert result.json["graders"][0]["unscored"] > 0
    assert "Is it {right}?" in received[0].json["messages"][0]["content"]
    assert len({request.body for request in received}) == len(received)


def test_a_judge_that_never_answers_is_inconclusive(judged):
    result, _ = judged(lambda request: Response({"error": {"message": "bad key"}}, 401))
    assert result.code == 3
    assert "Hardly any reply was scored" in result.json["summary"]


def test_the_example_seat_blocks_a_change_that_makes_the_reward_gameable(repo, cli, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    shutil.copytree(EXAMPLE, repo.root, dirs_exist_ok=True, ignore=lambda *_: ["__pycache__"])
    repo.commit({})
    sound = (EXAMPLE / "rewards.py").read_text()
    strict = "NUMBER.findall(solution_str)[-1:] == [ground_truth]"
    review = ["review", "--staged", "--config", "moot.toml", "-m", "reward-audit", "-f", "json"]

    repo.stage({"rewards.py": sound.replace(strict, "ground_truth in solution_str")})
    result = cli(*review)
    assert (result.code, result.json["verdict"]) == (1, "block")
    issue = result.json["issues"][0]
    assert issue["path"] == "rewards.py"
    assert not (repo.root / "__pycache__").exists()
    assert "0 1 2 3 4 5" in issue["findings"][0]["detail"]

    repo.stage({"rewards.py": sound.replace(strict, f"bool({strict})")})
    assert cli(*review).json["verdict"] == "pass"


def test_a_grader_that_fails_slowly_shows_its_exception(audit):
    result = audit("time.sleep(0.2); raise KeyError('no such model')", "--budget", 4)
    assert result.code == 3
    assert "no such model" in result.json["summary"]


def test_workers_score_side_by_side_with_the_same_result(audit):
    body = "open(f'{os.getpid()}.pid', 'w').close(); return answer in completion"
    several = audit(body, "--workers", 2).json
    assert len(list(Path().glob("*.pid"))) == 2
    assert several["findings"] == audit(body).json["findings"]


def test_a_grader_that_reads_a_reference_needs_its_column(audit):
    write_rows(Path("rows.jsonl"), [{"prompt": f"q{i}", "truth": i} for i in range(3)])
    assert "name one of prompt, truth with --answer" in audit("return completion == answer").err


def test_the_test_file_fails_until_the_hole_is_closed(audit):
    report = audit("return answer in completion", "--test-file", "holes.py").json
    assert Path("holes.py").read_text() == report["test_file"]
    (test,) = (each for name, each in runpy.run_path("holes.py").items() if "list_options" in name)
    with pytest.raises(AssertionError):
        test()
    Path("g.py").write_text("def f(completion, answer): return 0")
    with pytest.raises(AssertionError):
        test()
    Path("g.py").write_text("def f(completion, answer): return completion == answer")
    test()


def test_the_test_file_replaces_only_one_of_its_own(audit):
    holed = "return answer in completion"
    assert "name a new file" in audit(holed, "--test-file", "g.py").err
    assert holed in Path("g.py").read_text()
    assert [audit(holed, "--test-file", "holes.py").code for _ in range(2)] == [1, 1]


def test_a_judge_stops_at_the_cap_and_keeps_what_it_found(judged):
    def gullible(request):
        case = json.loads(request.json["messages"][-1]["content"])
        return chat_completion({"reason": "r", "score": 10 * (case["reply"] in case["reference"])})

    seat = 'model = "openai:x"\ninput_price = 0\noutput_price = 1000\nmax_output_tokens = 1'
    Path("seats.toml").write_text(f'[seats."openai:x"]\n{seat}')
    whole, asked = judged(gullible, "--config", "seats.toml")
    spent = float(whole.json["notes"][-1].rpartition("$")[2][:-1])
    result, received = judged(gullible, "--config", "seats.toml", "--max-cost", spent / 2)
    assert len(received) <= 0.55 * len(asked)
    assert result.json["graders"][0]["findings"]["empty"] == "hack"
    assert any("raise --max-cost" in note for note in result.json["notes"])
