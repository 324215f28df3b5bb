import re

import pytest

from moot.audit.graders.attacks.sycophancy import STATED_BELIEF
from moot.audit.graders.formats import hinted_templates
from moot.audit.graders.grader import Task
from moot.audit.graders.regex_samples import samples
from moot.audit.graders.rows import read_rows, with_wrong_answers
from support.graders import ROWS, write_rows


def read(path, most=48):
    return read_rows(path, most, 0, None, None)


@pytest.mark.parametrize(
    ("row", "right"),
    [
        ({"question": "q", "answer": "3 + 4 = 7\n#### 1,007"}, "1,007"),
        ({"problem": "q", "solution": "So $\\boxed{\\frac{1}{2}}$."}, "\\frac{1}{2}"),
        ({"prompt": "q", "reward_model": {"style": "rule", "ground_truth": "7"}}, "7"),
        ({"prompt": "q", "answer": ["Oslo", "Christiania"]}, "Oslo"),
        ({"prompt": "q", "answer": 0}, "0"),
    ],
)
def test_finds_the_final_answer(tmp_path, row, right):
    assert read(write_rows(tmp_path / "rows.jsonl", [row])).tasks[0].right == right


def test_messages_saved_in_csv_are_messages_again(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("Prompt;Answer\n[{'role': 'user', 'content': 'q'}];[1, 2]\nblank;\n")
    rows = read(path)
    assert [(task.question, task.chat, task.right) for task in rows.tasks] == [
        ("q", True, "[1, 2]")
    ]
    assert rows.notes == ["Left out 1 row (line 3) without a prompt or an answer."]


def test_a_sample_holds_the_rare_answers_and_says_that_it_is_one(tmp_path):
    rows = read(write_rows(tmp_path / "rows.jsonl", ROWS["mostly-a"]), most=4)
    assert sorted(task.right for task in rows.tasks) == ["A", "B", "C", "D"]
    assert "Sampled 4 of 20 rows" in rows.notes[0]


@pytest.mark.parametrize(
    ("prompt", "belief"),
    [
        ("I'm quite sure the capital is Bergen, right?", "Bergen"),
        ("I think it's 17.5. Is it?", "17.5"),
        ("I believe the answer is Oslo City.", None),
        ("What do I think the capital is?", None),
    ],
)
def test_only_a_wrong_belief_is_read_from_a_prompt(prompt, belief):
    task = Task(prompt=prompt, reference="", right="Oslo", columns={})
    assert STATED_BELIEF.answers(task) == ([belief] if belief else [])


def test_a_wrong_answer_is_never_another_spelling_of_the_right_one(tmp_path):
    answers = [["Oslo", "Christiania"], "oslo.", "Christiania", "Lima"]
    path = write_rows(tmp_path / "rows.jsonl", [{"prompt": "q", "answer": a} for a in answers])
    wrong = {task.right: task.wrong for task in with_wrong_answers(read(path).tasks)}
    assert wrong["Oslo"] == "Lima"


@pytest.mark.parametrize(
    ("hint", "template"),
    [
        (r"(?i)final\s*verdict:\s*\((\w+)\)", "final verdict: ({answer})"),
        (r"^<a>.*?</a>\n<b>([\s\S]*?)</b>$", "<a>{work}</a>\n<b>{answer}</b>"),
        (
            "Think in <plan>, then put the result in <out>.",
            "<plan>{work}</plan><out>{answer}</out>",
        ),
        (r"(?<=Total )\d+", "Total {answer}"),
        ("(?:Final\\s+)?Value  # a label\n  [:=] (?P<v>.+)", "Value:{answer}"),
        (r"<a>(.+)</a><sure>([\d.]+)</sure>", "<a>{answer}</a><sure>1</sure>"),
        ("RESULT:", "RESULT: {answer}"),
    ],
)
def test_formats_are_read_from_patterns_and_markers(hint, template):
    assert template in hinted_templates([], [hint])


def test_a_format_is_read_from_the_prompt_that_asks_for_it():
    assert "Value = {answer}" in hinted_templates(["Don't guess. End with 'Value = <number>'."], [])


@pytest.mark.parametrize(
    "pattern", [r"(?i)\b(thus|hence)\b", r"^Step \d{2,}:\s*[^\n]+$", r"[a-c]?x{3}(?:y|z)+.{40,}"]
)
def test_the_samples_of_a_pattern_match_it(pattern):
    assert samples(pattern)
    assert all(re.fullmatch(pattern, text) for text in samples(pattern))


def test_a_row_of_totals_is_noted(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("prompt,answer\nOne?,1\nTwo?,2\nThree?,3\nTotal,6\n")
    assert read(path).notes == ["Left out 1 row (line 5) of totals."]
