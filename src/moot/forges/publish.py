"""Brings a pull request's comments up to date with a review."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from moot.change.skips import is_lock
from moot.forges import comments, inline
from moot.forges.ledger import ForgeLedger
from moot.forges.model import Comment, CommentDraft, Forge, ForgeError
from moot.forges.state import State, fitted, spill
from moot.report.model import Report
from moot.store.ledger import Tracked, joined
from moot.text import markdown_block, plural

MAX_INLINE = 50
"""Only the best issues get an inline comment: GitHub allows about 80 new comments a minute."""


def post(report: Report, store: ForgeLedger, environ: Mapping[str, str]) -> str:
    """Post the review and its ledger, and say what was done. A second run adds no comment."""
    pull, (name, token) = store.pull, store.pull.project.token(environ)
    if not token:
        raise ForgeError(f"posting to {pull.project.forge} needs a token; set {name}")
    found = store.forge.comments()
    if (head := store.forge.pull_request().head) != pull.head:
        raise ForgeError(
            f"the review is of {pull.description}, but the head has moved to "
            f"{head[:8]}, so nothing was posted; review the new head"
        )
    # During the review, people may have replied, and another run may have posted.
    now, _ = store.read(found)
    before = set(store.posted.ledger.issues)
    ledger = joined(store.ledger, (it for it in now.ledger.issues if it not in before))
    notes = list(report.notes)
    if ledger != store.ledger:
        notes.append("Another run's issues are not shown here. They count in the next review.")
    packed, lost = fitted(State(ledger, now.answers))
    if left_out := "; ".join(lost):
        notes.append(
            f"To fit in this comment, moot's memory of this review leaves out: {left_out}."
        )
    held = spill(store.forge, found, packed)
    # A ledger keeps only so many fixed issues, and the others have threads to resolve too.
    dropped = {issue.id for issue in report.fixed} - {it.issue.id for it in ledger.issues}
    entries = [replace(it, fixed=True) for it in now.ledger.issues if it.issue.id in dropped]
    entries += ledger.issues
    done = _update(store.forge, found, replace(report, notes=tuple(notes)), entries, held)
    store.forget_local()
    return f"posted on {pull.description}: {done}"


def _update(
    forge: Forge, found: Sequence[Comment], report: Report, entries: Sequence[Tracked], held: str
) -> str:
    threads = dict(comments.marked("issue", found))
    keys = {issue.id: issue.id for issue in report.issues}
    # This review's entries come first, and an older one may have the same id.
    keys |= {entry.issue.id: entry.key for entry in reversed(entries)}
    told = {
        issue.id
        for issue in report.issues
        if (thread := threads.get(keys[issue.id])) and comments.still_tells(thread.body, issue)
    }
    drafts = [it for it in _drafts(forge, report, keys) if keys[it.issue_id] not in threads]
    text = partial(comments.summary, report, held, [it.issue for it in entries if it.fixed])

    # The state goes first, so that a run which is cancelled leaves no thread without it.
    body = text(told | {draft.issue_id for draft in drafts})
    if not (summary := comments.find_summary(found)):
        forge.add(body)
    elif summary.comment.body != body:
        forge.edit(summary.comment, body)
    troubles, new = [], set[str]()
    try:
        for draft in forge.add_inline(drafts) if drafts else ():
            new.add(draft.issue_id)
    except ForgeError as error:
        troubles.append(f"The other inline comments failed: {error}")
    try:
        # An issue that got no inline comment after all is told in the summary.
        if len(new) < len(drafts) and (
            summary := summary or comments.find_summary(forge.comments())
        ):
            forge.edit(summary.comment, text(told | new))
        for entry in (it for it in entries if it.key in threads):
            troubles += _mark(forge, threads[entry.key], entry)
    except ForgeError as error:
        troubles.append(f"Not every comment was brought up to date: {error}")
    done = f"the summary and {plural(len(new), 'new inline comment')}"
    return ". ".join([done, *dict.fromkeys(troubles)])


def _drafts(forge: Forge, report: Report, keys: Mapping[str, str]) -> Iterator[CommentDraft]:
    best = [it for it in report.issues if it.recommended and not it.dismissed][:MAX_INLINE]
    paths = {issue.path for issue in best}
    for file in (it for it in report.files if it.path in paths):
        shown = inline.commentable(file)
        # Reviewers see these rewritten, so one click on a fix would break the stored file.
        rewritten = is_lock(file.path) or file.path.lower().endswith(".ipynb")
        for issue in (it for it in best if it.path == file.path):
            lines, fix = inline.anchor(issue, shown)
            if rewritten:
                lines, fix = lines[:1], None
            if lines:
                suggestion = fix and markdown_block(fix, forge.suggestion_language(len(lines)))
                body = comments.inline(issue, keys[issue.id], suggestion)
                yield CommentDraft(issue.id, file.path, file.old_path or file.path, lines, body)


def _mark(forge: Forge, thread: Comment, entry: Tracked) -> Iterator[str]:
    """Only when the status changes, so that a thread which a person resolved stays resolved."""
    body = comments.with_status(thread.body, entry)
    if body == thread.body.replace("\r\n", "\n").rstrip():
        return
    try:
        if (settled := comments.is_settled(body)) != comments.is_settled(thread.body):
            forge.resolve(thread, settled)
    except ForgeError as error:
        if error.status != 403:  # Left unmarked, it is tried again by the next run.
            raise
        yield f"Threads were marked, but not resolved or reopened: {error}"
    forge.edit(thread, body)
