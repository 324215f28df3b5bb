"""`moot review --post` in a CI job, from git to the comments that the forge ends up with."""

import json

from moot.council.follow_up import carry_over
from support.forges import BEFORE, BUGGY, MENDED, OFF_BY_ONE, GitHub, state_of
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

    job.push({"a.py": MENDED}, stance="refute")
    assert job.run().code == 0
    assert ("**Fixed:**" in thread["body"], thread["resolved"]) == (True, True)
    assert job.forge.summary.count("last() reads past the end") == 1
    assert "### Fixed since an earlier review\n\n- last() reads past the end" in job.forge.summary

    job.push({"a.py": BUGGY})
    assert job.run().code == 1
    assert [it["body"] for it in job.forge.inline] == [original]
    assert not thread["resolved"]
    assert "Fixed" not in job.forge.summary


def test_a_thread_is_resolved_though_the_ledger_keeps_no_more_fixed_issues(github, monkeypatch):
    monkeypatch.setattr(carry_over, "MAX_FIXED", 1)
    other = {"path": "a.py", "quote": "def last(items):", "title": "Unused", "severity": "high"}
    github.findings = [OFF_BY_ONE, other]
    github.run()
    github.push({"a.py": BEFORE, "b.py": "B = 1\n"}, stance="refute")
    github.run()
    assert [thread.get("resolved") for thread in github.forge.inline] == [True, True]


def test_both_threads_of_two_runs_at_once_are_resolved(job):
    job.run()
    job.forge.write(**{key: it for key, it in job.forge.inline[0].items() if key != "id"})
    job.push({"a.py": MENDED}, stance="refute")
    job.run()
    assert [thread.get("resolved") for thread in job.forge.inline] == [True, True]


def test_an_incomplete_review_marks_nothing_as_fixed(github):
    github.run()
    github.push({"a.py": MENDED}, stance="refute")
    github.findings = None
    assert github.run().code == 1
    assert "Fixed" not in github.forge.summary + github.forge.inline[0]["body"]

    github.findings = []
    github.run()
    assert "**Fixed:**" in github.forge.inline[0]["body"]


def test_a_thread_is_found_on_any_page_and_resolved_after_an_outage(github):
    for _ in range(120):
        github.forge.write("Nit.", "maintainer", path="a.py", line=21)
    github.run()
    github.push({"a.py": MENDED}, stance="refute")
    answer = github.forge.graphql
    broken = {"errors": [{"message": "Something went wrong"}]}
    github.forge.graphql = lambda query, **it: (
        broken if "mutation" in query else answer(query, **it)
    )
    assert "Something went wrong" in github.run().err
    del github.forge.graphql
    github.run()
    assert github.forge.inline[0]["resolved"]


def test_a_token_that_cannot_resolve_still_marks_the_thread_and_names_the_cure(github):
    github.forge.may_resolve = False
    github.run()
    github.push({"a.py": MENDED}, stance="refute")
    assert "`contents: write`" in github.run().err
    assert "**Fixed:**" in github.forge.inline[0]["body"]


def test_a_wider_quote_in_other_words_is_no_new_comment(github):
    github.run()
    quote = "    size = len(items)\n    return items[size]"
    words = {"title": "last() indexes past the end", "detail": "IndexError is raised for any list."}
    github.findings = [OFF_BY_ONE | {"line": 22, "quote": quote} | words]
    github.run()
    assert len(github.forge.inline) == 1
    assert words["detail"] in github.forge.summary


def test_a_paraphrased_quote_gets_its_comment_but_no_suggestion(github):
    github.findings = [OFF_BY_ONE | {"quote": "    return items[len(items)]"}]
    github.run()
    [thread] = github.forge.inline
    assert ("Proposed fix" in thread["body"], "```suggestion" in thread["body"]) == (True, False)


def test_the_rules_come_from_the_targets_tip_however_old_the_named_base(job):
    started_with = job.forge.ci(job.folder)
    job.forge.ci = lambda folder: started_with
    [issue] = job.run().json["issues"]
    job.on_main({".moot-dismissals.jsonl": json.dumps({"id": issue["id"], "why": "Known."})})
    assert job.run().code == 0


def test_a_secret_that_a_later_commit_removes_still_blocks(github):
    token = "ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0hJ3kL6"
    github.push({"b.py": f'TOKEN = "{token}"\n'})
    github.push({"b.py": None})
    result = github.run()
    assert (result.code, result.json["issues"][0]["reviewers"]) == (1, ["secrets"])
    assert token not in str(github.forge.comments) + str(state_of(github.forge))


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


def test_posting_reads_each_thing_once_and_writes_each_comment_once(job):
    def reviewing(request):
        job.forge.server.received.clear()
        return job.reply(request)

    job.models.script = reviewing
    job.run()
    calls = [(it.method, it.path) for it in job.forge.server.received]
    assert len(calls) == len(set(calls))
    assert [method for method, _ in calls if method != "GET"] == ["POST", "POST"]


def test_a_proxy_that_cannot_be_used_is_no_crash(github):
    result = github.run(ALL_PROXY="gopher://me:pw@127.0.0.1:9")
    assert (result.code, "not posted" in result.err, "pw@" in result.err) == (1, True, False)
