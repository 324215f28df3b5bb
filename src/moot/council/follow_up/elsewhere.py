"""Changes away from an issue's own lines that may bear on it: on main, or to its proof's names."""

import re
from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from moot.change import diff
from moot.change.git_trees import CommitTree
from moot.change.model import Change, FileChange, Hunk
from moot.change.skips import mark_skips
from moot.change.trivial import is_document
from moot.errors import UsageError
from moot.findings import Issue, Proof
from moot.secrets import mask_change
from moot.syntax import is_comment, stem
from moot.syntax.trees import enclosing
from moot.synthesis.words import terms
from moot.workspace.files import Workspace

_SPELLED_AS_CODE = r"\w+(?=\()|(?<=`)\w+|\b\w+_\w+"


class MainChanges:
    """What a rebase or a merge has brought in, since the branch started from another commit."""

    def __init__(self, workspace: Workspace, earlier_id: str) -> None:
        base = workspace.unmasked.base
        assert isinstance(base, CommitTree)
        self._files: list[FileChange] = []
        with suppress(UsageError):  # That commit may be gone, or the diff past a limit.
            change = mark_skips(diff.between(CommitTree(base.repository, earlier_id), base))
            self._files = [
                file
                for file in change.files
                if not (file.skipped or is_document(file.path))
                and not any(map(workspace.withheld, (file.path, file.source)))
            ]

    def about(self, issue: Issue) -> list[FileChange]:
        """The hunks, masked, that edit something which the issue names."""
        lead = issue.findings[0]
        said = f"{lead.title}\n{lead.detail}"
        names = _names(said) & _names(*(line.text for line in issue.code))
        names = {name for name in (*names, *re.findall(_SPELLED_AS_CODE, said)) if terms(name)}
        files = [
            replace(file, hunks=hunks)
            for file in self._files
            if any(name in f"{file.before}{file.after}" for name in names)
            and (hunks := tuple(it for it in file.hunks if names & _edited_names(file, it)))
        ]
        return list(mask_change(Change(files=tuple(files))).files)


def _edited_names(file: FileChange, hunk: Hunk) -> set[str]:
    """The functions and classes that a hunk edits, and each name in its lines outside of any."""
    old, new = (enclosing(file.path, text or "") for text in (file.before, file.after))
    found = set()
    for line in hunk.lines:
        if line.mark != " " and not is_comment(file.path, line.text):
            around = new.get(line.new) if line.new else old.get(line.old or 0)
            found |= {it.name for it in around} if around else _names(line.text)
    return found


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
