"""The Gemini API's generateContent."""

from collections.abc import Set
from urllib.parse import quote

import msgspec
from msgspec import Struct, field

from moot.models.base import ANSWER_NOW, Answer, Count, Request, ToolCall, Usage
from moot.models.dialects import CUT_OFF, UNFINISHED, Call, Json, Reply, make_call, offered_tools
from moot.models.settings import SeatSettings

_STOPS = {"STOP": None, "MAX_TOKENS": CUT_OFF}


class _FunctionCall(Struct):
    name: str
    id: str = ""
    args: Json | None = None


class _Part(Struct, rename="camel"):
    text: str = ""
    thought: bool = False
    function_call: _FunctionCall | None = None


class _Content(Struct):
    parts: tuple[Json, ...] = ()


class _Candidate(Struct, rename="camel"):
    content: _Content = field(default_factory=_Content)
    finish_reason: str = UNFINISHED
    finish_message: str = ""


class _Feedback(Struct, rename="camel"):
    block_reason: str = "no candidate"


class _Usage(Struct, rename="camel"):
    prompt_token_count: Count = 0
    cached_content_token_count: Count = 0
    candidates_token_count: Count = 0
    thoughts_token_count: Count = 0

    def usage(self) -> Usage:
        output = self.candidates_token_count + self.thoughts_token_count
        return Usage(self.prompt_token_count, output, self.cached_content_token_count)


class _Response(Struct, rename="camel"):
    candidates: tuple[_Candidate, ...] = ()
    prompt_feedback: _Feedback = field(default_factory=_Feedback)
    usage_metadata: _Usage | None = None


def headers(key: str, variable: str | None) -> dict[str, str]:
    return {"x-goog-api-key": key} if key else {}


def write(request: Request, settings: SeatSettings, without: Set[str]) -> Call:
    config: Json = {"maxOutputTokens": settings.max_output_tokens}
    if "schema" in without:
        request = request.with_schema_in_words()
    else:
        config |= {"responseMimeType": "application/json", "responseJsonSchema": request.schema}
    body: Json = {
        "systemInstruction": {"parts": [{"text": request.instructions}]},
        "contents": _contents(request),
        "generationConfig": config,
    }
    if tools := offered_tools(request, without):
        declarations = [
            {"name": it.name, "description": it.description, "parametersJsonSchema": it.parameters}
            for it in tools
        ]
        body["tools"] = [{"functionDeclarations": declarations}]
        if request.last:
            body["toolConfig"] = {"functionCallingConfig": {"mode": "NONE"}}
    model = quote(settings.model_name.removeprefix("models/"), safe="")
    method = "generateContent" if "stream" in without else "streamGenerateContent?alt=sse"
    optional = ["schema", *(["tool_choice"] if "toolConfig" in body else [])]
    return make_call(f"/v1beta/models/{model}:{method}", body, settings.options, without, optional)


def _contents(request: Request) -> list[Json]:
    contents: list[Json] = [{"role": "user", "parts": [{"text": request.body}]}]
    for turn in request.turns:
        responses = [
            {"name": call.name, "response": {"error" if result.failed else "output": result.text}}
            | ({"id": call.id} if call.id else {})
            for call, result in turn.pairs
        ]
        contents.append({"role": "model", "parts": turn.answer.echo})
        contents.append({"role": "user", "parts": [{"functionResponse": it} for it in responses]})
    if request.last:
        contents.append({"role": "user", "parts": [{"text": ANSWER_NOW}]})
    return contents


def join(events: list[Json]) -> Json:
    whole: Json = {}
    candidate: Json = {}
    parts: list[Json] = []
    for event in events:
        whole |= event
        for piece in event.get("candidates", ())[:1]:
            candidate |= piece
            parts += piece.get("content", {}).get("parts", ())
    return whole | {"candidates": [candidate | {"content": {"parts": parts}}] if candidate else []}


def read(body: Json) -> Reply:
    response = msgspec.convert(body, _Response)
    usage = response.usage_metadata.usage() if response.usage_metadata else None
    if not response.candidates:
        return Reply(Answer("", usage), response.prompt_feedback.block_reason)
    candidate = response.candidates[0]
    parts = msgspec.convert(candidate.content.parts, list[_Part])
    calls = (part.function_call for part in parts if part.function_call)
    answer = Answer(
        "".join(part.text for part in parts if not part.thought),
        usage,
        calls=tuple(ToolCall(call.id, call.name, call.args or {}) for call in calls),
        # A stream ends with an empty part, which matters only if it has a signature.
        echo=tuple(part for part in candidate.content.parts if part != {"text": ""}),
    )
    reason = candidate.finish_reason
    return Reply(answer, _STOPS.get(reason, reason), candidate.finish_message)
