"""OpenAI's chat completions, and the many servers that copy them."""

import json
from collections.abc import Set
from secrets import token_hex
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, structs

from moot.models.base import ANSWER_NOW, Answer, Count, Request, ToolCall, Usage
from moot.models.dialects import CUT_OFF, UNFINISHED, Call, Json, Reply, make_call, offered_tools
from moot.models.dialects.deltas import assemble
from moot.models.settings import SeatSettings

# OpenAI's reasoning models refuse `max_tokens`; several other servers ignore its successor.
_NEW_LIMIT = ("openai", "groq", "xai")
_WHOLE = (None, "", "stop", "eos", "eos_token", "end_turn", "tool_calls", "tool_use")
_ESSENTIAL = {"role", "content", "tool_calls"}


class _Chunk(Struct):
    text: str = ""


class _Function(Struct):
    name: str = ""
    arguments: str | Json | None = None


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _Message(Struct):
    content: str | list[_Chunk] | None = None
    """Mistral's reasoning models send chunks, of which only the answer's have `text`."""
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: Json
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class _CostDetails(Struct):
    upstream_inference_cost: float | None = None


class _Usage(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None
    prompt_tokens_details: _PromptDetails | None = None
    prompt_cache_hit_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cost: Any = None
    is_byok: bool | None = None
    cost_details: _CostDetails | None = None

    def usage(self) -> Usage | None:
        if not self.prompt_tokens or self.completion_tokens is None:
            return None
        details = self.prompt_tokens_details or _PromptDetails()
        read = details.cached_tokens or self.prompt_cache_hit_tokens or self.cache_read_input_tokens
        written = details.cache_write_tokens or self.cache_creation_input_tokens
        # xAI counts reasoning in the total alone.
        output = max(self.completion_tokens, (self.total_tokens or 0) - self.prompt_tokens)
        return Usage(self.prompt_tokens, output, read or 0, written or 0)

    def charge(self) -> float | None:
        """OpenRouter's, and with a key of one's own, its provider's too."""
        if not isinstance(self.cost, int | float) or not self.cost >= 0:
            return None
        upstream = self.is_byok and self.cost_details and self.cost_details.upstream_inference_cost
        return self.cost + (upstream or 0.0)


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


def headers(key: str, variable: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def write(request: Request, settings: SeatSettings, without: Set[str]) -> Call:
    prefers_new = settings.kind in _NEW_LIMIT or "max_tokens" in without
    new = prefers_new and "max_completion_tokens" not in without
    limit = "max_completion_tokens" if new else "max_tokens"
    # Beside a schema, vLLM silently calls no tool and Groq refuses.
    enforce = "schema" not in without and (request.last or not request.toolbox)
    if request.toolbox or not enforce:
        request = request.with_schema_in_words()
    # No temperature: reasoning models refuse any but their own.
    body: Json = {
        "model": settings.model_name,
        "messages": _messages(request, without),
        limit: settings.max_output_tokens,
    }
    if "stream" not in without:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if tools := offered_tools(request, without):
        body["tools"] = [{"type": "function", "function": structs.asdict(tool)} for tool in tools]
        if request.last:
            body["tool_choice"] = "none"
        elif settings.kind == "openrouter" and settings.model_name.startswith("anthropic/"):
            body["cache_control"] = {"type": "ephemeral"}  # the others cache unasked
    if enforce:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif settings.kind in ("deepseek", "groq") and "tools" not in body:
        body["response_format"] = {"type": "json_object"}
    # A server may even refuse a field of its own reply.
    own = {key for turn in request.turns for key in turn.answer.echo[0]} - _ESSENTIAL
    optional = [limit, *sorted(own), *(["schema"] if enforce else [])]
    return make_call("/chat/completions", body, settings.options, without, optional)


def _messages(request: Request, without: Set[str]) -> list[Json]:
    messages: list[Json] = [
        {"role": "system", "content": request.instructions},
        {"role": "user", "content": request.body},
    ]
    for turn in request.turns:
        (said,) = turn.answer.echo
        messages.append({key: said[key] for key in said if key not in without})
        messages += [
            {"role": "tool", "tool_call_id": call.id, "content": result.text}
            for call, result in turn.pairs
        ]
    if request.last:
        messages.append({"role": "user", "content": ANSWER_NOW})
    return messages


def join(events: list[Json]) -> Json:
    whole = {key: value for event in events for key, value in event.items() if value}
    choices = [it for event in events for it in event.get("choices") or () if not it.get("index")]
    message = assemble([{}, *(it.get("delta") or it.get("message") or {} for it in choices)])
    reasons = [it["finish_reason"] for it in choices if it.get("finish_reason")]
    reason = reasons[-1] if reasons else None if "done" in whole else UNFINISHED
    return whole | {"choices": [{"message": message, "finish_reason": reason}]}


def read(body: Json) -> Reply:
    completion = msgspec.convert(body, _Completion, strict=False)
    choice, counts = completion.choices[0], completion.usage or _Usage()
    message = msgspec.convert(choice.message, _Message, strict=False)
    content = message.content or ""
    text = content if isinstance(content, str) else "".join(chunk.text for chunk in content)
    # Some servers give no ids, and Mistral's models take only nine letters or digits.
    calls = tuple(
        ToolCall(call.id or token_hex(5)[:9], call.function.name, call.function.arguments or "{}")
        for call in message.tool_calls or ()
    )
    echo = {key: value for key, value in choice.message.items() if value is not None}
    echo["tool_calls"] = list(map(_echo, calls, echo.get("tool_calls", ())))
    echo = {"role": "assistant", "content": ""} | echo
    answer = Answer(text, counts.usage(), counts.charge(), calls, (echo,))
    if message.refusal:
        return Reply(answer, "refusal", message.refusal)
    reason = CUT_OFF if choice.finish_reason == "model_length" else choice.finish_reason
    stopped = None if reason in _WHOLE else reason
    return Reply(answer, stopped, from_ollama=completion.system_fingerprint == "fp_ollama")


def _echo(call: ToolCall, original: Json) -> Json:
    """Servers parse the arguments in a history, and refuse the request if they can't."""
    arguments = call.arguments if isinstance(call.arguments, str) else json.dumps(call.arguments)
    try:
        msgspec.json.decode(arguments, type=dict)
    except ValueError:
        arguments = "{}"
    function = original["function"] | {"arguments": arguments}
    kept = {key: value for key, value in original.items() if key != "index"}
    return kept | {"id": call.id, "type": "function", "function": function}
