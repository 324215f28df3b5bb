import pytest

from moot import Finding, merge
from moot.change.model import Change, FileChange, FileStatus
from moot.synthesis.identity import dismissal_for
from support.changes import change_of, file_change

BEFORE = """\
def refund(order, amount):
    check_owner(order)
    if not amount:
        return
    total = order.total
    return


def audit(order):
    log.info("audited %s", order.id)
"""
AFTER = """\
def refund(order, amount):
    if not amount:
        return
    total = order.total - amount
    gateway.send(
        order.id, "refund", total,
    )
    return


def audit(order):
    log.info("audited %s", order.id)
"""
CHANGE = Change(
    files=(
        file_change("src/shop/pay.py", BEFORE, AFTER, context=9),
        file_change("src/shop/util.py", "", "retries = 0\n"),
        file_change("lib/util.py", "", "retries = 0\n"),
        FileChange(path="run.sh", status=FileStatus.RENAMED, old_path="go.sh"),
    )
)


def locate(**place):
    finding = Finding(reviewer="a", title="Wrong", **{"path": "src/shop/pay.py", **place})
    (issue,) = merge([finding], ["a"], change=CHANGE)
    return issue


@pytest.mark.parametrize(
    ("quote", "lines"),
    [
        ("total = order.total - amount", [4]),
        ("order.total-amount", [4]),
        ("+    total = order.total - amount", [4]),
        ("   4 +     total = order.total - amount", [4]),
        ("  12       log.info('audited %s', order.id)", [12]),
        ("`total = order.total - amount`", [4]),
        ("```python\ntotal = order.total - amount\n```", [4]),
        ("total = order.total - amount  # can go below zero, which is wrong", [4]),
        ("total = order.total - amount;", [4]),
        ('gateway.send(order.id, "refund", total,)', [5, 6, 7]),
        ('gateway.send(order.id, "refund", total)', [5, 6, 7]),
        ('   5 + gateway.send(\r\n   6 +     order.id, "refund", total,\r\n', [5, 6]),
        ("     - total = order.total\n   4 + total = order.total - amount", [4]),
        ("total = order.total - amount\n...\nreturn", [4]),
    ],
)
def test_a_quote_corrects_the_line(quote, lines):
    issue = locate(quote=quote, line=9999)
    assert issue.grounded
    assert issue.line == issue.findings[0].line == lines[0]
    assert [line.new for line in issue.code] == lines
    assert issue.findings[0].quote == quote


@pytest.mark.parametrize("quote", ["check_owner(order)", "     -     check_owner(order)"])
def test_removed_code_is_placed_where_it_stood(quote):
    issue = locate(quote=quote)
    assert (issue.line, issue.findings[0].removed, issue.code[0].mark) == (2, True, "-")


@pytest.mark.parametrize(
    "path",
    ["b/src/shop/pay.py", "./src/shop/pay.py", "pay.py", "/ci/src/shop/pay.py", "shop\\pay.py"],
)
def test_a_path_is_corrected(path):
    issue = locate(path=path, line=4)
    assert (issue.path, issue.grounded) == ("src/shop/pay.py", True)


@pytest.mark.parametrize("path", [None, "made_up.py", "lib/util.py"])
def test_a_distinctive_quote_finds_its_own_file(path):
    assert locate(path=path, quote="order.total - amount").place == "src/shop/pay.py:4"


@pytest.mark.parametrize(("line", "found"), [(3, 3), (9, 8)])
def test_a_common_quote_needs_its_line(line, found):
    assert locate(quote="return", line=line).line == found


@pytest.mark.parametrize(
    "place",
    [
        {"quote": "os.system(command)", "line": 4},
        {"quote": "return\nos.system(user_command)", "line": 3},
        {"quote": "return", "line": 500},
        {"quote": "return"},
        {"line": 9999},
        {"line": -1},
        {},
        {"path": "util.py", "line": 1},
        {"path": "ay.py", "line": 4},
        {"path": "run.sh", "quote": "rm -rf build"},
    ],
)
def test_what_cannot_be_placed(place):
    issue = locate(**place, severity="critical")
    assert (issue.grounded, issue.blocking, issue.code) == (False, False, ())


@pytest.mark.parametrize(
    "quote", ["total = order.total - refund_amount(x)", "total -= amount", "subtracts the amount"]
)
def test_a_paraphrased_quote_is_placed_by_its_line(quote):
    issue = locate(quote=quote, line=4, severity="high")
    assert (issue.blocking, issue.id) == (True, locate(line=4).id)
    assert not locate(quote=quote, line=12).grounded


CALLER = "from pay import refund\n\n\ndef cancel(order):\n    return refund(order).receipt\n"


def in_caller(text=CALLER, dismissals=(), **place):
    place = {"path": "app.py", "quote": "return refund(order).receipt", **place}
    finding = Finding(reviewer="a", title="refund returns None", severity="high", **place)
    (issue,) = merge([finding], "a", change=CHANGE, texts={"app.py": text}, dismissals=dismissals)
    return issue


@pytest.mark.parametrize("text", [CALLER, CALLER.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    "place", [{"line": 99}, {"path": "./app.py"}, {"quote": "refund(o).receipt", "line": 5}]
)
def test_a_caller_outside_the_change_is_grounded(text, place):
    issue = in_caller(text, **place)
    assert (issue.place, issue.blocking, issue.id) == ("app.py:5", True, in_caller().id)
    assert [line.text for line in issue.code] == ["    return refund(order).receipt"]


@pytest.mark.parametrize("place", [{"quote": "os.system(command)", "line": 5}, {"quote": None}])
def test_naming_a_file_outside_the_change_is_not_enough(place):
    assert not in_caller(**place).grounded


def test_a_dismissal_of_a_caller_follows_it_and_lapses_with_it():
    waiver = dismissal_for(in_caller(), "dead code")
    assert in_caller("import os\n" + CALLER, [waiver]).dismissed
    assert not in_caller(CALLER.replace("cancel", "undo"), [waiver]).dismissed


def test_a_quote_is_found_in_a_changed_file_outside_its_hunks():
    before = "def a():\n    return rate(1)\n" + "\n" * 20 + "def b():\n    pass\n"
    after = "import x\n" + before.replace("pass", "return rate(1)")
    change = change_of("m.py", before, after, context=0)
    findings = [
        Finding(reviewer="a", title="Wrong", path="m.py", line=n, quote="return rate(1)")
        for n in (3, 25)
    ]
    issues = merge(findings, "a", change=change)
    assert [(i.code[0].old, i.code[0].new) for i in issues] == [(2, 3), (None, 25)]


def test_among_thousands_of_equal_lines_the_cited_one_is_meant():
    change = change_of("m.py", "", "total += rate(1)\n" * 2000)
    place = {"path": "m.py", "quote": "total += rate(1)"}
    findings = [Finding(reviewer="a", title="Wrong", line=n, **place) for n in (1, 777, 2500)]
    assert [issue.line for issue in merge(findings, "a", change=change)] == [1, 777, 2000]


def test_a_file_without_hunks_is_cited_by_name():
    issue = locate(path="go.sh")
    assert (issue.path, issue.grounded) == ("run.sh", True)


def test_without_a_change_a_place_is_taken_as_given():
    (issue,) = merge([Finding(reviewer="a", title="Wrong", path="x.py", line=9999)], ["a"])
    assert (issue.place, issue.grounded) == ("x.py:9999", True)


def test_of_far_off_matches_a_changed_one_is_meant():
    code = "total += rate(1)\n"
    change = change_of("m.py", f"{code * 9}x\n", f"{code * 9}x\n{code}", context=20)
    finding = Finding(reviewer="a", title="Wrong", path="m.py", quote=code)
    assert [issue.line for issue in merge([finding], "a", change=change)] == [11]


@pytest.mark.parametrize("quote", [None, "check_owner(order)", "check the owner of the order"])
def test_a_finding_on_removed_code_stays_there_when_it_is_placed_again(quote):
    issue = locate(quote=quote, line=2, removed=True)
    assert [line.text.strip() for line in issue.code] == ["check_owner(order)"]
