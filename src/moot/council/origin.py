"""What is kept with a review, so that `moot fix`, `ask` and `stats` can go back to it."""

import os
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from moot.change.git_trees import CommitTree, IndexTree
from moot.change.model import Change
from moot.change.tree import Tree
from moot.council.digests import digest
from moot.council.options import Options
from moot.errors import UsageError
from moot.report.model import Report
from moot.store.dismissals import FILE_NAME
from moot.store.history import Origin
from moot.store.ledger import Ledger
from moot.workspace.files import Workspace


def origin_of(change: Change, options: Options, ledger: Ledger) -> Origin:
    return Origin(
        branch=change.branch and change.branch.encode(errors="backslashreplace").decode(),
        base=None if change.is_patch else _id(change.base),
        head=_id(change.head),
        staged=isinstance(change.head, IndexTree),
        digest=digest_of(change),
        config=os.fsencode(options.config.absolute()) if options.config else None,
        config_digest=_file_digest(options.config) if options.config else "",
        tools=options.tools,
        run=options.run,
        max_cost=options.max_cost,
        max_tokens=options.max_tokens,
        keys={it.issue.id: it.key for it in ledger.issues if it.key != it.issue.id},
    )


def texts_of(workspace: Workspace, report: Report) -> dict[str, str]:
    """The masked text of the files that seats could read in the change, or that issues cite."""
    if not (report.issues or report.fixed):
        return {}
    texts = workspace.outside_texts(issue.path for issue in report.issues if issue.path)
    shown = (file for file in workspace.change.files if not file.skipped)
    return texts | {file.path: file.after for file in shown if file.after is not None}


def digest_of(change: Change) -> str:
    texts = ((file.path, file.after) for file in change.files if file.path != FILE_NAME)
    return digest(
        [(path, it and sha256(it.encode(errors="replace")).digest()) for path, it in texts]
    )


def config_of(origin: Origin | None) -> Path | None:
    """The file that the review was given. Naming it trusted that text, and no later one."""
    if not (origin and origin.config):
        return None
    path = Path(os.fsdecode(origin.config))
    if not origin.config_digest or _file_digest(path) != origin.config_digest:
        raise UsageError(
            f"the review's settings, {path}, have changed or gone; name a file with --config"
        )
    return path


def _file_digest(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():  # A pipe can't be read twice.
            return sha256(path.read_bytes()).hexdigest()
    return ""


def _id(tree: Tree | None) -> str | None:
    return tree.id if isinstance(tree, CommitTree) else None
