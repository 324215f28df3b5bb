"""`moot fix`, without a sandbox."""

import os
import resource
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moot.council.fix.file_edits import FileDraft
from moot.findings import Line
from moot.synthesis.fixes import NoFix
from support.council import AFTER, BEFORE, INJECTION, OFF_BY_ONE, found, ruled

LOOP = OFF_BY_ONE | {"fix": "    for index in range(len(items)):"}
GUARD = OFF_BY_ONE | {"fix": f"    items = [*items, FREE]\n    {OFF_BY_ONE['quote']}"}
QUERY = INJECTION | {"fix": BEFORE.splitlines()[-1]}
MENDED = AFTER.replace("len(items) + 1", "len(items)")


@pytest.fixture
def review(cli, shop, models):
    def ids(*findings, options=()):
        models.findings["a"] = found(*findings)
        issues = cli("review", "-m", "openai:a", *options, "--format", "json").json["issues"]
        return [it["id"] for it in sorted(issues, key=lambda it: it["line"])]

    return ids


def text(shop, name="shop.py"):
    return (shop.root / name).read_text()


def test_fixes_shift_each_other_and_other_edits_stay(cli, shop, review):
    review(GUARD, QUERY)
    shop.write({"shop.py": f"import os\n\n{AFTER}# To do\n"})
    (shop.root / "shop.py").chmod(0o750)
    assert cli("fix", "--all").code == 0
    wanted = BEFORE.replace(LOOP["fix"], GUARD["fix"])
    assert text(shop) == f"import os\n\n{wanted}# To do\n"
    assert (shop.root / "shop.py").stat().st_mode & 0o777 == 0o750
    assert shop.git("status", "--porcelain") == " M shop.py\n"

    again = cli("fix", "--all")
    assert (again.code, again.out.count("already has this fix")) == (0, 2)
    assert text(shop) == f"import os\n\n{wanted}# To do\n"


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r\n", 3).encode(),
        lambda text: text.rstrip().encode("utf-8-sig"),
        lambda text: f"# café\n{text}".encode("cp1252"),
        lambda text: f"# 合計\n{text}".encode("shift_jis"),
        lambda text: f"\ufeff# é\n{text}".replace("\n", "\r\n").encode("utf-16-le"),
        lambda text: f"\ufeff{text}".encode("utf-16-be"),
    ],
)
def test_a_file_stays_as_it_was_saved(cli, shop, review, saved):
    shop.commit({"shop.py": saved(BEFORE)})
    shop.write({"shop.py": saved(AFTER)})
    review(LOOP, QUERY)
    assert cli("fix", "--all").code == 0
    assert (shop.root / "shop.py").read_bytes() == saved(BEFORE)


@pytest.mark.parametrize(
    ("before", "fix", "after"),
    [
        (b"\xef\xbb\xbfa = 1\r\n", "a = 2\nb = 3", b"\xef\xbb\xbfa = 2\r\nb = 3\r\n"),
        (b"a = 'caf\xe9'", "b = 'caf\\xe9'\nc", b"b = 'caf\xe9'\nc"),
        (b"a = 'caf\xe9'", "b = 'café'", None),
        (b"a = 1\n", "a = '\\xe9é'", "a = '\\xe9é'\n".encode()),
    ],
)
def test_a_fix_is_written_in_the_files_encoding(tmp_path, before, fix, after):
    (tmp_path / "a.py").write_bytes(before)
    shown = before.decode(errors="backslashreplace").rstrip()
    draft = FileDraft(tmp_path, "a.py")
    if after:
        assert draft.content([draft.edit([Line(None, 1, shown)], fix, shown)]) == after
    else:
        with pytest.raises(NoFix, match="encoding"):
            draft.edit([Line(None, 1, shown)], fix, shown)


@pytest.mark.parametrize(
    ("finding", "now", "why"),
    [
        (LOOP, AFTER.replace("+ 1", "+ 2"), "moved on"),
        (LOOP, AFTER.replace("+ 1", "+ 2") + AFTER.replace("total", "other"), "moved on"),
        (LOOP | {"quote": "range(len(items) + 1)"}, AFTER, "didn't quote"),
        (LOOP | {"quote": "for i in range(len(items) + 1):"}, AFTER, "didn't quote"),
        (LOOP | {"fix": '    for index in keys("MASKED_SECRET"):'}, AFTER, "masked"),
        (LOOP | {"fix": "    for index in \x1b[2J:"}, AFTER, "control"),
        (LOOP | {"fix": "```python\nfor index in []:\n```"}, AFTER, "Markdown"),
        (OFF_BY_ONE, AFTER, "no fix"),
    ],
)
def test_it_refuses_what_does_not_fit(cli, shop, review, finding, now, why):
    (issue,) = review(finding)
    shop.write({"shop.py": now})
    result = cli("fix", issue)
    assert (result.code, text(shop)) == (1, now)
    assert why in result.out


@given(st.integers(0, 3), st.sets(st.integers(0, 3)), st.sets(st.integers(0, 3)), st.integers(0, 5))
def test_a_copy_of_the_lines_is_never_taken_for_them(tmp_path_factory, cited, edited, gone, shift):
    def module(edited=(), gone=()):
        kept = (n for n in range(4) if n not in gone)
        return "".join(f"def f{n}():\n    go({'1' * (n in edited)})\n\n" for n in kept)

    root = tmp_path_factory.mktemp("copies")
    (root / "a.py").write_text("# new\n" * shift + module(edited, gone))
    draft = FileDraft(root, "a.py")
    try:
        edit = draft.edit([Line(None, 3 * cited + 2, "    go()")], "    stop()", module())
    except NoFix:
        assert cited in edited | gone or gone
    else:
        assert cited not in edited
        assert f"def f{cited}():\n    stop()\n" in draft.content([edit]).decode()


def test_of_two_that_overlap_one_is_applied(cli, shop, review):
    other = {"title": "A generator has no length", "detail": "It gives a TypeError."}
    assert len(review(LOOP, GUARD | other)) == 2
    result = cli("fix", "--all")
    assert (result.code, result.out.count("overlaps")) == (1, 1)
    assert text(shop) in (MENDED, AFTER.replace(f"    {OFF_BY_ONE['quote']}", GUARD["fix"]))


def test_a_secret_elsewhere_in_the_file_stays_as_it_is(cli, shop, review):
    line = 'token = "ghp_' + 'uXpKc3Rv8Lq2ZtYw7NbMd5HsJf9GaE4oVi1T"\n'
    shop.write({"shop.py": AFTER + line})
    review(LOOP)
    assert (cli("fix", "--all").code, text(shop)) == (0, MENDED + line)


def test_all_leaves_out_what_was_refuted(cli, shop, models, review):
    models.rulings["b"] = ruled("refute")
    (issue,) = review(LOOP, options=("-m", "openai:b"))
    assert "refuted" in cli("fix", "--all").err
    assert text(shop) == AFTER
    assert (cli("fix", issue[:4]).code, text(shop)) == (0, MENDED)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_link_is_neither_followed_nor_cut(cli, shop, review, link, tmp_path):
    review(LOOP)
    outside = (shop.root / "shop.py").rename(tmp_path / "outside.py")
    link(outside, shop.root / "shop.py")
    assert cli("fix", "--all").code == 1
    assert outside.read_text() == AFTER
    assert outside.samefile(shop.root / "shop.py")


@pytest.mark.parametrize("path", ["../a.py", ".git/config", ".GIT/config", "/etc/hosts", "up/a.py"])
def test_only_the_work_tree_is_written(repo, path):
    (repo.root.parent / "a.py").write_text("a = 1\n")
    (repo.root / "up").symlink_to("..")
    with pytest.raises(NoFix, match=r"not a file of the work tree|link"):
        FileDraft(repo.root, path)


def test_a_lock_file_gets_no_fix(cli, shop, review):
    shop.write({"uv.lock": "odd = true\n"})
    finding = LOOP | {"path": "uv.lock", "line": 1, "quote": "odd = true", "fix": "odd = false"}
    assert "lock file" in cli("fix", *review(finding)).out
    assert text(shop, "uv.lock") == "odd = true\n"


def test_an_edit_made_meanwhile_is_kept(shop):
    draft = FileDraft(shop.root, "shop.py")
    shop.write({"shop.py": "# Saved just now\n"})
    with pytest.raises(NoFix, match="meanwhile"):
        draft.save()
    assert text(shop) == "# Saved just now\n"


def test_a_full_disk_leaves_the_file_whole(shop, review):
    review(LOOP)
    done = subprocess.run(
        [sys.executable, "-B", "-m", "moot", "fix", "--all", "--no-run"],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (150, 150)),
        check=False,
    )
    assert (done.returncode, text(shop)) == (1, AFTER)
    assert b"can't write" in done.stdout
    assert shop.git("status", "--porcelain") == " M shop.py\n"
