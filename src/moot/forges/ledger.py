"""A pull request's ledger. It travels in moot's comments, so that a fresh machine has it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from msgspec.structs import replace

from moot.change.model import Change
from moot.errors import StoreError
from moot.forges import comments, dismiss_command
from moot.forges.connect import connect
from moot.forges.model import Comment, Forge, ForgeError, PullRequest
from moot.forges.recover import recover
from moot.forges.state import MAX_SIZE, State, unpack
from moot.store.history import BranchLedger
from moot.store.ledger import Ledger, Tracked
from moot.synthesis.identity import same_defect

_LOST = (
    "moot's summary comment is gone, so what blocks was read back from its inline comments. "
    "Earlier replies no longer count; to dismiss an issue, reply again."
)


class ForgeLedger:
    """Reads the forge at once. Until a review is posted, the local history keeps its issues."""

    def __init__(
        self, pull: PullRequest, change: Change, root: Path, environ: Mapping[str, str]
    ) -> None:
        self.pull, self._change = pull, change
        self.posted = State()
        self.notes: list[str] = []
        self.gaps: list[str] = []
        self._local = BranchLedger(root, pull.ref)
        if pull.project.has_token(environ):
            self._fetch(environ)
        elif not pull.fork:
            name = pull.project.token_names[0]
            self.notes = [f"Without {name}, only this machine's earlier issues are known."]
        self.ledger = self.posted.ledger
        self.dismissals = [it for it in self.posted.answers.values() if it and it.accepted]

    def _fetch(self, environ: Mapping[str, str]) -> None:
        try:
            with connect(self.pull.project, self.pull.number, environ) as forge:
                self.posted, self.notes = self.read(forge, forge.comments())
        except ForgeError as error:
            self.gaps = [f"earlier issues can't be read, as {error}"]

    def read(self, forge: Forge, found: Sequence[Comment]) -> tuple[State, list[str]]:
        """The state as it was posted, with the replies that came since; and notes."""
        summaries = comments.marked("summary", found)
        if not summaries and comments.marked("issue", found):
            spent = dict.fromkeys(
                it.name for it in found if dismiss_command.command(it.body) is not None
            )
            return State(recover(found, self._change), spent), [_LOST]
        try:
            # Two first runs at once leave two summaries. The first is the one that is kept up.
            state = unpack(_whole(summaries[0][0], found)) if summaries else State()
        except ValueError as error:
            raise ForgeError(
                f"the state in moot's summary comment can't be used ({error}); restore that "
                "comment or, to go on with only the issues that have inline comments, delete it"
            ) from error
        if isinstance(state, list):
            state = State(recover(found, self._change, state))
        answers, notes = dismiss_command.answer(forge, found, state, self.pull.fork)
        return replace(state, answers=answers), notes

    def load(self) -> Ledger:
        if self.posted.ledger == Ledger():
            self.ledger = self._local.load()
        else:
            with suppress(StoreError):  # It must not cost the posted issues.
                self.ledger = joined(self.posted.ledger, self._local.load().issues)
        return self.ledger

    def save(self, ledger: Ledger) -> None:
        self.ledger = ledger
        self._local.save(ledger)

    def forget_local(self) -> None:
        with suppress(StoreError):
            self._local.save(Ledger())


def joined(ledger: Ledger, others: Iterable[Tracked]) -> Ledger:
    """With what another review found. Of two entries for one issue, one that blocks wins."""
    entries = {entry.key: entry for entry in ledger.issues}
    for other in others:
        same = (it for it in ledger.issues if same_defect(it.issue, other.issue))
        known = next(same, None) or entries.get(other.key)
        if known is None:
            entries[other.key] = other
        elif other.issue.blocking and not known.issue.blocking:
            entries[known.key] = replace(other, key=known.key)
    return replace(ledger, issues=tuple(entries.values()))


def spill(forge: Forge, found: Sequence[Comment], packed: str) -> str:
    """What goes in the summary's marker. The rest of a long state is posted in other comments."""
    if len(packed) <= MAX_SIZE:
        return packed
    first, *rest = (packed[at : at + MAX_SIZE] for at in range(0, len(packed), MAX_SIZE))
    stored = [(_name(piece), comment) for piece, comment in comments.marked("state", found)]
    # Those that the summary now names stay, in case this run fails before it is updated.
    in_use = {name for held, _ in comments.marked("summary", found) for name in held.split(":")}
    in_use |= set(map(_name, rest))
    spare = [comment for name, comment in stored if name not in in_use]
    for piece in (it for it in rest if _name(it) not in dict(stored)):
        if spare:
            forge.edit(spare.pop(), comments.overflow(piece))
        else:
            forge.add(comments.overflow(piece))
    return ":".join([first, *map(_name, rest)])


def _whole(marker: str, found: Sequence[Comment]) -> str:
    first, *names = marker.split(":")
    pieces = {_name(piece): piece for piece, _ in comments.marked("state", found)}
    if not pieces.keys() >= set(names):
        raise ValueError("a comment that held part of it is gone")
    return first + "".join(pieces[name] for name in names)


def _name(piece: str) -> str:
    return sha256(piece.encode(errors="replace")).hexdigest()[:12]
