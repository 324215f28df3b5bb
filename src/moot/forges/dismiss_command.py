"""`/moot dismiss`: which comments ask for it, of which issue, and whether their authors may."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import dropwhile

from msgspec.structs import replace

from moot.findings import Dismissal
from moot.forges import comments
from moot.forges.model import Comment, Forge, ForgeError
from moot.forges.state import CommandOutcomes, State
from moot.secrets import mask
from moot.store.ledger import Ledger
from moot.synthesis.identity import dismissal_for
from moot.text import one_line

MAX_REASON = 500
"""In characters. Each reason is kept in the summary's state, where room is short."""
MAX_REFUSALS = 10
"""Anyone can comment, so only the latest are listed."""


class _RefusedError(Exception):
    """Why a command does nothing."""


def arguments(body: str) -> str | None:
    """What follows `/moot dismiss`, if the comment begins so, after any quotation."""
    paragraphs = re.split(r"\n\s*\n", body.replace("\r\n", "\n").strip("\n"))
    first = next(dropwhile(lambda it: it.startswith("> "), paragraphs), "")
    match = re.fullmatch(r"(?is) {0,3}/moot +dismiss(?:\s+(.*))?", first)
    return (match[1] or "").strip() if match else None


def carry_out(
    forge: Forge, found: Sequence[Comment], state: State, fork: bool
) -> tuple[CommandOutcomes, list[str]]:
    """The state's answers brought up to date, and notes on them.

    A reply is tied once to the issue as it was last posted, so it never covers later code.
    """
    may_dismiss = cache(forge.may_dismiss)
    keys = {thread.id: key for key, thread in comments.marked("issue", found)}
    answers: CommandOutcomes = {}
    granted, refused = [], []
    for comment in found:
        name, who = comment.name, comment.author.name
        text = None if comment.author.bot else arguments(comment.body)
        if text is None and name not in state.answers:
            continue
        try:
            if name in state.answers:
                answers[name] = state.answers[name]
            elif comment.own:
                raise _RefusedError("it comes from the account that moot posts with")
            else:
                key = keys.get(comment.reply_to or 0) if comment.inline else None
                answers[name] = _requested(text or "", key, state.ledger, fork)
            if (asked := answers[name]) and not asked.accepted:
                if not may_dismiss(comment.author):
                    raise _RefusedError("only a person with write access can dismiss an issue")
                answers[name] = replace(asked, accepted=True)
        except _RefusedError as reason:
            answers[name] = None
            refused.append(f"A `/moot dismiss` by {who} does nothing: {reason}.")
        except ForgeError as error:
            refused.append(f"A `/moot dismiss` by {who} waits for a check of access: {error}.")
        if (dismissal := answers[name]) and dismissal.accepted:
            granted.append(f"{who} dismissed {dismissal.id} by a reply.")
    return answers, [*granted, *[*dict.fromkeys(refused)][-MAX_REFUSALS:]]


def _requested(text: str, key: str | None, ledger: Ledger, fork: bool) -> Dismissal:
    """Not yet accepted. `key` is that of the thread in which it was asked, if any."""
    word, _, rest = " ".join(text.split()).partition(" ")
    word = word.strip("`:,")
    named = next((it for it in ledger.issues if it.issue.id == word), None)
    entry = next((it for it in ledger.issues if it.key == key), None) if key else named
    if key and named and named is not entry:
        raise _RefusedError("it names one issue in the thread of another")
    why = one_line(mask(text if key and not named else rest))[:MAX_REASON]
    # A fork's run can't post, so there the id is all that is known.
    unposted = fork and not key and re.fullmatch(r"[0-9a-f]{8}(-\d+)?", word)
    is_open = not entry.fixed if entry else unposted
    if not is_open:
        raise _RefusedError("it names no open issue; write `/moot dismiss ID REASON`")
    if not why:
        raise _RefusedError("it gives no reason; reply again with one")
    dismissal = dismissal_for(entry.issue, why) if entry else Dismissal(id=word, why=why)
    return replace(dismissal, accepted=False)
