"""`/moot dismiss`, and the rerun that it starts on GitHub."""

from types import SimpleNamespace

import pytest

from moot.forges import ForgeError, rerun
from moot.forges.dismiss_command import arguments
from support.forges import BUGGY, OFF_BY_ONE
from support.server import Response

DISMISS = "/moot dismiss Callers catch it."
EDITED = {"a.py": BUGGY.replace("items[size]", "items[size + 1]")}
AGAIN = OFF_BY_ONE | {"quote": "    return items[size + 1]"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("/moot dismiss It is\r\nintended.\r\n\r\nThanks!", "It is\nintended."),
        ("> Any list raises\n> IndexError.\n\n/moot dismiss No.", "No."),
        ("\n /Moot dismiss ", ""),
        ("> /moot dismiss No.", None),
        ("> He said:\n/moot dismiss No.", None),
        (">>>\n\n/moot dismiss No.\n\n>>>", None),
        ("```\n\n/moot dismiss No.\n\n```", None),
        ("    /moot dismiss No.", None),
        ("`/moot dismiss No.`", None),
        ("Don't write\n\n/moot dismiss No.", None),
        ("/moot dismissed it", None),
    ],
)
def test_only_a_comments_own_first_words_are_a_command(body, expected):
    assert arguments(body) == expected


def test_no_one_else_and_nothing_else_dismisses(job):
    [issue] = job.run().json["issues"]
    [thread] = job.forge.inline
    for author in ("triager", "stranger", "helper[bot]", "moot"):
        job.forge.reply(thread, DISMISS, author)
        job.forge.write(f"/moot dismiss {issue['id']} Fine.", author)
    for body in (f"> {DISMISS}", "/moot dismiss", thread["body"]):
        job.forge.reply(thread, body)
    job.forge.write(DISMISS, "maintainer")
    job.forge.write(thread["body"], "stranger", path="a.py", line=21)
    job.forge.reply(job.forge.comments[-1], DISMISS)
    assert job.run().code == 1
    assert all(it in job.forge.summary for it in ("write access can", "no reason", "no open issue"))


def test_an_app_that_writes_in_a_persons_name_dismisses_nothing(github):
    [issue] = github.run().json["issues"]
    body = f"/moot dismiss {issue['id']} Fine."
    github.forge.write(body, "maintainer", performed_via_github_app={"slug": "agent"})
    assert github.run().code == 1


def test_an_issue_with_no_thread_is_dismissed_by_id_until_the_comment_is_deleted(job):
    job.findings = [OFF_BY_ONE | {"line": 12, "quote": "SETTING_12 = 12"}]
    [issue] = job.run().json["issues"]
    assert (job.forge.inline, issue["id"] in job.forge.summary) == ([], True)
    job.forge.write(f"/moot dismiss `{issue['id']}` It is unused.", "maintainer")
    [issue] = job.run().json["issues"]
    assert (issue["blocking"], issue["dismissal"]["why"]) == (False, "It is unused.")
    assert f"maintainer dismissed {issue['id']}" in job.forge.summary
    job.forge.comments.pop()
    job.findings = []
    assert job.run().code == 1


def test_a_dismissal_survives_pushes_until_its_code_changes_and_then_takes_a_new_reply(job):
    job.run()
    [thread] = job.forge.inline
    job.forge.reply(thread, DISMISS)
    assert job.run(post=False).code == 0
    for code, line in ((f"import os\n{BUGGY}", 24), (f"{BUGGY}\n\nMORE = 1\n", 23)):
        job.push({"a.py": code}, [OFF_BY_ONE | {"line": line}])
        assert (job.run().code, thread["resolved"]) == (0, True)

    job.push(EDITED, [AGAIN])
    assert (job.run().code, job.run().code, thread["resolved"]) == (1, 1, False)
    job.forge.reply(thread, DISMISS)
    assert (job.run().code, job.forge.inline) == (0, [thread])


@pytest.mark.parametrize("during_the_review", [False, True])
def test_a_reply_never_covers_code_that_was_not_yet_posted(github, during_the_review):
    github.run()
    github.push(EDITED, [AGAIN])

    def replying(request):
        if len(github.forge.comments) == 2:
            github.forge.reply(github.forge.inline[0], DISMISS)
        return request and github.reply(request)

    github.models.script = replying
    if not during_the_review:
        replying(None)
    assert (github.run().code, github.run().code) == (1, 1)


def test_a_reply_waits_while_access_cannot_be_checked(github):
    github.run()
    github.forge.reply(github.forge.inline[0], DISMISS)
    github.forge.faults["GET permission"] = [Response({}, 503)] * 8
    assert (github.run().code, github.run().code) == (1, 0)


def test_a_forks_run_which_cannot_post_takes_a_dismissal_by_id(github):
    pull = github.forge.pull()
    pull["head"]["repo"] = {"full_name": "visitor/shop"}
    github.forge.pull = lambda: pull
    [issue] = github.run(post=False).json["issues"]
    github.forge.write(f"/moot dismiss {issue['id']} Fine.", "maintainer")
    assert github.run(post=False).code == 0


@pytest.mark.parametrize(
    ("body", "author", "attempts"),
    [(DISMISS, "maintainer", [2, 1]), (DISMISS, "triager", [1, 1]), ("Hi.", "maintainer", [1, 1])],
)
def test_a_reply_reruns_the_latest_run_once_it_has_ended(
    github, monkeypatch, body, author, attempts
):
    environ = github.forge.on_comment(github.folder, body, author, status="in_progress")
    clock = SimpleNamespace(sleep=lambda _: github.forge.runs[0].update(status="completed"))
    monkeypatch.setattr(rerun, "time", clock)
    rerun.rerun("moot.yml", environ)
    assert [run["run_attempt"] for run in github.forge.runs] == attempts


def test_a_rerun_that_fails_names_its_cure(github):
    environ = github.forge.on_comment(github.folder, DISMISS)
    with pytest.raises(ForgeError, match="check `rerun`"):
        rerun.rerun("other.yml", environ)
    github.forge.faults["POST rerun"] = [Response({}, 403)]
    with pytest.raises(ForgeError, match="actions: write"):
        rerun.rerun("moot.yml", environ)
