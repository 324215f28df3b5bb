"""Builds a Change from each file's text before and after, without git."""

from difflib import SequenceMatcher

from moot.change.model import Change, FileChange, Hunk
from moot.findings import Line


def file_change(path, before, after, *, context=3, whole=True, **fields):
    """With `whole=False`, only the hunks are known, as in a patch from elsewhere."""
    old, new = before.splitlines(), after.splitlines()
    hunks = []
    for group in SequenceMatcher(None, old, new, autojunk=False).get_grouped_opcodes(context):
        lines = []
        for tag, i, i_end, j, j_end in group:
            if tag == "equal":
                lines += [Line(n + 1, n - i + j + 1, old[n]) for n in range(i, i_end)]
            else:
                lines += [Line(n + 1, None, old[n]) for n in range(i, i_end)]
                lines += [Line(None, n + 1, new[n]) for n in range(j, j_end)]
        _, i, _, j, _ = group[0]
        heading = next((text for text in reversed(old[:i]) if text[:1].isalpha()), "")
        hunks.append(Hunk(tuple(lines), i + 1, j + 1, heading))
    sides = {"before": before, "after": after} if whole else {}
    return FileChange(path=path, hunks=tuple(hunks), **sides, **fields)


def change_of(path, before, after, **options):
    return Change(files=(file_change(path, before, after, **options),))
