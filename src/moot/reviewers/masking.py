"""Masks secrets in a reply that has been read. Masking its raw JSON could break it."""

from typing import Any, TypeVar

import msgspec

from moot.models.base import SeatError
from moot.secrets import mask
from moot.text import one_line, well_formed

Masked = TypeVar("Masked")


def mask_reply(reply: Masked, reply_type: type[Masked]) -> Masked:
    return msgspec.convert(_masked(msgspec.to_builtins(reply)), reply_type)


def describe_failure(error: Exception) -> str:
    """One masked line. Anything but a SeatError is a bug, in moot or in a plug-in."""
    return one_line(mask(str(error) if isinstance(error, SeatError) else f"crashed: {error!r}"))


def _masked(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_masked(item) for item in value]
    if isinstance(value, str):
        return mask(well_formed(value))
    return value
