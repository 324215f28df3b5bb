"""HTTP exchanges with a model API, with every failure as a SeatError."""

import asyncio
import json
import re
import socket
import ssl
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec

from moot.models.base import MAX_REPLY_BYTES, HttpError, SeatError, Usage, excerpt
from moot.models.providers import on_this_machine

CONNECT_SECONDS = 10
KEEP_ALIVE_SECONDS = 60
# A 429 that waiting won't cure: OpenAI's empty account, and Gemini's daily quota.
_SPENT = ("insufficient_quota", "PerDay")


class Broken(SeatError):
    """The connection broke in the middle of a reply."""


class Connection:
    """To one server, kept open from call to call."""

    def __init__(self, url: str, on_sent: Callable[[], object] = lambda: None) -> None:
        self._client = _client(url)
        self._on_sent = on_sent
        self.partial = bytearray()
        """What came of the latest reply, if it never ended."""

    async def aclose(self) -> None:
        await self._client.aclose()

    async def exchange(self, url: str, headers: Mapping[str, str], body: object = None) -> bytes:
        """POST the body as JSON, or GET without one. Redirects would move code: none is taken."""
        # A file's name may hold bytes that are not text.
        content = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
        self.partial = data = bytearray()
        try:
            async with self._client.stream(
                "POST" if content else "GET",
                url,
                headers={"Content-Type": "application/json", "User-Agent": "moot", **headers},
                content=content,
                extensions={"trace": self._trace},
            ) as response:
                await _receive(response, data)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise _unreachable(url, _reason(error)) from error
        except httpx2.RequestError as error:
            message = f"the connection to {urlsplit(url).netloc} broke ({_reason(error)})"
            raise Broken(message, retry=True) from error
        self.partial = bytearray()
        if not response.is_success:
            text = data.decode(errors="replace")
            raise _refusal(response.status_code, text, response.headers, response.reason_phrase)
        return bytes(data)

    async def _trace(self, event: str, details: Mapping[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # Networks drop a connection that is silent while a model thinks.
            link = details["return_value"].get_extra_info("socket")
            link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            if idle := getattr(socket, "TCP_KEEPIDLE", getattr(socket, "TCP_KEEPALIVE", None)):
                link.setsockopt(socket.IPPROTO_TCP, idle, KEEP_ALIVE_SECONDS)
        elif event.endswith("send_request_body.complete"):
            self._on_sent()


async def exchange(url: str, headers: Mapping[str, str]) -> bytes:
    """One GET."""
    async with aclosing(Connection(url)) as connection:
        return await connection.exchange(url, headers)


async def _receive(response: httpx2.Response, data: bytearray) -> None:
    # A stream wraps each token in some hundred bytes.
    limit = MAX_REPLY_BYTES * (
        4 if "event-stream" in response.headers.get("content-type", "") else 1
    )
    with suppress(TimeoutError):
        async with asyncio.timeout(None) as closing:
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > limit:
                    raise SeatError(f"{response.url.host} sent more than {limit >> 20} MiB")
                if data[-20:].rstrip().endswith(b"\ndata: [DONE]"):  # some servers never close
                    closing.reschedule(asyncio.get_running_loop().time() + 1)


def events(data: bytes) -> list[Any]:
    """The JSON values of an event stream, as far as it is whole. Its [DONE] is `{"done": True}`."""
    # Whatever was asked for, and whatever type the server declared.
    stream = httpx2.Response(
        200,
        headers={"Content-Type": "text/event-stream; charset=utf-8-sig"},
        content=data + b"\n\n",
        request=httpx2.Request("GET", "/"),
    )
    found: list[Any] = []
    with suppress(ValueError):
        for event in httpx2.EventSource(stream, max_event_size=None):
            if event.data.strip() == "[DONE]":
                found.append({"done": True})
            elif event.data.lstrip().startswith("{"):  # the rest only keeps the line open
                found.append(event.json())
    return found


def error_inside(value: Any) -> HttpError | None:
    """Once a model has started the status is 200, and a later failure comes in the body."""
    error = value if value.get("type") == "error" else value.get("error")
    if not error:
        return None
    code = error.get("code") if isinstance(error, dict) else None
    status = code if isinstance(code, int) and 400 <= code < 600 else 200
    failure = _refusal(status, json.dumps(value), httpx2.Headers(), "the model failed")
    failure.usage = None
    return failure


def _client(url: str) -> httpx2.AsyncClient:
    # Plain HTTP needs no certificates, and code meant for this machine must not go to a proxy.
    context = _tls() if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.AsyncClient(
            verify=context,
            trust_env=not on_this_machine(url),
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(keepalive_expiry=KEEP_ALIVE_SECONDS),
        )
    except (ImportError, ValueError, httpx2.InvalidURL) as error:
        message = "can't use the proxy in HTTPS_PROXY or ALL_PROXY; name an http:// proxy"
        raise SeatError(message, usage=Usage()) from error


@cache
def _tls() -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        message = f"can't load certificates ({error}); check SSL_CERT_FILE"
        raise SeatError(message, usage=Usage()) from error


def _unreachable(url: str, reason: str) -> SeatError:
    retry = False
    if "CERTIFICATE_VERIFY_FAILED" in reason:
        reason, cure = "its certificate is not trusted", "name its authority in SSL_CERT_FILE"
    elif on_this_machine(url):
        cure = "start the server"
    else:
        cure, retry = "check the network, the proxy and the base URL", True
    message = f"can't connect to {urlsplit(url).netloc} ({reason}); {cure}"
    return SeatError(message, retry=retry, usage=Usage())


def _reason(error: Exception) -> str:
    return excerpt(str(error)) or type(error).__name__


def _refusal(status: int, text: str, headers: httpx2.Headers, phrase: str) -> HttpError:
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


def _retry_after(headers: httpx2.Headers, text: str) -> float | None:
    number = r"\d{1,9}(?:\.\d+)?"
    if re.fullmatch(number, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(number, when := headers.get("retry-after", "")):
        return float(when)
    if (date := parsedate_tz(when)) and date[0] < 10_000:
        return max(0.0, mktime_tz(date) - time.time())
    in_body = re.search(rf'"retryDelay":\s*"({number})s"', text)  # Gemini sends no header
    return float(in_body[1]) if in_body else None
