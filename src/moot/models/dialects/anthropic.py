"""Anthropic's Messages API."""

from typing import Any

import msgspec
from msgspec import Struct

from moot.models.base import Count, Request, Usage
from moot.models.dialects import CUT_OFF, Call, Reply
from moot.models.settings import SeatSettings

_STOPS = {"end_turn": None, "max_tokens": CUT_OFF, "model_context_window_exceeded": CUT_OFF}


class _Block(Struct):
    type: str
    text: str = ""


class Tokens(Struct):
    """`input_tokens` leaves out what was read from the cache or written to it."""

    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None

    def usage(self) -> Usage:
        cached = self.cache_read_input_tokens or 0
        return Usage(
            input_tokens=self.input_tokens + cached + (self.cache_creation_input_tokens or 0),
            cached_tokens=cached,
            output_tokens=self.output_tokens,
        )


class _Message(Struct):
    content: list[_Block]
    stop_reason: str
    usage: Tokens | None = None


def headers(key: str, variable: str | None) -> dict[str, str]:
    version = {"anthropic-version": "2023-06-01"}
    if variable == "ANTHROPIC_AUTH_TOKEN":
        return version | {"Authorization": f"Bearer {key}"}
    return version | ({"x-api-key": key} if key else {})


def write(request: Request, settings: SeatSettings, enforce: bool) -> Call:
    body: dict[str, Any] = {
        "model": settings.model_name,
        "max_tokens": settings.max_output_tokens,
        "system": request.instructions,
        "messages": [{"role": "user", "content": request.body}],
    }
    if enforce:
        body["output_config"] = {"format": {"type": "json_schema", "schema": request.schema}}
    return Call("/v1/messages", body)


def read(data: bytes) -> Reply:
    message = msgspec.json.decode(data, type=_Message)
    return Reply(
        "".join(block.text for block in message.content if block.type == "text"),
        message.usage.usage() if message.usage else None,
        _STOPS.get(message.stop_reason, message.stop_reason),
    )
