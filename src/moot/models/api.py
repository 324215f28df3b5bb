"""A seat behind a model API."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, cast
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from moot.errors import UsageError
from moot.findings import Seat
from moot.models import endpoint, truncation
from moot.models.api_errors import Refusals, cure_for, explained
from moot.models.base import Answer, HttpError, Request, SeatError, Seating, excerpt, hide
from moot.models.dialects import CUT_OFF, UNFINISHED, Dialect, Reply
from moot.models.providers import PROVIDERS, on_this_machine
from moot.synthesis.families import family_of

# The transport is imported late, so that a dry run or a cached review loads no HTTP client.
if TYPE_CHECKING:
    from moot.models.transport import Connection

# Reasoning counts towards the limit. OpenAI advises room for 25,000, and Anthropic for 64,000 at
# its top efforts.
HOSTED_OUTPUT_TOKENS = 32_000
TOP_EFFORT_OUTPUT_TOKENS = 64_000
LOCAL_OUTPUT_TOKENS = 4_096
# Stops that another attempt may not meet.
_PASSING = (
    UNFINISHED,
    "error",
    "insufficient_system_resource",
    "schema_enforcement_failed",
    "MALFORMED_FUNCTION_CALL",
)
# What reading JSON of the wrong shape may raise.
_MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class ApiSeat:
    def __init__(self, seating: Seating) -> None:
        settings = seating.settings
        provider = PROVIDERS[settings.kind]
        model = settings.model_name
        if not model.strip():
            example = f"{settings.kind}:{next(iter(provider.suggested), 'MODEL')}"
            raise UsageError(f"{seating.name} names no model; write it like {example}")
        self._url = endpoint.base_url(settings.kind, settings.base_url, seating.environ)
        variable = endpoint.key_variable(seating, self._url)
        self._key = seating.key(variable)
        self.dialect = endpoint.dialect(seating, self._url)
        self._dialect = cast(Dialect, import_module(f"moot.models.dialects.{self.dialect}"))
        self._headers = self._dialect.headers(self._key, variable)

        self.seat = Seat(seating.name, settings.family or family_of(model))
        self.destination = urlsplit(self._url).netloc
        if settings.kind == "ollama" and model.endswith((":cloud", "-cloud")):
            self.destination = f"ollama.com, through {self.destination}"
        elif not provider.hosted and on_this_machine(self._url):
            self.destination = f"this machine ({self.destination})"
            if settings.input_price is None:
                settings = replace(settings, input_price=0.0, output_price=0.0)
        limit = HOSTED_OUTPUT_TOKENS if provider.hosted else LOCAL_OUTPUT_TOKENS
        match settings.options:
            case {"output_config": {"effort": "xhigh" | "max"}}:
                limit = TOP_EFFORT_OUTPUT_TOKENS
        limit = min(limit, settings.window // 4 or 1) if settings.window else limit
        limit = settings.max_output_tokens or limit
        self._refusals = Refusals(provider.lacks, limit, may_lower=not settings.max_output_tokens)
        self.settings = replace(
            settings, base_url=self._url, api_key_env=variable, max_output_tokens=limit
        )
        self.fingerprint = self.settings.digest()

    async def ask(self, request: Request) -> Answer:
        async with self.connect() as ask:
            return await ask(request)

    @asynccontextmanager
    async def connect(
        self, on_sent: Callable[[], object] = lambda: None
    ) -> AsyncIterator[Callable[[Request], Awaitable[Answer]]]:
        """An `ask` whose calls share one connection."""
        from moot.models.transport import Connection

        with closing(Connection(self._url, on_sent)) as connection:
            try:
                yield partial(self._ask, connection)
            except SeatError as error:  # such as the caller's time-out, in the middle of a stream
                with suppress(SeatError):
                    begun = self._read(bytes(connection.partial)).answer.text
                    error.said += "" if begun in error.said else f"\n\n{begun}"
                raise

    async def _ask(self, connection: "Connection", request: Request) -> Answer:
        if self.settings.kind == "llamacpp" and request.toolbox and not request.turns:
            await self._ask_about_tools(connection)
        request, reply = await self._send(connection, request)
        answer = reply.answer
        if reply.stopped != UNFINISHED:
            ollama = reply.from_ollama
            window = (
                await truncation.ollama_window(self.settings, self._headers) if ollama else None
            )
            cuts = ollama or self.settings.kind in ("ollama", "lmstudio")
            truncation.require_whole_prompt(request, answer, cuts, window)
        self._require_whole(request, reply)
        # Other servers' `cost` may be in any unit.
        cost = answer.cost if self.settings.kind == "openrouter" else None
        return replace(answer, cost=cost, had_tools=request.toolbox is not None)

    async def _ask_about_tools(self, connection: "Connection") -> None:
        """llama.cpp silently drops tools that the model's template has no place for."""
        path = f"/props?model={quote(self.settings.model_name)}"
        url = endpoint.with_path(self._url.removesuffix("/v1"), path)
        with suppress(SeatError, *_MALFORMED):  # an old version, or a proxy
            about = json.loads(await connection.exchange(url, self._headers))
            if not about["chat_template_caps"]["supports_tools"]:
                self._refusals.features |= {"tools"}

    async def _send(self, connection: "Connection", request: Request) -> tuple[Request, Reply]:
        """The request as the server took it, and its reply. A refusal of its form costs nothing."""
        from moot.models.transport import Broken

        while True:
            without, limit = self._refusals.features, self._refusals.limit
            if "tools" in without:
                request = replace(request, toolbox=None, turns=(), last=False)
            settings = replace(self.settings, max_output_tokens=limit)
            call = self._dialect.write(request, settings, without)
            url = endpoint.with_path(self._url, call.path)
            try:
                return request, self._read(await connection.exchange(url, self._headers, call.body))
            except Broken as error:
                with suppress(SeatError):
                    reply = self._read(bytes(connection.partial))
                    if not reply.stopped:  # it broke only after the last event
                        return request, reply
                    error.said = reply.answer.text
                raise
            except HttpError as error:
                cure = cure_for(error, self.settings, self.dialect, call.optional)
                if error.said or not self._refusals.learn(error, call, limit, bool(cure)):
                    raise explained(error, self.settings, self._quote(str(error)), cure) from None

    def _read(self, data: bytes) -> Reply:
        from moot.models.transport import error_inside, events

        reply, failure = None, None
        with suppress(*_MALFORMED):
            if data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{"):
                body = json.loads(data)
            else:
                stream = events(data)
                failure = next(filter(None, map(error_inside, stream)), None)
                body = self._dialect.join(stream) if stream else None
            failure = failure or error_inside(body)
            reply = self._dialect.read(body)
        if failure:
            failure.said = reply.answer.text if reply else ""
            raise failure
        if reply is None:
            said = self._quote(data[:10_000].decode(errors="replace"))
            raise SeatError(f"not a model's reply: {said or 'nothing'}")
        return reply

    def _require_whole(self, request: Request, reply: Reply) -> None:
        answer, retry = reply.answer, reply.stopped in _PASSING
        if reply.stopped == CUT_OFF:
            limit = self._refusals.limit
            problem = f"the reply was cut off; raise the seat's max_output_tokens (now {limit:,})"
        elif reply.stopped == UNFINISHED:
            problem = "the reply ended early"
        elif reply.stopped == "schema_enforcement_failed":
            problem = "the reply didn't fit the schema"
        elif reply.stopped:
            why = ": ".join(filter(None, (reply.stopped, reply.details)))
            problem = f"the model refused or stopped early ({self._quote(why)})"
        elif answer.calls and (request.last or not request.toolbox):
            problem = "the model called a tool when it had to answer"
            retry = request.last and "tool_choice" not in self._refusals.features
            self._refusals.features |= {"tool_choice"}
        elif not (answer.calls or answer.text.strip()):
            problem = "the reply was empty"
        else:
            return
        # A stream that ended early has not told all that it used.
        usage = None if reply.stopped == UNFINISHED else answer.usage
        raise SeatError(problem, retry=retry, usage=usage, said=answer.text)

    def _quote(self, text: str) -> str:
        return excerpt(hide(text, [self._key]))
