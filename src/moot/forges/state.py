"""What moot knows of a pull request, packed to lie out of sight in its summary comment."""

import base64
import json
import zlib
from collections.abc import Iterator

import msgspec
from msgspec.structs import replace

from moot.findings import Dismissal, Run
from moot.store.ledger import Ledger, Tracked
from moot.text import plural

FORMAT = "2"
MAX_SIZE = 40_000
"""In characters. It leaves a third of a comment for what people read."""

Answers = dict[str, Dismissal | None]
"""By a reply's name, what it asked for when it was first seen; None if it came to nothing."""


class State(msgspec.Struct, frozen=True):
    ledger: Ledger = Ledger()
    answers: Answers = {}


class Mention(msgspec.Struct, frozen=True, array_like=True):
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


def unpack(packed: str) -> State | list[Mention]:
    """Raises ValueError if it can't be read."""
    version, _, data = packed.rpartition(".")
    if version not in ("", FORMAT):
        raise ValueError("it is damaged, or from a newer moot")
    try:
        value = json.loads(zlib.decompress(base64.b64decode(data, validate=True)))
        return msgspec.convert(value, State) if version else msgspec.convert(value, list[Mention])
    except (ValueError, zlib.error) as error:
        raise ValueError("it is damaged") from error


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
    step = len(lesser) // 8 + 1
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
