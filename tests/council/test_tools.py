"""What a seat can and can't look up."""

import pytest

from support.council import OFF_BY_ONE, THREE, found, looks_up, results_of, text_of

TOKEN = "ghp_" + "Zq8LmN3vB7xK2pR9tW4yH6jD1sF5gA0cE3uI"


@pytest.fixture
def look(cli, models):
    """The results of one turn of calls."""

    def run(*calls, arguments=()):
        models.findings["a"] = looks_up(*calls)
        assert cli("review", "-m", "openai:a", "--no-cache", *arguments).code == 0
        return results_of(models.asked()[-1])

    return run


@pytest.fixture
def project(repo):
    files = {"lib.py": "LIMIT = 3\n", "pkg/use.py": "from lib import LIMIT\n", "gone.py": "x = 1\n"}
    repo.commit(files | {".gitignore": "local.txt\n"}, "A telling message")
    repo.write({"lib.py": "LIMIT = 4\n", "gone.py": None, "new.py": "fresh = LIMIT\n"})
    return repo


def test_both_sides_are_served(look, project):
    new, old, hits, names, before = look(
        ("read", {"path": "lib.py"}),
        ("read", {"path": "./lib.py", "side": "old", "start": "1", "end": None}),
        ("search", {"pattern": r"\bLIM\w+$"}),
        ("list", {}),
        ("list", {"path": "*.py", "side": "old"}),
    )
    assert "1 LIMIT = 4" in new
    assert "1 LIMIT = 3" in old
    assert hits.splitlines()[1:-1] == [
        "new.py:1: fresh = LIMIT",
        "pkg/use.py:1: from lib import LIMIT",
    ]
    assert names.splitlines()[1:-1] == [".gitignore", "lib.py", "new.py", "pkg/use.py"]
    assert "gone.py" in before
    assert all(it.startswith("BEGIN UNTRUSTED") for it in (new, old, hits, names))


def test_the_reviewed_revision_is_served_and_not_the_disk(look, project):
    project.git("add", "lib.py")
    project.write({"lib.py": "LIMIT = 99\n", "pkg/use.py": "edited\n"})
    calls = [("read", {"path": path}) for path in ("lib.py", "pkg/use.py", "new.py")]
    staged, untouched, untracked = look(*calls, arguments=["--staged"])
    assert "LIMIT = 4" in staged
    assert "import LIMIT" in untouched
    assert untracked.startswith("Error")


def test_nothing_private_is_served(look, project, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (project.root / "link").symlink_to(tmp_path / "outside.txt")
    (project.root / "folder").symlink_to(tmp_path)
    hidden = {".env": "A=private\n", "vendor/x.py": "private\n", "local.txt": "private\n"}
    dismissal = '{"id": "0", "why": "private"}\n'
    project.commit(
        hidden | {"moot.toml": 'ignore = ["vendor/"]', ".moot-dismissals.jsonl": dismissal}
    )
    project.write({"lib.py": "LIMIT = 5\n"})
    paths = [*hidden, "link", "folder/outside.txt", "../outside.txt", str(tmp_path / "outside.txt")]
    paths += [".git/config", ".git/COMMIT_EDITMSG", ".moot-dismissals.jsonl", "pkg/../.env"]
    *reads, search, listing = look(
        *(("read", {"path": path}) for path in paths),
        ("search", {"pattern": "private|telling"}),
        ("list", {}),
    )
    assert all(it.startswith("Error") for it in reads)
    assert search == "No matches."
    assert not {*paths} & {*listing.splitlines()}


ROWS = "".join(f"ROW_{n} = {n}\n" for n in range(20))


def test_a_file_renamed_out_of_ignore_is_read_as_new(cli, models, repo):
    repo.commit({"moot.toml": 'ignore = ["private/"]', "private/a.py": ROWS + "HUSH = 1\n"})
    repo.stage({"private/a.py": None, "a.py": ROWS})
    assert cli("review", "-m", "openai:a").code == 0
    sent = text_of(models.asked()[-1])
    assert "ROW_0" in sent
    assert "HUSH" not in sent


@pytest.mark.parametrize(("name", "complete"), [("a.py", False), ("a.txt", True)])
def test_a_file_renamed_into_ignore_is_hidden_but_not_silently(cli, models, repo, name, complete):
    repo.commit({"moot.toml": 'ignore = ["private/"]', name: ROWS})
    repo.stage({name: None, f"private/{name}": ROWS + "HUSH = 1\n", "b.py": "x = 1\n"})
    models.findings["a"] = looks_up(("search", {"pattern": "ROW", "side": "old"}))
    result = cli("review", "-m", "openai:a")
    assert results_of(models.asked()[-1]) == ["No matches."]
    assert "HUSH" not in text_of(models.asked()[-1])
    assert "moved under" in result.out
    assert (result.code == 0) is complete


def test_a_pattern_cannot_spell_out_a_secret(look, project):
    project.commit({"conf.py": f'TOKEN = "{TOKEN}"\n'})
    project.write({"lib.py": "LIMIT = 5\n"})
    read, right, wrong = look(
        ("read", {"path": "conf.py"}),
        ("search", {"pattern": TOKEN[:6]}),
        ("search", {"pattern": "ghp_Xx"}),
    )
    assert "MASKED_SECRET" in read
    assert right == wrong == "No matches."


def test_bad_calls_get_short_errors_and_the_conversation_goes_on(look, project, monkeypatch):
    monkeypatch.setattr("moot.workspace.files._FILE_SECONDS", 0.05)
    project.commit({"slow.txt": "a" * 60 + "!\n"})
    project.write({"lib.py": "LIMIT = 5\n"})
    results = look(
        ("read", {}),
        ("read", {"path": "lib.py", "start": "x"}),
        ("read", {"path": "lib.py", "start": 9}),
        ("read", {"path": "lib.py", "side": "left"}),
        ("read", {"path": "pkg"}),
        ("read", {"path": "a\0b"}),
        ("search", {"pattern": "("}),
        ("search", {"pattern": "(a|aa)+$"}),
        ("run", {"command": "true"}),
    )
    assert all(it.startswith("Error: ") and len(it) < 200 for it in results)


def test_long_results_say_how_to_get_more(look, project):
    many = {f"big/{n // 100}/a_file_with_a_long_name_{n}.txt": "hit\n" for n in range(500)}
    project.commit(many | {"long.txt": "line\n" * 999, "wide.txt": "x" * 90_000 + "hit\n"})
    project.write({"lib.py": "LIMIT = 5\n"})
    read, search, listing, wide = look(
        ("read", {"path": "long.txt"}),
        ("search", {"pattern": "hit"}),
        ("list", {"path": "big"}),
        ("search", {"pattern": "hit", "path": "wide.txt"}),
    )
    assert "start=201" in read
    assert "more matches" in search
    assert "big/4/\n" in listing
    assert "xhit" in wide
    assert len(wide) < 1_000


def test_a_patch_or_no_tools_offers_none(cli, shop, models):
    cli("review", "-m", "openai:a", "--no-tools")
    cli("review", "-", "-m", "openai:a", "--no-cache", stdin=shop.git("diff").encode())
    assert ["tools" in request.json for request in models.asked()] == [False, False]


def test_second_opinions_get_no_tools(cli, shop, models):
    models.findings["a"] = found(OFF_BY_ONE)
    cli("review", *THREE)
    assert ["tools" in request.json for request in models.asked("rulings")] == [False, False]


def test_a_cached_conversation_needs_the_same_answers(cli, repo, models):
    def review_with(limit):
        repo.commit({"lib.py": f"LIMIT = {limit}\n", "app.py": "x = 1\n"})
        repo.write({"app.py": "x = 2\n"})
        return cli("review", "-m", "openai:a", "--full", "-f", "json").json["reviewers"][0]

    models.findings["a"] = looks_up(("read", {"path": "lib.py"}))
    seats = [review_with(limit) for limit in (3, 3, 4)]
    assert [seat["calls"] for seat in seats] == [2, 0, 2]
    assert all(
        it["look_ups"] == [{"tool": "read", "subject": "lib.py", "failed": False}] for it in seats
    )


def test_a_finding_in_a_caller_is_grounded_and_shown_to_the_checker(cli, project, models):
    caller = {"path": "pkg/use.py", "line": 1, "quote": "from lib import LIMIT"}
    models.findings["a"] = found(OFF_BY_ONE | caller)
    result = cli("review", *THREE, "-f", "json")
    assert (result.code, result.json["issues"][0]["grounded"]) == (1, True)
    assert "1   from lib import LIMIT" in text_of(models.asked("rulings")[0])


def test_a_dry_run_says_what_may_be_sent(cli, shop, models):
    assert "any tracked file" in " ".join(cli("review", *THREE, "--dry-run").out.split())
