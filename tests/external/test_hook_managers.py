"""The recipes in docs/hooks.md, under the real husky and lefthook."""

import re
import subprocess
from pathlib import Path

import pytest

from support.hooks import SECRET, add_remote, attempt, two_branches

MANUAL = (Path(__file__).parents[2] / "docs/hooks.md").read_text()


def recipe(first_line):
    return re.search(rf"```\w+\n({re.escape(first_line)}.*?)```", MANUAL, re.DOTALL)[1]


def manage(repo, files, *command):
    repo.commit(files)
    add_remote(repo)
    two_branches(repo)
    subprocess.run(command, check=True)


def check_both_gates(repo):
    repo.stage({"a.py": SECRET})
    code, said = attempt("commit", "-m", "x")
    assert (code, "a.py:1" in said) == (1, True), said
    repo.git("reset", "-q", "--hard")

    # What is checked out has nothing to push, and the secret is on the second ref.
    code, said = attempt("push", "origin", "good", "bad")
    assert (code, "bad.py:1" in said) == (1, True), said
    code, said = attempt("push", "origin", "good")
    assert (code, "1 commit pushed to good" in said) == (0, True), said
    assert attempt("push", "origin", "good")[0] == 0


def test_the_advice_under_husky_gates_and_outlives_a_new_install(repo, cli):
    manage(repo, {"package.json": "{}"}, "husky")
    for hook in ("pre-commit", "pre-push"):
        advice = re.search(r" in (\S+): (moot hook run .*)", cli("hook", "install", hook).err)
        Path(advice[1]).write_text(f"{advice[2]}\ntrue\n")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Hooks")
    repo.git("push", "-q", "--no-verify")
    subprocess.run(["husky"], check=True)
    check_both_gates(repo)


def test_the_refs_can_be_shared_with_another_command(repo):
    script = recipe("refs=$(cat)").replace('git lfs pre-push "$@"', "cat > .git/heard")
    manage(repo, {".husky/pre-push": script}, "husky")
    assert attempt("push", "origin", "good", "bad")[0] == 1
    assert attempt("push", "origin", "good")[0] == 0
    assert Path(".git/heard").read_text().startswith("refs/heads/good ")


def test_the_recipe_for_lefthook_gates(repo, cli):
    files = {name: recipe(f"# {name}") for name in ("lefthook.yml", ".lefthook/pre-push/moot.sh")}
    manage(repo, files, "lefthook", "install")
    assert "use_stdin" in cli("hook", "install", "pre-push").err
    check_both_gates(repo)


@pytest.mark.parametrize(("arguments", "cure"), [("{1} {2}", "use_stdin"), ('"$@"', '"$@"')])
def test_lefthook_cannot_withhold_the_push_in_silence(repo, arguments, cure):
    settings = f"pre-push:\n  jobs:\n    - run: moot hook run pre-push {arguments}\n"
    manage(repo, {"lefthook.yml": settings}, "lefthook", "install")
    repo.commit({"more.py": SECRET})
    assert cure in attempt("push")[1]
