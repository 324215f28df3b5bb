"""The lab's web application: a static page, and jobs that stream lines of JSON to it."""

import asyncio
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, PlainTextResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from moot.lab import audit, chat, duck, grid
from moot.lab.sliders import SEEDS

JobSettings = TypeVar("JobSettings")

QUICK_JOBS = 32
TRAINING_DUCKS = 4
_LONGEST_JOB_SECONDS = 600
_LARGEST_REQUEST_BYTES = 4096
_STATIC = Path(__file__).with_name("static")
_BASE_CSS = Path(__file__).parents[1] / "templates" / "base.css"
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    # Otherwise a browser may mix cached modules with those of a newer version.
    "Cache-Control": "no-cache",
}


def create_app(hosts: Sequence[str]) -> Starlette:
    """The lab, for visitors who reach it by one of these host names."""
    quick, long = threading.Semaphore(QUICK_JOBS), threading.Semaphore(TRAINING_DUCKS)
    setup = msgspec.json.encode(
        {"grid": grid.SETUP, "duck": duck.setup(), "chat": chat.SETUP, "seeds": SEEDS}
    )
    jobs: dict[str, ASGIApp] = {
        "rules": _Job(grid.Rules, grid.train_on_rules, quick),
        "design": _Job(grid.Design, grid.train_on_design, quick),
        "audit": _Job(grid.Design, audit.audit_design, quick),
        "episode": _Job(duck.Playback, duck.record, quick),
        "duck": _Job(duck.Training, duck.retrain, long),
        "chat": _Job(chat.ChatExperiment, chat.run, quick),
    }
    return Starlette(
        routes=[
            *(Route(f"/api/{name}", job, methods=["POST"]) for name, job in jobs.items()),
            Route("/api/setup", lambda _: Response(setup, media_type="application/json")),
            Route("/base.css", lambda _: FileResponse(_BASE_CSS)),
            Mount("/", StaticFiles(directory=_STATIC, html=True)),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False),
            Middleware(_own_page_only),
        ],
        max_body_size=_LARGEST_REQUEST_BYTES,
    )


class _Job(Generic[JobSettings]):
    """Streams what `work` yields, a step at a time on a thread, and stops if the visitor leaves."""

    def __init__(
        self,
        settings: type[JobSettings],
        work: Callable[[JobSettings], Iterable[object]],
        slots: threading.Semaphore,
    ) -> None:
        self._decoder = msgspec.json.Decoder(settings)
        self._work = work
        self._slots = slots

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            settings = self._decoder.decode(await Request(scope, receive).body())
        except msgspec.DecodeError as error:
            raise HTTPException(400, str(error)) from None
        except ClientDisconnect:
            return
        if not self._slots.acquire(blocking=False):
            raise HTTPException(503, "the lab is busy; try again when a job has ended")
        lines = (msgspec.json.encode(item) + b"\n" for item in self._work(settings))
        try:
            response = StreamingResponse(lines, media_type="application/x-ndjson")
            # A visitor who stays but stops reading must not hold the slot for ever.
            with suppress(TimeoutError):
                await asyncio.wait_for(response(scope, receive, send), _LONGEST_JOB_SECONDS)
        finally:
            self._slots.release()
            # After a timeout a step may still be running, and then the job can't be closed yet.
            with suppress(ValueError):
                lines.close()


def _own_page_only(app: ASGIApp) -> ASGIApp:
    """Refuse requests that another site's page makes, and confine our page to this server."""

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_confined(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        headers = Headers(scope=scope)
        own = f"{scope['scheme']}://{headers['host']}"
        ours = headers.get("origin", own) == own
        reply = app if ours else PlainTextResponse("Invalid origin header", 403)
        await reply(scope, receive, send_confined)

    return guarded
