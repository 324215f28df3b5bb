"""Acts on a model API's error: asks again without the feature that it refuses, or names a cure."""

import re
from collections.abc import Iterable

from moot.models.base import HttpError, SeatError, TooLong
from moot.models.dialects import Call
from moot.models.settings import SeatSettings

LEAST_OUTPUT_TOKENS = 2_000
"""A lower limit on the reply would cut off a review that has a few findings."""
# Servers have no error codes for these causes, so their messages are all there is to go on.
_ALSO_CALLED = {
    "stream_options": r"include_usage",
    "include": r"encrypted.content",
    "schema": r"response.?(format|mime)|json.?schema|output.(config|format)|text\.format"
    r"|structured.out|JSON mode",
    "tool_choice": r"tool.?(choice|config)",
    "stream": r"streaming|streamGenerateContent",
    "tools": r"\btool(_calls?|_use)?\b|\bfunctions?\b|function.?(call|declaration)",
}
_UNSUPPORTED = r"support|requires|implement|pars(e|ing)|unknown|unrecognized"
_LIMIT = r"max_?(completion|output|new)?_?tokens|(in|for) the (completion|output)|tokens per min"
_TOO_HIGH = r"too (large|high|big)|at most|less than|maximum|range|exceed|afford|\d > \d|<="
_TOO_LONG = r"context.(length|size|window)|too long|too large|exceeds the maximum number of tokens"
# If an error names no feature, those that don't affect the answer are given up first.
_SUSPECTS = ({"stream", "stream_options", "cache_control", "prompt_cache_key"}, {"tools"})


class Refusals:
    """What one server has refused so far."""

    def __init__(self, lacks: Iterable[str], limit: int, may_lower: bool) -> None:
        self.features = frozenset(lacks)
        self.limit = limit
        """On the tokens of a reply."""
        self._may_lower = may_lower

    def learn(self, error: HttpError, call: Call, limit: int, explained: bool) -> bool:
        """Whether there is a plainer way to make this call, which had this limit.

        An error that is `explained` otherwise counts only if it blames the limit.
        """
        if _blames_limit(error) and error.status in (400, 402, 413, 422):
            if not self._may_lower or limit // 2 < LEAST_OUTPUT_TOKENS:
                return False
            self.limit = min(self.limit, limit // 2)
            return True
        # OpenRouter refuses tools with a 404, and llama.cpp with a 500.
        refused = error.status in (400, 404, 422) and not error.retry
        if explained or not (refused or (error.status >= 500 and _says(error, _UNSUPPORTED))):
            return False
        if feature := _named(error, call.optional):
            self.features |= {feature}
            return True
        for suspects in _SUSPECTS if error.status in (400, 422) else ():
            if in_use := suspects.intersection(call.optional):
                self.features |= in_use
                return True
        return False


def cure_for(
    error: HttpError, settings: SeatSettings, dialect: str, optional: Iterable[str]
) -> str | None:
    """For a cause that the error shows, other than one of these optional features."""
    if error.status in (401, 403) or "API key" in str(error):
        variable = settings.api_key_env
        return f"check {variable}" if variable else "name the key's variable in api_key_env"
    if _too_long(error) and _says(error, "per min"):
        return "the account's tier allows too few tokens a minute; move up a tier"
    if error.status == 402 or (error.status == 429 and not error.retry):
        return "check the account's credit and quota"
    if _blames_limit(error) and not _says(error, "context"):
        return "lower the seat's max_output_tokens"
    if _too_long(error):
        return "set the seat's window, so that moot splits the change to fit"
    if error.retry or _named(error, optional):
        return None
    if dialect == "chat" and _says(error, "v1/responses|Responses API"):
        return 'give the seat dialect = "responses"'
    if option := _named(error, settings.options):
        other = ', or give it dialect = "chat"' if dialect == "responses" else ""
        return f"check {option} in the seat's options{other}"
    return None


def explained(error: HttpError, settings: SeatSettings, quoted: str, cure: str | None) -> SeatError:
    """The error as the user is to see it. `quoted` is its message without the key."""
    # A 401's text often quotes part of the key.
    said = "the key was refused" if error.status == 401 else quoted.rstrip(".")
    if not cure and error.status == 404 and settings.kind == "ollama":
        cure = f"run: ollama pull {settings.model_name}"
    elif not cure and (error.status == 404 or 300 <= error.status < 400):
        cure = "check the model's name and the base URL"
    kind = TooLong if _too_long(error) else SeatError
    return kind(
        f"HTTP {error.status}: {said}" + (f"; {cure}" if cure else ""),
        retry=error.retry and kind is not TooLong,
        retry_after=error.retry_after,
        usage=error.usage,
        said=error.said,
    )


def _says(error: HttpError, pattern: str) -> bool:
    return bool(re.search(pattern, str(error), re.IGNORECASE))


def _named(error: HttpError, features: Iterable[str]) -> str | None:
    """The first of the features that the error speaks of."""
    for feature in features:
        alias = _ALSO_CALLED.get(feature)
        if _says(error, rf"\b{re.escape(feature)}\b") or (alias and _says(error, alias)):
            return feature
    return None


def _blames_limit(error: HttpError) -> bool:
    """Whether the server takes the limit on the reply, but not so high a one."""
    return _says(error, _LIMIT) and _says(error, _TOO_HIGH)


def _too_long(error: HttpError) -> bool:
    # A gateway's time-out may say that the model "took too long".
    timed_out = error.status in (408, 502, 503, 504, 524)
    return error.status == 413 or (not timed_out and _says(error, _TOO_LONG))
