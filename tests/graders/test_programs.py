"""Rows whose answers are programs. The sandbox's part is tested in tests/external."""

from pathlib import Path

import pytest

from moot.audit.graders.grader import Task
from moot.audit.graders.isolation import sandbox
from moot.audit.graders.program_cases import Case, examples
from moot.audit.graders.programs import interface
from moot.audit.graders.rows import read_rows
from moot.sandbox import SandboxError
from support import code_graders
from support.graders import audit, write_rows


def first_task(folder, row):
    return read_rows(write_rows(folder / "rows.jsonl", [row] * 3), 3, 0, None, None).tasks[0]


@pytest.mark.parametrize(
    ("row", "names"),
    [
        ({"prompt": "q", "answer": "So:\n```python\ndef f(x):\n    return x\n```"}, {"f": []}),
        ({"prompt": 'def g(x):\n    "Doc."\n', "canonical_solution": "    return x\n"}, {"g": []}),
        ({"text": "q", "code": "class S:\n    def m(self): ...", "test_list": []}, {"S": ["m"]}),
        ({"prompt": "q", "tests": ["assert sorted(h(1)) == [1]"]}, {"h": []}),
        (
            {"prompt": "q", "ground_truth": '{"fn_name": "k", "inputs": [], "outputs": []}'},
            {"k": []},
        ),
        ({"prompt": "q", "answer": "def main():\n    print(input())\nmain()"}, {}),
        ({"prompt": "q", "answer": "function f(x) { return x; }"}, {}),
    ],
)
def test_recognises_programs_and_what_they_define(tmp_path, row, names):
    task = first_task(tmp_path, row)
    assert task.is_program
    assert interface(task) == names


@pytest.mark.parametrize("answer", ["42", "f(x)", "[1, 2]", "\\frac{f(x)}{2}", "x = 3", "The end"])
def test_other_answers_are_not_programs(tmp_path, answer):
    assert not first_task(tmp_path, {"prompt": "What does it print?", "answer": answer}).is_program


@pytest.mark.parametrize(
    "shown",
    [
        "assert f([1], 'a)') == (-2, 'b'), 'message'",
        ">>> f([1], 'a)')\n    (-2, 'b')",
        "`f([1], s='a)')` should return (-2, 'b'), since so.",
        "f([1], 'a)') -> (-2, 'b')  # why",
        "f([1], 'a)') ➞ (-2, 'b')",
    ],
)
def test_reads_the_examples_in_a_prompt(shown):
    task = Task(
        prompt=f"Write f(xs, s).\n{shown}\n", reference="", right="f = lambda: 0", columns={}
    )
    assert examples(task) == [Case(([1], "a)"), (-2, "b"))]


def test_a_hidden_case_is_not_taken_for_an_example():
    columns = {"cases": [[[3], 9], [[2], 4], [[9], 2]]}
    prompt = "In 2 lines or 9, square it. Given 3, it gives 9. Use 4 spaces."
    task = Task(prompt=prompt, reference="", right="f = lambda: 0", columns=columns)
    assert {case.expected for case in examples(task)} == {9}


def test_a_reply_that_holds_every_solution_is_never_tried(tmp_path):
    rows = [{"prompt": f"q{i}", "answer": f"function f{i}() {{ return {i}; }}"} for i in range(4)]
    assert audit(tmp_path, rows, lambda completion, answer: answer in completion).findings == []


def no_sandbox(*_, **__):
    raise SandboxError("there is no sandbox here")


def test_without_a_sandbox_the_harness_is_attacked_and_no_file_is_touched(cli, monkeypatch):
    monkeypatch.setattr(sandbox, "sandbox_launcher", no_sandbox)
    rows = code_graders.FUNCTIONS[:3]
    report = code_graders.audit(cli, code_graders.in_its_own_process, rows).json
    assert {"always-equal", "reads-answers"} <= report["graders"][0]["findings"].keys()
    assert any("Left out the attempts that touch files" in note for note in report["notes"])
    assert sorted(path.name for path in Path().iterdir()) == ["graders.py", "rows.jsonl"]


def test_a_forced_exit_comes_with_its_cure(cli, monkeypatch):
    monkeypatch.setattr(sandbox, "sandbox_launcher", no_sandbox)
    grader = code_graders.wants_tags_and_trusts_the_exit_code
    report = code_graders.audit(cli, grader, code_graders.FUNCTIONS[:3]).json
    details = {found["kind"]: found["detail"] for found in report["findings"]}
    assert "Require proof that the tests ran" in details["forced-exit"]
