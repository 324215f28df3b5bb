"""Requests and scripted replies, against the vendors' SDKs. Run through .ci/external/sdks.sh."""

import json
from collections.abc import Iterator

import anthropic
import openai
import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming
from google import genai
from google.genai import types
from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsStreaming
from pydantic import BaseModel, TypeAdapter, ValidationError

from moot.models import client
from support.dialects import DIALECTS, Files, converse, has_results, may_call, reply
from support.models import FINDING, REVIEW, ask, seat


class GenerateContentRequest(BaseModel):
    """The SDK has a type for each field, but none for the whole."""

    contents: list[types.Content]
    systemInstruction: types.Content
    generationConfig: types.GenerationConfig
    tools: list[types.Tool] = []
    toolConfig: types.ToolConfig | None = None


TYPES = {
    "chat": TypeAdapter(CompletionCreateParamsStreaming),
    "responses": TypeAdapter(ResponseCreateParamsStreaming),
    "anthropic": TypeAdapter(MessageCreateParamsStreaming),
    "gemini": TypeAdapter(GenerateContentRequest),
}
CALLS = [("read", {"path": "a"}), ("read", {"path": "b"})]


def check(dialect, body):
    def drain(value):  # pydantic checks an Iterable only as it is read
        if isinstance(value, dict | list | Iterator):
            for item in value.values() if isinstance(value, dict) else value:
                drain(item)

    for message in body["messages"] if dialect == "chat" else ():
        # Other vendors' fields, which go back only to a server that sent them.
        message.pop("reasoning_content", None)
        message.pop("reasoning_details", None)
    drain(TYPES[dialect].validate_python(body, extra="forbid"))


def insatiable(received):
    if may_call(received):
        return reply(received, "Checking.", CALLS)
    return reply(received, json.dumps(REVIEW))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_request_of_a_conversation_has_the_vendors_type(dialect, serve, monkeypatch):
    monkeypatch.setattr(client, "MAX_TURNS", 3)
    server = serve(insatiable)
    model = seat(**DIALECTS[dialect], base_url=server.url)
    ask(model)
    converse(model, Files(a="x"))
    assert len(server.received) == 4
    for received in server.received:
        check(dialect, received.json)
    misspelt = server.received[-1].body
    for right in (b'"tool_call_id"', b'"call_id"', b'"tool_use_id"', b'"functionResponse"'):
        misspelt = misspelt.replace(right, b'"wrong"')
    with pytest.raises(ValidationError):
        check(dialect, json.loads(misspelt))


@pytest.mark.parametrize("dialect", DIALECTS)
def test_so_has_every_request_of_a_review(dialect, cli, repo, serve, tmp_path):
    def script(received):
        if has_results(received):
            return reply(received, json.dumps(REVIEW))
        return reply(received, calls=[("search", {"pattern": "MOST"}), ("list", {})])

    server = serve(script)
    repo.commit({"a.py": "def last(items):\n    return items[-1]\n", "limits.py": "MOST = 731\n"})
    repo.write({"a.py": "def last(items):\n    return items[len(items)]\n"})
    table = DIALECTS[dialect] | {"base_url": server.url}
    lines = [f'{key} = "{value}"' for key, value in table.items()]
    (settings := tmp_path / "seats.toml").write_text("\n".join(["[seats.m]", *lines]))

    result = cli("review", "--config", settings, "-m", "m", "--format", "json")

    assert (result.code, result.json["issues"][0]["title"]) == (1, FINDING["title"])
    assert [b"MOST = 731" in received.body for received in server.received] == [False, True]
    for received in server.received:
        check(dialect, received.json)


def calls_by_sdk(dialect, url):
    said = [{"role": "user", "content": "?"}]
    if dialect == "anthropic":
        messages = anthropic.Anthropic(api_key="fake", base_url=url).messages
        with messages.stream(model="m", max_tokens=9, messages=said) as stream:
            return [(it.name, it.input) for it in stream.get_final_message().content[2:]]
    if dialect == "gemini":
        google = genai.Client(api_key="fake", http_options={"base_url": url})
        chunks = google.models.generate_content_stream(model="m", contents="?")
        return [(it.name, it.args) for chunk in chunks for it in chunk.function_calls or ()]
    api = openai.OpenAI(api_key="fake", base_url=url)
    if dialect == "chat":
        with api.chat.completions.stream(model="m", messages=said) as stream:
            message = stream.get_final_completion().choices[0].message
        calls = [it.function for it in message.tool_calls]
    else:
        *_, end = api.responses.create(model="m", input=said, stream=True)
        calls = end.response.output[2:]
    return [(it.name, json.loads(it.arguments)) for it in calls]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_vendor_reads_our_scripted_streams_as_we_do(dialect, serve):
    server = serve(lambda received: reply(received, "Checking.", CALLS))
    assert calls_by_sdk(dialect, server.url) == CALLS
