"""Notices a server that cut the prompt to fit its window, and then answered as usual."""

import re
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from moot.models.base import Answer, Request, SeatError, Usage
from moot.models.settings import SeatSettings

CURE = (
    "give the server a larger context (for Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768), "
    "and set the seat's window to match"
)
# Tokenizers split text into such pieces first, so each piece is at least one token.
# All that is not ASCII counts as a letter, since \w would split a word at each combining mark.
_PIECE = r"[ -/:-@\[-`{-~]?[^\0-@\[-^`{-\x7f]+|[0-9]{1,3}|[!-/:-@\[-`{-~]+"
_PLACEHOLDER = 1_000
"""Gateways that can't count report a constant, which is seldom more than this."""
_SMALLEST_WINDOW = 2_000
"""Apart from powers of two. A count below it may still be a placeholder."""
_SPECIAL_TOKENS = 4
"""A server that cuts a prompt may keep this many more, or fewer, than its window."""


class _Loaded(Struct):
    name: str
    context_length: int | None = None


class _Running(Struct):
    models: list[_Loaded]


def require_whole_prompt(
    request: Request, answer: Answer, cuts: bool = False, window: int | None = None
) -> None:
    """`cuts` is for a server that is known to cut silently, to this `window` if it tells."""
    usage = answer.usage
    if not (usage and usage.input_tokens):
        if cuts:
            message = "the server didn't count the brief's tokens, so it may have cut it short"
            raise SeatError(message, said=answer.text)
        return
    read = usage.input_tokens
    # Ollama cuts a long prompt to its window, or in later versions to half of it, and forgets
    # the start of one that fits when the reply reaches the window's end.
    halved = window and 0 <= read - window // 2 <= _SPECIAL_TOKENS
    filled = window and read + usage.output_tokens >= window
    if halved or filled or _too_few(request, usage, cuts):
        message = f"the server cut the brief short, to fit about {window or read:,} tokens; {CURE}"
        raise SeatError(message, usage=usage, said=answer.text)


def _too_few(request: Request, usage: Usage, cuts: bool) -> bool:
    """Whether the count is a real one, and less than any tokenizer would make of the prompt."""
    count = usage.input_tokens
    brief = f"{request.instructions}\n{request.body}"
    found = "\n".join(result.text for turn in request.turns for result in turn.results)
    at_a_window = any(abs(count - 2**power) <= _SPECIAL_TOKENS for power in range(9, 22))
    if (cuts or at_a_window) and count < _pieces(brief + found):
        return True
    # Some gateways leave the cache out of the count.
    read = count + usage.cached_tokens + usage.cache_write_tokens
    # A count that fitted the brief, and has moved since, is a real one.
    first = ((request.turns and request.turns[0].answer.usage) or usage).input_tokens
    real = first != count and _PLACEHOLDER < first <= len(brief) and _could_hold(first, brief)
    # The prompt only grows, until the last turn, which may go without the tools.
    if real and not request.last and not _could_hold(read - first * 9 // 10, found):
        return True
    if cuts or real or count >= _SMALLEST_WINDOW:
        return not _could_hold(read, brief + found)
    return count > _PLACEHOLDER and not _could_hold(4 * read, brief + found)


def _pieces(text: str) -> int:
    return re.subn(_PIECE, "", text)[1]


def _could_hold(count: int, text: str) -> bool:
    """With a margin for servers that estimate from length, and for tokens that span words."""
    return count >= len(text) // 5 or count >= _pieces(text) * 9 // 10


async def ollama_window(settings: SeatSettings, headers: Mapping[str, str]) -> int | None:
    """The context that the model is loaded with; None from an old version or through a proxy."""
    from moot.models.transport import exchange

    try:
        data = await exchange(f"{settings.base_url}".removesuffix("/v1") + "/api/ps", headers)
        loaded = msgspec.json.decode(data, type=_Running).models
    except (SeatError, msgspec.DecodeError):
        return None
    names = [settings.model_name.lower() + tag for tag in ("", ":latest")]
    return next((entry.context_length for entry in loaded if entry.name.lower() in names), None)
