"""The one folder under which all of a repository's worktrees share what moot remembers."""

from pathlib import Path


def home_of(root: Path) -> Path:
    """The main worktree, or the bare repository, if `root` is a linked worktree; else `root`."""
    link = root / ".git"
    try:
        own = (root / link.read_text("utf-8").removeprefix("gitdir:").strip()).resolve()
        # Only the repository can list a worktree, so a forged `.git` file borrows no trust.
        if (own / (own / "gitdir").read_text("utf-8").strip()).resolve() != link.resolve():
            return root
    except (OSError, ValueError):
        return root
    common = own.parent.parent
    if own.parent.name != "worktrees" or own.is_relative_to(root.resolve()):
        return root
    return common.parent if common.name == ".git" else common
