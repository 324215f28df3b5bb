"""Changes away from an issue's own lines that may bear on it: on main, or to its proof's names."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import compress

from msgspec.structs import replace

from moot.change import diff
from moot.change.git_trees import CommitTree
from moot.change.model import Change, FileChange
from moot.change.skips import mark_skips
from moot.change.trivial import is_document
from moot.errors import UsageError
from moot.findings import Issue, Line, Proof
from moot.secrets import mask_change
from moot.syntax import is_comment, stem
from moot.syntax.trees import enclosing
from moot.synthesis.words import terms
from moot.workspace.files import Workspace

_SPELLED_AS_CODE = r"\w+(?=\()|(?<=`)\w+|\b\w+_\w+"


class MainChanges:
    """What a rebase or a merge has brought in, since the branch started from another commit."""

    def __init__(self, workspace: Workspace, earlier_id: str) -> None:
        base, files = workspace.unmasked.base, tuple[FileChange, ...]()
        with suppress(UsageError):  # The diff may be past a limit.
            if isinstance(base, CommitTree) and (earlier := base.repository.commit(earlier_id)):
                old = CommitTree(base.repository, earlier.id)
                files = mark_skips(diff.between(old, base)).files
        self._files = {
            file.path: file
            for file in files
            if not (file.skipped or is_document(file.path))
            and not (workspace.withheld(file.path) or workspace.withheld(file.source))
        }
        self._edited = cache(lambda path: _edited_names(self._files[path]))

    def about(self, issue: Issue) -> list[FileChange]:
        """The hunks, masked, that edit something which the issue names."""
        said = f"{issue.findings[0].title}\n{issue.findings[0].detail}"
        names = _names(said) & _names(*(line.text for line in issue.code))
        names = {name for name in (*names, *re.findall(_SPELLED_AS_CODE, said)) if terms(name)}
        found = []
        for path, file in self._files.items():
            # Parsing is slow, and most files have none of the names.
            if any(name in (file.before or "") or name in (file.after or "") for name in names):
                wanted = (not names.isdisjoint(edited) for edited in self._edited(path))
                found.append(replace(file, hunks=tuple(compress(file.hunks, wanted))))
        return list(mask_change(Change(files=tuple(it for it in found if it.hunks))).files)


def _edited_names(file: FileChange) -> list[set[str]]:
    """For each hunk, the functions and classes that it edits, and the names outside of any."""
    old, new = (enclosing(file.path, text or "") for text in (file.before, file.after))

    def names(line: Line) -> set[str]:
        if line.mark == " " or is_comment(file.path, line.text):
            return set()
        around = new.get(line.new) if line.new else old.get(line.old or 0)
        return {it.name for it in around} if around else _names(line.text)

    return [set().union(*map(names, hunk.lines)) for hunk in file.hunks]


def is_outdated(proof: Proof, again: Proof, files: Iterable[FileChange]) -> bool:
    """Whether a script now fails in a new way, over a name or a file that the change takes away."""
    news = {*again.new.output.split("\n")} - {*proof.new.output.split("\n")}
    missed = _names(proof.command, proof.text or "") & _names(*news)
    for file in files:
        moved = {stem(file.source)} if file.old_path or file.after == "" else set()
        if missed & (moved | (_names(file.before or "") - _names(file.after or ""))):
            return True
    return False


def _names(*texts: str) -> set[str]:
    return set(re.findall(r"[^\W\d]\w+", "\n".join(texts)))
