"""Brings a pull request's comments up to date with a review."""

from collections.abc import Iterator, Mapping

from moot.change.skips import is_lock
from moot.forges import comments, inline, ledger
from moot.forges.connect import connect
from moot.forges.model import Comment, Draft, Forge, ForgeError, PullRequest
from moot.report.model import Report
from moot.text import markdown_block, plural

MAX_INLINE = 50
"""Only the best issues get an inline comment: GitHub allows about 80 new comments a minute."""


def post(report: Report, pull_request: PullRequest, environ: Mapping[str, str]) -> str:
    """Post the review, and say what was done. A second run adds no comment."""
    project = pull_request.project
    if not any(map(environ.get, project.token_names)):
        raise ForgeError(f"posting to {project.forge} needs a token; set {project.token_names[0]}")
    with connect(project, pull_request.number, environ) as forge:
        own = forge.own_comments()
        if (head := forge.commits()[1]) != pull_request.head:
            raise ForgeError(
                f"the review is of {pull_request.description}, but the head has moved to "
                f"{head[:8]}, so nothing was posted; review the new head"
            )
        done = _update(forge, own, report, head)
    return f"posted on {pull_request.description}: {done}"


def _update(forge: Forge, own: list[Comment], report: Report, head: str) -> str:
    summary = next((it for it in own if comments.marked("summary", it.body)), None)
    threads = {comments.marked("issue", it.body): it for it in own if it.inline}
    earlier = ledger.unpack(comments.marked("summary", summary.body)) if summary else []
    entries = ledger.update(earlier, report)
    keys = {issue.id: entry.id for issue, entry in zip(report.issues, entries, strict=False)}
    told = {
        issue.id
        for issue in report.issues
        if (thread := threads.get(keys[issue.id])) and comments.tells(thread.body, issue)
    }

    drafts = [it for it in _drafts(forge, report, keys) if keys[it.issue_id] not in threads]
    trouble = ""
    try:
        for draft in forge.add_inline(drafts, head) if drafts else ():
            told.add(draft.issue_id)
        for entry in entries:
            if entry.id in threads:
                _mark(forge, threads[entry.id], entry.state)
    except ForgeError as error:  # The summary then holds what the inline comments don't.
        trouble = f". The other inline comments failed: {error}"

    body = comments.summary(report, entries, told)
    if summary is None:
        forge.add(body)
    elif summary.body != body:
        forge.edit(summary, body)
    new = sum(draft.issue_id in told for draft in drafts)
    return f"the summary and {plural(new, 'new inline comment')}{trouble}"


def _drafts(forge: Forge, report: Report, keys: Mapping[str, str]) -> Iterator[Draft]:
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
                yield Draft(issue.id, file.path, file.old_path or file.path, lines, body)


def _mark(forge: Forge, thread: Comment, state: ledger.State) -> None:
    """Only when the state changes, so that a thread which a person resolved stays resolved."""
    body = comments.with_status(thread.body, state)
    if body != thread.body.replace("\r\n", "\n"):
        if (settled := comments.is_settled(body)) != comments.is_settled(thread.body):
            forge.resolve(thread, settled)
        forge.edit(thread, body)
