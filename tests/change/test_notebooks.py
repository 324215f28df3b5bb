import json

import pytest

from moot.change.checkout import checkout
from moot.change.git import Repository
from moot.change.limits import MAX_FILE_BYTES
from moot.change.load import load_change


def cell(source, plot="AAAA", kind="code", **metadata):
    output = {"data": {"image/png": plot, "application/json": {"source": ["not code"]}}}
    return {"cell_type": kind, "metadata": metadata, "outputs": [output], "source": source}


def notebook(*cells, indent=1):
    return json.dumps({"cells": cells, "nbformat": 4}, indent=indent) + "\n"


def changed(repo, before, after):
    repo.commit({"a.ipynb": before})
    repo.write({"a.ipynb": after})
    [file] = load_change(Repository.find(".")).files
    return file


def edits(file):
    return [line.mark + line.text for line in file.lines() if line.mark != " "]


def test_code_is_shown_at_the_lines_of_the_json(repo):
    before = notebook(cell(["a = 1"]), cell(["b = 1\n", 'print("b")']))
    after = notebook(cell(["a = 1"], "BBBB", tags=[]), cell(["b = 1\n", 'print("c")'], "CCCC"))
    file = changed(repo, before, after)
    assert edits(file) == ['-print("b")', '+print("c")']
    [new], [old] = file.added(), file.removed()
    assert json.loads(after.split("\n")[new.new - 1]) == file.after.split("\n")[new.new - 1]
    assert json.loads(before.split("\n")[old.old - 1]) == old.text
    assert "BBBB" not in file.after
    assert file.original.after == after


@pytest.mark.parametrize("indent", [None, 1])
def test_a_source_may_be_one_string(repo, indent):
    before, after = (notebook(cell(f"a = 1\nb = {n}\n"), indent=indent) for n in (1, 2))
    assert edits(changed(repo, before, after)) == ["-b = 1", "+b = 2"]


def test_what_decides_whether_a_cell_runs_is_shown(repo):
    file = changed(repo, notebook(cell(["go"], kind="raw")), notebook(cell(["go"], tags=["x"])))
    assert edits(file) == ["-# %% [raw]", "+# %% [code] tags=['x']"]


def test_plots_do_not_count_against_the_size_limit(repo):
    file = changed(repo, notebook(), notebook(cell(["go()"], "A" * MAX_FILE_BYTES)))
    assert (file.skipped, edits(file)) == (None, ["+# %% [code]", "+go()"])


@pytest.mark.parametrize("text", ["<<<<<<< ours\n", "[]\n", '{"cells": [{"source": 1}]}\n'])
def test_a_broken_notebook_is_read_as_it_is(repo, text):
    file = changed(repo, notebook(), text)
    assert (file.after, file.original) == (text, None)


def test_a_patched_notebook_is_put_on_disk_whole(repo):
    changed(repo, notebook(cell(["a"])), notebook(cell(["b"])))
    patch = repo.git("diff").encode()
    repo.git("restore", ".")
    with checkout(load_change(Repository.find("."), patch=patch)) as folder:
        assert (folder / "a.ipynb").read_text() == notebook(cell(["b"]))


def test_new_outputs_alone_need_no_model(repo):
    file = changed(repo, notebook(cell(["a"])), notebook(cell(["a"], "BBBB")))
    assert (file.skipped, file.unreviewed) == ("a notebook whose cells are unchanged", False)
