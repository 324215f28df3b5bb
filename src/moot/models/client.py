"""A model at work: its conversations, their bounds, and what they cost."""

import asyncio
import json
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from functools import cached_property

from msgspec import Struct, structs
from msgspec.structs import replace

from moot.models.api import ApiSeat
from moot.models.base import (
    BYTES_PER_TOKEN,
    Answer,
    Model,
    Request,
    SeatError,
    TooLong,
    ToolResult,
    Turn,
    Usage,
)
from moot.models.budget import Reserve, SpendingCap
from moot.models.prices import ASSUMED_WINDOW, Price, price_of, window_of
from moot.models.retry import ask_with_retries

CALLS_AT_ONCE = 4
MAX_TURNS = 16
MAX_CALLS_IN_TURN = 32
LOOK_UP_TOKENS = 1_000
"""The least room that makes another turn of look-ups worth its cost."""
# What a provider may add around our text: roles, and its own words about the schema and tools.
_FRAMING_TOKENS = 1_000
_NO_ROOM = ToolResult("Not shown: there is no room left for so long a result.", failed=True)
_TOO_MANY = ToolResult(f"Not run: at most {MAX_CALLS_IN_TURN} calls at once.", failed=True)

Ask = Callable[[Request], Awaitable[Answer]]


class Bill(Struct, frozen=True):
    """For one call. None is unknown."""

    usage: Usage | None
    cost: float | None


class Conclusion(Struct, frozen=True):
    """How a conversation ended."""

    text: str
    had_tools: bool = False
    """False if there was no toolbox or no room to use it, or the model or its server can't."""
    hurried: bool = False
    """Whether a bound ended the look-ups, or left no room for any."""


class Client:
    def __init__(self, model: Model, timeout: float, budget: SpendingCap | None = None) -> None:
        self.model = model
        self.bills: list[Bill] = []
        self.sent = asyncio.Event()
        """Set once a request is out, or has failed: from then on, other work delays no model."""
        self._timeout = timeout
        self._budget = budget or SpendingCap(None)
        self._slots = asyncio.Semaphore(CALLS_AT_ONCE)

    async def converse(self, request: Request) -> Conclusion:
        """The model's final answer, or else a SeatError."""
        with self._budget.reserve(self._worst(request), _prompt_tokens(request)) as reserve:
            await asyncio.sleep(0)  # so that all who start together have their reserves
            try:
                async with self._connect() as ask:
                    return await self._converse(ask, request, reserve)
            finally:
                self.sent.set()

    def cost(self, usage: Usage | None) -> float | None:
        if usage == Usage() or self._free:
            return 0.0
        return self._price.cost(usage) if self._price and usage else None

    def worst_cost(self, request: Request, more: int = 0) -> float | None:
        """The most that one call can cost, with `more` tokens to read, if anything bounds it."""
        if self._free:
            return 0.0
        most_written = self._most_written()
        if self._price is None or most_written is None:
            return None
        most_read = _prompt_tokens(request, bytes_per_token=1) + _FRAMING_TOKENS + more
        usage = Usage(input_tokens=most_read, output_tokens=most_written)
        return max(map(self._price.cost, (usage, replace(usage, cache_write_tokens=most_read))))

    @cached_property
    def _price(self) -> Price | None:
        return price_of(self.model)

    @property
    def _free(self) -> bool:
        return self._price is not None and self._price.free

    def _most_written(self) -> int | None:
        settings = self.model.settings
        # xAI's limit leaves out reasoning, which only the window bounds.
        if settings.kind == "xai" or settings.model_name.startswith("x-ai/"):
            return window_of(self.model)
        return settings.max_output_tokens

    def _worst(self, request: Request, more: int = 0) -> float:
        """To hold against the cap. Without one, the price list is not needed yet."""
        worst = 0.0 if self._budget.cap == math.inf else self.worst_cost(request, more)
        return math.inf if worst is None else worst

    def _connect(self) -> AbstractAsyncContextManager[Ask]:
        if isinstance(self.model, ApiSeat):
            return self.model.connect(self._on_sent)
        self.sent.set()
        return nullcontext(self.model.ask)

    def _on_sent(self) -> None:
        if not self.sent.is_set():  # the price list loads while the model thinks
            asyncio.get_running_loop().run_in_executor(None, price_of, self.model)
        self.sent.set()

    async def _converse(self, ask: Ask, request: Request, reserve: Reserve) -> Conclusion:
        # An agent runs its own loop, inside one call.
        toolbox = request.toolbox if isinstance(self.model, ApiSeat) else None
        hurried = False
        while True:
            if toolbox and (hurried or not await self._may_look_up(request, reserve)):
                hurried = True
                request = (
                    replace(request, last=True) if request.turns else replace(request, toolbox=None)
                )
            try:
                answer = await self._call(ask, request, reserve)
            except SeatError as error:
                if isinstance(error, TooLong) and (shorter := _without_longest_result(request)):
                    request, hurried = shorter, True
                    continue
                said = (*(turn.answer.text for turn in request.turns), error.said)
                error.said = "\n\n".join(filter(str.strip, said))
                raise
            if not (toolbox and answer.calls):
                return Conclusion(answer.text, answer.had_tools, hurried or answer.hurried)
            calls = answer.calls[:MAX_CALLS_IN_TURN]
            results = await asyncio.gather(*(toolbox.call(it.name, it.arguments) for it in calls))
            turn = Turn(answer, (*results, *[_TOO_MANY] * (len(answer.calls) - len(calls))))
            request = await self._fitted(replace(request, turns=(*request.turns, turn)), reserve)

    async def _may_look_up(self, request: Request, reserve: Reserve) -> bool:
        """Whether this call, a look-up and a final call all fit. If so, they are reserved."""
        tokens = _prompt_tokens(request)
        if len(request.turns) + 1 >= MAX_TURNS or not self._in_window(tokens + LOOK_UP_TOKENS):
            return False
        growth = (self.model.settings.max_output_tokens or 0) + LOOK_UP_TOKENS * BYTES_PER_TOKEN
        cost = self._worst(request) + self._worst(request, growth)
        return await self._budget.widen(reserve, cost, 2 * tokens + LOOK_UP_TOKENS)

    async def _fitted(self, request: Request, reserve: Reserve) -> Request:
        """With as many of the latest results as a final call has room for."""
        while True:
            tokens = _prompt_tokens(request)
            fits = self._in_window(tokens)
            if fits and await self._budget.widen(reserve, self._worst(request), tokens):
                return request
            if not (shorter := _without_longest_result(request)):
                return request
            request = shorter

    def _in_window(self, tokens: int) -> bool:
        reply = self.model.settings.max_output_tokens or 0
        if window := window_of(self.model, enough=tokens + reply):
            return tokens <= window - min(reply, window // 2)
        return tokens <= ASSUMED_WINDOW - min(reply, ASSUMED_WINDOW // 4)

    async def _call(self, ask: Ask, request: Request, reserve: Reserve) -> Answer:
        worst, tokens = self._worst(request), _prompt_tokens(request)
        usage: Usage | None = None
        cost: float | None = None

        @asynccontextmanager
        async def admission() -> AsyncIterator[None]:
            nonlocal usage, cost
            async with self._slots:
                await self._budget.hold(worst)
                reserve.cost = max(0.0, reserve.cost - worst)
                reserve.tokens = max(0, reserve.tokens - tokens)
                self._budget.count(tokens)
                usage = cost = None
                try:
                    yield
                except SeatError as error:
                    usage = error.usage
                    raise
                finally:
                    cost = self.cost(usage) if cost is None else cost
                    self.bills.append(Bill(usage, cost))
                    self._budget.count(max(0, usage.input_tokens - tokens) if usage else 0)
                    self._budget.settle(worst, cost)

        async def attempt() -> Answer:
            nonlocal usage, cost
            answer = await ask(request)
            usage, cost = answer.usage, answer.cost
            return answer

        return await ask_with_retries(attempt, self._timeout, admission)


def _prompt_tokens(request: Request, bytes_per_token: int = BYTES_PER_TOKEN) -> int:
    """In the prompt: an estimate, or at a byte each, the most that it can have."""

    def size(*texts: str) -> int:
        return sum(len(text.encode(errors="replace")) for text in texts) // bytes_per_token

    tools = [structs.asdict(tool) for tool in request.toolbox.tools] if request.toolbox else []
    total = size(request.instructions, request.body, json.dumps([request.schema, tools]))
    for turn in request.turns:
        usage = turn.answer.usage or Usage()
        total += size(json.dumps(turn.answer.echo, ensure_ascii=False))
        total = max(total, usage.input_tokens + usage.output_tokens)
        total += size(*(result.text for result in turn.results))
    return total


def _without_longest_result(request: Request) -> Request | None:
    """Of the latest turn: the model has seen the others, and may have signed them."""
    results = list(request.turns[-1].results) if request.turns else []
    longest = max(results, key=lambda result: len(result.text), default=_NO_ROOM)
    if len(longest.text) <= len(_NO_ROOM.text):
        return None
    results[results.index(longest)] = _NO_ROOM
    turn = replace(request.turns[-1], results=tuple(results))
    return replace(request, turns=(*request.turns[:-1], turn))
