"""Notices a local server that cut the prompt to fit its window, and then answered as usual."""

import re
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from moot.models.base import Request, SeatError, Usage
from moot.models.settings import SeatSettings
from moot.models.transport import exchange

CURE = (
    "give the server a larger context (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768), "
    "and set the seat's window to match"
)


class _Loaded(Struct):
    name: str
    context_length: int | None = None


class _Running(Struct):
    models: list[_Loaded]


def require_whole_prompt(request: Request, usage: Usage | None, window: int | None) -> None:
    if usage is None:
        raise SeatError("the server didn't count the brief's tokens, so it may have cut it short")
    read = usage.input_tokens
    # No tokenizer in use puts two words, or a word and a number, into one token.
    at_least = len(re.findall(r"[A-Za-z]+|[0-9]+", f"{request.instructions} {request.body}"))
    # Ollama cuts a long prompt to its window, or in later versions to half of it, and forgets
    # the start of one that fits when the reply reaches the window's end.
    filled = window and (read + usage.output_tokens >= window or 0 <= read - window // 2 <= 4)
    if filled or read < at_least:
        room = window or read
        message = f"the server cut the brief short, to fit about {room:,} tokens; {CURE}"
        raise SeatError(message, usage=usage)


async def ollama_window(settings: SeatSettings, headers: Mapping[str, str]) -> int | None:
    """The context that the model is loaded with; None from an old version or through a proxy."""
    try:
        data = await exchange(f"{settings.base_url}".removesuffix("/v1") + "/api/ps", headers)
        loaded = msgspec.json.decode(data, type=_Running).models
    except (SeatError, msgspec.DecodeError):
        return None
    names = [settings.model_name.lower() + tag for tag in ("", ":latest")]
    return next((entry.context_length for entry in loaded if entry.name.lower() in names), None)
