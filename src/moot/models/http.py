"""HTTP that a task can await and cancel. libcurl loads in a tenth of the time that httpx2 takes."""

import asyncio
import math
import os
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from urllib.parse import quote, urlsplit

import pycurl

from moot.models.base import MAX_REPLY_BYTES
from moot.models.providers import on_this_machine

CONNECT_SECONDS = 10
# Networks drop a connection that is silent while a model thinks.
KEEP_ALIVE_SECONDS = 60
# Some servers never close a stream that has ended.
_CLOSING_SECONDS = 1


class Transfer:
    """One request, and as much of its response as has come."""

    def __init__(self, on_sent: Callable[[], object] = lambda: None) -> None:
        self.attempts = 0
        """Zero if the server was never reached."""
        self.status, self.reason = 0, ""
        self.headers: dict[str, str] = {}
        self.body = bytearray()
        self.error: tuple[int, str] | None = None
        """libcurl's code and words, unless the response came whole."""
        self.stop_at = math.inf
        self._on_sent: Callable[[], object] | None = on_sent

    @property
    def limit(self) -> int:
        """A stream wraps each token in some hundred bytes."""
        streamed = "event-stream" in self.headers.get("content-type", "")
        return MAX_REPLY_BYTES * (4 if streamed else 1)

    def connected(self, *_: object) -> int:
        # If a kept connection dies, libcurl sends again, and no budget would know of that call.
        self.attempts += 1
        wanted = self.attempts == 1 and time.monotonic() < self.stop_at
        return int(pycurl.PREREQFUNC_OK if wanted else pycurl.PREREQFUNC_ABORT)

    def progress(self, _length: int, _received: int, to_send: int, sent: int) -> bool:
        """Called at least once a second. True ends the transfer."""
        if self._on_sent and sent and sent == to_send:
            with suppress(RuntimeError):  # Its event loop has closed since it was cancelled.
                self._on_sent()
            self._on_sent = None
        return time.monotonic() > self.stop_at

    def header(self, raw: bytes) -> None:
        line = raw.decode("latin-1").strip()
        if line.startswith("HTTP/"):  # A proxy's response may have come before this one.
            _, status, self.reason = f"{line} ".split(" ", 2)
            self.status, self.headers = int(status), {}
        elif line:
            name, _, value = line.partition(":")
            self.headers[name.lower()] = value.strip()

    def write(self, chunk: bytes) -> int:
        """Anything but the chunk's length ends the transfer."""
        self.body += chunk
        if self.body[-20:].rstrip().endswith(b"\ndata: [DONE]"):
            self.stop_at = min(self.stop_at, time.monotonic() + _CLOSING_SECONDS)
        return len(chunk) if len(self.body) <= self.limit else 0


class Session:
    """Keeps a connection to one server open from call to call. It follows no redirect."""

    def __init__(self, url: str) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._curl = pycurl.Curl()
        self._set(
            NOSIGNAL=True,
            USERAGENT="moot",
            ACCEPT_ENCODING="",
            CONNECTTIMEOUT=CONNECT_SECONDS,
            TCP_KEEPALIVE=True,
            TCP_KEEPIDLE=KEEP_ALIVE_SECONDS,
            NOPROGRESS=False,
            PROXY=_proxy_for(url),
        )
        if file := os.environ.get("SSL_CERT_FILE"):
            self._set(CAINFO=os.fsencode(file), PROXY_CAINFO=os.fsencode(file))
        if folder := os.environ.get("SSL_CERT_DIR"):
            self._set(CAPATH=os.fsencode(folder), PROXY_CAPATH=os.fsencode(folder))

    def close(self) -> None:
        self._thread.submit(self._curl.close)
        self._thread.shutdown(wait=False)

    async def send(
        self, transfer: Transfer, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> None:
        """POST the body, or GET without one."""
        try:
            await asyncio.wrap_future(self._thread.submit(self._run, transfer, url, headers, body))
        finally:
            transfer.stop_at = -math.inf

    def _run(
        self, transfer: Transfer, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> None:
        self._set(
            URL=quote(url, safe="%/:?&=@+,;[]"),
            # Or libcurl would wait a second for leave to send a large body.
            HTTPHEADER=["Expect:", *(f"{name}: {value}" for name, value in headers.items())],
            PREREQFUNCTION=transfer.connected,
            XFERINFOFUNCTION=transfer.progress,
            HEADERFUNCTION=transfer.header,
            WRITEFUNCTION=transfer.write,
            **{"POSTFIELDS": body} if body else {"HTTPGET": True},
        )
        try:
            self._curl.perform()
        except pycurl.error as error:
            transfer.error = error.args[0], error.args[1]

    def _set(self, **options: object) -> None:
        for name, value in options.items():
            self._curl.setopt(getattr(pycurl, name), value)


def _proxy_for(url: str) -> str:
    """Empty for none."""
    if on_this_machine(url):  # Code that is meant for this machine must not leave it.
        return ""
    from urllib.request import getproxies, proxy_bypass

    # libcurl reads NO_PROXY too, for its ranges of addresses, but knows no HOST:PORT there.
    proxies, server = getproxies(), urlsplit(url)
    named = proxies.get(server.scheme) or proxies.get("all", "")
    return "" if not named or proxy_bypass(server.netloc) else named
