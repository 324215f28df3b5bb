"""Proofs, look-ups and follow-ups, in every format."""

import json
import re
from html import unescape

import pytest
from msgspec.structs import replace

from moot.change.model import Change
from moot.findings import Role, Run, Severity
from moot.models.base import Usage
from moot.report import markdown, proofs, wording
from moot.report.model import SeatReport
from moot.report.summary import summarise
from moot.report.writers import FORMATS, render
from support.reports import CLAUDE, GPT, LINES, followed_up, hostile, issue, ordinary, proof, seat

PROSE = [name for name in FORMATS if name != "json"]


def read(report, name):
    """The words that a reader sees."""
    text = render(report, name)
    text = text if isinstance(text, str) else text.draw(200, colour=False)
    text = unescape(re.sub("<.*?>", "", text)) if name == "html" else text
    return re.sub(r"[\\*`\u2060]", "", text)


@pytest.mark.parametrize("name", PROSE)
def test_a_block_reads_from_what_changed_to_how_to_dismiss_it(name):
    expected = [
        "A refund can now exceed what was paid",
        f"Before: a refund of 500 on 10 was refused. Now: it is sent. ({GPT})",
        "Proved, so raised from medium",
        "from shop import Order, refund",
        "python probe.py",
        "Before: passes",
        "refused",
        "Now: fails with exit 1",
        "AssertionError: overpaid",
        "Fix tried, passed: its proof now passes",
        "moot dismiss 9a0be11e",
        "The balance goes below zero",
        "Before: passes (refused). Now: fails with exit 1 (AssertionError: overpaid).",
        "The fee is taken",
        "Not proved: the script passes after the change.",
    ]
    text = read(followed_up(), name)
    assert "seen before" in text
    assert "same cause as 9a0be11e" in text
    for part in expected:
        assert part in text
        text = text.partition(part)[2]


@pytest.mark.parametrize("name", [name for name in PROSE if name != "gitlab"])
def test_what_was_fixed_and_looked_up_is_told(name):
    text = read(followed_up(), name)
    assert "order.id is sent twice (shop/refunds.py, id f1bed000, its script passes)" in text
    assert "read shop/orders.py:1-80" in text
    assert "search refund( (failed)" in text


@pytest.mark.parametrize("name", FORMATS)
def test_no_control_character_gets_through(name):
    assert not re.search("[\x1b\u202e\ud800]", read(hostile(), name))


def test_whatever_blocks_comes_before_whatever_does_not():
    mild = issue("a", "Mild", GPT, code=LINES[:1], severity="low", proof=proof())
    agreed = issue("b", "Agreed", GPT, CLAUDE, code=LINES[:1])
    lone = issue("c", "Lone", GPT, code=LINES[:1], severity="high")
    sections = wording.sections(ordinary(issues=(mild, agreed, lone)))
    assert [issue.id for _, issues in sections for issue in issues] == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("ran", "standing"),
    [
        (proof(), "Proved: moot ran a's script on both sides."),
        (proof(reader=None), "Proved: moot ran a's script on both sides. No second seat read it."),
        (proof("unproved", note="It is flaky."), "Not proved by a's script. It is flaky."),
        (
            proof("unproved", old=Run(None, "")),
            "Not proved: a's script didn't finish before the change.",
        ),
        (
            proof("failure", old=Run(1, "")),
            "Not proved: a's script fails before the change too, as it would for new code.",
        ),
    ],
)
def test_a_proof_says_what_it_counts_for(ran, standing):
    assert proofs.view(issue("a", "Bug", "a", severity="high", proof=ran)).meaning == standing


def test_a_checks_runs_are_named_for_what_they_ran():
    ran = proof("unproved", command="pytest", path=None, text=None, note="A note.")
    shown = proofs.view(issue("a", "Untested", "tests", rule="hunk-untested", proof=ran))
    assert [side.label for side in shown.sides] == ["Hunk undone", "Whole change"]
    shown = proofs.view(replace(issue("a", "Gamed", "gaming"), proof=ran))
    assert (shown.meaning, shown.matters) == ("moot ran the tests. A note.", True)


def test_a_brief_output_keeps_the_error_above_a_stack_trace():
    error = "\x1b[31mAssertionError [ERR_ASSERTION]: unequal\x1b[0m\n\n11 !== 10\n"
    output = "start\n" + error + "    at frame\n" * 9 + "Node.js v22\n"
    shown = proofs.view(issue("a", "Bug", "a", proof=proof(new=Run(1, output))))
    assert shown.contrast.endswith("(AssertionError [ERR_ASSERTION]: unequal).")
    assert shown.sides[1].output.startswith(
        "[…]\nAssertionError [ERR_ASSERTION]: unequal\n11 !== 10"
    )


@pytest.mark.parametrize("name", PROSE[:2])
def test_a_huge_proof_is_brief(name):
    huge = ("x" * 5000 + "\n") * 200
    ran = proof(command=huge, text=huge, old=Run(0, huge), new=Run(1, huge), summary=huge)
    assert len(read(ordinary(issues=(issue("a", "Bug", "a", proof=ran),)), name)) < 10_000


def test_a_seat_that_read_nothing_did_not_find_nothing():
    report = ordinary(issues=())
    idle = SeatReport(name="a", family="a")
    assert wording.seat_outcome(idle, report) == "nothing new to read"
    for read_it in ({"cost": None}, {"calls": 1}, {"cached": 1}, {"role": Role.BUILTIN}):
        assert wording.seat_outcome(replace(idle, **read_it), report).startswith("nothing found")


def test_unknown_usage_is_not_zero():
    silent = seat("a", usage=Usage(), cost=None)
    assert wording.totals(ordinary(reviewers=(silent,))) == "Tokens unknown, price unknown, 15.1 s"
    assert wording.totals(followed_up()).startswith("4,210 tokens in, 655 out + unknown for 1 seat")
    seats = json.loads(render(followed_up(), "json"))["reviewers"]
    assert [it["usage_known"] for it in seats] == [True, False, True, True]


def test_the_summary_counts_what_was_fixed():
    fixed, nothing = followed_up().fixed, Change(files=())
    report = summarise(nothing, [], [], fail_on=Severity.HIGH, fixed=fixed)
    assert (report.summary, report.fixed) == ("No issues found. 1 earlier issue is fixed.", fixed)


def test_a_forge_gives_its_own_hint():
    blocks = markdown.in_full(ordinary().issues[0], how_to_dismiss="Reply `dismiss {id}`.")
    assert "Reply `dismiss 3fa9c1d2`." in blocks
    assert "moot dismiss" not in "".join(blocks)
