"""What git would make of a merge by itself. Whatever differs from that, a person added."""

from collections.abc import Sequence
from functools import partial, reduce

from moot.change.git import Repository

# Fixed, so that the same merge is the same commit every time.
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "moot"), ("EMAIL", "moot@localhost"), ("DATE", "@0 +0000"))
}


def merging(repository: Repository) -> list[str]:
    """The commits that a merge in progress brings into HEAD."""
    try:
        return (repository.git_dir / "MERGE_HEAD").read_text("ascii", "replace").split()
    except FileNotFoundError:
        return []


def automatic_merge(repository: Repository, commits: Sequence[str]) -> str:
    """A commit, on no branch, that merges one or more commits.

    Conflicts stay marked in it, so that how they were resolved is part of a change from it.
    """
    return reduce(partial(_merge, repository), commits)


def _merge(repository: Repository, ours: str, theirs: str) -> str:
    options = ("--write-tree", "--allow-unrelated-histories", "--end-of-options")
    merged = repository.git("merge-tree", *options, ours, theirs, ok=129).split()
    if not merged:  # Before git 2.38: the other side is reviewed too.
        return ours
    tree = (merged[0].decode(), "-p", ours, "-p", theirs, "-m", "An automatic merge")
    return repository.using(**_IDENTITY).git("commit-tree", *tree).decode().strip()
