"""Files that a program wrote, and whether the change also holds what it wrote them from."""

import os
import re
from collections.abc import Iterable
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from moot.change.git import join_names, native, split_names
from moot.change.git_trees import GitTree
from moot.change.model import Change, FileChange, FileStatus
from moot.findings import Line
from moot.syntax import is_comment, is_test

_MINIFIED = (".min.js", ".min.mjs", ".min.css")
_COMPILED = ("_pb2.py", "_pb2.pyi", "_pb2_grpc.py", ".pb.go", ".pb.cc", ".pb.h", ".g.dart")
# The comment has to open with the claim, and be about this file.
_HEADER = re.compile(
    r"^\W{1,12}+(?:@generated\b|auto-generated ?/?>|(?i:(?:do not edit\W++)?"
    r"(?:(?:this )?(?:file|code) (?:is |was |has been )?)?(?:auto(?:matically)?[- ]?)?@?generated"
    r"(?: (?:by|from|with|using|automatically|code|file)\b|[.!,:;])))",
    re.MULTILINE,
)
_HEADER_LINES, _HEADER_CHARS = 20, 4000
_LONG_LINE_CHARS = 500


def find_generated(change: Change) -> set[str]:
    """The paths of generated files. What the change itself says of a file is only a claim."""
    marked = _marked(change)
    return {
        file.path
        for file in change.files
        if {file.source, file.path} <= marked or _was_generated(file)
    }


class Sources:
    """The changed files that may be what others were generated from."""

    def __init__(self, files: Iterable[FileChange]) -> None:
        paths = [PurePosixPath(file.path) for file in files if _changes_code(file)]
        self._by_name = {path.name: str(path) for path in paths}
        self._by_stem = {path.stem: str(path) for path in paths}

    def of(self, file: FileChange) -> str | None:
        """One that the file's old header names, or after which it is named: a.proto for a.pb.go."""
        header = _header(file, old=True).split("\n")
        comments = " ".join(line for line in header if is_comment(file.path, line))
        name = file.path.rpartition("/")[2]
        named = (self._by_name.get(word) for word in re.findall(r"[\w.-]*\w", comments))
        stems = (self._by_stem.get(name[: cut.start()]) for cut in re.finditer(r"\.|_pb2", name))
        found = (path for path in (*named, *stems) if path)
        return next((path for path in found if path.rpartition("/")[2] != name), None)


def _changes_code(file: FileChange) -> bool:
    prose = file.path.lower().endswith((".md", ".rst", ".txt"))
    if file.status is not FileStatus.MODIFIED or prose or is_test(file.path):
        return False

    def code(lines: Iterable[Line]) -> str:
        return "".join(x.text.strip() for x in lines if not is_comment(file.path, x.text))

    return code(file.added()) != code(file.removed())


def _was_generated(file: FileChange) -> bool:
    if file.path.endswith(_MINIFIED):
        return any(len(line.text) > _LONG_LINE_CHARS for line in file.lines())
    if file.status not in (FileStatus.MODIFIED, FileStatus.DELETED):
        return False
    # A file that loses its header is from now on written by hand.
    sides = [True] if file.status is FileStatus.DELETED else [True, False]
    headed = all(_HEADER.search(_header(file, old=old)) for old in sides)
    return headed or file.path.endswith(_COMPILED)


def _header(file: FileChange, *, old: bool) -> str:
    if text := file.before if old else file.after:
        return "\n".join(text[:_HEADER_CHARS].split("\n")[:_HEADER_LINES])
    numbered = ((line.old if old else line.new, line.text) for line in file.lines())
    return "\n".join(text[:_HEADER_CHARS] for n, text in numbered if n and n <= _HEADER_LINES)


def _marked(change: Change) -> set[str]:
    """The paths that the main branch's .gitattributes files mark `linguist-generated`."""
    if not isinstance(change.base, GitTree):
        return set()
    paths = {path for file in change.files for path in (file.source, file.path)}
    folders = {folder for path in paths for folder in PurePosixPath(path).parents}
    rules = change.rules_texts(str(folder / ".gitattributes") for folder in folders)
    if not any("linguist-generated" in text for text in rules.values()):
        return set()
    # Before 2.40, git reads attributes only from a work tree or an index.
    with TemporaryDirectory(prefix="moot-") as scratch:
        for name, text in rules.items():
            file = Path(scratch, native(name))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(text.encode())
        places = {"GIT_WORK_TREE": scratch, "GIT_INDEX_FILE": f"{scratch}/.git"}
        output = change.base.repository.using(**places).git(
            *("-c", f"core.attributesFile={os.devnull}", "-c", "core.bare=false"),
            *("check-attr", "-z", "--stdin", "linguist-generated"),
            stdin=join_names(paths),
        )
    fields = split_names(output)
    values = zip(fields[::3], fields[2::3], strict=True)
    return {path for path, value in values if value in ("set", "true")}
