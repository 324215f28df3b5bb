"""The installed hooks, run by real `git commit` and `git push`."""

from moot.config import user_config_path
from support.hooks import SECRET, attempt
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
