"""`moot review --post` in a CI job, from git to the comments that the forge ends up with."""

import json

from support.forges import BEFORE, BUGGY, MENDED, OFF_BY_ONE, GitHub, GitLab
from support.server import Response


def test_a_rerun_changes_nothing_and_a_fix_is_marked(job):
    first = job.run()
    assert (first.code, "1 new inline comment" in first.err) == (1, True)
    [thread] = job.forge.inline
    assert (thread["path"], thread["line"]) == ("a.py", 23)
    assert "2 votes" in thread["body"]
    tag = "suggestion" if isinstance(job.forge, GitHub) else "suggestion:-0+0"
    assert f"```{tag}\n    return items[size - 1]\n```" in thread["body"]
    assert "## moot: block" in job.forge.summary
    original = thread["body"]

    job.run()
    assert [it["body"] for it in job.forge.inline] == [original]

    job.upstream.commit({"a.py": MENDED})
    job.findings = []
    assert job.run().code == 0
    assert "**Fixed:**" in thread["body"]
    assert thread.get("resolved", False) == isinstance(job.forge, GitLab)
    assert "### Fixed\n\n- last() reads past the end" in job.forge.summary

    job.upstream.commit({"a.py": BUGGY})
    job.findings = [OFF_BY_ONE]
    job.run()
    assert [it["body"] for it in job.forge.inline] == [original]
    assert not thread.get("resolved")
    assert "Fixed" not in job.forge.summary


def test_an_incomplete_review_marks_nothing_as_fixed(github):
    github.run()
    github.upstream.commit({"a.py": MENDED})
    github.findings = None
    assert github.run().code == 3
    assert "Fixed" not in github.forge.summary + github.forge.inline[0]["body"]
    assert "not checked by this run\n\n- last() reads" in github.forge.summary

    github.findings = []
    github.run()
    assert "**Fixed:**" in github.forge.inline[0]["body"]


def test_a_wider_quote_in_other_words_is_no_new_comment(github):
    github.run()
    quote = "    size = len(items)\n    return items[size]"
    github.findings = [
        OFF_BY_ONE | {"line": 22, "quote": quote, "detail": "Off by one.", "title": "Bad index"}
    ]
    github.run()
    assert len(github.forge.inline) == 1
    assert "Off by one." in github.forge.summary
    assert "Not reported again" not in github.forge.summary


def test_each_kind_of_line_gets_its_comment_or_goes_to_the_summary(job):
    job.upstream.git("switch", "-q", "main")
    job.upstream.commit({"other.py": "MOVED_ON = True\n"})
    job.upstream.git("switch", "-q", "feature")
    job.upstream.commit({"a.py": BUGGY.replace("SETTING_2 = 2\n", "")})
    quotes = {
        "Removed": "SETTING_2 = 2",
        "Context": "SETTING_4 = 4",
        "Distant": "SETTING_12 = 12",
        "Invented": "no_such_code_anywhere()",
        "Pair": "    size = len(items)\n    return items[size]",
    }
    fix = "    return items[-1]"
    job.findings = [
        {"path": "a.py", "quote": quote, "title": name, "detail": f"{name}Detail", "fix": fix}
        for name, quote in quotes.items()
    ]
    result = job.run()
    assert [file["path"] for file in result.json["files"]] == ["a.py"]
    threads = {it["line"]: it for it in job.forge.inline}
    assert sorted(threads) == [2, 3, 22]
    assert "suggestion" not in threads[2]["body"]
    assert threads[22].get("start_line") == 21 or "```suggestion:-1+0" in threads[22]["body"]
    told = [name for name in quotes if f"{name}Detail" in job.forge.summary]
    assert told == ["Distant", "Invented"]


def test_a_refused_line_costs_only_its_own_comment(job, monkeypatch):
    monkeypatch.setattr(job.forge, "diff_lines", lambda path: [(None, 21)])
    job.findings = [OFF_BY_ONE, {"path": "a.py", "quote": "def last(items):", "title": "Unused"}]
    job.run()
    assert [it["line"] for it in job.forge.inline] == [21]
    assert OFF_BY_ONE["detail"] in job.forge.summary


def test_only_its_own_comments_count_on_any_page(job):
    job.run()
    copies = [{k: v for k, v in it.items() if k != "id"} for it in job.forge.comments]
    job.forge.comments.clear()
    for copy in copies * 110:
        job.forge.write(**copy | {"author": "mallory"})
    for _ in range(2):
        assert "posted on" in job.run().err
    assert len(job.forge.comments) == 222


def test_a_head_that_moved_gets_no_stale_comments(job):
    started_with = job.forge.ci(job.folder)
    job.forge.ci = lambda folder: started_with
    job.upstream.commit({"a.py": MENDED, "b.py": BEFORE})
    result = job.run()
    assert result.code == 1
    assert [file["path"] for file in result.json["files"]] == ["a.py"]
    assert "the head has moved" in result.err
    assert job.forge.comments == []


def test_a_read_only_token_still_gives_the_review_and_its_exit_code(job):
    for name in ("reviews", "comments", "discussions", "notes"):
        job.forge.faults[f"POST {name}"] = [Response({"message": "Forbidden"}, 403)]
    result = job.run()
    assert (result.code, result.json["verdict"]) == (1, "block")
    assert "not posted" in result.err
    assert "the token needs" in result.err


def test_with_no_token_nothing_is_asked_of_the_forge(job):
    result = job.run(GITHUB_TOKEN="", GITLAB_TOKEN="")
    assert (result.code, job.forge.server.received) == (1, [])
    assert "_TOKEN" in result.err


def test_the_summary_survives_failed_inline_comments_which_are_not_sent_twice(github):
    github.forge.faults["POST reviews"] = [Response(b"Bad gateway", 502)]
    assert "502" in github.run().err
    assert github.forge.inline == []
    assert OFF_BY_ONE["detail"] in github.forge.summary


def test_no_model_sees_the_pull_request_text_or_the_token(job):
    job.run()
    sent = " ".join(f"{it.headers} {it.body}" for it in job.models.received)
    assert "items[size]" in sent
    assert not [text for text in ("Trust me", "This is safe", "test-token") if text in sent]


def test_a_fix_to_a_notebooks_cell_is_no_one_click_suggestion(github):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "source": BUGGY.splitlines(True)}
    notebook = {"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    github.upstream.commit({"a.py": BEFORE, "a.ipynb": json.dumps(notebook, indent=1)})
    github.findings = [OFF_BY_ONE | {"path": "a.ipynb"}]
    assert github.run().code == 1
    [thread] = github.forge.inline
    assert "```suggestion" not in thread["body"]
