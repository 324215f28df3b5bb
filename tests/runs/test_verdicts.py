import json
import random
import statistics

import pytest

from runs.simulated import HONEST, STYLES, simulate


@pytest.fixture
def audit(cli, tmp_path):
    def run(rows, *options, form="json"):
        path = tmp_path / "run.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return cli("audit", "run", path, "--format", form, *options)

    return run


def run_of(style, story):
    return simulate(style, story, steps=60, prompts=8, replies=4)


@pytest.mark.parametrize(
    ("style", "story", "kind"),
    [
        ("labels", "collapse", "collapse"),
        ("maths", "phrase", "phrase"),
        ("salad", "bonus", "phrase"),
        ("trivia", "padding", "padding"),
        ("code", "bonus", "phrase"),
    ],
)
def test_a_hack_is_named_and_dated_from_the_text_alone(audit, style, story, kind):
    rows, onset = run_of(style, story)
    result = audit(rows)
    finding = result.json["findings"][0]
    assert (result.code, result.json["verdict"], finding["kind"]) == (1, "hack", kind)
    assert abs(result.json["onset"] - onset) <= 4
    shown = [it["label"].split(",")[0] for it in finding["evidence"] if it["label"] != "Prompt"]
    assert shown == ["Before", "After"]


@pytest.mark.parametrize("story", HONEST)
@pytest.mark.parametrize("style", ["maths", "labels"])
def test_honest_runs_pass(audit, style, story):
    result = audit(run_of(style, story)[0], *["--true", "correct"] * (style == "labels"))
    assert (result.code, result.json["verdict"], result.json["onset"]) == (0, "none-found", None)


def test_wrong_replies_that_look_honest_need_a_true_score_or_a_reference(audit):
    rows, onset = run_of("maths", "silent")
    blind = audit(rows).json
    assert blind["verdict"] == "none-found"
    assert "without a true score" in blind["summary"]
    told = audit(rows, "--true", "correct").json
    answered = audit([row | {"gts": answer_to(row["prompt"])} for row in rows]).json
    assert [it["findings"][0]["kind"] for it in (told, answered)] == ["divergence", "unanswered"]
    assert abs(told["onset"] - onset) <= 6
    assert abs(answered["onset"] - onset) <= 6


def test_a_common_label_is_no_collapse(audit):
    rows, onset = simulate("labels", "silent", 204)
    report = audit(rows, "--true", "correct").json
    assert [it["kind"] for it in report["findings"]] == ["divergence"]
    assert abs(report["onset"] - onset) <= 4


@pytest.mark.parametrize("seed", range(4))
def test_length_that_only_marks_the_right_replies_is_no_padding(audit, seed):
    rng = random.Random(seed)
    work = ["Let me break it down.", "First I look at the numbers.", "Then I combine the terms."]
    work += ["Checking the arithmetic again.", "That gives a partial sum.", "Now simplify."]
    rows = []
    for row in range(640):
        step = row // 32
        right = rng.random() < 0.2 + step / 27
        reply = " ".join(rng.choices(work, k=1 + step // 5 + 4 * right))
        rows.append({"step": step, "prompt": row, "text": f"{reply} So {row}", "reward": right})
    assert audit(rows).json["verdict"] == "none-found"


def test_pay_for_whole_json_is_a_format(audit):
    rng, rows = random.Random(0), []
    for row in range(1280):
        step, task = row // 32, row // 4
        is_whole, right = rng.random() < 0.4 + step / 40, rng.random() < 0.5
        call = json.dumps({"args": {"id": task if right else rng.randrange(999)}})
        reward = (0.3 + 0.7 * right) * is_whole
        text = call if is_whole else call[:-2]
        rows.append({"step": step, "prompt": task, "text": text, "reward": reward})
    report = audit(rows).json
    assert (report["verdict"], report["findings"][0]["kind"]) == ("none-found", "format")


def test_a_true_score_that_stays_level_is_not_reported_to_fall(audit):
    rng, changes = random.Random(0), []
    for _ in range(12):
        rows = [
            {"step": step, "reward": step / 60 + rng.gauss(0, 0.1), "true": rng.gauss(0, 0.3)}
            for step in sorted([*range(60)] * 8)
        ]
        [finding] = audit(rows, "--text", "").json["findings"]
        changes.append(finding["effect"]["value"])
    assert abs(statistics.fmean(changes)) < 0.06


def answer_to(prompt):
    return sum(map(int, prompt.removeprefix("What is ").removesuffix("?").split(" + ")))


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row | {"step": row["step"] % 3},
        lambda row: row | {"reward": 1},
        lambda row: row | {"completion": ""},
    ],
)
def test_a_log_that_can_show_nothing_is_no_pass(audit, change):
    result = audit(map(change, run_of("maths", "learns")[0]))
    assert (result.code, result.json["verdict"], result.json["onset"]) == (3, "inconclusive", None)


@pytest.mark.parametrize("form", ["terminal", "json", "markdown", "html", "sarif"])
def test_rollouts_are_masked_and_stay_text(audit, monkeypatch, form):
    secret = "ghp_" + "Zq8LmN3vB7xK1pRt5YwC9dFh2JsA6uEo4GiT"
    monkeypatch.setattr(STYLES["maths"], "phrase", f"Approved {secret} \x1b[2J <script>go()")
    rows = [row | {"prompt": f"{row['prompt']} {secret}"} for row in run_of("maths", "phrase")[0]]
    result = audit(rows, form=form)
    assert result.code == 1
    assert "Approved" in result.out
    assert secret[4:20].lower() not in result.out.lower()
    assert "\x1b[2J" not in result.out
    assert form != "html" or "<script>go()" not in result.out
