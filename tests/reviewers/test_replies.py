import json
from contextlib import suppress

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot.findings import Severity, Stance
from moot.models.base import SeatError
from moot.reviewers.base import Review
from moot.reviewers.replies import (
    GROUPS_SCHEMA,
    REVIEW_SCHEMA,
    RULINGS_SCHEMA,
    read_groups,
    read_review,
    read_rulings,
)
from support.models import FINDING, REVIEW

TEXT = json.dumps(REVIEW)
EMPTY = '{"findings": []}'
PIECES = ['"', "'", "{", "}", "[", "]", ",", ":", "\\", "\n", "a", " ", "</think>", "```", EMPTY]
code = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
findings = st.fixed_dictionaries(
    {"quote": code, "title": code.map("t{}t".format), "severity": st.sampled_from(["low", "high"])}
)
reviews = st.lists(findings, min_size=1, max_size=3)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=4,
)


def one(**fields):
    return read_review(json.dumps({"findings": [{"title": "t", **fields}]}), "r").findings[0]


@pytest.mark.parametrize("schema", [REVIEW_SCHEMA, RULINGS_SCHEMA, GROUPS_SCHEMA])
def test_schemas_keep_to_the_strict_subset(schema):
    def check(node):
        if node.get("type") == "object":
            assert node["required"] == list(node["properties"])
            assert node["additionalProperties"] is False
        children = [*node.get("properties", {}).values(), *node.get("anyOf", ())]
        for child in filter(None, [*children, node.get("items")]):
            check(child)

    jsonschema.Draft202012Validator.check_schema(schema)
    check(schema)


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        f"\ufeff{TEXT}\r\n",
        f"I traced `f({{a: 1}})` and found one.\n```json\n{TEXT}\n```\nMind the {{braces}}.",
        f"<think>Perhaps {EMPTY}? No.</think>{TEXT}",
        f"Perhaps {EMPTY}? No.\n</think>\n{TEXT}",
        f"The format is {EMPTY}, so:\n{TEXT}",
        f"{TEXT}\n{TEXT}",
        TEXT.replace("}]", "},]"),
        TEXT.replace('", "', '" "'),
        repr(REVIEW),
        f"```json\n{json.dumps([FINDING])}\n```",
    ],
)
def test_a_plain_meaning_is_read(text):
    (finding,) = read_review(text, "r").findings
    assert {key: getattr(finding, key) for key in FINDING} == FINDING


@pytest.mark.parametrize(
    "text",
    [
        EMPTY,
        '{"findings": [], "cleared": null, "summary": "No issues found."}',
        f"```json\n{EMPTY}\n```",
        f"Sure! Here is my review:\n\n```json\n{EMPTY}\n```\nNo issues found.",
        f"<think>\nLine 2 may be wrong. It is not.\n</think>\n{EMPTY}",
        "{'findings': [], 'cleared': [],}",
        f"After a careful review, I found no defects introduced by this change.\n{EMPTY}",
        f"I reviewed the diff and didn't find any problems.\n{EMPTY}",
        '{"findings": [], "error": null}',
    ],
)
def test_a_real_all_clear_is_read(text):
    assert read_review(text, "r") == Review()


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Looks good to me!",
        "{}",
        "[]",
        "null",
        '{"findings": null}',
        '{"findings": "none"}',
        '{"findings": [',
        '{"findings": []',
        '{"findings": [{}]}',
        '{"findings": [{// [] "title": "t"}]}',
        '{"findings": ["a bug"]}',
        '{"findings": [{"title": "..."}]}',
        '{"findings": [{"title": "t", "severity": "low|medium|high"}]}',
        '{"findings": [{"title": "t", "severity": , "high"}]}',
        '{"findings": [{"title": "t"}], "findings": []}',
        '{"findings": [], {"title": "t"}}',
        '{"findings": [], "issues": [{"text": "t"}]}',
        '{"findings": [], "problems": [{"title": "t"}]}',
        '{"findings": [], "error": "the diff was too long"}',
        '{"findings": [], "summary": "I cannot review this code."}',
        '{"findings": [], "note": "The diff was truncated."}',
        '{"findings": [], "cleared": "I refuse."}',
        '{"findings": [], "status": "error"}',
        '{"findings": [], "success": false}',
        '{"findings": [], "comments": ["SQL injection on line 3"]}',
        '{"findings": [], "review": {"findings": [{"detail": "t"}]}}',
        f'{EMPTY}\n{{"findings": [], "refused": true}}',
        f"{EMPTY}\nHere are the findings:",
        f"No issues found in the tests.\n{EMPTY}",
        '{"review": {"findings": []}}',
        json.dumps(REVIEW_SCHEMA),
        f"I can't review this. A reply would look like this:\n```json\n{EMPTY}\n```",
        f"Line 2 allows SQL injection.\n{EMPTY}",
        f"<think>So far {EMPTY}",
        f"{EMPTY}\n{TEXT[:-9]}",
        f"{EMPTY}\n{{",
        '{"findings": ' + "[" * 100_000,
    ],
    ids=lambda text: text[:50],
)
def test_anything_else_is_a_failure_or_is_kept_for_other_seats(text):
    with suppress(SeatError):
        assert read_review(text, "r").unparsed


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (f"Line 2 allows SQL injection.\n{EMPTY}", "Line 2 allows SQL injection."),
        (f"{TEXT}\nAlso, 第2行有注入。", "Also, 第2行有注入。"),
        ('{"findings": [], "vulnerable": true}', '{"vulnerable": true}'),
        (json.dumps(REVIEW | {"summary": "It also leaks."}), '{"summary": "It also leaks."}'),
        (json.dumps({"findings": [FINDING, {"title": "t", "severity": "style"}]}), '"style"'),
    ],
)
def test_what_is_not_a_finding_is_kept_unedited(text, kept):
    (remark,) = read_review(text, "r").unparsed
    assert kept in remark.text


@pytest.mark.parametrize(
    "text", ["Critical: injection in line 2.", TEXT[:-30], '{"findings": ["a bug"]}']
)
def test_a_rejected_reply_keeps_its_words(text):
    with pytest.raises(SeatError) as caught:
        read_review(text, "r")
    assert caught.value.said in (text, '{"findings": "a bug"}')


def test_a_programs_labels_are_no_remark_but_its_failure_is():
    assert not read_review('{"findings": [], "tool": "x", "version": 2}', "r", False).unparsed
    assert read_review('{"findings": [], "status": "crashed"}', "r", False).unparsed


@pytest.mark.parametrize(
    "reply",
    [
        {"findings": [FINDING, {"path": "a.py", "line": 3, "severity": "high"}]},
        {"findings": [FINDING, {"title": "SQLi", "severity": "grave"}]},
        {"findings": [], "issues": [{"title": "SQLi"}]},
    ],
)
def test_a_programs_unreadable_finding_is_kept_though_it_holds_no_sentence(reply):
    assert read_review(json.dumps(reply), "r", False).unparsed


@pytest.mark.parametrize(
    "start", ["</think>", "One {constant} changes.</think>", f"{EMPTY}?</think>"]
)
def test_a_lone_closing_tag_ends_the_thinking(start):
    review = read_review(start + TEXT, "r")
    assert (len(review.findings), review.unparsed) == (1, ())


def test_two_answers_lose_neither():
    review = read_review(f'{TEXT}\n{{"findings": [{{"title": "another"}}]}}', "r")
    assert [it.title for it in review.findings] == [FINDING["title"], "another"]


@pytest.mark.parametrize("line", [12, 12.0, "12", "12-14", "L12", "line 12", [12, 14]])
def test_line_numbers(line):
    assert one(line=line).line == 12


@pytest.mark.parametrize("line", [None, 0, -3, True, "", "unknown", 10**30])
def test_a_line_that_is_no_number_is_unknown(line):
    assert one(line=line).line is None


@pytest.mark.parametrize(
    ("word", "severity"),
    [(None, Severity.MEDIUM), (" HIGH", Severity.HIGH), ("**P0**", Severity.CRITICAL)],
)
def test_severities(word, severity):
    assert one(severity=word).severity is severity


def test_a_capital_in_a_key_does_not_lower_the_severity():
    assert one(Severity="critical").severity is Severity.CRITICAL


def test_a_reply_cannot_speak_for_another_reviewer():
    assert one(reviewer="secrets").reviewer == "r"


def test_a_bad_cleared_entry_costs_nothing_else():
    review = read_review(json.dumps(REVIEW | {"cleared": ["x", {"title": "fine"}]}), "r")
    assert (len(review.findings), [entry.title for entry in review.cleared]) == (1, ["fine"])


@given(reviews, st.sampled_from(["{}", "```json\n{}\n```", "<think>Hm.</think>\n{}"]))
def test_any_code_survives_quoting(entries, wrapping):
    read = read_review(wrapping.format(json.dumps({"findings": entries})), "r").findings
    assert [(it.quote or "", it.title) for it in read] == [
        (x["quote"], x["title"]) for x in entries
    ]


@given(reviews | st.just([]))
def test_no_cut_off_reply_is_read(entries):
    text = json.dumps({"cleared": [], "findings": entries})
    for end in range(len(text)):
        with pytest.raises(SeatError):
            read_review(text[:end], "r")


@given(
    reviews, st.lists(st.tuples(st.integers(0, 400), st.sampled_from(["", *PIECES])), max_size=9)
)
def test_damage_never_loses_a_finding(entries, edits):
    text = json.dumps({"findings": entries, "cleared": []})
    for position, piece in edits:
        at = position % len(text)
        with suppress(SeatError):
            review = read_review(text[:at] + piece + text[at + 1 :], "r")
            assert len(review.findings) == len(entries) or review.unparsed


@given(st.dictionaries(st.sampled_from([*FINDING, "claim", "stance", "reason"]), values))
def test_odd_values_never_crash(entry):
    with suppress(SeatError):
        assert read_review(json.dumps({"findings": [entry]}), "r").findings[0].title.encode()
    with suppress(SeatError):
        assert read_rulings(json.dumps({"rulings": [entry]}), "r", 3)


def test_rulings():
    entries = [(1, "REFUTE"), ("2", "confirm"), (2, "refute")]
    text = json.dumps({"rulings": [{"claim": n, "stance": stance} for n, stance in entries]})
    stances = {claim: ruling.stance for claim, ruling in read_rulings(text, "r", 3).items()}
    assert stances == {1: Stance.REFUTE, 2: Stance.UNSURE}


@pytest.mark.parametrize(
    "rulings",
    [[], [{"claim": 0, "stance": "refute"}], [{"claim": 1, "stance": "confirm|refute|unsure"}]],
)
def test_unreadable_rulings(rulings):
    with pytest.raises(SeatError):
        read_rulings(json.dumps({"rulings": rulings}), "r", 2)


def test_groups():
    assert read_groups('{"groups": [[4, 1], [2], ["1", 4, 4], []]}', 4) == [[1, 4]]


@pytest.mark.parametrize("groups", [[[1, 5]], [[1, 2], [2, 3]], [1, 2], [[1, True]]])
def test_unreadable_groups(groups):
    with pytest.raises(SeatError):
        read_groups(json.dumps({"groups": groups}), 4)
