"""A model that calls tools, scripted in each vendor's format, whole or streamed in small pieces."""

import asyncio
import json

from msgspec.structs import replace

from moot.models.base import Tool, ToolResult
from moot.models.client import Client
from support.models import request
from support.server import Response, chat_completion

DIALECTS = {
    "chat": {"model": "openai:m"},
    "responses": {"model": "openai:m", "dialect": "responses"},
    "anthropic": {"model": "anthropic:m"},
    "gemini": {"model": "gemini:m"},
}
SIGNATURE = "c2lnbmVkIHRob3VnaHQh"
THOUGHT = "Let me think."


class Files:
    """A toolbox that reads from a dict."""

    tools = (
        Tool(
            "read",
            "Read a file.",
            {
                "type": "object",
                "properties": {"path": {"type": "string"}, "start": {"type": "integer"}},
                "required": ["path"],
            },
        ),
    )

    def __init__(self, **files):
        self.files = files
        self.asked = []

    async def call(self, name, arguments):
        try:
            path = (json.loads(arguments) if isinstance(arguments, str) else arguments)["path"]
            self.asked.append(path)
            return ToolResult(self.files[path])
        except (ValueError, KeyError):
            return ToolResult("No such file.", failed=True)


def converse(model, toolbox=None, body="the change", budget=None, seconds=120):
    client = model if isinstance(model, Client) else Client(model, seconds, budget)
    return asyncio.run(client.converse(replace(request(body), toolbox=toolbox)))


def dialect_of(received):
    if "enerateContent" in received.path:
        return "gemini"
    return {"messages": "anthropic", "responses": "responses", "completions": "chat"}[
        received.path.partition("?")[0].rpartition("/")[2]
    ]


def may_call(received):
    body = received.json
    forbidden = body.get("tool_choice") in ("none", {"type": "none"}) or "toolConfig" in body
    return "tools" in body and not forbidden


def has_results(received):
    signs = (b'"tool_call_id"', b'"function_call_output"', b'"tool_result"', b'"functionResponse"')
    return any(sign in received.body for sign in signs)


def reply(received, text="", calls=(), read=None, stream=None):
    """`calls` are (name, arguments). It counts `read` tokens in, by default honestly."""
    whole, events = _FORMATS[dialect_of(received)]
    calls = [(f"call_{len(received.body)}_{n}", *call) for n, call in enumerate(calls)]
    body = whole(text, calls, len(received.body) // 3 if read is None else read)
    if stream is None:
        stream = received.json.get("stream") or ":stream" in received.path
    return event_stream(events(body)) if stream else body


def event_stream(events):
    lines = [
        (f"event: {it['type']}\n" if "type" in it else "")
        + f"data: {it if isinstance(it, str) else json.dumps(it)}\n\n"
        for it in events
    ]
    return Response("".join(lines).encode(), headers={"Content-Type": "text/event-stream"})


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


def _chat(text, calls, read):
    details = [{"type": "reasoning.text", "index": 0, "text": THOUGHT, "signature": SIGNATURE}]
    message = {"reasoning_content": THOUGHT, "reasoning_details": details}
    if calls:
        message["tool_calls"] = [
            {"id": key, "type": "function", "function": {"name": name, "arguments": json.dumps(it)}}
            for key, name, it in calls
        ]
    usage = {"prompt_tokens": read, "completion_tokens": 100, "total_tokens": read + 100}
    reason = "tool_calls" if calls else "stop"
    return chat_completion(text or None, reason, **message) | {"usage": usage}


def _chat_events(body):
    (choice,) = body["choices"]
    message = choice["message"]
    detail = {"type": "reasoning.text", "index": 0}
    deltas = [
        {"role": "assistant", "reasoning_content": it, "reasoning_details": [detail | {"text": it}]}
        for it in _halves(THOUGHT)
    ]
    deltas.append({"reasoning_details": [detail | {"signature": SIGNATURE}]})
    deltas += [{"content": it} for it in _halves(message["content"] or "") if it]
    for index, call in enumerate(message.get("tool_calls", ())):
        start, end = _halves(call["function"]["arguments"])
        first = call | {"index": index, "function": call["function"] | {"arguments": start}}
        rest = {"index": index, "function": {"arguments": end}}
        deltas += [{"tool_calls": [first]}, {"tool_calls": [rest]}]
    chunk = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    end = {"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}
    return [
        *(chunk | {"choices": [{"index": 0, "delta": delta}]} for delta in deltas),
        chunk | {"choices": [end]},
        chunk | {"choices": [], "usage": body["usage"]},
        "[DONE]",
    ]


def _responses(text, calls, read):
    output = [{"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": SIGNATURE}]
    if text:
        content = [{"type": "output_text", "text": text, "annotations": []}]
        message = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
        phase = "commentary" if calls else "final_answer"
        output.append(message | {"content": content, "phase": phase})
    for key, whole_name, arguments in calls:
        namespace, _, name = whole_name.rpartition("/")
        call = {"type": "function_call", "call_id": key, "name": name}
        output.append(call | {"arguments": json.dumps(arguments)})
        output[-1] |= {"namespace": namespace} if namespace else {}
    usage = {
        "input_tokens": read,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": 100,
        "output_tokens_details": {"reasoning_tokens": 30},
        "total_tokens": read + 100,
    }
    return {"id": "resp_1", "status": "completed", "output": output, "usage": usage, "error": None}


def _responses_events(body):
    events = [{"type": "response.created", "response": {"id": "resp_1"}}]
    for item in body["output"]:
        for part in item.get("content", ()):
            pieces = _halves(part["text"])
            events.append({"type": "response.output_item.added", "item": item | {"content": []}})
            events += [{"type": "response.output_text.delta", "delta": it} for it in pieces]
        events.append({"type": "response.output_item.done", "item": item})
    return [*events, {"type": "response.completed", "response": body}]


def _anthropic(text, calls, read):
    content = [{"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}]
    content += [{"type": "text", "text": text}] if text else []
    content += [{"type": "tool_use", "id": key, "name": n, "input": it} for key, n, it in calls]
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": "claude-sonnet-4-5",
        "content": content,
        "stop_reason": "tool_use" if calls else "end_turn",
        "usage": {"input_tokens": read, "output_tokens": 100},
    }


def _anthropic_events(body):
    usage = body["usage"] | {"output_tokens": 1}
    start = body | {"content": [], "stop_reason": None, "usage": usage}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(body["content"]):
        kind = block["type"]
        if kind == "tool_use":
            empty, pieces = block | {"input": {}}, _halves(json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": it} for it in pieces]
        else:
            empty = dict.fromkeys(block, "") | {"type": kind}
            deltas = [{"type": f"{kind}_delta", kind: it} for it in _halves(block[kind])]
        if kind == "thinking":
            deltas.append({"type": "signature_delta", "signature": SIGNATURE})
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": it} for it in deltas]
        events.append({"type": "content_block_stop", "index": index})
    stop = {"stop_reason": body["stop_reason"]}
    end = {"type": "message_delta", "delta": stop, "usage": {"output_tokens": 100}}
    return [*events, end, {"type": "message_stop"}]


def _gemini(text, calls, read):
    parts = [{"text": it} for it in _halves(text) if it]
    parts += [{"functionCall": {"id": key, "name": name, "args": it}} for key, name, it in calls]
    parts[-len(calls) or -1]["thoughtSignature"] = SIGNATURE
    return {
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": read, "candidatesTokenCount": 100},
    }


def _gemini_events(body):
    (candidate,) = body["candidates"]
    *start, end = ({"role": "model", "parts": [part]} for part in candidate["content"]["parts"])
    return [
        *({"candidates": [{"content": content}]} for content in start),
        body | {"candidates": [candidate | {"content": end}]},
    ]


_FORMATS = {
    "chat": (_chat, _chat_events),
    "responses": (_responses, _responses_events),
    "anthropic": (_anthropic, _anthropic_events),
    "gemini": (_gemini, _gemini_events),
}
