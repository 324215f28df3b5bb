"""Puts together a JSON value that a stream sent in pieces."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

# What a stream may repeat in every piece. All other text is continued by the next.
_LABELS = ("role", "id", "type", "name", "format", "channel")


def assemble(pieces: Sequence[Any], key: str = "") -> Any:
    """The value that these pieces, at least one, add up to under this key."""
    pieces = [piece for piece in pieces if piece] or pieces[-1:]
    kinds = set(map(type, pieces))
    if len(pieces) == 1:
        return pieces[0]
    if kinds == {dict}:
        fields = defaultdict(list)
        for name, value in (item for piece in pieces for item in piece.items()):
            if value is not None:
                fields[name].append(value)
        return {name: assemble(values, name) for name, values in fields.items()}
    if list in kinds:
        # Mistral sends reasoning as a list of chunks, and then the answer as plain text.
        lists = ([{"type": "text", "text": it}] if isinstance(it, str) else it for it in pieces)
        return list(map(assemble, _by_item(piece for items in lists for piece in items)))
    return "".join(pieces) if kinds == {str} and key not in _LABELS else pieces[-1]


def _by_item(pieces: Iterable[Any]) -> list[list[Any]]:
    """A piece continues the latest item of its index, unless it has another id or type."""
    items: list[list[Any]] = []
    latest: dict[int | None, list[Any]] = {}
    for piece in pieces:
        index = piece.get("index") if isinstance(piece, dict) else None
        if not (index in latest and _continues(latest[index][0], piece)):
            latest[index] = []
            items.append(latest[index])
        latest[index].append(piece)
    return items


def _continues(first: Any, piece: Any) -> bool:
    if not (isinstance(first, dict) and isinstance(piece, dict)):
        return False
    if any(len({first.get(key), piece.get(key)} - {None, ""}) > 1 for key in ("id", "type")):
        return False
    if function := piece.get("function"):  # Some servers number no call, but name it only once.
        return piece.get("index") is not None or not function.get("name")
    return piece.get("index") is not None or piece.get("type") in ("text", "thinking")
