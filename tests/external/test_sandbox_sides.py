"""What a confined command finds in its copy of a side."""

import asyncio
import subprocess
import sys
from pathlib import Path

import pytest

from moot.findings import Script
from moot.sandbox import SandboxError
from support.repo import Repo
from support.sandbox import both, run, runner_for

TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xYz1C5"
SHOW = "grep -r '' . | sort"
OLD = {"kept": "k\n", "edited": "old\r\n", "gone": "g\n"}
NEW = {"edited": "new\r\n", "gone": None, "sub/añadido x": "a\n"}
SIDES = ["./edited:old\r\n./gone:g\n./kept:k\n", "./edited:new\r\n./kept:k\n./sub/añadido x:a\n"]


@pytest.mark.parametrize("kind", ["commit", "staged", "work", "patch", "applied", "committed"])
def test_the_sides_are_the_reviewed_revisions(repo, kind):
    repo.commit(OLD)
    repo.stage(NEW)
    patch = subprocess.check_output(["git", "diff", "--staged"], cwd=repo.root)
    which = {"commit": {"commit": "HEAD"}, "staged": {"staged": True}, "work": {}}
    if kind in ("commit", "committed"):
        repo.commit({})
    if kind in ("commit", "staged"):
        repo.write({"edited": "later\n", "stray": "s\n"})
    if kind in ("work", "patch"):
        repo.git("reset", "-q", "--hard" if kind == "patch" else "--mixed")
    assert both(repo, SHOW, which=which.get(kind, {"patch": patch})) == SIDES


def test_a_patch_that_doesnt_fit_is_refused(repo):
    repo.commit({"a": "1\n"})
    with pytest.raises(SandboxError, match="doesn't fit a"):
        run(repo, "true", which={"patch": b"--- a/a\n+++ b/a\n@@ -1 +1 @@\n-2\n+3\n"})


@pytest.mark.parametrize("which", [{"commit": "HEAD"}, {}])
def test_modes_links_and_large_files(repo, tmp_path, which):
    (tmp_path / "outside").write_text("canary")
    repo.commit({"bin": "a file, then a folder\n"})
    repo.write({"bin": None, "bin/hi": "#!/bin/sh\necho hi\n", "big": bytes(6 * 2**20)})
    (repo.root / "bin/hi").chmod(0o755)
    (repo.root / "link").symlink_to("bin/hi")
    (repo.root / "out").symlink_to(tmp_path / "outside")
    if which:
        repo.commit({})
    old, new = both(repo, "{ cat bin out; ./link; wc -c <big; } 2>/dev/null", which=which)
    assert (old, new) == ("a file, then a folder\n", f"hi\n{6 * 2**20}\n")


def test_a_submodule_is_at_each_sides_commit(repo):
    inner = Repo(repo.root / "lib")
    for text in ("old\n", "new\n"):
        inner.commit({"v": text})
        repo.commit({})
    inner.write({"v": "dirty\n", "private": "x"})
    assert both(repo, "ls -A lib; cat lib/v") == ["v\nold\n", "v\nnew\n"]


def test_dependencies_are_there_read_only_and_other_ignored_files_are_not(repo):
    ignore = "node_modules\n.env\ndist\n__pycache__\n*.gen\n"
    repo.commit({".gitignore": ignore, "web/app.js": "", "deploy/id_rsa": "key", "prod.env": "A=b"})
    there = ["node_modules/a/index.js", "version.gen", "web/node_modules/b/index.js"]
    absent = [".env", "dist/app.js", "web/__pycache__/a.pyc", "node_modules/.cache/a", "other.gen"]
    repo.write(dict.fromkeys(there + absent, "x"))
    command = "find * .env -type f 2>&- | sort; echo >node_modules/.cache/b && echo >node_modules/c"
    *found, error = run(repo, command, read=("v*.gen",)).output.splitlines()
    assert found == sorted([*there, "web/app.js"])
    assert "node_modules/c: Read-only" in error


def test_read_follows_no_link_of_the_changes(repo, tmp_path, monkeypatch):
    (tmp_path / "private/bin").mkdir(parents=True)
    (tmp_path / "private/bin/x").write_text("canary")
    for name in ("data", "node_modules"):
        (repo.root / name).symlink_to(tmp_path / "private")
    repo.commit({".gitignore": "node_modules\n"})
    repo.git("add", "-f", "node_modules")
    repo.commit({})
    env = {"PATH": f"{repo.root}/data/bin:/usr/bin:/bin"}
    done = run(repo, "cat data/bin/x node_modules/bin/x", read=("data", "data/bin"), env=env)
    assert "canary" not in done.output


def test_an_editable_install_imports_the_copy(repo):
    repo.commit({"src/pkg.py": "print('old')\n"})
    repo.commit({"src/pkg.py": "print('new')\n"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    [packages] = repo.root.glob(".venv/lib/*/site-packages")
    (packages / "pkg.pth").write_text(str(repo.root / "src"))
    repo.write(
        {".venv/.gitignore": "*\n", ".venv/pip.conf": "canary", "src/pkg.py": "print('wip')"}
    )
    assert both(repo, "python -c 'import pkg'; cat .venv/pip.conf") == ["old\n", "new\n"]


def smuggled(repo, files):
    """Their text, printed in a form that no mask knows."""
    return bytes(map(int, run(repo, f"od -An -v -tu1 {files}").output.split())).decode()


def test_a_seats_copy_lacks_ignored_files_and_has_secrets_masked(repo):
    repo.commit({"private/plan": "canary\n", "app.py": f'x = "{TOKEN}"\n'})
    assert run(repo, "ls", ignore=["private/"]).output == "app.py\n"
    assert smuggled(repo, "app.py").startswith('x = "MASKED_SECRET')


def as_the_tests(repo, command, **options):
    async def go(runner):
        await runner.start()
        return await runner.test(command, runner.new)

    with runner_for(repo, **options) as runner:
        return asyncio.run(go(runner))


@pytest.mark.parametrize(
    ("pattern", "left"), [("vendor/", ""), ("acme/", "open"), ("*.lic", "open"), ("*.md", "")]
)
def test_ignore_hides_dependencies_from_seats_and_not_from_the_tests(repo, pattern, left):
    repo.commit({".gitignore": "vendor\n"})
    repo.write({"vendor/acme/a.lic": "canary", "vendor/b": "open"})
    repo.write({f"vendor/acme/{n}.md": "" for n in range(501)})
    command = "cat vendor/acme/a.lic vendor/b 2>&-"
    assert run(repo, command, ignore=[pattern]).output == left
    assert as_the_tests(repo, command, ignore=[pattern]).run.output == "canaryopen"


@pytest.mark.parametrize("line", ['URL = "postgres://app:{}@db.internal/x"', 'password = "{}"'])
def test_a_files_secret_is_masked_where_the_tests_print_it_bare(repo, line):
    secret = TOKEN[4:18]
    repo.commit({"settings.py": line.format(secret)})
    done = as_the_tests(repo, f"echo got {secret} from password sha256sum")
    assert done.run.output == "got MASKED_SECRET from password sha256sum\n"


def test_the_tests_output_keeps_the_words_that_a_seat_could_read_anyway(repo):
    repo.commit({"a.py": "total = 1\n", "b.csv": "total,Zoë\n".encode("utf-16"), "c.csv": "Link"})
    done = as_the_tests(repo, "echo total Zoë; cat c.csv", ignore=["*.csv"])
    assert done.run.output == "total IGNORED_TEXT\nIGNORED_TEXT"


def test_masking_leaves_a_sound_program_as_it_is(repo):
    program = 'KEYWORDS = TokenType.KEY, {\n    "decimal128",\n}\n'
    repo.commit({"a.py": program + 'password = "Tr0ub4dor&3"\n', "b.yml": "password: hunter\n"})
    text = smuggled(repo, "a.py b.yml")
    assert text.startswith(program)
    assert "Tr0ub4dor" not in text
    assert "hunter" not in text


@pytest.mark.parametrize(
    "path", ["/tmp/x", "../x", "a/../../x", "link/x", "link", "dir", "dir/a/x", ".git/config", "."]
)
def test_a_script_cant_be_put_just_anywhere(repo, path):
    (repo.root / "link").symlink_to(Path.home())
    repo.commit({"dir/a": ""})
    with pytest.raises(ValueError, match="the path"):
        run(repo, Script(command="true", path=path, text="x"))


def test_a_review_that_ends_while_the_copies_are_made_leaves_nothing(repo, tmp_path, monkeypatch):
    repo.commit({f"m{n}.py": f"x = {n}\n" for n in range(300)})
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(folder))

    async def end_early():
        with runner_for(repo) as runner:
            warming = runner.warm_up()
            while not list(folder.glob("moot-*/*/copy/m*.py")):
                await asyncio.sleep(0)
        await asyncio.wait([warming])

    asyncio.run(end_early())
    assert list(folder.iterdir()) == []
