"""OpenAI's Responses API."""

from collections.abc import Set
from hashlib import sha256
from typing import Any

import msgspec
from msgspec import Struct, structs

from moot.models.base import ANSWER_NOW, Answer, Count, Request, ToolCall, Usage
from moot.models.dialects import (
    CUT_OFF,
    UNFINISHED,
    Call,
    Json,
    Reply,
    chat,
    make_call,
    merged,
    offered_tools,
)
from moot.models.settings import SeatSettings

headers = chat.headers
# Options as chat completions name them, and where they go here.
_MOVED = {"reasoning_effort": ("reasoning", "effort"), "verbosity": ("text", "verbosity")}
_ENDS = ("response.completed", "response.incomplete", "response.failed")


class _Part(Struct):
    text: str = ""
    refusal: str = ""


class _Item(Struct):
    type: str
    phase: str | None = None
    content: list[_Part] | None = None
    call_id: str = ""
    name: str = ""
    arguments: str = ""


class _Details(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _Tokens(Struct):
    input_tokens: Count = 0
    output_tokens: Count = 0
    input_tokens_details: _Details | None = None

    def usage(self) -> Usage:
        details = self.input_tokens_details or _Details()
        read, written = details.cached_tokens or 0, details.cache_write_tokens or 0
        return Usage(self.input_tokens, self.output_tokens, read, written)


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[_Item]
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    usage: _Tokens | None = None


def write(request: Request, settings: SeatSettings, without: Set[str]) -> Call:
    items: list[Any] = [{"role": "user", "content": request.body}]
    for turn in request.turns:
        items += turn.answer.echo
        items += [
            {"type": "function_call_output", "call_id": call.id, "output": result.text}
            for call, result in turn.pairs
        ]
    if request.last:
        items.append({"role": "user", "content": ANSWER_NOW})
    body: Json = {
        "model": settings.model_name,
        "instructions": request.instructions,
        "input": items,
        "max_output_tokens": settings.max_output_tokens,
        "stream": True,
    }
    if "store" not in without:
        body["store"] = False  # or the code is kept for 30 days
    if "schema" in without:
        body["instructions"] = request.with_schema_in_words().instructions
    else:
        schema = {"type": "json_schema", "name": "reply", "strict": True, "schema": request.schema}
        body["text"] = {"format": schema}
    if tools := offered_tools(request, without):
        # Strict tools could have no optional arguments.
        flat = {"type": "function", "strict": False}
        body["tools"] = [flat | structs.asdict(tool) for tool in tools]
        body["include"] = ["reasoning.encrypted_content"]
        body["prompt_cache_key"] = sha256(request.body.encode(errors="replace")).hexdigest()[:32]
        if request.last:
            body["tool_choice"] = "none"
    options = dict(settings.options)
    for name in _MOVED.keys() & options.keys():
        table, key = _MOVED[name]
        body = merged(body, {table: {key: options.pop(name)}})
    # A server that doesn't know `store` says so at once. A later error only advises storing.
    optional = ["schema"] if request.turns else ["store", "schema"]
    return make_call("/responses", body, options, without, optional)


def join(events: list[Json]) -> Json:
    items = [event["item"] for event in events if event.get("type") == "response.output_item.done"]
    for event in events:
        if event.get("type") in _ENDS:
            whole: Json = {"status": event["type"].removeprefix("response."), **event["response"]}
            return whole | {"output": items or whole.get("output") or []}
    pieces = (it["delta"] for it in events if it.get("type") == "response.output_text.delta")
    begun = [{"type": "message", "content": [{"text": text}]}] if (text := "".join(pieces)) else []
    return {"status": UNFINISHED, "output": begun or items}


def read(body: Json) -> Reply:
    response = msgspec.convert(body, _Response)
    messages = [item for item in response.output if item.type == "message"]
    # Commentary is not the answer, but it may be all that was said.
    messages = [item for item in messages if item.phase != "commentary"] or messages
    parts = [part for item in messages for part in item.content or ()]
    calls = tuple(
        ToolCall(item.call_id, item.name, item.arguments)
        for item in response.output
        if item.type == "function_call"
    )
    usage = response.usage.usage() if response.usage else None
    answer = Answer("".join(part.text for part in parts), usage, None, calls, tuple(body["output"]))
    if refusal := "".join(part.refusal for part in parts):
        return Reply(answer, "refusal", refusal)
    if response.status in (None, "completed"):
        return Reply(answer)
    reason = (response.incomplete_details or _Incomplete()).reason or response.status
    return Reply(answer, CUT_OFF if reason == "max_output_tokens" else reason)
