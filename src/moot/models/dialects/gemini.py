"""The Gemini API's generateContent."""

from typing import Any
from urllib.parse import quote

import msgspec
from msgspec import Struct, field

from moot.models.base import Count, Request, Usage
from moot.models.dialects import CUT_OFF, Call, Reply
from moot.models.settings import SeatSettings

_STOPS = {"STOP": None, "MAX_TOKENS": CUT_OFF}


class _Part(Struct):
    text: str = ""
    thought: bool = False


class _Content(Struct):
    parts: tuple[_Part, ...] = ()


class _Candidate(Struct, rename="camel"):
    content: _Content = field(default_factory=_Content)
    finish_reason: str = "unfinished"


class _Feedback(Struct, rename="camel"):
    block_reason: str = "no candidate"


class _Usage(Struct, rename="camel"):
    prompt_token_count: Count = 0
    cached_content_token_count: Count = 0
    candidates_token_count: Count = 0
    thoughts_token_count: Count = 0


class _Response(Struct, rename="camel"):
    candidates: tuple[_Candidate, ...] = ()
    prompt_feedback: _Feedback = field(default_factory=_Feedback)
    usage_metadata: _Usage | None = None


def headers(key: str, variable: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def write(request: Request, settings: SeatSettings, enforce: bool) -> Call:
    config: dict[str, Any] = {"maxOutputTokens": settings.max_output_tokens}
    if enforce:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    body = {
        "systemInstruction": {"parts": [{"text": request.instructions}]},
        "contents": [{"role": "user", "parts": [{"text": request.body}]}],
        "generationConfig": config,
    }
    model = quote(settings.model_name.removeprefix("models/"), safe="")
    return Call(f"/v1beta/models/{model}:generateContent", body)


def read(data: bytes) -> Reply:
    response = msgspec.json.decode(data, type=_Response)
    usage = None
    if counts := response.usage_metadata:
        usage = Usage(
            input_tokens=counts.prompt_token_count,
            cached_tokens=counts.cached_content_token_count,
            output_tokens=counts.candidates_token_count + counts.thoughts_token_count,
        )
    if not response.candidates:
        return Reply("", usage, response.prompt_feedback.block_reason)
    candidate = response.candidates[0]
    text = "".join(part.text for part in candidate.content.parts if not part.thought)
    return Reply(text, usage, _STOPS.get(candidate.finish_reason, candidate.finish_reason))
