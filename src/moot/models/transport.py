"""HTTP exchanges with a model API, with every failure as a SeatError."""

import asyncio
import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import msgspec
import pycurl

from moot.models.base import HttpError, SeatError, Usage, excerpt
from moot.models.http import Session, Transfer
from moot.models.providers import on_this_machine

# A 429 that waiting won't cure: OpenAI's empty account, and Gemini's daily quota.
_SPENT = ("insufficient_quota", "PerDay")


class Broken(SeatError):
    """The connection broke in the middle of a reply."""


class Connection:
    """To one server, kept open from call to call."""

    def __init__(self, url: str, on_sent: Callable[[], object] = lambda: None) -> None:
        self._session = Session(url)
        self._on_sent = partial(asyncio.get_running_loop().call_soon_threadsafe, on_sent)
        self.partial = bytearray()
        """What came of the latest reply, if it never ended."""

    def close(self) -> None:
        self._session.close()

    async def exchange(self, url: str, headers: Mapping[str, str], body: object = None) -> bytes:
        """POST the body as JSON, or GET without one. Redirects would move code: none is taken."""
        # A file's name may hold bytes that are not text.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        transfer, server = Transfer(self._on_sent), urlsplit(url).netloc
        self.partial = data = transfer.body
        headers = {"Content-Type": "application/json", **headers}
        await self._session.send(transfer, url, headers, content)
        if len(data) > transfer.limit:
            raise SeatError(f"{server} sent more than {transfer.limit >> 20} MiB")
        if transfer.error and not transfer.attempts:
            raise _unreachable(url, *transfer.error)
        if transfer.error:
            reason = excerpt(transfer.error[1]) if transfer.attempts == 1 else "no reply"
            raise Broken(f"the connection to {server} broke ({reason})", retry=True)
        self.partial = bytearray()
        if not 200 <= transfer.status < 300:
            text, phrase = data.decode(errors="replace"), transfer.reason.strip()
            raise _refusal(transfer.status, text, transfer.headers, phrase or "no reason given")
        return bytes(data)


async def exchange(url: str, headers: Mapping[str, str]) -> bytes:
    """One GET."""
    with closing(Connection(url)) as connection:
        return await connection.exchange(url, headers)


def events(data: bytes) -> list[Any]:
    """The JSON values of an event stream, as far as it is whole. Its [DONE] is `{"done": True}`."""
    found: list[Any] = []
    stream = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "replace"))
    with suppress(ValueError):
        for event in stream.split("\n\n"):
            text = "\n".join(re.findall(r"(?m)^data:(.*)", event)).strip()
            if text == "[DONE]":
                found.append({"done": True})
            elif text.startswith("{"):  # the rest only keeps the line open
                found.append(json.loads(text))
    return found


def error_inside(value: Any) -> HttpError | None:
    """Once a model has started the status is 200, and a later failure comes in the body."""
    error = value if value.get("type") == "error" else value.get("error")
    if not error:
        return None
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else 200
    failure = _refusal(status, json.dumps(value), {}, "the model failed")
    failure.usage = None
    return failure


def _unreachable(url: str, code: int, reason: str) -> SeatError:
    retry = False
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        cure = "if it is the right server, name its authority in SSL_CERT_FILE"
    elif code == pycurl.E_SSL_CACERT_BADFILE:
        cure = "check SSL_CERT_FILE"
    elif on_this_machine(url):
        cure = "start the server"
    else:
        cure, retry = "check the network, the proxy and the base URL", True
    # libcurl may quote a proxy's address, with its login.
    reason = excerpt(re.sub(r"\S*@", "", reason))
    message = f"can't connect to {urlsplit(url).netloc} ({reason}); {cure}"
    return SeatError(message, retry=retry, usage=Usage())


def _refusal(status: int, text: str, headers: Mapping[str, str], phrase: str) -> HttpError:
    limited = status == 429 and not any(sign in text for sign in _SPENT)
    # Groq answers 400 when a model garbles a tool call.
    passing = limited or status in (200, 408, 409) or status >= 500 or '"tool_use_failed"' in text
    # A gateway that gave up waiting may have left a model running, and billing.
    started = status in (408, 504, 524) or (passing and status == 400)
    error = HttpError(
        _message(text) or phrase,
        retry=passing and headers.get("x-should-retry") != "false",
        retry_after=_retry_after(headers, text),
        usage=None if started else Usage(),
    )
    error.status = status
    return error


def _message(value: Any) -> str:
    """The words inside an error body, which each vendor wraps in its own way."""
    if isinstance(value, str):
        try:
            return _message(msgspec.json.decode(value, type=dict | list)) or value
        except (ValueError, RecursionError):
            return "" if value.lstrip().startswith("<") else value
    if isinstance(value, list):
        return " ".join(filter(None, map(_message, value)))
    if not isinstance(value, dict):
        return ""
    # OpenRouter has its provider's words in `metadata.raw`, and pydantic the field in `loc`.
    keys = ("error", "message", "detail", "metadata", "raw", "msg", "loc")
    said = ": ".join(filter(None, (_message(value.get(key)) for key in keys)))
    field = value.get("param")
    return f"{said} ({field})" if isinstance(field, str) and field not in said else said


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    from email.utils import mktime_tz, parsedate_tz

    number = r"\d{1,9}(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, when := headers.get("retry-after", "")):
        return float(when)
    if (date := parsedate_tz(when)) and date[0] < 10_000:
        return max(0.0, mktime_tz(date) - time.time())
    in_body = re.search(rf'"retryDelay":\s*"({number})s"', text)  # Gemini sends no header
    return float(in_body[1]) if in_body else None
