"""A pull request's ledger. It travels in moot's comments, so that a fresh machine has it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from moot.change.model import Change
from moot.errors import StoreError
from moot.forges import comments, dismiss_command
from moot.forges.find import connect
from moot.forges.model import Comment, Forge, ForgeError, PullRequest
from moot.forges.recover import recover
from moot.forges.state import State, gather, unpack
from moot.store.history import BranchLedger
from moot.store.ledger import Ledger, joined

_LOST = (
    "moot's summary comment is gone, so what blocks was read back from its inline comments. "
    "Earlier replies no longer count; to dismiss an issue, reply again."
)


class ForgeLedger:
    """Reads the forge at once. Until a review is posted, the local history keeps its issues."""

    def __init__(
        self, pull: PullRequest, change: Change, root: Path, environ: Mapping[str, str]
    ) -> None:
        self.pull, self._change, self._environ = pull, change, environ
        self.posted = State()
        self.notes: list[str] = []
        self.gaps: list[str] = []
        self._local = BranchLedger(root, pull.ref)
        name, token = pull.project.token(environ)
        if token:
            try:
                self.posted, self.notes = self.read(self.forge.comments())
            except ForgeError as error:
                self.gaps = [f"earlier issues can't be read, as {error}"]
        elif not pull.fork:
            self.notes = [f"Without {name}, only this machine's earlier issues are known."]
        self.ledger = self.posted.ledger
        self.dismissals = [it for it in self.posted.answers.values() if it and it.accepted]

    @cached_property
    def forge(self) -> Forge:
        """Posting uses it too, and so needn't ask again whose the token is."""
        return connect(self.pull.project, self.pull.number, self._environ)

    def read(self, found: Sequence[Comment]) -> tuple[State, list[str]]:
        """The state as it was posted, with the replies that came since; and notes."""
        summary = comments.find_summary(found)
        if not summary and comments.marked("issue", found):
            spent = (it.name for it in found if dismiss_command.arguments(it.body) is not None)
            return State(recover(found, self._change), dict.fromkeys(spent)), [_LOST]
        try:
            state = unpack(gather(summary.held, found)) if summary else State()
        except ValueError as error:
            raise ForgeError(
                f"the state in moot's summary comment can't be used ({error}); restore that "
                "comment or, to go on with only the issues that have inline comments, delete it"
            ) from error
        if isinstance(state, list):
            state = State(recover(found, self._change, state))
        # On a second reading, what the first one decided needn't be checked again.
        state = replace(state, answers=self.posted.answers | state.answers)
        answers, notes = dismiss_command.carry_out(self.forge, found, state, self.pull.fork)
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
