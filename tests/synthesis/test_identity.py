import pytest
from msgspec.structs import replace

from moot import Finding, merge
from moot.findings import Dismissal, Role, Seat
from moot.synthesis.identity import CarriedDismissals, dismissal_for, same_defect
from moot.synthesis.verdict import decide
from support.changes import change_of

LINE = "return sum(prices) / len(prices)"
CODE = f"def mean_price(prices):\n    prices = list(prices)\n    {LINE}\n"
ZERO = {"title": "Division by zero for an empty list", "detail": "len(prices) is 0, so it raises."}
REWORDED = {"title": "ZeroDivisionError when there are no prices", "detail": "Empty input crashes."}
ROUNDING = {"title": "The mean of prices loses cents", "detail": "Division gives an inexact float."}


def review(code=CODE, claim=ZERO, quote=LINE, dismissals=(), reviewer="a"):
    finding = Finding(reviewer=reviewer, path="a.py", quote=quote, **{"severity": "high", **claim})
    (issue,) = merge(
        [finding], [reviewer], change=change_of("a.py", "", code), dismissals=dismissals
    )
    return issue


WAIVER = dismissal_for(review(), "never empty")


def dismissal_of(issue, change, dismissals):
    return CarriedDismissals(change, dismissals).of(issue)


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
    issues = merge([check, model], ["gaming", "a"], change=change, dismissals=[WAIVER])
    assert [(i.reviewers, i.blocking) for i in issues] == [(("gaming",), True), (("a",), False)]


def test_a_linters_dismissal_is_of_one_name_on_the_line():
    place = {"reviewer": "lint", "rule": "F821", "path": "a.py", "line": 3}
    findings = [Finding(title=f"Undefined name `{name}`", **place) for name in ("sum", "len")]
    seats, change = [Seat("lint", "lint", Role.COMMAND)], change_of("a.py", "", CODE)
    first, second = merge(findings, seats, change=change)
    issues = merge(findings, seats, change=change, dismissals=[dismissal_for(first, "built in")])
    assert [issue.title for issue in issues if not issue.dismissed] == [second.title]


def test_a_built_ins_anchor_stands_for_code_that_the_change_does_not_show():
    claim = {"title": "A key is added", "rule": "key", "anchor": "x"}
    placed, buried = (review(claim=claim | {"line": n}, reviewer="secrets") for n in (3, None))
    assert placed.id == buried.id != review(claim=claim | {"anchor": "y"}, reviewer="secrets").id


def test_a_dismissal_covers_nothing_graver():
    waiver = dismissal_for(review(claim=ZERO | {"severity": "medium"}), "never empty")
    assert review(claim=ZERO | {"severity": "low"}, dismissals=[waiver]).dismissed
    assert review(dismissals=[waiver]).blocking


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            ("Wrong result from sum", "It comes from the request and is never validated."),
            ("Wrong result from len", "It comes from the request and is never validated."),
        ),
        (
            ("Unchecked input", "Any value reaches sum."),
            ("Unchecked input", "Any value reaches len."),
        ),
        (
            ("The mean price is not rounded", "Callers show it to customers."),
            ("The mean price is not weighted", "Callers expect quantities to count."),
        ),
    ],
)
def test_a_dismissal_covers_no_other_defect_in_like_words(one, other):
    one, other = ({"title": title, "detail": detail} for title, detail in (one, other))
    assert review(claim=other, dismissals=[dismissal_for(review(claim=one), "fine")]).blocking


def council(*claims, dismissals=()):
    findings = [
        Finding(reviewer=name, path="a.py", line=3, **{"severity": "high", **claim})
        for name, claim in zip("abc", claims, strict=False)
    ]
    return merge(findings, "abc", change=change_of("a.py", "", CODE), dismissals=dismissals)


def test_dismissing_an_issue_covers_all_its_wordings():
    (issue,) = council(ZERO, REWORDED)
    (again,) = council(ZERO, REWORDED, dismissals=[dismissal_for(issue, "never empty")])
    assert (again.dismissed, again.id) == (True, issue.id)


def test_dismissing_an_issue_covers_its_wordings_on_a_neighbouring_line():
    findings = [
        Finding(reviewer=name, path="a.py", line=line, severity="high", **claim)
        for name, line, claim in (("a", 3, ZERO), ("b", 1, REWORDED))
    ]
    change = change_of("a.py", "", CODE)
    (issue,) = merge(findings, "ab", change=change)
    (again,) = merge(findings, "ab", change=change, dismissals=[dismissal_for(issue, "fine")])
    assert again.dismissed


def test_what_a_dismissal_does_not_cover_leaves_the_issue_and_can_be_dismissed_in_turn():
    claims = ZERO, REWORDED | {"severity": "critical"}
    live, gone = council(*claims, dismissals=[WAIVER])
    assert (live.reviewers, live.blocking, gone.dismissed) == (("b",), True, True)
    both = [WAIVER, dismissal_for(live, "that too")]
    assert decide(council(*claims, dismissals=both), True) == "pass"
    (pending,) = council(*claims, dismissals=[replace(WAIVER, accepted=False)])
    assert (pending.status, pending.blocking) == ("consensus", True)


def test_a_dismissal_does_not_spread_to_the_same_mistake_further_down():
    change = change_of("a.py", "", CODE + "\n" * 8 + "share = 1 / count\n")
    findings = [
        Finding(reviewer=name, path="a.py", line=line, severity="high", **ZERO)
        for name, line in (("a", 3), ("b", 12))
    ]
    issues = merge(findings, "ab", change=change, dismissals=[WAIVER])
    assert [(issue.line, issue.blocking) for issue in issues] == [(12, True), (3, False)]


# The ids are those of the first release, whose dismissals have no severity.
STORED = Dismissal(id="ee5bfc9f", why="never empty", path="a.py", **ZERO)


def test_a_dismissal_without_a_severity_covers_rewordings_up_to_high():
    assert review().id == STORED.id
    assert review(claim=REWORDED, dismissals=[STORED]).dismissed
    assert review(claim=ZERO | {"severity": "critical"}, dismissals=[STORED]).dismissed
    assert review(claim=REWORDED | {"severity": "critical"}, dismissals=[STORED]).blocking


@pytest.mark.parametrize(
    ("quote", "stored"), [("total(prices) / n", "777fb02b"), (None, "170e94d9")]
)
def test_a_dismissal_of_what_the_first_release_could_not_place_still_holds(quote, stored):
    claim = ZERO | {"line": 3 if quote else None}
    assert review(claim=claim, quote=quote, dismissals=[replace(STORED, id=stored)]).dismissed


def test_an_id_alone_dismisses_every_models_finding_on_its_lines():
    assert review(claim=ROUNDING, dismissals=[Dismissal(id=STORED.id, why="legacy")]).dismissed


def test_a_carried_over_issue_is_dismissed_as_a_fresh_one_would_be():
    change = change_of("a.py", "", "import math\n" + CODE)
    assert dismissal_of(review(claim=REWORDED), change, [WAIVER]) == WAIVER
    assert dismissal_of(review(claim=ROUNDING), change, [WAIVER]) is None
    assert dismissal_of(review(claim=ZERO | {"severity": "critical"}), change, [WAIVER]) is None
    assert (
        dismissal_of(review(reviewer="gaming", claim=ZERO | {"line": 3}), change, [WAIVER]) is None
    )


def test_a_carried_over_issue_can_be_dismissed_after_its_code_has_changed():
    assert dismissal_of(review(), change_of("a.py", "", "pass\n"), [WAIVER]) == WAIVER


def test_the_same_defect_is_known_in_a_later_review():
    longer = f"prices = list(prices)\n{LINE}"
    assert same_defect(review(), review("import math\n" + CODE, REWORDED, longer, reviewer="b"))
    assert same_defect(review(), review("\n\n" + CODE, REWORDED, longer))
    assert not same_defect(review(), review(claim=ROUNDING))
    assert not same_defect(review(), review("\n" + CODE.replace("mean_price", "other")))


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
