"""The state in moot's summary comment: what it keeps, and what happens when it can't be had."""

import json
import random
from base64 import b64encode
from pathlib import Path

import pytest

from moot.findings import Proof, ProofStatus, Run
from moot.forges.state import MAX_SIZE, State, fitted, pack, unpack
from moot.store.ledger import Ledger, Tracked
from support.forges import BUGGY, MENDED, OFF_BY_ONE, state_of
from support.reports import GPT, LINES, hostile, issue
from support.server import Response


def noise(seed, size):
    """Text that packs into about `size` characters."""
    return b64encode(random.Random(seed).randbytes(size * 3 // 4)).decode()


def entry(key, severity, script=0, output=0, fixed=False):
    runs = {"old": Run(0, ""), "new": Run(1, noise(f"{key} output", output))}
    proof = Proof(command="sh p", text=noise(key, script), status=ProofStatus.REGRESSION, **runs)
    found = issue(key, key, GPT, code=LINES[3:4], severity=severity, proof=proof)
    return Tracked(key=key, issue=found, seats=(), files=(), fixed=fixed)


def test_any_text_comes_back_and_none_can_end_the_marker():
    entries = [Tracked(key="a", issue=it, seats=(), files=()) for it in hostile().issues]
    state = State(Ledger(issues=tuple(entries), read={"\udce9": "x"}))
    assert unpack(pack(state)) == state
    assert not set(pack(state)) & set("-<>: \n")


def test_what_matters_least_is_trimmed_first():
    others = [entry(name, name, 5000) for name in ("medium", "low")]
    others.append(entry("fixed", "low", 5000, fixed=True))
    stages = {}
    for size in range(0, MAX_SIZE + 5000, 2500):
        blocking = entry("high", "high", size, output=5000)
        whole = Ledger(issues=(blocking, *others), basis="b", read={"a": noise(0, 5000)})
        packed, lost = fitted(State(whole))
        ledger = unpack(packed).ledger
        proof = ledger.issues[0].issue.proof
        assert proof.text == blocking.issue.proof.text
        assert len(packed) <= MAX_SIZE or len(ledger.issues) == 1
        keys = " ".join(it.key for it in ledger.issues)
        stages[keys, bool(proof.new.output), bool(ledger.basis)] = len(lost)
    assert [*stages.items()] == [
        (("high medium low fixed", True, True), 0),
        (("high medium low", True, True), 1),
        (("high medium low", False, True), 2),
        (("high medium low", False, False), 3),
        (("high medium", False, False), 4),
        (("high", False, False), 4),
    ]


def test_blocking_issues_that_fill_several_comments_all_stay_open(github):
    lines = [f"value_{n} = compute_{n}()" for n in range(30)]
    findings = [
        {"path": "b.py", "quote": line, "title": f"Bug {n}", "detail": noise(n, 3000)}
        | {"severity": "high" if n else "low"}
        for n, line in enumerate(lines)
    ]
    github.push({"b.py": "\n".join(lines)}, findings)
    github.run()
    assert "leaves out" in github.forge.summary
    pieces = len(github.forge.own("state"))
    for number in range(3):
        github.push({"c.py": f"MORE = {number}\n"})
        assert [it["blocking"] for it in github.run().json["issues"]] == [True] * 29
    assert 0 < len(github.forge.own("state")) <= 2 * pieces

    github.forge.comments = [
        it for it in github.forge.comments if it not in github.forge.own("state")
    ]
    assert github.run().code == 3


def test_state_is_read_without_post_and_only_from_moots_own_account(job):
    job.run()
    job.findings = []
    before = json.dumps(job.forge.comments)
    assert (job.run(post=False).code, json.dumps(job.forge.comments)) == (1, before)
    forged = {"id": 0, "author": "maintainer", "body": f"<!-- moot:summary {pack(State())} -->"}
    job.forge.comments.insert(0, forged)
    assert job.run().code == 1


@pytest.mark.parametrize("damage", [(" 2.", " 2.AAAA"), (" 2.", " 3."), (" 2.", "  2.")])
def test_damaged_state_is_no_pass_and_is_not_overwritten(github, damage):
    github.run()
    [summary] = github.forge.own("summary")
    summary["body"] = damaged = summary["body"].replace(*damage, 1)
    github.findings = []
    result = github.run()
    assert (result.code, github.forge.summary) == (3, damaged)
    assert "restore that comment" in result.json["summary"]


def test_a_deleted_summary_loses_no_thread_and_revives_no_old_reply(job):
    job.run()
    job.forge.reply(job.forge.inline[0], "/moot dismiss Fine.")
    job.forge.comments.remove(*job.forge.own("summary"))
    job.findings = []
    [issue] = job.run().json["issues"]
    assert (issue["title"], issue["blocking"]) == (OFF_BY_ONE["title"], True)
    job.findings = [OFF_BY_ONE]
    assert (job.run().code, len(job.forge.inline)) == (1, 1)


def test_a_forge_that_fails_while_it_is_read_costs_no_issue(job):
    job.run()
    job.findings = []
    for name in ("comments", "discussions"):
        job.forge.faults[f"GET {name}"] = [Response({}, 503)] * 4
    assert (job.run().code, job.run().code) == (3, 1)


def test_what_another_run_posted_meanwhile_is_kept(github):
    github.run()
    posted, github.forge.comments = github.forge.comments, []
    github.findings = []

    def posting(request):
        github.forge.comments = posted
        return github.reply(request)

    github.models.script = posting
    github.run()
    assert "Another run" in github.forge.summary
    assert github.run().code == 1


@pytest.mark.parametrize("token", [{}, {"GITHUB_TOKEN": ""}])
def test_what_is_not_posted_stays_open_on_this_machine(github, tmp_path, token):
    here = {"HOME": tmp_path / "home", "post": False, **token}
    github.run(**here)
    github.findings = []
    assert github.run(**here).code == 1
    assert github.run(post=False, **token).code == 0


def test_a_rebase_on_a_new_machine_costs_no_call(github):
    def review():
        for name, value in github.environ().items():
            github.monkeypatch.setenv(name, value)
        return github.cli("review", "--post", "-m", "openai:one", "-m", "openai:two").code

    review()
    github.on_main({"c.py": "LIMIT = 1\n"})
    github.upstream.git("rebase", "-q", "main")
    github.models.received.clear()
    assert (review(), github.models.received) == (1, [])


@pytest.mark.parametrize("silent", [False, True])
def test_comments_of_format_1_are_carried_on(github, silent):
    code = BUGGY.replace("SETTING_2 = 2\n", "SETTING_2 = 20\n")
    for comment in json.loads(Path(__file__).with_name("comments-format-1.json").read_text()):
        github.forge.write(**comment)
    count = len(github.forge.comments)
    wider = OFF_BY_ONE | {"line": 22, "quote": "    size = len(items)\n    return items[size]"}
    github.push({"a.py": code}, [] if silent else [wider])
    issues = github.run().json["issues"]
    assert {(it["title"], it["severity"], it["seen_before"]) for it in issues} == {
        (OFF_BY_ONE["title"], "high", True),
        ("SETTING_2 is ten times too large", "low", True),
        ("SETTING_12 must stay below `SETTING_2` * 0.5", "critical", True),
    }
    assert (len(github.forge.comments), len(state_of(github.forge).ledger.issues)) == (count, 3)

    github.push({"a.py": MENDED}, stance="refute")
    assert github.run().code == 0
    assert all(thread["resolved"] for thread in github.forge.inline)
