"""What moot knows of a pull request, packed to lie out of sight in its summary comment."""

import base64
import json
import zlib
from collections.abc import Iterator, Sequence
from hashlib import sha256

import msgspec
from msgspec.structs import replace

from moot.findings import Dismissal, Run
from moot.forges import comments
from moot.forges.model import Comment, Forge
from moot.store.ledger import Ledger, Tracked
from moot.text import plural

FORMAT = "2"
MAX_SIZE = 40_000
"""In characters. It leaves a third of a comment for what people read."""

CommandOutcomes = dict[str, Dismissal | None]
"""By a reply's name, what it asked for when it was first seen; None if it came to nothing."""


class State(msgspec.Struct, frozen=True):
    ledger: Ledger = Ledger()
    answers: CommandOutcomes = {}


class Format1Issue(msgspec.Struct, frozen=True, array_like=True):
    """All that format 1 kept of an issue, up to the last field that is of use."""

    key: str
    state: str
    path: str | None
    title: str
    reviewers: tuple[str, ...]
    file: str
    quoted: tuple[str, ...]
    """The CRC-32 of each quoted line that has a letter or digit, with its mark."""


def pack(state: State) -> str:
    # Not msgspec's encoder, which refuses a file's name that isn't UTF-8.
    text = json.dumps(msgspec.to_builtins(state), separators=(",", ":"))
    return f"{FORMAT}.{base64.b64encode(zlib.compress(text.encode())).decode()}"


def unpack(packed: str) -> State | list[Format1Issue]:
    """Raises ValueError if it can't be read."""
    version, _, data = packed.rpartition(".")
    if version not in ("", FORMAT):
        raise ValueError("it is damaged, or from a newer moot")
    try:
        value = json.loads(zlib.decompress(base64.b64decode(data, validate=True)))
        if version:
            return msgspec.convert(value, State)
        return msgspec.convert(value, list[Format1Issue])
    except (ValueError, zlib.error) as error:
        raise ValueError("it is damaged") from error


def spill(forge: Forge, found: Sequence[Comment], packed: str) -> str:
    """What goes in the summary's marker. The rest of a long state is posted in other comments."""
    first, *rest = (packed[at : at + MAX_SIZE] for at in range(0, len(packed), MAX_SIZE))
    stored = {_name(piece): comment for piece, comment in comments.marked("state", found)}
    # Those that the summary now names stay, in case this run fails before it is updated.
    in_use = {name for it in comments.marked("summary", found) for name in it.held.split(":")}
    spare = [stored[name] for name in sorted(stored.keys() - in_use - set(map(_name, rest)))]
    for piece in (it for it in rest if _name(it) not in stored):
        if spare:
            forge.edit(spare.pop(), comments.overflow(piece))
        else:
            forge.add(comments.overflow(piece))
    return ":".join([first, *map(_name, rest)])


def gather(held: str, found: Sequence[Comment]) -> str:
    """The packed state again, from what `spill` gave."""
    first, *names = held.split(":")
    pieces = {_name(piece): piece for piece, _ in comments.marked("state", found)}
    if not pieces.keys() >= set(names):
        raise ValueError("a comment that held part of it is gone")
    return first + "".join(pieces[name] for name in names)


def _name(piece: str) -> str:
    return sha256(piece.encode(errors="replace")).hexdigest()[:12]


def fitted(state: State) -> tuple[str, list[str]]:
    """The packed state, and what it lacks. What blocks is kept whole, even past MAX_SIZE."""
    packed, lost = pack(state), {}
    for kind, what, ledger in _trimmings(state.ledger):
        if len(packed) <= MAX_SIZE:
            break
        if ledger != state.ledger:
            state = replace(state, ledger=ledger)
            packed, lost[kind] = pack(state), what
    return packed, list(lost.values())


def _trimmings(ledger: Ledger) -> Iterator[tuple[str, str, Ledger]]:
    """Ever smaller ledgers, each with the kind of thing that it has just lost, and its words."""
    ledger = replace(ledger, issues=tuple(it for it in ledger.issues if not it.fixed))
    yield "fixed", "fixed issues", ledger
    ledger = replace(ledger, issues=tuple(map(_without_outputs, ledger.issues)))
    yield "outputs", "the outputs of proofs", ledger
    ledger = replace(ledger, basis="", read={})
    yield "read", "what was read, so the next review reads everything", ledger
    lesser = [entry for entry in ledger.issues if not entry.issue.blocking]
    lesser.sort(key=lambda entry: (not entry.issue.dismissed, entry.issue.severity.rank))
    step = len(lesser) // 8 + 1  # Each step packs the state again, so there are few.
    for start in range(0, len(lesser), step):
        gone = {entry.key for entry in lesser[: start + step]}
        ledger = replace(ledger, issues=tuple(it for it in ledger.issues if it.key not in gone))
        what = plural(len(gone), "issue that doesn't block", "issues that don't block")
        yield "lesser", what, ledger


def _without_outputs(entry: Tracked) -> Tracked:
    if not (proof := entry.issue.proof):
        return entry
    proof = replace(proof, old=Run(proof.old.exit, ""), new=Run(proof.new.exit, ""))
    return replace(entry, issue=replace(entry.issue, proof=proof))
