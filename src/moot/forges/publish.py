"""Brings a pull request's comments up to date with a review."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from moot.change.skips import is_lock
from moot.forges import comments, inline
from moot.forges.connect import connect
from moot.forges.ledger import ForgeLedger, joined, spill
from moot.forges.model import Comment, CommentDraft, Forge, ForgeError
from moot.forges.state import State, fitted
from moot.report.model import Report
from moot.store.ledger import Tracked
from moot.text import markdown_block, plural

MAX_INLINE = 50
"""Only the best issues get an inline comment: GitHub allows about 80 new comments a minute."""


def post(report: Report, store: ForgeLedger, environ: Mapping[str, str]) -> str:
    """Post the review and its ledger, and say what was done. A second run adds no comment."""
    pull, project = store.pull, store.pull.project
    if not project.has_token(environ):
        raise ForgeError(f"posting to {project.forge} needs a token; set {project.token_names[0]}")
    with connect(project, pull.number, environ) as forge:
        found = forge.comments()
        if (head := forge.pull_request().head) != pull.head:
            raise ForgeError(
                f"the review is of {pull.description}, but the head has moved to "
                f"{head[:8]}, so nothing was posted; review the new head"
            )
        # During the review, people may have replied, and another run may have posted.
        now, _ = store.read(forge, found)
        before = set(store.posted.ledger.issues)
        ledger = joined(store.ledger, (it for it in now.ledger.issues if it not in before))
        if ledger != store.ledger:
            note = "Another run's issues are not shown here. They count in the next review."
            report = replace(report, notes=(*report.notes, note))
        done = _update(forge, found, report, State(ledger, now.answers), head)
    store.forget_local()
    return f"posted on {pull.description}: {done}"


def _update(forge: Forge, found: Sequence[Comment], report: Report, state: State, head: str) -> str:
    entries, threads = state.ledger.issues, dict(comments.marked("issue", found))
    keys = {issue.id: issue.id for issue in report.issues}
    # This review's entries come first, and an older one may have the same id.
    keys |= {entry.issue.id: entry.key for entry in reversed(entries)}
    told = {
        issue.id
        for issue in report.issues
        if (thread := threads.get(keys[issue.id])) and comments.tells(thread.body, issue)
    }
    drafts = [it for it in _drafts(forge, report, keys) if keys[it.issue_id] not in threads]

    packed, lost = fitted(state)
    if lost:
        note = (
            f"To fit in this comment, moot's memory of this review leaves out: {'; '.join(lost)}."
        )
        report = replace(report, notes=(*report.notes, note))
    fixed = [entry.issue for entry in entries if entry.fixed]
    text = partial(comments.summary, report, spill(forge, found, packed), fixed)

    # The state goes first, so that a run which is cancelled leaves no thread without it.
    _put_summary(forge, found, text(told))
    troubles, new = [], set[str]()
    try:
        for draft in forge.add_inline(drafts, head) if drafts else ():
            new.add(draft.issue_id)
    except ForgeError as error:  # The summary holds what the inline comments don't.
        troubles.append(f"The other inline comments failed: {error}")
    try:
        if new and comments.marked("summary", found := forge.comments()):
            _put_summary(forge, found, text(told | new))
        for entry in entries:
            if entry.key in threads:
                troubles += _mark(forge, threads[entry.key], entry)
    except ForgeError as error:
        troubles.append(f"Not every comment was brought up to date: {error}")
    done = f"the summary and {plural(len(new), 'new inline comment')}"
    return ". ".join([done, *dict.fromkeys(troubles)])


def _put_summary(forge: Forge, found: Sequence[Comment], body: str) -> None:
    if not (summaries := comments.marked("summary", found)):
        forge.add(body)
    elif summaries[0][1].body != body:
        forge.edit(summaries[0][1], body)


def _drafts(forge: Forge, report: Report, keys: Mapping[str, str]) -> Iterator[CommentDraft]:
    best = [issue for issue in report.issues if issue.recommended and not issue.dismissed]
    for file in report.files:
        issues = [issue for issue in best[:MAX_INLINE] if issue.path == file.path]
        shown = inline.commentable(file) if issues else []
        # Reviewers see these rewritten, so one click on a fix would break the stored file.
        rewritten = is_lock(file.path) or file.path.lower().endswith(".ipynb")
        for issue in issues:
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
