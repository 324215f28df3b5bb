import pytest

from moot import Finding, merge
from moot.findings import Role, Ruling, Seat, Stance
from moot.synthesis.verdict import decide
from support.changes import change_of

INJECTION = {"title": "SQL injection through the name", "path": "db.py", "line": 6}
REWORDED = {
    "title": "Unescaped input reaches the SQL statement",
    "detail": "A quote in the name allows injection.",
    "path": "db.py",
    "line": 6,
}
LEAK = {"title": "Cursor is never closed", "path": "db.py", "line": 6}
RACE = {"title": "Counter is incremented without the lock", "path": "jobs.py", "line": 40}
QUERY = "rows = db.execute(f'SELECT * FROM users WHERE name = {name}')"


def said(reviewer, claim=INJECTION, severity="high", **changes):
    return Finding(reviewer=reviewer, severity=severity, **{**claim, **changes})


def only(*findings, **options):
    (issue,) = merge(findings, "abc", **options)
    return issue


def test_agreement_comes_first_and_a_lone_finding_stays():
    issues = merge([said("a", RACE, "critical"), said("b"), said("c", REWORDED)], "abc")
    assert [(i.status, i.reviewers) for i in issues] == [
        ("consensus", ("b", "c")),
        ("lone", ("a",)),
    ]


@pytest.mark.parametrize("second", ["a", "b"])
@pytest.mark.parametrize(
    ("one", "other"),
    [
        (INJECTION["title"], LEAK["title"]),
        ("Missing null check for name", "Missing length check for name"),
        ("SQL injection in the users query", "Users query selects every column"),
        ("`rows` may be None", "`name` may be None"),
        ("Query fails on an empty name", "Query on the name has no timeout"),
        ("Name is exposed in the query log", "Name is not encoded in the query log"),
        ("SQL injection through rows", "SQL injection through name"),
        ("Die Verbindung wird nicht geschlossen", "Die Eingabe wird nicht geprüft"),
        ("名前によるSQLインジェクション", "カーソルが閉じられていない"),
    ],
)
def test_two_bugs_on_one_line_stay_two(second, one, other):
    issues = merge(
        [said("a", title=one, quote=QUERY), said(second, title=other, quote=QUERY)], "ab"
    )
    assert len(issues) == len({issue.id for issue in issues}) == 2


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("`userProfile` may be None here", "user_profile can be None"),
        ("Ошибка деления на ноль в среднем", "Ошибка деления на ноль"),
        ("空列表导致除以零错误", "列表为空时除以零"),
        ("Bug", "Bug"),
        ("Missing await", "save() is not awaited"),
        ("Race on the counter", "The counter races with other threads"),
    ],
)
def test_wordings_of_one_bug_merge(one, other):
    assert only(said("a", title=one), said("b", title=other)).status == "consensus"


@pytest.mark.parametrize(
    "elsewhere",
    [
        {"path": "admin.py"},
        {"line": 90},
        {"path": "admin.py", "title": "SQL injection through the sort order"},
    ],
)
def test_one_mistake_made_twice_is_two_issues(elsewhere):
    assert len(merge([said("a"), said("b", **elsewhere)], "ab")) == 2


@pytest.mark.parametrize("title", ["", "Bug", "Logic error", "Security issue"])
def test_under_a_vague_title_the_detail_decides(title):
    details = {"a": INJECTION["title"], "b": LEAK["title"], "c": "The name allows SQL injection"}
    issues = merge([said(name, title=title, detail=text) for name, text in details.items()], "abc")
    assert [issue.reviewers for issue in issues] == [("a", "c"), ("b",)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Unused import os", "Unused import re"),
        ("Unused variable x", "Unused variable y"),
        ("SQL injection in find_user", "SQL injection in delete_order"),
    ],
)
def test_neighbours_of_one_kind_about_different_things_stay_two(one, other):
    assert len(merge([said("a", title=one), said("b", title=other, line=7)], "ab")) == 2


def test_one_mistake_on_two_neighbouring_lines_is_two_issues():
    other = said("b", line=7, quote=QUERY.replace("users", "orders"))
    assert len(merge([said("a", quote=QUERY), other], "ab")) == 2


def test_a_nit_in_the_same_words_stays_apart_from_a_bug():
    findings = [
        said("a", title="get_user builds SQL from user input", detail="It is a raw string."),
        said("b", severity="low", title="get_user should document input", detail="A raw string."),
    ]
    assert [issue.blocking for issue in merge(findings, "ab")] == [True, False]


def test_a_linters_finding_takes_in_no_neighbour_about_other_code():
    lint = said("lint", title="Undefined name `charge`", rule="F821", line=8)
    other = said("a", title="TypeError for an unknown sku", detail="fetchone() returns None.")
    assert len(merge([lint, other], [Seat("lint", "lint", Role.COMMAND), "a"])) == 2


def test_without_a_change_a_path_may_lack_its_folders():
    assert only(said("a"), said("b", path="src/db.py")).status == "consensus"


def test_the_lead_says_most_of_what_the_others_say_and_padding_is_no_help():
    padding = "Lorem ipsum dolor sit amet, consectetur adipiscing elit."
    findings = [
        said("a", title="SQL injection", detail=padding),
        said("b", title="SQL injection through the name in the query"),
        said("c", title="Injection through the name in SQL"),
    ]
    assert only(*findings).findings[0].reviewer == "b"


def test_a_thousand_findings_on_one_line_keep_their_subjects():
    findings = [said(n, title=f"`field{i}` may be None") for i in range(250) for n in "abcd"]
    issues = merge(findings, "abcd")
    assert [len(issue.reviewers) for issue in issues] == [4] * 250
    assert all(len({finding.title for finding in issue.findings}) == 1 for issue in issues)


def test_a_cause_and_its_effect_in_two_files_are_one_issue():
    cause = said(
        "a",
        title="Uncapped coupon makes the total negative",
        detail="It can exceed the subtotal.",
        path="coupons.py",
        quote="return coupon.cents",
    )
    effect = said(
        "b",
        title="A large coupon gives a negative total",
        detail="Nothing caps it at the subtotal.",
        path="totals.py",
        quote="due = subtotal - discount",
    )
    assert only(cause, effect).status == "consensus"


def test_one_reviewers_two_defects_under_one_title_are_refuted_one_by_one():
    details = ("`users` is interpolated.", "`name` is interpolated.")
    findings = [said("a", title="SQL injection", detail=text, quote=QUERY) for text in details]
    assert len(merge(findings, "ab")) == 2


def test_a_reviewer_that_repeats_itself_has_one_vote():
    issue = only(said("a"), said("a"), said("a", title="Clearly an SQL injection through the name"))
    assert (issue.status, len(issue.findings)) == ("lone", 3)


@pytest.mark.parametrize("ratings", [["critical", "low", "low"], ["high", "medium", "medium"]])
def test_milder_ratings_never_lower_or_hide_a_graver_one(ratings):
    issue = only(*(said(name, severity=r) for name, r in zip("cba", ratings, strict=True)))
    assert (issue.severity, issue.findings[0].reviewer, issue.blocking) == (ratings[0], "c", True)


def test_a_blocking_finding_is_shown_before_a_linters_mild_one():
    seats = [Seat("lint", "lint", Role.COMMAND), "a"]
    (issue,) = merge([said("lint", severity="low", rule="S608"), said("a")], seats)
    assert (issue.findings[0].reviewer, issue.blocking) == ("a", True)


def test_a_reviewers_misplaced_repeat_takes_nothing_from_its_grounded_finding():
    findings = [said("a", line=1), said("a", severity="critical", line=900)]
    assert only(*findings, change=change_of("db.py", "", QUERY + "\n")).blocking


def test_agreement_across_families_counts_for_more():
    kin = ["openai:gpt-5", "codex", "openai:o3"]
    findings = [*(said(name) for name in kin), said("claude", RACE), said("gemini", RACE)]
    assert [i.families for i in merge(findings, [])] == [("claude", "gemini"), ("gpt",)]


@pytest.mark.parametrize(
    ("stances", "status", "blocking"),
    [
        ([], "lone", True),
        (["unsure"], "lone", True),
        (["confirm", "confirm"], "lone", True),
        (["refute", "confirm"], "disputed", True),
        (["refute", "unsure"], "disputed", False),
    ],
)
def test_only_an_unopposed_refutation_unblocks(stances, status, blocking):
    rulings = [Ruling(name, Stance(stance)) for name, stance in zip("bc", stances, strict=False)]
    issue = only(said("a"), rulings={only(said("a")).id: rulings})
    assert (issue.status, issue.blocking, issue.reviewers) == (status, blocking, ("a",))
    assert issue.recommended == blocking


@pytest.mark.parametrize("role", [Role.BUILTIN, Role.COMMAND])
def test_no_model_overrules_a_program(role):
    seats = [Seat("tool", "tool", role), "a", "b"]
    alone = [said("tool", rule="S608")]
    for findings in (alone, [*alone, said("a", severity="low"), said("b", severity="low")]):
        (plain,) = merge(findings, seats)
        (issue,) = merge(findings, seats, rulings={plain.id: [Ruling("c", Stance.REFUTE)]})
        assert issue.blocking
        assert issue.findings[0].reviewer == "tool"


def test_a_model_joins_a_built_in_only_on_the_same_trick():
    place = {"path": "test_a.py", "line": 3, "quote": "@pytest.mark.skip"}
    skip = said("gaming", place, title="Test `test_refund` is skipped", rule="test-skipped")
    same = said("a", place, title="test_refund is skipped instead of repaired")
    other = said("b", place, title="The test module never imports pytest")
    issues = merge([skip, same, other], ["gaming", "a", "b"])
    assert [issue.reviewers for issue in issues] == [("a", "gaming"), ("b",)]


def test_a_built_in_keeps_each_removed_line_apart():
    change = change_of(
        "t.py", "def test():\n  assert a\n  assert b\n  go()\n", "def test():\n  go()\n"
    )
    claim = {"title": "An assertion is removed", "path": "t.py", "rule": "gone", "removed": True}
    issues = merge([said("gaming", claim, line=n) for n in (2, 3)], ["gaming"], change=change)
    assert [(issue.line, issue.code[0].old) for issue in issues] == [(2, 2), (2, 3)]


def test_an_ungrounded_issue_comes_last_and_blocks_only_with_a_second_seat():
    change = change_of("db.py", "", QUERY + "\n")
    findings = [said("a", RACE), said("b", severity="low", line=1)]
    issues = merge(findings, "abc", change=change)
    assert [(i.grounded, i.blocking) for i in issues] == [(True, False), (False, False)]
    assert merge([*findings, said("c", RACE)], "abc", change=change)[-1].blocking
    confirmed = {issues[-1].id: [Ruling("c", Stance.CONFIRM)]}
    assert merge(findings, "abc", change=change, rulings=confirmed)[-1].blocking


def test_a_cleared_entry_disputes_and_ranks_below_but_unblocks_nothing():
    sound = said("c", title="Possible SQL injection", detail="The driver escapes it.")
    findings = [said("a"), said("b"), said("a", RACE, "low"), said("b", RACE, "low")]
    first, second = merge(findings, "abc", cleared=[sound])
    assert (first.status, second.status) == ("consensus", "disputed")
    assert second.cleared == (sound,)
    assert only(said("a"), cleared=[sound]).blocking


def test_a_cleared_entry_in_other_words_disputes():
    assert only(said("a"), cleared=[said("b", title="Injection via name?")]).status == "disputed"


@pytest.mark.parametrize(
    "entry",
    [
        said("b", LEAK, detail="The SQL statement for the name runs in a with block."),
        said("b", line=60),
        said("b", path="admin.py"),
        said("a"),
    ],
    ids=["other matter", "other line", "other file", "same reviewer"],
)
def test_what_is_not_dissent(entry):
    assert only(said("a"), cleared=[entry]).status == "lone"


def test_a_chair_joins_but_cannot_soften():
    findings = [said("a"), said("b", LEAK, "low"), said("c", RACE, "low")]
    one, two, three = (issue.id for issue in merge(findings, "abc"))
    issue = only(*findings, joins=[[two, three], [one, three, "made-up"], []])
    assert (issue.severity, issue.id, set(issue.findings)) == ("high", one, set(findings))


def test_a_chair_cannot_fold_one_built_in_finding_into_another():
    findings = [said("gaming", rule="x"), said("gaming", RACE, rule="y")]
    plain = merge(findings, ["gaming"])
    assert merge(findings, ["gaming"], joins=[[issue.id for issue in plain]]) == plain


def test_a_chair_cannot_make_one_refutation_unblock_two_findings():
    findings = [said("a"), said("a", RACE)]
    plain = merge(findings, "ab")
    assert merge(findings, "ab", joins=[[issue.id for issue in plain]]) == plain


def test_the_short_list_leaves_out_a_talkative_reviewers_lone_findings():
    chatter = [said("a", RACE, "medium", line=n * 100) for n in range(1, 6)]
    findings = [*chatter, said("a", severity="medium"), said("b", severity="medium")]
    assert [issue.recommended for issue in merge(findings, "abc")] == [True] + [False] * 5


@pytest.mark.parametrize(
    ("severities", "complete", "verdict"),
    [
        ([], True, "pass"),
        (["low"], True, "warn"),
        (["low"], False, "incomplete"),
        (["high"], False, "block"),
    ],
)
def test_verdict(severities, complete, verdict):
    assert decide(merge([said("a", severity=s) for s in severities], "a"), complete) == verdict


def test_fail_on_moves_the_bar():
    assert only(said("a", severity="low"), fail_on="low").blocking
    assert not only(said("a"), fail_on="critical").blocking
