"""A branch's issues from one review to the next."""

import json
import subprocess
import sys

import pytest

from support.council import AFTER, BEFORE, INJECTION, OFF_BY_ONE, found, ruled, text_of
from support.server import Response, chat_completion

TWO = ("-m", "openai:a", "-m", "openai:b")
BUGGY = BEFORE.replace("len(items))", "len(items) + 1)")
WRONG_FIX = BUGGY.replace("+ 1", "+ 2")
RIGHT_FIX = BUGGY.replace("len(items) + 1", "0, len(items)")
TOKEN = "ghp_" + "Zq8LmN3vB7xK2pR9tW4yH6jD1sF5gA0cE3uI"


@pytest.fixture
def review(cli):
    return lambda *arguments: cli("review", *TWO, "-f", "json", *arguments).json


@pytest.fixture
def topic(repo):
    repo.commit({"shop.py": BEFORE, "README.md": "A shop.\n"})
    repo.git("checkout", "-qb", "topic")
    return repo


@pytest.fixture
def blocked(topic, models, review):
    """A branch with one open issue, and models that have since gone silent, and refute anything."""
    topic.commit({"shop.py": BUGGY, "other.py": "y = 1\n"})
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE))
    (issue,) = review()["issues"]
    assert (issue["blocking"], issue["seen_before"]) == (True, False)
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("refute"))
    models.server.received.clear()
    return issue["id"]


def state(report):
    issues = [(it["id"], it["seen_before"]) for it in report["issues"]]
    return report["verdict"], issues, [it["id"] for it in report["fixed"]]


def test_asking_again_clears_nothing(topic, blocked, models, review):
    still = ("block", [(blocked, True)], [])
    assert state(review("--no-cache")) == still
    models.findings["a"] = found(OFF_BY_ONE | {"severity": "low"})
    assert state(review("--no-cache")) == still
    models.findings = {}
    topic.commit({"README.md": "A fine shop.\n", "shop.py": f"# This is fine.\n\n{BUGGY}"})
    report = review()
    assert state(report) == still
    assert report["issues"][0]["line"] == 5
    assert not models.asked("rulings")


def test_a_wrong_fix_stays_blocked_and_a_right_one_closes(topic, blocked, models, review):
    topic.commit({"shop.py": WRONG_FIX})
    models.rulings["b"] = ruled("confirm")
    assert state(review()) == ("block", [(blocked, True)], [])
    assert "len(items) + 2" in text_of(models.asked("rulings")[0])
    models.rulings["b"] = ruled("unsure")
    assert review("--no-cache")["verdict"] == "block"
    topic.commit({"shop.py": RIGHT_FIX})
    assert state(review()) == ("pass", [], [blocked])
    assert state(review()) == ("pass", [], [])


def test_a_fix_in_another_file_closes_for_good(topic, blocked, review):
    topic.commit({"other.py": "y = 2\n"})
    assert state(review()) == ("pass", [], [blocked])
    assert state(review()) == ("pass", [], [])


def test_a_revert_fixes_and_bringing_it_back_reopens(topic, blocked, models, review):
    topic.write({"shop.py": BEFORE})
    assert state(review()) == ("pass", [], [blocked])
    topic.write({"shop.py": BUGGY})
    assert state(review("--no-cache")) == ("block", [(blocked, True)], [])
    assert not models.asked("rulings")


def test_a_rename_is_no_fix(topic, blocked, models, review):
    models.rulings = {}
    topic.commit({"shop.py": None, "store.py": BUGGY})
    report = review()
    assert state(report) == ("block", [(blocked, True)], [])
    assert report["issues"][0]["path"] == "store.py"


def test_a_new_file_that_moves_and_is_reworded_is_put_to_the_seats(topic, models, review):
    topic.commit({"cart.py": BUGGY})
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE | {"path": "cart.py"}))
    assert review()["verdict"] == "block"
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("confirm"))
    topic.commit({"cart.py": None, "basket.py": BUGGY.replace("items", "goods")})
    assert review()["verdict"] == "block"
    assert models.asked("rulings")


def test_faulty_lines_that_come_back_among_other_edits_reopen(topic, blocked, models, review):
    topic.commit({"shop.py": RIGHT_FIX})
    assert state(review()) == ("pass", [], [blocked])
    models.rulings = dict.fromkeys("ab", ruled("confirm"))
    topic.commit({"shop.py": BUGGY + "X = 1\n"})
    assert state(review()) == ("block", [(blocked, True)], [])


def test_a_milder_rating_under_a_laxer_gate_is_not_kept(blocked, models, review):
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE | {"severity": "low"}))
    assert review("--no-cache", "--fail-on", "critical")["verdict"] == "warn"
    assert state(review()) == ("block", [(blocked, True)], [])


def test_a_line_that_only_moves_is_read_and_judged_again(topic, models, review):
    def views(health, admin):
        body = "def {}(r):\n    a()\n    b()\n    c()\n{}    d()\n    e()\n    f()\n\n\n"
        return {"views.py": body.format("health", health) + body.format("admin", admin)}

    topic.commit(views("", ""))
    topic.git("branch", "-f", "main")
    topic.commit(views("    r.open = True\n", ""))
    review()
    models.server.received.clear()
    topic.commit(views("", "    r.open = True\n"))
    place = {"path": "views.py", "line": 14, "quote": "r.open = True"}
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE | place))
    assert review()["verdict"] == "block"
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("refute"))
    topic.commit({"views.py": views("", "")["views.py"].rstrip() + "\n    r.open = True\n"})
    assert review()["verdict"] == "pass"


@pytest.mark.parametrize("again", ["--full", "--no-cache"])
def test_an_unrelated_rebase_asks_only_on_request(topic, blocked, models, review, again):
    topic.git("checkout", "-q", "main")
    topic.commit({"util.py": "def count(items):\n    return len(items)\n"})
    topic.commit({"shop.py": f"import os\n\n{BEFORE}", "README.md": "total() adds items.\n"})
    topic.git("rebase", "main", "topic")
    assert review()["verdict"] == "block"
    assert not models.asked("rulings")
    assert state(review(again)) == ("pass", [], [blocked])


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("A = 1\n", "A = 1\n\n\ndef setup():\n    pass\n"),
        ("def setup(x):\n    pass\n", "def setup(x=0):\n    pass\n"),
        ("def setup():\n    1 / 0\n", "def setup():\n    pass\n"),
        ("A = 1\n", "A = 1\nsetup = print\n"),
    ],
)
def test_a_fix_that_came_from_main_is_shown_to_the_seats(
    repo, models, cli, tmp_path, before, after
):
    (settings := tmp_path / "moot.toml").write_text('ignore = ["private.py"]')
    repo.commit({"util.py": before, "app.py": "import util\n"})
    repo.git("checkout", "-qb", "topic")
    repo.commit({"app.py": "import util\nutil.setup()\n"})
    claim = {"path": "app.py", "quote": "util.setup()", "title": "The call of setup fails"}
    models.findings = dict.fromkeys("ab", found(claim | {"severity": "high"}))
    assert cli("review", *TWO, "--config", settings).code == 1
    repo.git("checkout", "-q", "main")
    repo.commit(
        {"util.py": after, "private.py": "setup = 'canary'\n", "c.py": f"setup = '{TOKEN}'"}
    )
    repo.git("rebase", "main", "topic")
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("refute"))
    assert len(cli("review", *TWO, "--config", settings, "-f", "json").json["fixed"]) == 1
    asked = text_of(models.asked("rulings")[0])
    assert "## util.py" in asked
    assert [text for text in ("canary", TOKEN) if text in asked] == []
    # Neither the cached finding brings it back, nor the lack of a seat to ask again.
    assert cli("review", *TWO, "--config", settings, "--full", "-f", "json").json["issues"] == []
    assert cli("review", "--config", settings, "-f", "json").json["issues"] == []


@pytest.mark.parametrize("other", [INJECTION, OFF_BY_ONE | {"title": "No length", "detail": ""}])
def test_a_review_keeps_the_issues_that_another_stored_meanwhile(topic, models, review, other):
    def after_another_review(_):
        models.findings["c"] = found(other)
        command = [sys.executable, "-m", "moot", "review", "-m", "openai:c"]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
        return chat_completion(found(OFF_BY_ONE))

    topic.commit({"shop.py": AFTER})
    models.findings["a"] = after_another_review
    assert len(review()["issues"]) == 1
    models.findings = {}
    assert {it["title"] for it in review()["issues"]} == {OFF_BY_ONE["title"], other["title"]}


def test_an_issue_reported_again_in_a_renamed_file_is_one(topic, blocked, models, review):
    topic.commit({"shop.py": None, "store.py": BUGGY})
    again = {"path": "store.py", "detail": "The last index is len(items), so IndexError is raised."}
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE | again))
    assert [it["seen_before"] for it in review()["issues"]] == [True]


def test_committing_on_main_keeps_an_open_issue(repo, models, review):
    repo.commit({"shop.py": BEFORE})
    repo.write({"shop.py": BUGGY})
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE))
    assert review()["verdict"] == "block"
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("confirm"))
    repo.commit({"shop.py": BUGGY + "X = 1\n"})
    assert review()["verdict"] == "block"


def test_a_merged_issue_is_not_called_fixed(topic, blocked, review):
    topic.git("branch", "-f", "main")
    topic.commit({"more.py": "z = 1\n"})
    assert state(review()) == ("pass", [], [])


def test_incomplete_and_narrower_runs_close_nothing(topic, blocked, models, review):
    topic.stage({"shop.py": RIGHT_FIX})
    assert state(review("--path", "other.py")) == ("block", [(blocked, True)], [])
    assert state(review("--staged")) == ("pass", [], [])  # Or no hook would let the fix in.
    models.findings["a"] = lambda _: Response({}, 401)
    assert state(review("--no-cache")) == ("block", [(blocked, True)], [])
    models.findings = {}
    assert state(review()) == ("pass", [], [blocked])


def test_a_staged_issue_cannot_be_rerolled_either(topic, models, review):
    topic.stage({"shop.py": BUGGY})
    models.findings["a"] = found(OFF_BY_ONE)
    assert review("--staged")["verdict"] == "block"
    models.findings, models.rulings = {}, dict.fromkeys("ab", ruled("refute"))
    assert [review(*how, "--no-cache")["verdict"] for how in (["--staged"], [], [])] == [
        "block"
    ] * 3


def test_a_patch_a_commit_and_another_branch_inherit_nothing(cli, topic, blocked, review):
    assert review("--commit", "HEAD", "--no-cache")["verdict"] == "pass"
    assert cli("review", "-", *TWO, stdin=topic.git("show").encode()).code == 0
    topic.git("checkout", "-qb", "another")
    assert review("--no-cache")["verdict"] == "pass"


def test_a_built_in_issue_is_fixed_when_it_is_no_longer_found(cli, topic):
    topic.write({"conf.py": f'TOKEN = "{TOKEN}"\n'})
    (issue,) = cli("review", "-f", "json").json["issues"]
    assert cli("review", "-f", "json").json["issues"][0]["seen_before"]
    topic.write({"conf.py": "TOKEN = None\n"})
    assert state(cli("review", "-f", "json").json) == ("pass", [], [issue["id"]])


def test_a_carried_issue_can_be_dismissed_after_its_lines_changed(
    cli, topic, blocked, models, review
):
    topic.commit({"shop.py": WRONG_FIX})
    models.rulings = dict.fromkeys("ab", ruled("confirm"))
    review()
    cli("dismiss", blocked, "--why", "Callers pad it")
    assert review()["verdict"] == "block"
    assert review("--accept-waivers")["verdict"] == "pass"
    assert review("--accept-waivers")["issues"][0]["dismissal"]["accepted"]


def test_two_defects_on_one_line_keep_two_ids(topic, blocked, models, review):
    other = {"title": "A generator has no length", "detail": "Passing one gives a TypeError."}
    models.findings = dict.fromkeys("ab", found(OFF_BY_ONE | other))
    ids = {it["title"]: it["id"] for it in review("--no-cache")["issues"]}
    assert ids == {OFF_BY_ONE["title"]: blocked, other["title"]: f"{blocked}-2"}
    assert {it["title"]: it["id"] for it in review("--no-cache")["issues"]} == ids


def module(number, scale=2):
    steps = (f"    value_{number}_{n} = transform(rows[{n}], scale=2)\n" for n in range(60))
    return f"def job_{number}(rows):\n{''.join(steps)}    return {scale}\n"


def test_only_what_is_new_is_read(topic, models, review, cli):
    def sent():
        size = sum(len(request.body) for request in models.server.received)
        models.server.received.clear()
        return size

    topic.commit({f"job_{n}.py": module(n) for n in range(20)} | {"shop.py": AFTER})
    models.findings["a"] = found(INJECTION | {"severity": "medium"})
    review()
    first = sent()
    models.findings = {}
    topic.commit({"job_7.py": module(7, scale=333)})
    assert len(review()["issues"]) == 1
    text = text_of(models.asked()[0])
    assert "return 333" in text
    assert "job_3.py (added)" in text
    assert "value_3_" not in text
    assert sent() < first / 5

    topic.git("checkout", "-q", "main")
    topic.commit({"unrelated.py": "u = 1\n"})
    topic.git("rebase", "-q", "main", "topic")
    review()
    assert sent() == 0

    cli("review", "-m", "openai:c")
    assert sent() > first / 3


def test_taking_code_back_has_the_rest_read_again(topic, models, review):
    topic.commit({"lib.py": "def helper(): ...\n", "use.py": "from lib import helper\n"})
    review()
    topic.commit({"lib.py": None})
    review()
    assert "use.py (added)\n@@" in text_of(models.asked()[-1])
    assert "def helper" not in text_of(models.asked()[-1])


def test_a_command_reads_the_whole_brief_every_time(cli, topic, models, tmp_path):
    script = "import sys, json; bad = '+ 1' in sys.stdin.read()\n"
    script += f"print(json.dumps({{'findings': [{OFF_BY_ONE!r}] * bad}}))"
    settings = tmp_path / "moot.toml"
    settings.write_text(f"[seats.tool]\ncommand = {json.dumps([sys.executable, '-c', script])}")
    for files in ({"shop.py": BUGGY}, {"other.py": "y = 1\n"}):
        topic.commit(files)
        assert cli("review", *TWO, "-m", "tool", "--config", settings).code == 1


def test_a_dismissal_ends_when_its_code_changes(cli, topic, blocked, models, review):
    cli("dismiss", blocked, "--why", "Callers pad it")
    topic.commit({"shop.py": f"import os\n{BUGGY}"})
    assert review("--accept-waivers")["verdict"] == "pass"
    models.rulings = dict.fromkeys("ab", ruled("confirm"))
    topic.commit({"shop.py": WRONG_FIX})
    assert [review("--accept-waivers")["verdict"] for _ in "12"] == ["block", "block"]

    cli("dismiss", review()["issues"][0]["id"], "--why", "Callers pad it")
    models.findings["a"] = found(OFF_BY_ONE | {"quote": "for index in range(len(items) + 2):"})
    assert review("--accept-waivers", "--no-cache")["verdict"] == "pass"


def test_many_rewritten_issues_are_rechecked_in_few_requests(topic, models, review):
    def code(call):
        return {"big.py": "".join(f"value_{n} = {call}({n})\n" for n in range(3_000))}

    def refute_all(request):
        count = text_of(request).count("\nClaim ")
        return chat_completion(
            {"rulings": [{"claim": n + 1, "stance": "refute"} for n in range(count)]}
        )

    topic.commit(code("parse"))
    place = {"path": "big.py", "severity": "low", "title": "parse may fail"}
    models.findings["a"] = found(*(place | {"line": n} for n in range(1, 300, 10)))
    assert len(review()["issues"]) == 30
    topic.commit(code("try_parse"))
    models.findings, models.rulings["b"] = {}, refute_all
    assert len(review()["fixed"]) == 30
    assert len(models.asked("rulings")) <= 2


def test_a_rewritten_line_is_not_mistaken_for_an_old_copy_of_it(repo, models, review):
    padded = BUGGY.replace("total", "padded_total")
    repo.commit({"shop.py": padded})
    repo.git("checkout", "-qb", "topic")
    mine = "\n\ndef total(items):\n    for index in range(len(items) + 1):\n        pass\n"
    repo.commit({"shop.py": padded + mine})
    models.findings["a"] = found(OFF_BY_ONE | {"line": 13})
    assert review()["issues"][0]["line"] == 13
    repo.commit({"shop.py": padded + mine.replace(" + 1", "")})
    models.findings, models.rulings["b"] = {}, ruled("refute")
    assert review()["fixed"][0]["line"] == 13
    assert "at shop.py:13" in text_of(models.asked("rulings")[-1])
    repo.commit({"shop.py": padded + mine})
    assert review()["verdict"] == "block"
    repo.commit({"shop.py": padded, "other.py": "y = 1\n"})
    assert len(review()["fixed"]) == 1
