from hypothesis import given
from hypothesis import strategies as st

from moot.change.model import FileChange, Hunk
from moot.findings import Line
from moot.models.base import tokens
from moot.reviewers.model.listing import list_file
from moot.reviewers.model.parts import can_split, split


def file_of(path, *hunks):
    numbers = iter(range(1, 10_000))
    made = [tuple(Line(None, next(numbers), text) for text in texts) for texts in hunks]
    return FileChange(path=path, hunks=tuple(Hunk(lines, 0, lines[0].new) for lines in made))


hunks = st.lists(st.lists(st.text(max_size=60), min_size=1, max_size=30), max_size=4)


@given(st.lists(hunks, max_size=5), st.integers(40, 600))
def test_parts_fit_and_hold_every_line_once(contents, room):
    files = [file_of(f"f{number}.py", *texts) for number, texts in enumerate(contents)]
    files = [file for file in files if can_split(file, room)]
    parts = split(files, room)
    assert all(sum(tokens(list_file(file)) for file in part) <= room for part in parts)
    pieces = [file for part in parts for file in part]
    assert {file.path for file in pieces} == {file.path for file in files}
    assert [(it.path, line) for it in pieces for line in it.lines()] == [
        (it.path, line) for it in files for line in it.lines()
    ]


def test_a_module_stays_with_its_tests():
    paths = ["src/cart.py", "src/user.ts", "tests/test_cart.py", "tests/user.test.ts"]
    parts = split([file_of(path, ["x" * 250]) for path in paths], room=300)
    assert [[file.path for file in part] for part in parts] == [paths[::2], paths[1::2]]
