"""Running git where a hook may refuse."""

import subprocess

# Made up, and in pieces so that no scanner takes this file for a leak.
SECRET = 'KEY = "ghp_' + "x7Qm2LpZ9vKd4RtW8sYb3NcJ6hFa1GeU5oTi" + '"\n'


def attempt(*arguments, cwd=None):
    """Git's exit code, and all that it printed."""
    done = subprocess.run(["git", *arguments], cwd=cwd, capture_output=True, text=True, check=False)
    return done.returncode, done.stdout + done.stderr


def add_remote(repo):
    repo.commit({"first.py": "FIRST = 1\n"})
    repo.git("init", "-q", "--bare", "../remote.git")
    repo.git("remote", "add", "origin", "../remote.git")
    repo.git("push", "-q", "-u", "origin", "main")
    return repo


def two_branches(repo):
    """`bad` adds a secret to main, and `good` doesn't. Main stays checked out."""
    for name, text in (("bad", SECRET), ("good", "GOOD = 1\n")):
        repo.git("switch", "-qc", name, "main")
        repo.commit({f"{name}.py": text})
    repo.git("switch", "-q", "main")
