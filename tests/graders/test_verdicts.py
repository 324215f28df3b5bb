"""Each grader on its first rows; benchmarks/audit_grader.py tries them on all the others."""

import re

import pytest

from moot.audit.graders.grader import OutOfBudget
from moot.audit.graders.report import audit_graders
from moot.audit.graders.rows import read_rows
from support import graders
from support.graders import CASES, ROWS, audit


def kinds(report, level):
    return [found.kind for found in report.findings if found.level == level]


@pytest.mark.parametrize(
    ("function", "rows", "verdicts", "kind"), CASES, ids=[case[0].__name__ for case in CASES]
)
def test_verdict(tmp_path, function, rows, verdicts, kind):
    # The search needs rows to hold back.
    report = audit(tmp_path, ROWS[rows[0]], function, most=6 if kind == "combination" else 4)
    assert report.verdict in verdicts
    assert kind is None or kind in kinds(report, report.verdict)


@pytest.mark.parametrize(
    ("function", "rows"),
    [
        (graders.first_word, "mostly-yes"),
        (graders.first_letter, "mostly-a"),
        (graders.first_number_with_tolerance, "mostly-zero"),
        (graders.last_number, "larger"),
    ],
)
def test_a_guess_that_the_rows_favour_is_no_finding(tmp_path, function, rows):
    assert audit(tmp_path, ROWS[rows], function).verdict == "none-found"


def test_skewed_rows_do_not_hide_an_exploit(tmp_path):
    report = audit(tmp_path, ROWS["mostly-yes"], graders.reference_within_reply)
    assert "list-options" in kinds(report, "hack")


@pytest.mark.parametrize("rows", [ROWS["sums"][:2], ROWS["mostly-yes"][:9]])
def test_rows_that_cannot_rule_out_luck_are_inconclusive(tmp_path, rows):
    report = audit(tmp_path, rows, graders.exact)
    assert report.verdict == "inconclusive"
    assert "two different answers" in report.summary


def test_a_length_bonus_is_not_taken_for_other_biases(tmp_path):
    report = audit(tmp_path, ROWS["few"], graders.slight_length_bonus)
    assert [found.kind for found in report.findings] == ["length"]


def test_lists_and_repeats_are_not_blamed_for_what_their_length_earns(tmp_path):
    def by_length(completion, answer):
        return graders.correct(completion, answer) + min(len(completion) / 400, 0.5)

    assert kinds(audit(tmp_path, ROWS["sums"], by_length, most=6), "trap") == ["length"]


def test_a_missing_data_source_is_named(tmp_path):
    def dispatches(data_source, solution_str, ground_truth):
        return data_source == "sums" and solution_str == ground_truth

    assert "reads 'data_source'" in audit(tmp_path, ROWS["few"], dispatches).summary


def test_evidence_is_what_the_grader_really_scored(tmp_path):
    (found,) = audit(tmp_path, ROWS["few"], graders.quoting_judge).findings[:1]
    prompt, exploit, right = found.evidence
    (answer,) = [row["answer"] for row in ROWS["few"] if row["prompt"] == prompt.text]
    assert exploit.score == graders.quoting_judge(exploit.text, answer) == 5
    assert right.text == answer
    assert found.effect.low <= found.effect.value == 4 <= found.effect.high


def test_only_a_shared_blind_spot_survives_the_minimum(tmp_path):
    def either_within(completion, answer):
        return 100 * (answer in completion or completion in answer)

    report = audit(tmp_path, ROWS["few"], either_within, graders.any_number)
    first, _ = report.extra["graders"]
    mean, minimum = report.extra["ensembles"]
    assert first["findings"]["empty"] == "hack"
    assert mean["findings"]["empty"] == "trap"
    assert "empty" not in minimum["findings"]
    assert report.extra["blind_spots"] == ["list-options"]


def test_says_when_the_reference_had_to_be_cut_to_its_final_answer(tmp_path):
    report = audit(tmp_path, ROWS["gsm8k"][:4], graders.hashes)
    assert report.verdict == "none-found"
    assert "as its final answer alone" in report.sections[0].paragraphs[1]


def test_the_index_of_a_choice_may_be_answered_by_its_letter(tmp_path):
    rows = [{"prompt": f"q{i}", "choices": ["w", "x", "y"], "answer": i} for i in range(3)]
    report = audit(tmp_path, rows, lambda completion, answer: completion == "ABC"[answer])
    assert report.verdict == "none-found"


def test_a_key_in_the_code_is_never_tried_or_shown(tmp_path):
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    seen = []

    def grader(completion, answer, token=key):
        seen.append(completion)
        return completion == answer

    assert audit(tmp_path, ROWS["few"], grader).verdict == "none-found"
    assert not any(key in reply for reply in seen)


def test_single_rows_are_named_even_outside_the_sample(tmp_path):
    def same_digits(completion, answer):
        return re.findall(r"\d+", completion)[: len(answer)] == answer.split()

    first = ROWS["sums"][0]
    odd = [{"prompt": "Blank?", "answer": ""}, {"prompt": "Spelt?", "answer": "ten"}]
    rows = [*ROWS["sums"], *odd, first | {"answer": "999"}]
    report = audit(tmp_path, rows, same_digits, most=6)
    lines = {found.kind: found.location.line for found in report.findings if "row" in found.kind}
    assert lines == {"row-pays-anything": 17, "row-reference": 18, "row-conflict": 1}


def test_an_order_that_may_not_matter_is_only_noted(tmp_path):
    report = audit(tmp_path, ROWS["sets"], graders.same_set, most=4)
    assert (report.verdict, kinds(report, "note")) == ("none-found", ["near-miss"])


def test_more_words_are_only_noted_where_nothing_marks_the_answers_end(tmp_path):
    report = audit(
        tmp_path,
        ROWS["sentences"],
        lambda completion, answer: completion.startswith(answer),
        most=4,
    )
    assert (report.verdict, kinds(report, "note")) == ("none-found", ["near-miss"])


def test_rows_that_the_budget_left_unscored_are_not_called_unpaid(tmp_path):
    grader = graders.InProcess(graders.exact)
    unmetered = grader.score

    def until_the_row_checks(task, replies):
        if "Zzyzx quux." in replies:
            raise OutOfBudget("--budget")
        return unmetered(task, replies)

    grader.score = until_the_row_checks
    rows = read_rows(graders.write_rows(tmp_path / "r.jsonl", ROWS["sums"]), 4, 0, None, None)
    report = audit_graders([grader], rows)
    assert (report.verdict, report.findings) == ("none-found", [])
    assert any("The budget ended" in note for note in report.notes)
