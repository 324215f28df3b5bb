"""Scripted replies in each vendor's format, whole and streamed, and a way to ask a seat."""

import asyncio
import json
import os

from moot.models.base import Request
from moot.models.registry import make_model
from moot.models.settings import SeatSettings
from moot.reviewers.replies import REVIEW_SCHEMA
from support.server import Response

FINDING = {
    "path": "a.py",
    "line": 2,
    "quote": "return items[len(items)]",
    "title": "last() reads past the end",
    "detail": "Any list raises IndexError.",
    "severity": "high",
    "fix": None,
}
REVIEW = {"findings": [FINDING], "cleared": []}


def seat(environ=None, **settings):
    """The reviewer for one [seats.NAME] table, in the test's environment plus `environ`."""
    return make_model("seat", {"seat": SeatSettings(**settings)}, os.environ | (environ or {}))


def request(body="the change", change=None):
    return Request(instructions="Find defects.", body=body, schema=REVIEW_SCHEMA, change=change)


def ask(reviewer, body="the change", change=None, seconds=120):
    return asyncio.run(asyncio.wait_for(reviewer.ask(request(body, change)), seconds))


def anthropic_message(text, stop_reason="end_turn"):
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": text}],
        "stop_reason": stop_reason,
        "usage": {"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 100},
    }


def gemini_response(text, finish_reason="STOP"):
    parts = [{"text": "Hm.", "thought": True}, {"text": text}]
    return {
        "candidates": [
            {"content": {"role": "model", "parts": parts}, "finishReason": finish_reason}
        ],
        "usageMetadata": {
            "promptTokenCount": 1000,
            "cachedContentTokenCount": 400,
            "candidatesTokenCount": 70,
            "thoughtsTokenCount": 30,
        },
    }


def streamed(received, text):
    """The text as a stream in the format that was asked for: 1,000 tokens in and 100 out.

    It comes as a tool call if the request has a tool for structured output.
    """
    if ":streamGenerateContent" in received.path:
        events = [gemini_response(text)]
    elif "/messages" in received.path:
        events = _anthropic_events(text, b'"StructuredOutput"' in received.body)
    elif "/responses" in received.path:
        events = _responses_events(text)
    else:
        events = _chat_events(text, b'"structured_output"' in received.body)
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in events
    ]
    return Response("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def _anthropic_events(text, as_tool):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if as_tool:
        block = {"type": "tool_use", "id": "toolu_1", "name": "StructuredOutput", "input": {}}
        delta = {"type": "input_json_delta", "partial_json": text}
    stop = {"stop_reason": "tool_use" if as_tool else "end_turn"}
    return [
        {"type": "message_start", "message": anthropic_message("", None) | {"content": []}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 100}},
        {"type": "message_stop"},
    ]


def _responses_events(text):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "content": content}
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 400},
        "output_tokens": 100,
        "output_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": 1100,
    }
    return [
        {"type": "response.created", "response": {"id": "resp_1"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "resp_1", "usage": usage}},
    ]


def _chat_events(text, as_tool):
    delta = {"role": "assistant", "content": text}
    if as_tool:
        function = {"name": "structured_output", "arguments": text}
        call = {"index": 0, "id": "call_1", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    usage = {
        "prompt_tokens": 1000,
        "prompt_tokens_details": {"cached_tokens": 400},
        "completion_tokens": 100,
        "completion_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": 1100,
    }
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if as_tool else "stop"}
    return [
        chunk | {"choices": [{"index": 0, "delta": delta}]},
        chunk | {"choices": [end], "usage": usage},
    ]
