import sys
from pathlib import Path

import pytest

from moot.audit.load import load, locate
from moot.audit.report import Location
from moot.errors import UsageError


@pytest.fixture(autouse=True)
def own_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_a_file_imports_its_neighbours_and_displaces_no_module():
    write("my dir/neighbour_of_json.py", "SEVEN = 7")
    write(
        "my dir/json.py", "import json, neighbour_of_json as n\ndef f(): return json.dumps(n.SEVEN)"
    )
    function = load("my dir/json.py:f")
    assert function() == "7"
    assert function is load("my dir/json.py:f")
    assert locate(function) == Location("my dir/json.py", 2)


def test_a_file_in_a_package_keeps_its_relative_imports():
    write("src/some_trainer/__init__.py", "")
    write("src/some_trainer/util.py", "EIGHT = 8")
    write("src/some_trainer/rewards.py", "from .util import EIGHT\ndef f(): return EIGHT")
    assert load("src/some_trainer/rewards.py:f")() == 8


def test_a_package_with_a_taken_name_is_not_mistaken_for_the_other():
    write("json/__init__.py", "")
    write("json/decoder.py", "def JSONDecoder(): return 'mine'")
    assert load("json/decoder.py:JSONDecoder")() == "mine"


@pytest.mark.parametrize(
    ("reference", "text", "message"),
    [
        ("a.py", "", "write FILE.py:NAME"),
        ("b.py:f", "", "no file b.py"),
        ("a.py:rewrd", "def reward(): ...", "did you mean 'reward'"),
        ("a.py:f", "f = 1", "type int"),
        ("a.py:f", "\n1 / 0", r"ZeroDivisionError.*a.py, line 2"),
        ("a.py:f", "raise SystemExit(0)", "can't import"),
    ],
)
def test_a_bad_reference_names_its_fault(reference, text, message):
    write("a.py", text)
    with pytest.raises(UsageError, match=message):
        load(reference)
