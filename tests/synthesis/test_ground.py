import pytest

from moot import Finding, merge
from moot.change.model import Change, FileChange, FileStatus
from support.changes import file_change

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


def test_a_file_without_hunks_is_cited_by_name():
    issue = locate(path="go.sh")
    assert (issue.path, issue.grounded) == ("run.sh", True)


def test_without_a_change_a_place_is_taken_as_given():
    (issue,) = merge([Finding(reviewer="a", title="Wrong", path="x.py", line=9999)], ["a"])
    assert (issue.place, issue.grounded) == ("x.py:9999", True)
