"""HTTP for both forges: the token, paging, rate limits, and errors that name their cure."""

import json
import time
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any, TypeVar

import httpx2
import msgspec

from moot.forges.model import ForgeError, Project, tolerating

ATTEMPTS = 4
"""With waits of 1, 2 and 4 seconds between them, which outlast a brief outage."""
PATIENCE = 180.0
"""The most seconds to spend waiting out rate limits and outages, over all requests."""

_WRITE_ACCESS = {
    "GitHub": "the token needs `pull-requests: write`, which a fork's workflow never gets",
    "GitLab": "the token needs the `api` scope and the Developer role",
}

T = TypeVar("T")


class Api:
    def __init__(self, project: Project, environ: Mapping[str, str]) -> None:
        self.project = project
        self.token_name, self.token = project.token(environ)
        if not (self.token.isascii() and self.token.isprintable()):
            raise ForgeError(f"{self.token_name} holds characters that no token has; set it again")
        # httpx2 drops this header at a redirect to another host, unlike GitLab's PRIVATE-TOKEN.
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        try:
            self._client = httpx2.Client(
                headers={"User-Agent": "moot", **headers}, timeout=30, follow_redirects=True
            )
        except (ImportError, OSError, ValueError, httpx2.InvalidURL) as cause:
            # Its own message could quote a proxy's login.
            cure = "check SSL_CERT_FILE, and that any proxy is an http:// one"
            raise self._error("can't be reached", cure) from cause
        self._waited = 0.0

    def get(self, url: str, shape: type[T]) -> T:
        return self.decode(self.send("GET", url), shape)

    def find(self, url: str, shape: type[T]) -> T | None:
        """None if there is no such thing."""
        with tolerating(404):
            return self.get(url, shape)
        return None

    def pages(self, url: str, shape: type[list[T]]) -> Iterator[T]:
        # By number, not by the link itself, which could lead the token to another host.
        for page in count(1):
            response = self.send("GET", f"{url}?per_page=100&page={page}")
            items = self.decode(response, shape)
            yield from items
            if not items or not ("next" in response.links or response.headers.get("x-next-page")):
                return

    def send(self, method: str, url: str, **body: Any) -> httpx2.Response:
        # A POST that failed on the server may have taken effect, so another could post twice.
        # moot's GraphQL only reads, or sets a flag.
        repeatable = method != "POST" or url.endswith("/graphql")
        # Not httpx2's encoder, which refuses a file's name that isn't UTF-8.
        content = json.dumps(body) if body else None
        headers = {"Content-Type": "application/json"} if body else {}
        for attempt in count(1):
            wait = 2.0 ** (attempt - 1) if repeatable else None
            try:
                response = self._client.request(method, url, content=content, headers=headers)
            except (httpx2.RequestError, httpx2.InvalidURL) as cause:
                error = self._error(f"can't be reached ({cause})", "check the address and network")
            else:
                if response.request.method != method:
                    raise self._error(f"redirects to {response.url}", "use its new address")
                if response.is_success:
                    return response
                error = self._refusal(response)
                if not response.is_server_error:
                    wait = _rate_limit(response)
            if wait is None or attempt == ATTEMPTS or self._waited + wait > PATIENCE:
                break
            self._waited += wait
            time.sleep(wait)
        raise error

    def decode(self, response: httpx2.Response, shape: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=shape)
        except msgspec.DecodeError as cause:
            raise self._error(f"gave an odd reply ({cause})", "check the address") from cause

    def _refusal(self, response: httpx2.Response) -> ForgeError:
        status = response.status_code
        if (wait := _rate_limit(response)) is not None:
            return self._error("is limiting this token's rate", f"try again in {wait:.0f} s")
        if status in (401, 403, 404) and not self.token:
            cure = f"set {self.token_name}"
        else:
            cure = {
                401: f"renew the token in {self.token_name}",
                403: _WRITE_ACCESS[self.project.forge],
                404: f"check the number, and that {self.token_name} can see {self.project.path}",
            }.get(status, "try again later")
        said = response.text.replace(self.token, "***") if self.token else response.text
        return self._error(f"answered {status} {' '.join(said.split())[:160]}", cure, status)

    def _error(self, cause: str, cure: str, status: int | None = None) -> ForgeError:
        return ForgeError(f"{self.project.forge} at {self.project.api} {cause}; {cure}", status)


def _rate_limit(response: httpx2.Response) -> float | None:
    """How long to wait, by GitHub's rules, which suit GitLab too; None if it is no rate limit."""
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    reset = headers.get("x-ratelimit-reset", "")
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return 60 if response.status_code == 429 or "rate limit" in response.text.lower() else None
