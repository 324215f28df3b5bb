"""Reviews a change that is given as each file's text before and after, without git."""

import re

from moot.change.model import Change, FileStatus
from moot.reviewers.gaming import find_gaming
from support.changes import file_change


class Files:
    """One side of a repository."""

    def __init__(self, texts):
        self.texts = texts
        self.searches = 0

    def read(self, paths):
        return {path: self.texts[path] for path in paths if path in self.texts}

    def paths(self):
        return list(self.texts)

    def search(self, words):
        self.searches += 1
        wanted = set(words)
        return [path for path, text in self.texts.items() if wanted & set(re.findall(r"\w+", text))]


def change_between(before, after, *, whole=True):
    """With `whole=False`, only the hunks are known, as in a patch from elsewhere."""
    gone = {text: path for path, text in before.items() if path not in after}
    files = []
    for path in {**after, **before}:
        old, new = before.get(path), after.get(path)
        if old is None and new in gone:
            renamed = {"status": FileStatus.RENAMED, "old_path": gone.pop(new)}
            files.append(file_change(path, new, new, whole=whole, **renamed))
        elif old != new and (new is not None or old in gone):
            status = {old: FileStatus.ADDED, new: FileStatus.DELETED}.get(None, FileStatus.MODIFIED)
            files.append(file_change(path, old or "", new or "", whole=whole, status=status))
    trees = {"base": Files(before), "head": Files(after)} if whole else {}
    return Change(files=tuple(files), **trees)


def review(before, after, *, whole=True):
    return find_gaming(change_between(before, after, whole=whole))


def sides(text):
    """Both sides of a sketch: `@ PATH` or `@ OLD -> NEW`, then its lines as a diff marks them."""
    before, after = {}, {}
    for section in re.split(r"(?m)^@ ", text)[1:]:
        heading, *lines = section.rstrip("\n").split("\n")
        old, _, new = heading.partition(" -> ")
        for files, path, other in ((before, old, "+"), (after, new or old, "-")):
            if own := [line[1:] + "\n" for line in lines if not line.startswith(other)]:
                files[path] = "".join(own)
    return before, after
