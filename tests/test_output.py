"""A report that can't be written."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from support.hooks import SECRET

FULL = Path("/dev/full")
pytestmark = pytest.mark.skipif(not FULL.exists(), reason="needs a device that is always full")


@pytest.mark.parametrize(
    ("text", "verdict", "code"), [(SECRET, "block", 1), ("A = 1\n", "pass", 3)]
)
def test_a_lost_file_costs_no_other_output_hides_no_block_and_is_no_pass(
    repo, cli, tmp_path, text, verdict, code
):
    repo.stage({"a.py": text})
    kept = tmp_path / "kept.json"
    files = ("-f", "html", "-o", str(FULL), "-f", "json", "-o", str(kept))
    result = cli("review", "--staged", *files, "-f", "markdown")
    assert (result.code, json.loads(kept.read_text())["verdict"]) == (code, verdict)
    assert f"moot: {verdict}" in result.out
    assert "can't write /dev/full: No space left" in result.err


def test_a_block_outlives_a_full_disk_under_both_streams(repo):
    repo.stage({"a.py": SECRET})
    with FULL.open("w") as full:
        command = [sys.executable, "-m", "moot", "review", "--staged"]
        assert subprocess.run(command, stdout=full, stderr=full, check=False).returncode == 1
