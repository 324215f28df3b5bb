"""The core install, with no extras, away from the checkout."""

import json
import os
import subprocess

from support.council import OFF_BY_ONE, THREE, found


def moot(*arguments):
    command = [os.environ["MOOT_TEST_PROGRAM"], *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_it_reviews_a_commit(shop, models):
    shop.commit({})
    models.findings = {"a": found(OFF_BY_ONE), "b": found(OFF_BY_ONE)}
    done = moot("review", "--commit", "HEAD", *THREE, "-f", "html", "-o", "page.html", "-f", "json")
    assert done.returncode == 1, done.stderr
    assert json.loads(done.stdout)["issues"][0]["status"] == "consensus"
    assert "one past the end" in (shop.root / "page.html").read_text()


def test_help_needs_no_extra():
    assert [moot(*words, "--help").returncode for words in ([], ["audit"])] == [0, 0]


def test_a_missing_extra_gives_the_command_that_installs_it():
    for arguments, extra in ((["audit", "env", "CartPole-v1"], "audit"), (["lab"], "lab")):
        done = moot(*arguments)
        assert done.returncode == 2
        assert f"[{extra}]" in done.stderr
