"""One change from first review to merge: on both forges, and on the author's own machine."""

import io
import sys

import pytest

from moot.cli import run
from support.forges import BUGGY, MENDED, OFF_BY_ONE, GitHub, GitLab, Job

RETRIES = "def retries():\n    return 0\n"
NO_RETRY = {
    "path": "b.py",
    "line": 2,
    "quote": "    return 0",
    "title": "Failed payments are never retried",
    "detail": "One dropped connection loses the order.",
    "severity": "high",
}


class Terminal(io.StringIO):
    def isatty(self):
        return True


class OnForge(Job):
    def dismiss(self, issue, why):
        [thread] = [it for it in self.forge.inline if it["path"] == issue["path"]]
        self.forge.reply(thread, f"/moot dismiss {why}")


class AtHome(Job):
    def __init__(self, folder, serve, cli, monkeypatch, capsys):
        super().__init__(GitHub, folder, serve, cli, monkeypatch)
        monkeypatch.chdir(self.upstream.root)
        self.capsys = capsys

    def run(self):
        seats = ("-m", "openai:one", "-m", "openai:two", "--no-cache")
        return self.cli("review", "--format", "json", *seats)

    def dismiss(self, issue, why):
        self.monkeypatch.setattr(sys, "stdin", Terminal("y\n"))
        assert run(["dismiss", issue["id"], "--why", why]) == 0
        self.capsys.readouterr()
        self.upstream.commit({})


@pytest.mark.parametrize("kind", [GitHub, GitLab, None])
def test_from_first_review_to_merge(kind, tmp_path, serve, cli, monkeypatch, capsys):
    parts = (tmp_path, serve, cli, monkeypatch)
    job = OnForge(kind, *parts) if kind else AtHome(*parts, capsys)
    git = job.upstream.git

    def review():
        """The exit code, the paths of the issues that block, and of those just fixed."""
        result = job.run()
        review.issues = {it["path"]: it for it in result.json["issues"]}
        blocking = sorted(path for path, it in review.issues.items() if it["blocking"])
        return result.code, blocking, [it["path"] for it in result.json["fixed"]]

    def resolved(*expected):
        threads = sorted(job.forge.inline, key=lambda it: it["path"])
        return not kind or tuple(it.get("resolved", False) for it in threads) == expected

    job.push({"b.py": RETRIES}, [OFF_BY_ONE, NO_RETRY])
    assert review() == (1, ["a.py", "b.py"], [])
    assert not review.issues["a.py"]["seen_before"]

    # Asking again clears nothing, even if the models would now refute it.
    job.findings, job.stance = [], "refute"
    assert review() == (1, ["a.py", "b.py"], [])
    assert review.issues["a.py"]["seen_before"]

    job.push({"a.py": BUGGY.replace("items[size]", "items[size + 1]")}, stance="confirm")
    assert review() == (1, ["a.py", "b.py"], [])
    assert resolved(False, False)

    job.push({"a.py": MENDED})
    job.stance = lambda claim: "refute" if "last()" in claim else "confirm"
    assert review() == (1, ["b.py"], ["a.py"])
    assert resolved(True, False)

    job.dismiss(review.issues["b.py"], "The gateway retries.")
    job.findings, job.stance = [NO_RETRY], "confirm"
    assert review() == (0, [], [])
    assert review.issues["b.py"]["dismissal"]["why"] == "The gateway retries."
    assert resolved(True, True)

    job.on_main({"c.py": "LIMIT = 1\n"})
    git("rebase", "-q", "main")
    assert review() == (0, [], [])
    job.on_main({"c.py": "LIMIT = 2\n"})
    git("merge", "-q", "--no-edit", "main")
    assert review() == (0, [], [])

    git("switch", "-q", "main")
    git("merge", "-q", "--no-ff", "--no-edit", "feature")
    git("switch", "-q", "feature")
    if not kind:
        git("merge", "-q", "main")
    job.findings = []
    assert review() == (0, [], [])
    assert resolved(True, True)
    if kind:
        assert "## moot: pass" in job.forge.summary
        assert len(job.forge.comments) == 4
