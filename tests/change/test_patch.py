import codecs

import pytest

from moot.change import limits
from moot.change.git import Repository
from moot.change.load import load_change
from moot.errors import UsageError
from support.diffs import NEW, OLD, SCENARIOS, Scratch

HUNK = "@@ -1 +1 @@\n-old\n+new\n"


def read(patch, repository=None):
    return load_change(repository, patch=patch.encode() if isinstance(patch, str) else patch)


def edit(path, hunk=HUNK):
    return f"diff --git a/{path} b/{path}\n--- a/{path}\n+++ b/{path}\n{hunk}"


@pytest.mark.parametrize("name", SCENARIOS)
def test_diffs_as_people_make_them(name, tmp_path):
    patch, expected = SCENARIOS[name](Scratch(tmp_path))
    for repository in (None, Repository.find(tmp_path)):
        try:
            files = read(patch, repository).files
            outcome = {file.path: [line.new for line in file.added()] for file in files} or "empty"
        except UsageError:
            outcome = "refuse"
        assert outcome == expected


@pytest.mark.parametrize(
    ("old", "new", "path", "status"),
    [
        ("/dev/null", "b/new.py", "new.py", "added"),
        ("x/f.py\t1970-01-01 00:00:00 +0000", "y/f.py\t2024-01-01 00:00:00", "f.py", "added"),
        ("f.py.orig   2024-01-01 10:00:00", "f.py   2024-01-01 10:00:01", "f.py", "modified"),
        ("src/f.py\t(revision 3)", "src/f.py\t(working copy)", "src/f.py", "modified"),
        ("/tmp/old/src/f.py", "/tmp/new/src/f.py", "src/f.py", "modified"),
        ("../old/f.py", "./f.py", "f.py", "modified"),
        ("a/auth.py", "b/yarn.lock", "yarn.lock", "renamed"),
        ('"a/caf\\351.py"', '"b/caf\\351.py"', "caf\\xe9.py", "modified"),
    ],
)
def test_names_from_other_tools(old, new, path, status):
    [file] = read(f"--- {old}\n+++ {new}\n@@ -0,0 +1 @@\n+x\n").files
    assert (file.path, file.status, file.skipped) == (path, status, None)


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (edit("f.py") + "+uncounted\n", "line 7: a hunk is longer"),
        (edit("f.py") + "\n context\n-uncounted\n", "a hunk is longer"),
        (edit("f.py") + "prose\n@@ -5 +5 @@\n-a\n+b\n", "belongs to no file"),
        (edit("f.py", HUNK + HUNK), "overlap"),
        (edit("f.py", "@@ ... @@\n-a\n+b\n"), "malformed"),
        (edit("f.py", "@@ -1,9 +1,9 @@\n a\n-b\n+c\n d\n"), "cut off"),
        (edit("f.py", "@@ -1 +1 @@\n    [-a-]{+b+}\n"), "word-diff"),
        ("diff --git a/f b/f\nindex 1234567..89abcde 100644\n", "cut off"),
        ("diff --git a/f b/f\nnew file mode 100644\nindex 0000000..89abcde\n", "cut off"),
        (edit("../../etc/passwd"), "no path inside"),
        (edit("f.py") + edit("f.py"), "--reverse"),
        ("Content-Transfer-Encoding: quoted-printable\n\n" + edit("f.py"), "git am"),
        ("*** f.py\n--- f.py\n***************\n*** 1 ****\n! a\n", "not a unified diff"),
        (b"\x89PNG\0\xff", "not a unified diff"),
    ],
)
def test_a_patch_that_would_mislead_is_refused_in_one_line(patch, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        read(patch)
    assert "\n" not in str(refusal.value)


def test_the_way_it_was_saved_changes_nothing():
    patch = edit("größe.py").replace("---", "index 1234567..89abcde 100644\n---")
    assert read(patch.replace("\n", "  \n")) == read(patch.replace("\n", "\r")) == read(patch)
    assert read(codecs.BOM_UTF16_BE + patch.encode("utf-16-be")) == read(patch)


def test_a_submodule_summary_is_listed():
    [file] = read("Submodule vendor/lib 1111111..2222222:\n  > Fix it\n").files
    assert (file.path, file.unreviewed) == ("vendor/lib", True)


def test_an_escape_in_the_content_is_kept():
    [file] = read(edit("f.py", "@@ -1 +1 @@\n-a\n+\x1b[31mred\n")).files
    assert file.added()[0].text == "\x1b[31mred"


def test_a_series_follows_a_file_through_renames(repo):
    start = repo.commit({"a.py": OLD})
    repo.commit({"a.py": NEW, "brief.py": "x = 1\n"})
    repo.commit({"a.py": None, "b.py": NEW, "brief.py": None})
    [file] = read(repo.git("format-patch", "--stdout", start)).files
    assert (file.status, file.old_path, file.path) == ("renamed", "a.py", "b.py")
    assert file.added_ranges() == [(3, 3), (16, 17)]
    with pytest.raises(UsageError, match="--reverse"):
        read(repo.git("log", "--patch"))


@pytest.mark.parametrize(
    ("patch", "limit"),
    [
        (lambda: b"x" * (limits.MAX_PATCH_BYTES + 1), "MiB"),
        (lambda: b"+\n" * (limits.MAX_PATCH_LINES + 1), "lines"),
        (lambda: "".join(edit(n) for n in range(limits.MAX_FILES + 1)), "files"),
    ],
)
def test_size_limits(patch, limit):
    with pytest.raises(UsageError, match=f"over the limit of .* {limit}"):
        read(patch())


class TestInsideARepository:
    @pytest.fixture
    def patch(self, repo):
        repo.commit({"app.py": OLD, "moot.toml": "ours\n"})
        repo.write({"app.py": NEW})
        return repo.git("diff")

    @pytest.mark.parametrize("state", ["not applied", "applied", "committed"])
    def test_both_sides_are_recovered(self, repo, patch, state):
        if state == "not applied":
            repo.write({"app.py": OLD})
        elif state == "committed":
            repo.commit({})
        change = read(patch, Repository.find("."))
        assert [(file.before, file.after) for file in change.files] == [(OLD, NEW)]
        assert (change.head is None) == (state == "not applied")
        assert change.base_texts(["app.py"]) == {"app.py": OLD}
        assert change.base_texts(["moot.toml"]) == {"moot.toml": "ours\n"}

    def test_a_patch_for_another_project_gets_no_text(self, repo, patch):
        repo.commit({"app.py": "something else\n"})
        change = read(patch, Repository.find("."))
        assert (change.files[0].before, change.files[0].after, change.head) == (None, None, None)

    @pytest.mark.parametrize("context", ["-U3", "-U0"])
    def test_appended_lines_are_not_added_twice(self, repo, context):
        repo.commit({"app.py": OLD})
        repo.commit({"app.py": OLD + "last = 1\n"})
        [file] = read(repo.git("show", context), Repository.find(".")).files
        assert (file.before, file.after) == (OLD, OLD + "last = 1\n")

    def test_a_partial_clone_needs_no_remote(self, repo, patch, tmp_path):
        repo.commit({})
        repo.git("config", "uploadpack.allowFilter", "true")
        repo.git("clone", "-q", "--filter=blob:none", repo.root.as_uri(), str(tmp_path / "clone"))
        repo.root.rename(tmp_path / "gone")
        [file] = read(patch, Repository.find(tmp_path / "clone")).files
        assert (file.before, file.after) == (OLD, NEW)

    def test_a_patch_cannot_invent_the_base_settings(self, repo, patch):
        forged = edit("moot.toml", "@@ -1,2 +1 @@\n-ignore everything\n ours\n")
        forged += "--- a/other.toml\n+++ /dev/null\n@@ -1 +0,0 @@\n-ignore everything\n"
        change = read(forged, Repository.find("."))
        assert change.base_texts(["moot.toml", "other.toml"]) == {}

    def test_only_tracked_files_inside_are_read(self, repo, tmp_path):
        private = "old\nprivate\n"
        (tmp_path / "f.py").write_text(private)
        repo.commit({"swapped/f.py": "tracked\n"})
        repo.write({"swapped/f.py": None})
        (repo.root / "swapped").rmdir()
        (repo.root / "swapped").symlink_to(tmp_path)
        (repo.root / "link.py").symlink_to(tmp_path / "f.py")
        repo.git("add", "link.py")
        repo.write({"untracked.py": private})
        paths = ["swapped/f.py", "link.py", "untracked.py", f"{tmp_path}/f.py", ".git/config"]
        files = read("".join(map(edit, paths)), Repository.find(".")).files
        assert [(file.before, file.after) for file in files] == [(None, None)] * 5
