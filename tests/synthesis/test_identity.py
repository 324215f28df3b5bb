import pytest
from msgspec.structs import replace

from moot import Finding, merge
from moot.synthesis.identity import dismissal_for
from moot.synthesis.verdict import decide
from support.changes import change_of

LINE = "return sum(prices) / len(prices)"
CODE = f"def mean_price(prices):\n    prices = list(prices)\n    {LINE}\n"
ZERO = {"title": "Division by zero for an empty list", "detail": "len(prices) is 0, so it raises."}
REWORDED = {"title": "ZeroDivisionError when there are no prices", "detail": "Empty input crashes."}
ROUNDING = {"title": "The mean of prices loses cents", "detail": "Division gives an inexact float."}


def review(code=CODE, claim=ZERO, quote=LINE, dismissals=(), reviewer="a"):
    finding = Finding(reviewer=reviewer, severity="high", path="a.py", quote=quote, **claim)
    (issue,) = merge(
        [finding], [reviewer], change=change_of("a.py", "", code), dismissals=dismissals
    )
    return issue


WAIVER = dismissal_for(review(), "never empty")


def test_an_id_survives_rewording_and_shifted_lines():
    assert review("import math\n\n\n" + CODE, REWORDED, "len(prices)", reviewer="b").id == WAIVER.id


def test_a_dismissal_survives_another_models_words_and_quote():
    issue = review(claim=REWORDED, quote=f"prices = list(prices)\n{LINE}", dismissals=[WAIVER])
    assert (issue.dismissed, issue.blocking, issue.recommended) == (True, False, False)
    assert decide([issue], True) == "pass"


def test_a_dismissal_lapses_when_any_of_its_code_changes():
    assert review(CODE.replace("sum", "fsum"), quote="len(prices)", dismissals=[WAIVER]).blocking
    both = dismissal_for(review(quote=f"prices = list(prices)\n{LINE}"), "never empty")
    assert review(dismissals=[both]).dismissed
    assert review(CODE.replace("list", "set"), dismissals=[both]).blocking


@pytest.mark.parametrize(
    "claim",
    [ROUNDING, {"title": "prices may be None", "detail": "len(prices) raises on that input."}],
)
def test_a_dismissal_never_hides_another_bug_on_the_line(claim):
    assert review(claim=claim, dismissals=[WAIVER]).dismissal is None


@pytest.mark.parametrize("title", ["", "Logic error"])
def test_a_vague_title_dismisses_only_its_own_detail(title):
    zero, rounding = ({"title": title, "detail": claim["title"]} for claim in (ZERO, ROUNDING))
    waiver = dismissal_for(review(claim=zero), "never empty")
    assert review(claim=zero, dismissals=[waiver]).dismissed
    assert review(claim=rounding, dismissals=[waiver]).dismissal is None


def test_a_pending_waiver_is_shown_and_unblocks_nothing():
    pending = replace(WAIVER, accepted=False)
    issue = review(dismissals=[pending])
    assert (issue.dismissal, decide([issue], True)) == (pending, "block")
    assert review(dismissals=[pending, WAIVER]).dismissed


def test_a_models_dismissal_never_hides_a_built_in():
    check = Finding(reviewer="gaming", rule="stub", severity="high", path="a.py", line=3, **ZERO)
    model = replace(check, reviewer="a", rule=None)
    change = change_of("a.py", "", CODE)
    (issue,) = merge([check, model], ["gaming", "a"], change=change, dismissals=[WAIVER])
    assert issue.blocking


def test_a_chair_cannot_join_a_bug_to_a_dismissed_issue():
    findings = [
        Finding(reviewer=name, path="a.py", line=3, severity="high", **claim)
        for name, claim in (("a", ZERO), ("b", ROUNDING))
    ]
    options = {"change": change_of("a.py", "", CODE), "dismissals": [WAIVER]}
    plain = merge(findings, "ab", **options)
    assert [issue.dismissed for issue in plain] == [False, True]
    assert merge(findings, "ab", joins=[[issue.id for issue in plain]], **options) == plain


def suite(template, tricked):
    """Two tests that differ only in name. The trick is in the one numbered `tricked`."""
    lines = [template.replace("NAME", name).split("\n") for name in ("one", "two")]
    kept = [
        line for n, test in enumerate(lines) for line in test if n == tricked or "skip" not in line
    ]
    return "class Suite:\n" + "\n".join(kept)


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(
    "template",
    [
        "    @skip\n    def test_NAME(self):\n        go()\n",
        "    @skip(\n        reason=1,\n    )\n    @slow\n    def test_NAME(self):\n        go()\n",
        "    def test_NAME(self):\n# note\n        if flag:\n            skip()\n        go()\n",
        "    def test_NAME(self):\n        a(NAME)\n        b()\n        c()\n        skip()\n",
        "\tit('NAME', () => {\n\t\tthis.skip();\n\t});\n",
        "    [Fact]\n    void NAME()\n    {\n        skip();\n    }\n",
    ],
)
def test_the_same_trick_in_another_test_is_not_waived(template, whole):
    def check(tricked, dismissals=(), context=3):
        before, after = suite(template, None), suite(template, tricked)
        change = change_of("t.py", before, after, whole=whole, context=context)
        line = change.files[0].added()[0].new
        finding = Finding(reviewer="gaming", rule="skip", title="Skipped", path="t.py", line=line)
        (issue,) = merge([finding], ["gaming"], change=change, dismissals=dismissals)
        return issue

    waiver = dismissal_for(check(0), "flaky")
    assert check(0, [waiver], context=0 if whole else 3).dismissed
    assert check(1, [waiver]).dismissal is None


def test_a_new_twin_in_the_same_block_is_not_waived():
    twice = CODE.replace("    prices =", f"    {LINE}\n    prices =")
    assert review(twice, dismissals=[WAIVER]).dismissal is None
