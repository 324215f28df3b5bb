"""`moot show ID`, on a review in the history."""

from pathlib import Path

import msgspec
import pytest

from moot.report.model import Report
from moot.report.writers import FORMATS
from moot.store.history import History
from support.reports import GPT, SCRIPT, followed_up, issue, ordinary, proof


@pytest.fixture
def record(repo):
    return History(repo.root).record


def test_the_script_is_shown_whole_and_unwrapped(cli, record):
    record(followed_up())
    assert max(map(len, SCRIPT.splitlines())) > 80
    assert cli("show", "9a0b").out.endswith(f"\n\n{SCRIPT}")


def test_the_script_alone_is_exact(cli, record, tmp_path):
    text = "a = '''x  \r\n\t::y \x1b[0m é'''"
    record(ordinary(issues=(issue("abc", "Bug", GPT, proof=proof(text=text)),)))
    result = cli("show", "abc", "--script", "-o", tmp_path / "test_it.md")
    assert (tmp_path / "test_it.md").read_bytes() == text.encode()
    assert (result.out, "python probe.py" in result.err) == ("", True)


def test_a_proof_without_a_file_is_its_command(cli, record):
    ran = proof(command="make check", path=None, text=None)
    record(ordinary(issues=(issue("abc", "Bug", GPT, proof=ran),)))
    assert cli("show", "abc", "--script").out == "make check\n"


@pytest.mark.parametrize("arguments", [("3fa9",), (), ("9a0b", "-f", "json")])
def test_with_no_script_to_give_it_says_so(cli, record, arguments):
    record(followed_up())
    result = cli("show", "--script", *arguments)
    assert (result.code, result.out, "script" in result.err) == (2, "", True)


def test_a_fixed_issue_is_not_shown_as_open(cli, record):
    record(followed_up())
    assert cli("show", "f1be").out.startswith("Fixed since")
    shown = cli("show", "f1be", "-f", "json").json
    assert (shown["issues"], len(shown["fixed"])) == ([], 1)
    assert cli("show", "9a0b", "-f", "json").json["fixed"] == []


@pytest.mark.parametrize("name", FORMATS)
def test_a_report_of_the_first_release_still_renders(cli, record, name):
    written = Path(__file__).with_name("first_release.json").read_bytes()
    record(msgspec.json.decode(written, type=Report))
    assert "refund accepts negative cents" in cli("show", "-f", name).out
