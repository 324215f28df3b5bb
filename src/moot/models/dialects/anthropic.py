"""Anthropic's Messages API."""

import json
from collections.abc import Set
from contextlib import suppress

import msgspec
from msgspec import Struct, field

from moot.models.base import ANSWER_NOW, Answer, Count, Request, ToolCall, ToolResult, Usage
from moot.models.dialects import CUT_OFF, UNFINISHED, Call, Json, Reply, make_call, merged
from moot.models.dialects.deltas import assemble
from moot.models.settings import SeatSettings

_STOPS = {
    "end_turn": None,
    "tool_use": None,
    "max_tokens": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
}
_STREAMED = {"text", "thinking", "signature", "partial_json"}


class _Block(Struct):
    type: str
    text: str = ""
    id: str = ""
    name: str = ""
    input: Json = field(default_factory=dict)


class TokenCounts(Struct):
    """`input_tokens` leaves out what was read from the cache or written to it."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None

    def usage(self) -> Usage:
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        return Usage(self.input_tokens + read + written, self.output_tokens, read, written)


class _StopDetails(Struct):
    category: str | None = None
    explanation: str | None = None


class _Message(Struct):
    content: list[_Block]
    stop_reason: str
    stop_details: _StopDetails | None = None
    usage: TokenCounts | None = None


def headers(key: str, variable: str | None) -> dict[str, str]:
    version = {"anthropic-version": "2023-06-01"}
    if variable == "ANTHROPIC_AUTH_TOKEN":
        return version | {"Authorization": f"Bearer {key}"}
    return version | ({"x-api-key": key} if key else {})


def write(request: Request, settings: SeatSettings, without: Set[str]) -> Call:
    messages: list[Json] = [{"role": "user", "content": request.body}]
    for turn in request.turns:
        results = [_result(call, result) for call, result in turn.pairs]
        messages.append({"role": "assistant", "content": turn.answer.echo})
        messages.append({"role": "user", "content": results})
    if request.last:
        messages[-1]["content"].append({"type": "text", "text": ANSWER_NOW})
    body: Json = {
        "model": settings.model_name,
        "max_tokens": settings.max_output_tokens,
        "system": request.instructions,
        "messages": messages,
        "stream": True,
    }
    if "schema" in without:
        body["system"] = request.with_schema_in_words().instructions
    else:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    if request.toolbox:  # even at the end: thinking blocks are bound to the tools
        body["tools"] = [
            {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
            for tool in request.toolbox.tools
        ]
        # A write to the cache costs extra, so it pays only if another turn may follow.
        if request.last:
            body["tool_choice"] = {"type": "none"}
        else:
            body["cache_control"] = {"type": "ephemeral"}
    return make_call("/v1/messages", body, settings.options, without, ["schema"])


def _result(call: ToolCall, it: ToolResult) -> Json:
    return {
        "type": "tool_result",
        "tool_use_id": call.id,
        "content": it.text,
        "is_error": it.failed,
    }


def join(events: list[Json]) -> Json:
    message: Json = {}
    pieces: dict[int, list[Json]] = {}
    for event in events:
        match event.get("type"):
            case "message_start":
                message = event["message"]
            case "content_block_start":
                pieces[event["index"]] = [event["content_block"]]
            case "content_block_delta":
                delta = event["delta"]
                pieces[event["index"]].append({key: delta[key] for key in delta.keys() & _STREAMED})
            case "message_delta":
                counts = {key: count for key, count in (event.get("usage") or {}).items() if count}
                message = merged(message, event["delta"] | ({"usage": counts} if counts else {}))
    blocks = list(map(assemble, pieces.values()))
    for block in blocks:
        with suppress(ValueError):  # none, or cut off, which the stop reason tells
            block["input"] = json.loads(block.pop("partial_json", ""))
    reason = message.get("stop_reason") or UNFINISHED
    return message | {"content": blocks, "stop_reason": reason}


def read(body: Json) -> Reply:
    message = msgspec.convert(body, _Message)
    answer = Answer(
        "".join(block.text for block in message.content if block.type == "text"),
        message.usage.usage() if message.usage else None,
        calls=tuple(
            ToolCall(it.id, it.name, it.input) for it in message.content if it.type == "tool_use"
        ),
        # The API may send an empty text block, but takes none.
        echo=tuple(block for block in body["content"] if block.get("text") != ""),
    )
    details = message.stop_details or _StopDetails()
    why = ": ".join(filter(None, (details.category, details.explanation)))
    return Reply(answer, _STOPS.get(message.stop_reason, message.stop_reason), why)
