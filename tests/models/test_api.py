import asyncio
import json
import time
from email.utils import formatdate

import pytest

from moot.models import http, retry
from moot.models.base import SeatError, Usage
from moot.models.retry import ask_with_retries
from moot.reviewers.replies import REVIEW_SCHEMA
from support.models import REVIEW, anthropic_message, ask, gemini_response, request, seat
from support.server import Response, chat_completion

KEY = "fake-key-for-tests"
TEXT = json.dumps(REVIEW)


@pytest.fixture
def seated(serve):
    """A seat whose server gives these responses in turn, and then repeats the last."""

    def make(*responses, model="openai:m", **settings):
        left = list(responses)
        server = serve(lambda _: left.pop(0) if left[1:] else left[0])
        settings = {"base_url": server.url, "api_key_env": "KEY", **settings}
        return seat({"KEY": KEY}, model=model, **settings), server.received

    return make


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retry, "FIRST_WAIT", 0.001)


def persist(reviewer, seconds=30):
    return asyncio.run(ask_with_retries(lambda: reviewer.ask(request()), seconds))


def failure(reviewer, body="the change"):
    with pytest.raises(SeatError) as caught:
        ask(reviewer, body)
    return caught.value


def test_openai_gets_a_strict_schema_and_only_what_reasoning_models_accept(seated):
    reviewer, received = seated(chat_completion(TEXT))
    answer = ask(reviewer)
    assert (answer.text, answer.usage) == (TEXT, Usage(input_tokens=1000, output_tokens=100))
    assert received[0].path == "/chat/completions"
    assert received[0].headers["authorization"] == f"Bearer {KEY}"
    assert received[0].json == {
        "model": "m",
        "messages": [
            {"role": "system", "content": "Find defects."},
            {"role": "user", "content": "the change"},
        ],
        "max_completion_tokens": 32_000,
        "stream": True,
        "stream_options": {"include_usage": True},
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": REVIEW_SCHEMA},
        },
    }


def test_anthropic_adds_cached_tokens_and_keeps_the_schema_beside_an_option(seated):
    options = {"output_config": {"effort": "high"}}
    reviewer, received = seated(anthropic_message(TEXT), model="anthropic:m", options=options)
    answer = ask(reviewer)
    assert answer.text == TEXT
    assert answer.usage == Usage(input_tokens=1000, cached_tokens=400, output_tokens=100)
    assert (received[0].path, received[0].headers["x-api-key"]) == ("/v1/messages", KEY)
    assert received[0].json["output_config"] == {
        "format": {"type": "json_schema", "schema": REVIEW_SCHEMA},
        "effort": "high",
    }


def test_gemini_leaves_thoughts_out_of_the_text_but_not_out_of_the_bill(seated):
    reviewer, received = seated(gemini_response(TEXT), model="gemini:models/m")
    answer = ask(reviewer)
    assert answer.text == TEXT
    assert answer.usage == Usage(input_tokens=1000, cached_tokens=400, output_tokens=100)
    assert received[0].path == "/v1beta/models/m:streamGenerateContent?alt=sse"
    assert received[0].headers["x-goog-api-key"] == KEY
    assert received[0].json["generationConfig"]["responseJsonSchema"] == REVIEW_SCHEMA


def test_deepseek_gets_json_mode_and_the_schema_in_words(seated):
    reviewer, received = seated(chat_completion(TEXT), model="deepseek:m")
    ask(reviewer)
    assert received[0].json["response_format"] == {"type": "json_object"}
    assert '"additionalProperties"' in received[0].json["messages"][0]["content"]


def test_chunked_content_and_reasoning_that_only_the_total_counts(seated):
    reply = chat_completion("")
    thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]}
    reply["choices"][0]["message"]["content"] = [thinking, {"type": "text", "text": TEXT}]
    reply["usage"]["total_tokens"] = 1500
    answer = ask(seated(reply)[0])
    assert (answer.text, answer.usage.output_tokens) == (TEXT, 500)


@pytest.mark.parametrize(
    ("model", "reply", "message"),
    [
        ("openai:m", chat_completion(TEXT, "length"), "cut off.*max_output_tokens"),
        ("openai:m", chat_completion(TEXT, "content_filter"), "refused.*content_filter"),
        ("openai:m", chat_completion(None, refusal="No."), "refused"),
        ("openai:m", chat_completion("  "), "empty"),
        ("mistral:m", chat_completion(TEXT, "model_length"), "cut off"),
        ("anthropic:m", anthropic_message(TEXT, "max_tokens"), "cut off"),
        ("anthropic:m", anthropic_message(TEXT, "refusal"), "refused"),
        ("anthropic:m", anthropic_message(TEXT, "schema_enforcement_failed"), "fit the schema"),
        ("gemini:m", gemini_response(TEXT, "MAX_TOKENS"), "cut off"),
        ("gemini:m", gemini_response(TEXT, "RECITATION"), "RECITATION"),
    ],
)
def test_a_reply_that_is_not_whole_fails_and_is_still_billed(seated, model, reply, message):
    with pytest.raises(SeatError, match=message) as caught:
        ask(seated(reply, model=model)[0])
    assert caught.value.usage.input_tokens == 1000


@pytest.mark.parametrize("model", ["openai:m", "anthropic:m", "gemini:m"])
@pytest.mark.parametrize("body", [b"", b"<html>", b"\xff", [], {}, {"choices": []}])
def test_a_body_that_is_no_reply_fails(seated, model, body):
    assert failure(seated(body, model=model)[0]).usage is None


@pytest.mark.parametrize(
    ("status", "said", "cure"),
    [
        (401, f"Wrong key: {KEY[:8]}***", "check KEY"),
        (400, f"API key {KEY} not valid", "check KEY"),
        (404, "No such model", "check the model's name"),
        (400, "This model's maximum context length is 8192", "set the seat's window"),
        (400, "max_tokens is too large: 16000", "lower the seat's max_output_tokens"),
        (429, "insufficient_quota", "credit"),
        (307, "Moved", "base URL"),
    ],
)
def test_a_lasting_error_is_tried_once_and_names_its_cure_but_no_key(seated, status, said, cure):
    response = Response({"error": {"message": said}}, status, {"Location": "/elsewhere"})
    reviewer, received = seated(response, max_output_tokens=16_000)
    with pytest.raises(SeatError, match=f"HTTP {status}.*{cure}") as caught:
        persist(reviewer)
    assert KEY[:8] not in str(caught.value)
    assert (len(received), caught.value.usage) == (1, Usage())


def test_passing_errors_are_retried(seated):
    inside_a_200 = {"error": {"code": 502, "message": "Provider returned error"}}
    reviewer, received = seated(
        Response(status=429), Response(status=529), inside_a_200, chat_completion(TEXT)
    )
    assert persist(reviewer).text == TEXT
    assert len(received) == 4


def test_retries_end(seated):
    reviewer, received = seated(Response(b"<html>down</html>", 503))
    with pytest.raises(SeatError, match=r"HTTP 503: Service Unavailable \(tried 4 times\)"):
        persist(reviewer)
    assert len(received) == retry.ATTEMPTS


@pytest.mark.parametrize(
    ("headers", "body", "seconds"),
    [
        ({"Retry-After": "7"}, {}, 7),
        ({"Retry-After": "7", "retry-after-ms": "6500"}, {}, 6.5),
        ({"Retry-After": "Thu, 01 Jan 1970 00:00:00 GMT"}, {}, 0),
        ({}, {"error": {"details": [{"retryDelay": "12s"}]}}, 12),
        ({"Retry-After": "nan"}, {}, None),
        ({"Retry-After": "-1"}, {}, None),
    ],
)
def test_each_way_to_say_when_to_come_back(seated, headers, body, seconds):
    assert failure(seated(Response(body, 429, headers))[0]).retry_after == seconds


def test_the_wait_is_honoured(seated):
    reviewer, _ = seated(Response({}, 429, {"retry-after-ms": 150}), chat_completion(TEXT))
    started = time.monotonic()
    persist(reviewer)
    assert time.monotonic() - started >= 0.15


def test_a_wait_past_the_deadline_fails_at_once(seated):
    in_an_hour = formatdate(time.time() + 3600, usegmt=True)
    reviewer, received = seated(Response({}, 429, {"Retry-After": in_an_hour}))
    with pytest.raises(SeatError, match="would pass the time-out"):
        persist(reviewer, seconds=600)
    assert len(received) == 1


def test_a_hanging_server_times_out(serve):
    server = serve(lambda _: server.closing.wait())
    with pytest.raises(SeatError, match=r"no reply within 0\.1 s"):
        persist(seat(model="vllm:m", base_url=server.url), seconds=0.1)


def test_a_dead_local_server_fails_at_once_and_costs_nothing(serve):
    server = serve(lambda _: {})
    server.close()
    error = failure(seat(model="vllm:m", base_url=server.url))
    assert "start the server" in str(error)
    assert (error.retry, error.usage) == (False, Usage())


def test_a_connection_that_breaks_is_retried_and_its_cost_is_unknown(seated):
    error = failure(seated(Response(b"{", headers={"Content-Length": 99}))[0])
    assert (error.retry, error.usage) == (True, None)


def test_a_model_that_takes_no_schema_is_asked_in_words_from_then_on(seated):
    refusal = Response({"error": {"message": "response_format is not supported"}}, 400)
    reviewer, received = seated(refusal, chat_completion(TEXT))
    persist(reviewer)
    persist(reviewer)
    assert ["response_format" in call.json for call in received] == [True, False, False]
    assert "JSON Schema" in received[2].json["messages"][0]["content"]


def test_a_reply_is_bounded(seated, monkeypatch):
    monkeypatch.setattr(http, "MAX_REPLY_BYTES", 1000)
    assert "more than" in str(failure(seated(chat_completion("x" * 2000))[0]))


def test_code_for_this_machine_goes_to_no_proxy(seated, serve, monkeypatch):
    proxy = serve(lambda _: {})
    monkeypatch.setenv("HTTP_PROXY", proxy.url)
    ask(seated(chat_completion(TEXT))[0])
    assert not proxy.received


@pytest.mark.parametrize(
    ("window", "words", "whole"),
    [
        (4096, 500, True),
        (1000, 500, False),
        (1050, 500, False),
        (2000, 500, False),
        (0, 999, False),
    ],
    ids=["fits", "cut", "shifted", "halved", "fewer tokens than words"],
)
def test_ollama_cutting_the_brief_is_a_failure_under_any_name(serve, window, words, whole):
    reply = chat_completion({"findings": []}) | {"system_fingerprint": "fp_ollama"}
    running = {"models": [{"name": "m:latest", "context_length": window}]} if window else b"404"
    server = serve(lambda received: running if received.path == "/api/ps" else reply)
    reviewer = seat(model="openai:m", base_url=f"{server.url}/v1")
    if whole:
        assert ask(reviewer, "word " * words).text
    else:
        assert "OLLAMA_CONTEXT_LENGTH" in str(failure(reviewer, "word " * words))


def test_a_file_name_that_is_not_text_is_still_sent(seated):
    reviewer, received = seated(chat_completion(TEXT))
    ask(reviewer, "caf\udce9.py")
    assert received[0].json["messages"][1]["content"] == "caf?.py"
