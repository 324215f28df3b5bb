"""Brings a pull request's comments up to date with a review."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from moot.change.skips import is_lock
from moot.forges import anchors, comments
from moot.forges.ledger import ForgeLedger
from moot.forges.model import Comment, CommentDraft, Forge, ForgeError
from moot.forges.state import State, fitted, spill
from moot.markdown import markdown_block
from moot.report.model import Report
from moot.store.ledger import Tracked, joined
from moot.text import plural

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
    if lost:
        notes.append(f"To fit here, moot's memory of this review leaves out: {'; '.join(lost)}.")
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
        if len(new) < len(drafts):  # The summary must then tell those issues itself.
            summary = summary or comments.find_summary(forge.comments())
            if summary:
                forge.edit(summary.comment, text(told | new))
        troubles += _mark_threads(forge, found, entries)
    except ForgeError as error:
        troubles.append(f"Not every comment was brought up to date: {error}")
    done = f"the summary and {plural(len(new), 'new inline comment')}"
    return ". ".join([done, *dict.fromkeys(troubles)])


def _drafts(forge: Forge, report: Report, keys: Mapping[str, str]) -> Iterator[CommentDraft]:
    best = [it for it in report.issues if it.recommended and not it.dismissed][:MAX_INLINE]
    paths = {issue.path for issue in best}
    for file in (it for it in report.files if it.path in paths):
        shown = anchors.commentable(file)
        # Reviewers see these rewritten, so one click on a fix would break the stored file.
        rewritten = is_lock(file.path) or file.path.lower().endswith(".ipynb")
        for issue in (it for it in best if it.path == file.path):
            lines, fix = anchors.anchor(issue, shown)
            if rewritten:
                lines, fix = lines[:1], None
            if lines:
                suggestion = fix and markdown_block(fix, forge.suggestion_language(len(lines)))
                body = comments.inline(issue, keys[issue.id], suggestion)
                yield CommentDraft(issue.id, file.path, file.old_path or file.path, lines, body)


def _mark_threads(
    forge: Forge, found: Sequence[Comment], entries: Sequence[Tracked]
) -> Iterator[str]:
    """Only where the status changes, so that a thread which a person resolved stays resolved."""
    by_key = {entry.key: entry for entry in entries}
    for key, thread in comments.marked("issue", found):
        if key not in by_key or not (body := comments.with_new_status(thread.body, by_key[key])):
            continue
        try:
            if (settled := comments.is_settled(body)) != comments.is_settled(thread.body):
                forge.resolve(thread, settled)
        except ForgeError as error:
            if error.status != 403:  # Left unmarked, it is tried again by the next run.
                raise
            yield f"Threads were marked, but not resolved or reopened: {error}"
        forge.edit(thread, body)
