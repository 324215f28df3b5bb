"""One HTTP exchange with a model API, with every failure as a SeatError."""

import json
import re
import ssl
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2
import msgspec

from moot.models.base import MAX_REPLY_BYTES, HttpError, SeatError, Usage, excerpt
from moot.models.providers import on_this_machine

CONNECT_SECONDS = 10
# A 429 that waiting won't cure: OpenAI's empty account, and Gemini's daily quota.
_SPENT = ("insufficient_quota", "PerDay")


class _Status(msgspec.Struct):
    code: int


class _Failure(msgspec.Struct):
    error: _Status


async def exchange(url: str, headers: Mapping[str, str], body: object = None) -> bytes:
    """POST the body as JSON, or GET without one. Redirects would move code, so none is followed."""
    host = urlsplit(url).netloc
    # A file's name may hold bytes that are not text.
    content = json.dumps(body, ensure_ascii=False).encode(errors="replace") if body else None
    headers = {"Content-Type": "application/json", "User-Agent": "moot", **headers}
    try:
        async with (
            _client(url) as client,
            client.stream(
                "POST" if content else "GET", url, headers=headers, content=content
            ) as response,
        ):
            data = bytearray()
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > MAX_REPLY_BYTES:
                    raise SeatError(f"{host} sent more than {MAX_REPLY_BYTES >> 20} MiB")
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise _unreachable(url, _reason(error)) from error
    except httpx2.RequestError as error:
        raise SeatError(f"the connection to {host} broke ({_reason(error)})", retry=True) from error
    if status := _error_inside(data) if response.is_success else response.status_code:
        raise _refusal(response, status, data.decode(errors="replace"))
    return bytes(data)


def _client(url: str) -> httpx2.AsyncClient:
    # Plain HTTP needs no certificates, and code meant for this machine must not go to a proxy.
    context = _tls() if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return httpx2.AsyncClient(
            verify=context,
            trust_env=not on_this_machine(url),
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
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


def _error_inside(data: bytearray) -> int | None:
    """OpenRouter sends 200 once a model has started, and a later failure's status in the body."""
    try:
        return msgspec.json.decode(data, type=_Failure).error.code
    except (ValueError, RecursionError):
        return None


def _refusal(response: httpx2.Response, status: int, text: str) -> HttpError:
    limited = status == 429 and not any(sign in text for sign in _SPENT)
    passing = limited or status in (408, 409) or status >= 500
    # A gateway that gave up waiting may have left a model running, and billing.
    started = response.is_success or status in (408, 504, 524)
    error = HttpError(
        _message(text) or response.reason_phrase,
        retry=passing and response.headers.get("x-should-retry") != "false",
        retry_after=_retry_after(response.headers, text),
        usage=None if started else Usage(),
    )
    error.status = status
    return error


def _message(text: str) -> str:
    """The sentence inside an error body, which each vendor wraps in its own way."""
    try:
        value: Any = msgspec.json.decode(text)
    except (ValueError, RecursionError):
        return "" if text.lstrip().startswith("<") else text
    for key in ("error", "message", "detail"):
        if isinstance(value, dict):
            value = value.get(key) or value
    return value if isinstance(value, str) else text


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
