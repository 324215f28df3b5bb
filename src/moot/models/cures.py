"""Turns a model API's error into one line that says what to do about it."""

import re
from collections.abc import Iterable

from moot.models.base import HttpError, SeatError, TooLong
from moot.models.refusals import blames_limit, named
from moot.models.settings import SeatSettings

_TOO_LONG = r"context.(length|size|window)|too long|too large|exceeds the maximum number of tokens"


def cure_for(
    error: HttpError, settings: SeatSettings, dialect: str, optional: Iterable[str]
) -> str | None:
    """For a cause that the error shows, other than one of these optional features."""
    text = str(error)
    if error.status in (401, 403) or "API key" in text:
        variable = settings.api_key_env
        return f"check {variable}" if variable else "name the key's variable in api_key_env"
    if _too_long(error) and "per min" in text:
        return "the account's tier allows too few tokens a minute; move up a tier"
    if error.status == 402 or (error.status == 429 and not error.retry):
        return "check the account's credit and quota"
    if blames_limit(error) and "context" not in text:
        return "lower the seat's max_output_tokens"
    if _too_long(error):
        return "set the seat's window, so that moot splits the change to fit"
    if error.retry or named(error, optional):
        return None
    if dialect == "chat" and re.search(r"(?i)v1/responses|Responses API", text):
        return 'give the seat dialect = "responses"'
    if option := named(error, settings.options):
        other = ', or give it dialect = "chat"' if dialect == "responses" else ""
        return f"check {option} in the seat's options{other}"
    return None


def explained(error: HttpError, settings: SeatSettings, quoted: str, cure: str | None) -> SeatError:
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


def _too_long(error: HttpError) -> bool:
    # A gateway's time-out may say that the model "took too long".
    refused = error.status not in (408, 502, 503, 504, 524)
    return error.status == 413 or (
        refused and bool(re.search(_TOO_LONG, str(error), re.IGNORECASE))
    )
