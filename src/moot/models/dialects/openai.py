"""OpenAI's chat completions, and the many servers that copy them."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from moot.models.base import Count, Request, Usage
from moot.models.dialects import CUT_OFF, Call, Reply
from moot.models.settings import SeatSettings

# OpenAI's reasoning models refuse `max_tokens`; several other servers ignore its successor.
_NEW_LIMIT = ("openai", "groq", "xai")
_WHOLE = (None, "", "stop", "eos", "eos_token", "end_turn")


class _Chunk(Struct):
    text: str = ""


class _Message(Struct):
    content: str | list[_Chunk] | None = None
    """Mistral's reasoning models send chunks, of which only the answer's have `text`."""
    refusal: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _PromptDetails(Struct):
    cached_tokens: Count | None = None


class _Usage(Struct):
    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    total_tokens: Count | None = None
    prompt_tokens_details: _PromptDetails | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Usage | None = None
    system_fingerprint: str | None = None


def headers(key: str, variable: str | None) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


def write(request: Request, settings: SeatSettings, enforce: bool) -> Call:
    limit = "max_completion_tokens" if settings.kind in _NEW_LIMIT else "max_tokens"
    # No temperature: reasoning models refuse any but their own.
    body: dict[str, Any] = {
        "model": settings.model_name,
        "messages": [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": request.body},
        ],
        limit: settings.max_output_tokens,
    }
    if enforce:
        schema = {"name": "reply", "strict": True, "schema": request.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    elif settings.kind in ("deepseek", "groq"):
        body["response_format"] = {"type": "json_object"}
    return Call("/chat/completions", body)


def read(data: bytes) -> Reply:
    completion = msgspec.json.decode(data, type=_Completion, strict=False)
    choice = completion.choices[0]
    usage = _usage(completion.usage or _Usage())
    if choice.message.refusal:
        return Reply(choice.message.refusal, usage, "refusal")
    content = choice.message.content or ""
    text = content if isinstance(content, str) else "".join(chunk.text for chunk in content)
    reason = CUT_OFF if choice.finish_reason == "model_length" else choice.finish_reason
    stopped = None if reason in _WHOLE else reason
    return Reply(text, usage, stopped, completion.system_fingerprint == "fp_ollama")


def _usage(usage: _Usage) -> Usage | None:
    if not usage.prompt_tokens or usage.completion_tokens is None:
        return None
    details = usage.prompt_tokens_details or _PromptDetails()
    return Usage(
        input_tokens=usage.prompt_tokens,
        cached_tokens=details.cached_tokens or 0,
        # xAI counts reasoning in the total alone.
        output_tokens=max(usage.completion_tokens, (usage.total_tokens or 0) - usage.prompt_tokens),
    )
