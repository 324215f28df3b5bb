"""The installed hooks, run by real `git commit` and `git push`."""

import re

import pytest

from moot.config import user_config_path
from support.hooks import SECRET, attempt, two_branches
from support.server import Response


def test_pre_commit_reviews_what_is_staged_and_not_the_work_tree(repo, cli):
    cli("hook", "install", "pre-commit")
    repo.stage({"a.py": SECRET})
    repo.write({"a.py": "KEY = None\n", "click.py": "raise SystemExit('imported')\n"})
    code, said = attempt("commit", "-m", "x")
    assert (code, "a.py:1" in said, "moot stopped this commit" in said) == (1, True, True)

    repo.git("add", "a.py")
    repo.write({"a.py": SECRET})
    assert attempt("commit", "-m", "x")[0] == 0
    # With -a, git hands the hook another index.
    assert "a.py:1" in attempt("commit", "-a", "-m", "x")[1]


def test_pre_push_stops_all_refs_if_one_blocks_and_lets_a_deletion_by(pushed, cli):
    cli("hook", "install", "pre-push")
    pushed.git("switch", "-qc", "bad")
    pushed.commit({"b.py": SECRET})
    pushed.git("switch", "-qc", "good", "main")
    pushed.commit({"g.py": "G = 1\n"})

    code, said = attempt("push", "origin", "bad", "good")
    assert (code, "b.py:1" in said, "1 commit pushed to good" in said) == (1, True, True)
    assert "good" not in pushed.git("ls-remote", "origin")
    assert attempt("push", "origin", "good")[0] == 0
    code, said = attempt("push", "origin", ":good")
    assert (code, "pushed to" in said) == (0, False)


def test_an_incomplete_council_says_why_and_how_to_go_on(repo, cli, serve):
    server = serve(lambda request: Response({"error": {"message": "no such model"}}, 404))
    user_config_path().parent.mkdir(parents=True)
    user_config_path().write_text(
        f'[seats.local]\nmodel = "ollama:x"\nbase_url = "{server.url}"\n'
        '[councils]\ndefault = ["local"]\n'
    )
    repo.stage({"a.py": "def last(items):\n    return items[len(items)]\n"})
    result = cli("hook", "run", "pre-commit")
    assert result.code == 3
    assert "no such model" in result.out
    assert "git commit --no-verify" in result.err


def test_a_push_cannot_loosen_its_own_rules(pushed, cli):
    old = pushed.git("rev-parse", "HEAD").strip()
    pushed.commit({"moot.toml": 'ignore = ["*.py"]\nfail_on = "critical"\n'})
    new = pushed.commit({"a.py": SECRET})
    refs = f"refs/heads/main {new} refs/heads/main {old}\n".encode()
    result = cli("hook", "run", "pre-push", "origin", "../remote.git", stdin=refs)
    assert result.code == 1
    assert "can't write its own rules" in " ".join(result.out.split())


def test_a_merge_that_git_commits_itself_is_reviewed_when_pushed(pushed, cli):
    two_branches(pushed)
    cli("hook", "install", "pre-commit")
    cli("hook", "install", "pre-push")
    assert attempt("merge", "--no-ff", "--no-edit", "bad")[0] == 0
    code, said = attempt("push")
    assert (code, "bad.py:1" in said) == (1, True)


def test_withheld_refs_are_said_to_be_unread_unless_the_hook_is_moots_own(pushed, cli, monkeypatch):
    def said():
        arguments = (("origin", "../remote.git"), ())
        return "".join(cli("hook", "run", "pre-push", *it, stdin=b"").err for it in arguments)

    for name, value in (("LOCAL_BRANCH", "refs/heads/main"), ("REMOTE_URL", "../remote.git")):
        monkeypatch.setenv(f"PRE_COMMIT_{name}", value)
    assert re.search("use_stdin.*first ref.*moot hook install pre-push", said(), re.DOTALL)
    cli("hook", "install", "pre-push")
    assert said().count("this push sends no new commit") == 2


def test_a_ref_that_cannot_be_loaded_hides_no_earlier_block(pushed, cli, monkeypatch):
    two_branches(pushed)
    pushed.git("switch", "-q", "good")
    pushed.commit({"large.py": "A = 1\n" * 500})
    monkeypatch.setattr("moot.change.limits.MAX_PATCH_BYTES", 2000)
    refs = "".join(f"{it} {it} refs/heads/{it} {'0' * 40}\n" for it in ("bad", "good")).encode()
    result = cli("hook", "run", "pre-push", "origin", "../remote.git", stdin=refs)
    assert (result.code, "pushed to good" in result.out) == (1, False)


@pytest.mark.parametrize("way", ["commit", "merge", "utf-16"])
def test_a_secret_is_stopped_though_the_commits_cancel_out(pushed, cli, way):
    two_branches(pushed)
    pushed.git("push", "-q", "origin", "good")
    pushed.git("switch", "-q", "good")
    cli("hook", "install", "pre-push")
    if way == "merge":
        pushed.git("switch", "-q", "main")
        pushed.git("merge", "-q", "--no-ff", "--no-commit", "good")
    leak = pushed.root / "leak.py"
    leak.write_text(SECRET, "utf-16" if way == "utf-16" else "utf-8")
    pushed.commit({})
    leak.unlink()
    pushed.commit({})
    code, said = attempt("push", "origin", "HEAD")
    assert (code, "leak.py" in said) == (1, True), said
