"""Build diffs the way users really produce them, with the answers a parser owes.

Each scenario takes a scratch repository, and returns a diff and one of:

* ``{path: [added line numbers]}``, one key for every changed path;
* ``"refuse"``: not a complete two-sided diff, so reviewing it would mislead;
* ``"empty"``: there is nothing to review.

The answers are written beside each scenario, never parsed from the diff.
Conventions:

* A path is the new name (the old name for a deletion), unquoted and without its
  prefix. Recursive ``diff`` loses its first component, as with ``patch -p1``, and
  its "Only in" notices are not changes.
* Lines count from 1 in the new file, and only LF ends a line. For a series of
  commits, the new file is the one left by the last commit.
* A symlink's target and a submodule's commit count as line 1, as they do in
  ``git diff --numstat``. Binary files have no lines.
"""

import codecs
import re
import subprocess
from collections.abc import Callable, Mapping
from typing import Literal

from support.repo import Repo

Added = dict[str, list[int]]
Expected = Added | Literal["refuse", "empty"]
Result = tuple[bytes, Expected]
Files = Mapping[str, str | bytes | None]  # None deletes the file


class Scratch(Repo):
    def output(self, *command: str) -> bytes:
        """What a command prints, as bytes; diff and merge exit with 1."""
        done = subprocess.run(command, cwd=self.root, capture_output=True, check=False)
        assert done.returncode <= 1, done.stderr
        return done.stdout

    def change(self, before: Files, after: Files, *options: str) -> bytes:
        """Commit ``before``, stage ``after`` on top, and return the staged diff."""
        self.commit(before)
        self.stage(after)
        return self.output("git", "diff", "--cached", *options)


SCENARIOS: dict[str, Callable[[Scratch], Result]] = {}


def scenario(build: Callable[[Scratch], Result]) -> Callable[[Scratch], Result]:
    SCENARIOS[build.__name__.replace("_", "-")] = build
    return build


def numbered(count: int, stem: str = "value") -> str:
    return "".join(f"{stem}_{n} = {n}\n" for n in range(1, count + 1))


# The everyday change: one line replaced, two inserted, one removed, and a new file.
OLD = numbered(30)
NEW = (
    OLD.replace("value_3 = 3\n", "value_3 = 'three'\n")
    .replace("value_15 = 15\n", "value_15 = 15\nfirst = 'café'\nsecond = 2\n")
    .replace("value_27 = 27\n", "")
)
NEW_LINES = [3, 16, 17]
BEFORE = {"src/app.py": OLD}
AFTER = {"src/app.py": NEW, "tests/test_app.py": "def test_app():\n    assert app\n"}
EVERYDAY = {"src/app.py": NEW_LINES, "tests/test_app.py": [1, 2]}


# Kinds of change


@scenario
def everyday(repo: Scratch) -> Result:
    return repo.change(BEFORE, AFTER), EVERYDAY


@scenario
def deleted_file(repo: Scratch) -> Result:
    before = {"gone.py": OLD, "was_empty.py": ""}
    diff = repo.change(before, dict.fromkeys(before))
    return diff, {"gone.py": [], "was_empty.py": []}


@scenario
def rename_pure(repo: Scratch) -> Result:
    diff = repo.change({"old.py": OLD}, {"old.py": None, "pkg/new.py": OLD}, "-M")
    return diff, {"pkg/new.py": []}


@scenario
def rename_edited(repo: Scratch) -> Result:
    diff = repo.change({"old.py": OLD}, {"old.py": None, "pkg/new.py": NEW}, "-M")
    return diff, {"pkg/new.py": NEW_LINES}


@scenario
def copy(repo: Scratch) -> Result:
    after = {"same.py": OLD, "edited.py": NEW}
    diff = repo.change({"source.py": OLD}, after, "-C", "--find-copies-harder")
    return diff, {"edited.py": NEW_LINES, "same.py": []}


@scenario
def mode_only(repo: Scratch) -> Result:
    repo.commit({"run.sh": "echo hi\n", "my b/run it.sh": "echo there\n"})
    for name in ("run.sh", "my b/run it.sh"):
        (repo.root / name).chmod(0o755)
    repo.stage({})
    return repo.output("git", "diff", "--cached"), {"my b/run it.sh": [], "run.sh": []}


def binary_change(repo: Scratch, *options: str) -> Result:
    before: Files = {"logo.png": b"\x89PNG\0\1\2", "z.py": OLD}
    after: Files = {"logo.png": b"\x89PNG\0\3", "this and that.bin": b"\0", "z.py": NEW}
    diff = repo.change(before, after, *options)
    return diff, {"logo.png": [], "this and that.bin": [], "z.py": NEW_LINES}


@scenario
def binary(repo: Scratch) -> Result:
    return binary_change(repo)


@scenario
def binary_patch(repo: Scratch) -> Result:
    return binary_change(repo, "--binary")


@scenario
def submodule(repo: Scratch) -> Result:
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/lib")
    repo.git("commit", "-q", "-m", "Start")
    repo.git("update-index", "--cacheinfo", f"160000,{'2' * 40},vendor/lib")
    return repo.output("git", "diff", "--cached"), {"vendor/lib": [1]}


@scenario
def symlink(repo: Scratch) -> Result:
    """A new link, and a file turned into a link (two sections for one path)."""
    repo.commit({"real.cfg": "a = 1\n", "was_file.cfg": "b = 2\nc = 3\n"})
    repo.write({"was_file.cfg": None})
    (repo.root / "link.cfg").symlink_to("real.cfg")
    (repo.root / "was_file.cfg").symlink_to("./real.cfg")
    repo.stage({})
    return repo.output("git", "diff", "--cached"), {"link.cfg": [1], "was_file.cfg": [1]}


@scenario
def empty_new_file(repo: Scratch) -> Result:
    diff = repo.change(BEFORE, {"pkg/__init__.py": "", "src/app.py": NEW})
    return diff, {"pkg/__init__.py": [], "src/app.py": NEW_LINES}


# Paths


def edit_all(repo: Scratch, *names: str) -> Result:
    diff = repo.change(dict.fromkeys(names, OLD), dict.fromkeys(names, NEW))
    return diff, dict.fromkeys(names, NEW_LINES)


@scenario
def path_spaces(repo: Scratch) -> Result:
    return edit_all(repo, "my docs/read me.py", "plan b/notes.py")


@scenario
def path_quoted(repo: Scratch) -> Result:
    return edit_all(repo, "größe/日本語.py", 'say "hi".py', "tab\there.py", "a\\b.py")


@scenario
def path_unquoted_utf8(repo: Scratch) -> Result:
    repo.git("config", "core.quotePath", "false")
    return edit_all(repo, "größe/日本語.py")


@scenario
def path_quoted_rename(repo: Scratch) -> Result:
    after = {"old name.py": None, "naïve name.py": OLD}
    return repo.change({"old name.py": OLD}, after, "-M"), {"naïve name.py": []}


# Content


@scenario
def crlf_content(repo: Scratch) -> Result:
    old, new = OLD.replace("\n", "\r\n"), NEW.replace("\n", "\r\n")
    return repo.change({"win.py": old}, {"win.py": new}), {"win.py": NEW_LINES}


@scenario
def bom_content(repo: Scratch) -> Result:
    diff = repo.change({"a.py": "x = 1\ny = 2\n"}, {"a.py": "\ufeffx = 1\ny = 2\n"})
    return diff, {"a.py": [1]}


@scenario
def latin1_content(repo: Scratch) -> Result:
    diff = repo.change({"legacy.py": OLD}, {"legacy.py": NEW.encode("latin-1")})
    return diff, {"legacy.py": NEW_LINES}


@scenario
def no_newline_at_eof(repo: Scratch) -> Result:
    before = {"both": "a\nb", "context": "a\nb", "gains": "a\nb", "loses": "a\nb\n"}
    after = {"both": "a\nc", "context": "z\nb", "gains": "a\nb\nc\n", "loses": "a\nb"}
    diff = repo.change(before, after)
    return diff, {"both": [2], "context": [1], "gains": [2, 3], "loses": [2]}


@scenario
def header_lookalike_lines(repo: Scratch) -> Result:
    """Removing '-- x' and adding '++ y' prints what looks like a file header."""
    before = {"query.sql": "select 1;\n-- a/old.sql\nselect 2;\n"}
    after = {"query.sql": "select 1;\n++ b/new.sql\nselect 2;\nselect 3;\n"}
    return repo.change(before, after), {"query.sql": [2, 4]}


@scenario
def header_lookalike_lines_u0(repo: Scratch) -> Result:
    """With no context, the false header is even followed by a real '@@' line."""
    repo.git("config", "diff.context", "0")
    return header_lookalike_lines(repo)


@scenario
def patch_file_added(repo: Scratch) -> Result:
    patch = "diff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new\n"
    return repo.change({}, {"fix.patch": patch}), {"fix.patch": [1, 2, 3, 4, 5, 6]}


@scenario
def odd_line_separators(repo: Scratch) -> Result:
    """Characters that str.splitlines() breaks on and git does not."""
    old = "top\x0cpage\nmiddle\nend\n"
    new = "top\x0cpage\na\u2028+b\x0c+c\nmiddle\nd\r+e\x85f\x0bg\x1ch\nend\nlast\n"
    return repo.change({"text.py": old}, {"text.py": new}), {"text.py": [2, 4, 6]}


# Options and other producers


@scenario
def colour(repo: Scratch) -> Result:
    after = {**AFTER, "trailing.py": "x = 1  \n"}  # highlighted as a whitespace error
    diff = repo.change(BEFORE, after, "--color=always")
    return diff, {**EVERYDAY, "trailing.py": [1]}


@scenario
def no_prefix(repo: Scratch) -> Result:
    return repo.change(BEFORE, AFTER, "--no-prefix"), EVERYDAY


@scenario
def no_prefix_folder_named_b(repo: Scratch) -> Result:
    repo.git("config", "diff.noprefix", "true")
    return edit_all(repo, "a/one.py", "b/two.py")


@scenario
def mnemonic_prefix(repo: Scratch) -> Result:
    repo.git("config", "diff.mnemonicPrefix", "true")
    repo.change(BEFORE, AFTER)
    return repo.output("git", "diff", "HEAD"), EVERYDAY


@scenario
def zero_context(repo: Scratch) -> Result:
    return repo.change(BEFORE, AFTER, "-U0"), EVERYDAY


MESSAGE = "Rework values\n\n- drop one\n+ add two\n\n@@ is only text here"


@scenario
def git_show(repo: Scratch) -> Result:
    repo.commit(BEFORE)
    quoted = "\n\ndiff --git a/x b/x\n--- a/x\n+++ b/x\n@@ -1 +1 @@\n-old\n+new"
    repo.commit(AFTER, MESSAGE + quoted)
    return repo.output("git", "show", "--stat", "--patch"), EVERYDAY


@scenario
def format_patch(repo: Scratch) -> Result:
    repo.commit(BEFORE)
    repo.commit(AFTER, MESSAGE)
    signature = "--signature=Sam Example\n+1 555 0100"
    return repo.output("git", "format-patch", "--stdout", signature, "-1"), EVERYDAY


@scenario
def mbox_separate_files(repo: Scratch) -> Result:
    repo.commit(BEFORE)
    for name, content in AFTER.items():
        repo.commit({name: content}, f"Update {name}")
    return repo.output("git", "format-patch", "--stdout", "-2"), EVERYDAY


@scenario
def mbox_same_file(repo: Scratch) -> Result:
    """The second commit pushes the first commit's lines down by one."""
    repo.commit(BEFORE)
    repo.commit({"src/app.py": NEW}, "Rework values")
    repo.commit({"src/app.py": "import os\n" + NEW}, "Import os")
    return repo.output("git", "format-patch", "--stdout", "-2"), {"src/app.py": [1, 4, 17, 18]}


def two_folders(repo: Scratch, flags: str) -> bytes:
    repo.write({f"proj.orig/{name}": text for name, text in BEFORE.items()})
    repo.write({f"proj/{name}": text for name, text in AFTER.items()})
    return repo.output("diff", flags, "proj.orig", "proj")


@scenario
def diff_ru(repo: Scratch) -> Result:
    return two_folders(repo, "-ru"), {"src/app.py": NEW_LINES}


@scenario
def diff_ru_new_files(repo: Scratch) -> Result:
    return two_folders(repo, "-ruN"), EVERYDAY


@scenario
def diff_u_one_file(repo: Scratch) -> Result:
    repo.write({"app.py.orig": OLD, "app.py": NEW})
    diff = repo.output("diff", "-u", "app.py.orig", "app.py")
    return diff, {"app.py": NEW_LINES}


# What shells and editors do to a saved patch


@scenario
def saved_with_crlf(repo: Scratch) -> Result:
    return repo.change(BEFORE, AFTER).replace(b"\n", b"\r\n"), EVERYDAY


@scenario
def saved_with_utf8_bom(repo: Scratch) -> Result:
    return codecs.BOM_UTF8 + repo.change(BEFORE, AFTER), EVERYDAY


@scenario
def saved_as_utf16(repo: Scratch) -> Result:
    """As from 'git diff > file' in Windows PowerShell 5: UTF-16LE, BOM and CRLF."""
    text = repo.change(BEFORE, AFTER).decode().replace("\n", "\r\n")
    return codecs.BOM_UTF16_LE + text.encode("utf-16-le"), EVERYDAY


def trimmed_blank_context(repo: Scratch) -> bytes:
    before = {"gaps.py": "a = 1\n\nb = 2\nc = 3\n\n\nd = 4\n"}
    after = {"gaps.py": "a = 1\n\nb = 20\nc = 3\n\n\nd = 4\n"}
    return re.sub(rb"(?m)^ $", b"", repo.change(before, after))


@scenario
def blank_context_trimmed(repo: Scratch) -> Result:
    """Trailing spaces were trimmed, so blank context lines lost their marker."""
    return trimmed_blank_context(repo), {"gaps.py": [3]}


@scenario
def blank_context_dropped(repo: Scratch) -> Result:
    """Final blank lines went too: the hunk is two context lines short."""
    return trimmed_blank_context(repo).rstrip(b"\n") + b"\n", {"gaps.py": [3]}


# Nothing that can be reviewed


@scenario
def combined_merge(repo: Scratch) -> Result:
    repo.commit({"app.py": "a\nb\nc\n"})
    repo.git("checkout", "-q", "-b", "side")
    repo.commit({"app.py": "a\nside\nc\n"}, "Side")
    repo.git("checkout", "-q", "main")
    repo.commit({"app.py": "a\nmain\nc\n"}, "Main")
    repo.output("git", "merge", "side")
    repo.commit({"app.py": "a\nresolved\nc\n"}, "Merge side")
    return repo.output("git", "show", "--cc"), "refuse"


@scenario
def truncated_hunk(repo: Scratch) -> Result:
    diff = repo.change(BEFORE, AFTER)
    return diff[: diff.index(b"+second")], "refuse"


@scenario
def truncated_then_next_file(repo: Scratch) -> Result:
    diff = repo.change(BEFORE, AFTER)
    start, end = diff.index(b"+second"), diff.index(b"diff --git a/tests")
    return diff[:start] + diff[end:], "refuse"


@scenario
def stat_only(repo: Scratch) -> Result:
    return repo.change(BEFORE, AFTER, "--stat"), "refuse"


@scenario
def not_a_diff(repo: Scratch) -> Result:
    return b"Release notes\n---\n- faster start\n+ more to come\n", "refuse"


@scenario
def empty_file(repo: Scratch) -> Result:
    return repo.change(BEFORE, {}), "empty"


@scenario
def only_a_newline(repo: Scratch) -> Result:
    """As from 'echo "$(git diff)"' in a clean tree."""
    return b"\n", "empty"
