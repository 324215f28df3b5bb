"""Reads what earlier reviews of a branch left behind, and keeps this one for the next."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moot.change.model import Change, FileChange
from moot.council.whats_new import new_since
from moot.errors import StoreError
from moot.report.model import Report
from moot.store.history import BranchLedger, History, Origin
from moot.store.ledger import Ledger, LedgerStore


class Memory(NamedTuple):
    store: LedgerStore | None
    ledger: Ledger
    basis: str
    """A digest of all that makes everything worth reading again when it changes."""
    new: Sequence[FileChange] | None = None
    """What changed since the last complete review, if that is known."""
    notes: Sequence[str] = ()


def recall(change: Change, root: Path, store: LedgerStore | None, basis: str) -> Memory:
    """Without a `store`, from the local history. A patch or a single commit has no memory."""
    store = store or (BranchLedger(root, change.branch) if change.branch else None)
    try:
        ledger = store.load() if store else Ledger()
    except StoreError as error:
        return Memory(store, Ledger(), basis, notes=[f"Earlier issues can't be read: {error}."])
    known = ledger.basis and change.whole
    return Memory(store, ledger, basis, new_since(change, ledger.read) if known else None)


def remember(
    report: Report,
    root: Path,
    memory: Memory | None = None,
    ledger: Ledger | None = None,
    origin: Origin | None = None,
    texts: Mapping[str, str] = {},
) -> Report:
    """Keep the review for `moot show` and `moot stats`, and the ledger; or else say why not."""
    try:
        if memory and memory.store and ledger and ledger != memory.ledger:
            memory.store.save(ledger)
        if report.files or report.issues or report.fixed:
            History(root).record(report, origin, texts)
    except StoreError as error:
        return replace(report, notes=(*report.notes, f"Not saved to the history: {error}."))
    return report
