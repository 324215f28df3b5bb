"""Real servers refuse parameters, stream unasked, stop early and cut prompts."""

import json
from pathlib import Path

import pytest

from moot.errors import UsageError
from moot.models.base import SeatError, Usage
from moot.models.client import Client
from moot.models.prices import price_of, window_of
from support.dialects import DIALECTS, Files, converse, event_stream, has_results, may_call, reply
from support.models import REVIEW, anthropic_message, ask, request, seat
from support.server import Response, chat_completion

TEXT = json.dumps(REVIEW)
CODE = "".join(f"def f{n}(x):\n    return x * {n} + offset\n\n" for n in range(1_000))
KEYS = {f"{name}_API_KEY": "fake" for name in ("OPENAI", "XAI", "MISTRAL", "OPENROUTER")}
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def error(message, status=400, **more):
    return Response({"error": {"message": message, **more}}, status)


def looks_once(received, **how):
    calls = [("read", {"path": "a"})] if may_call(received) and not has_results(received) else []
    return reply(received, "" if calls else TEXT, calls, **how)


def failure(model, toolbox=None, body="the change"):
    with pytest.raises(SeatError) as caught:
        converse(model, toolbox, body)
    return caught.value


@pytest.mark.parametrize(
    "refusal",
    [
        error("registry.ollama.ai/library/m does not support tools"),
        error('"auto" tool choice requires --enable-auto-tool-choice to be set'),
        error("tools param requires --jinja flag", 500),
        error("No endpoints found that support tool use.", 404),
        error("Function calling is not enabled for this model"),
        Response(b"Bad Request", 400),
    ],
)
@each_dialect
def test_a_server_without_tools_gets_one_turn_from_then_on(seated, refusal, dialect):
    model, received = seated(lambda it: refusal if "tools" in it.json else reply(it, TEXT), dialect)
    assert not converse(model, Files()).had_tools
    before = len(received)
    assert converse(model, Files()).text == TEXT
    assert len(received) == before + 1


@pytest.mark.parametrize("supported", [True, False])
def test_llama_cpp_is_asked_whether_it_would_drop_the_tools(seated, supported):
    about = {"chat_template_caps": {"supports_tools": supported}}
    model, _ = seated(lambda it: looks_once(it) if it.body else about, model="llamacpp:m")
    assert converse(model, Files()).had_tools == supported


@pytest.mark.parametrize(
    "words",
    [
        lambda key: error(f"Unrecognized request argument supplied: {key}"),
        lambda key: error("Unsupported parameter.", param=key),
        lambda key: Response({"detail": [{"loc": ["body", key], "msg": "Extra", "input": 1}]}, 422),
        lambda key: error("Provider returned error", metadata={"raw": f'{{"error": "no {key}"}}'}),
    ],
)
@pytest.mark.parametrize(
    ("dialect", "keys"),
    [
        ("chat", ["stream_options"]),
        ("chat", ["max_completion_tokens", "stream_options", "stream", "reasoning_details"]),
        ("responses", ["include", "prompt_cache_key", "store"]),
        ("anthropic", ["cache_control", "output_config"]),
        ("gemini", ["responseMimeType"]),
    ],
)
def test_only_what_is_refused_is_given_up(seated, words, dialect, keys):
    def script(received):
        sent = [key for key in keys if f'"{key}":'.encode() in received.body]
        return words(sent[0]) if sent else looks_once(received)

    model, received = seated(script, dialect)
    assert converse(model, Files()).had_tools
    assert len(received) == 2 + len(keys)
    assert b"32000" in received[-1].body
    assert b"additionalProperties" in received[-1].body


def test_no_later_error_talks_a_seat_into_letting_its_code_be_stored(seated):
    advice = error("Item 'rs_1' not found. Try again with `store` set to true.", 404)
    model, received = seated(lambda it: advice if has_results(it) else looks_once(it), "responses")
    failure(model, Files())
    assert {it.json.get("store") for it in received} == {False}


def test_a_server_that_knows_only_the_newer_limit(seated):
    no = error("'max_tokens' is not supported with this model. Use 'max_completion_tokens'.")
    model, _ = seated(lambda it: no if "max_tokens" in it.json else reply(it, TEXT), model="vllm:m")
    assert converse(model).text == TEXT


@pytest.mark.parametrize(
    ("refusal", "most"),
    [
        (error("max_tokens is too large: 32000. This model supports at most 16384."), 16_000),
        (error("Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"), 8_000),
        (
            error("The maximum context length is 8192 (9 in the messages, 9 in the completion)"),
            4_000,
        ),
        (error("Request too large on tokens per minute (TPM): Limit 8000", 413), 4_000),
    ],
)
def test_the_default_limit_comes_down_to_what_the_server_allows(seated, refusal, most):
    def script(received):
        return refusal if received.json["max_completion_tokens"] > most else reply(received, TEXT)

    model, received = seated(script)
    converse(model)
    assert received[-1].json["max_completion_tokens"] == most
    model, received = seated(script, max_output_tokens=20_000)
    assert (failure(model).usage, len(received)) == (Usage(), 1)


@pytest.mark.parametrize(
    ("refusal", "cure"),
    [
        (error("Request too large on tokens per minute (TPM): Limit 8000", 413), "tier"),
        (error("This model is only supported in v1/responses", 404), 'dialect = "responses"'),
        (error("Unknown parameter: 'seed'."), "check seed in the seat's options"),
        (error("Provider returned error", metadata={"raw": "Quota is used up"}), "Quota is used"),
    ],
)
def test_a_lasting_refusal_names_its_cause(seated, refusal, cure):
    assert cure in str(failure(seated(lambda _: refusal, options={"seed": 1})[0]))


@pytest.mark.parametrize(
    "slip",
    [error("x.map is not a function", 500), error("Failed to call a tool", code="tool_use_failed")],
)
def test_a_passing_error_costs_no_tools(seated, slip):
    slips = [slip]
    model, _ = seated(lambda it: slips.pop() if slips else looks_once(it))
    assert converse(model, Files()).had_tools


@pytest.mark.parametrize(
    "saved",
    [
        lambda data: data.replace(b"\n", b"\r\n"),
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b": waiting\n\ndata: ping\n\n" + data.rstrip(),
        lambda data: data.replace(b"data: ", b"data:"),
    ],
)
@each_dialect
def test_a_stream_is_read_however_it_is_framed_or_declared(seated, dialect, saved):
    model, _ = seated(lambda it: saved(reply(it, TEXT, stream=True).body), dialect)
    assert ask(model).text == TEXT


@pytest.mark.parametrize("left_open", [True, False])
def test_a_stream_ends_at_its_last_event_whatever_its_connection_does(serve, left_open):
    def script(received):
        return Response(reply(received, TEXT).body, headers={"Content-Length": 10**6})

    server = serve(script)
    server.keep_alive = left_open
    assert ask(seat(model="openai:m", base_url=server.url), seconds=20).text == TEXT


@pytest.mark.parametrize("broken", [False, True])
@each_dialect
def test_a_stream_that_ends_early_is_no_reply_but_its_words_are_kept(seated, dialect, broken):
    def script(received):
        data = reply(received, "Line 2 overflows. SECOND HALF is lost").body
        start = data[: data.index(b"SECOND")]
        return Response(start, headers={"Content-Length": len(data if broken else start)})

    model, received = seated(script, dialect)
    caught = failure(model)
    assert (caught.said.strip(), caught.usage, len(received)) == ("Line 2 overflows.", None, 4)


def test_a_stream_that_times_out_keeps_its_words_too(serve):
    begun = event_stream([{"choices": [{"delta": {"content": "Line 2 overflows."}}]}]).body
    server = serve(lambda _: Response(begun, headers={"Content-Length": 10**6}))
    server.keep_alive = True
    with pytest.raises(SeatError, match="no reply within") as caught:
        converse(seat(model="openai:m", base_url=server.url), seconds=1.5)
    assert caught.value.said.strip() == "Line 2 overflows."


def test_an_error_in_the_middle_of_a_stream_fails_it(seated):
    events = [{"choices": [{"delta": {"content": TEXT}}]}, {"error": {"message": "Overloaded"}}]
    caught = failure(seated(lambda _: event_stream([*events, "[DONE]"]))[0])
    assert ("Overloaded" in str(caught), caught.said) == (True, TEXT)


def test_streamed_calls_that_share_an_index_or_have_none_stay_apart(seated):
    def call(path, **more):
        function = {"name": "read", "arguments": json.dumps({"path": path})}
        return {
            "choices": [{"delta": {"tool_calls": [{"id": path, "function": function, **more}]}}]
        }

    rest = {"choices": [{"delta": {"tool_calls": [{"function": {"arguments": " "}}]}}]}
    stream = event_stream([call("a", index=0), call("b", index=0), call("c"), rest, "[DONE]"])
    model, received = seated(lambda it: reply(it, TEXT) if has_results(it) else stream)
    converse(model, files := Files())
    assert (files.asked, received[1].body.count(b"tool_call_id")) == (["a", "b", "c"], 3)


def test_chunks_of_reasoning_go_back_as_one_and_not_token_by_token(seated):
    def thinking(text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    pieces = ["", [thinking("Let me ")], [thinking("think.")], TEXT[:9], TEXT[9:]]
    events = [{"choices": [{"delta": {"content": piece}}]} for piece in pieces]
    answer = ask(seated(lambda _: event_stream([*events, "[DONE]"]))[0])
    assert answer.text == TEXT
    assert answer.echo[0]["content"] == [thinking("Let me think."), {"type": "text", "text": TEXT}]


def test_anthropic_says_why_it_stopped_and_a_schema_miss_is_tried_again(seated):
    details = {"stop_details": {"category": "cyber", "explanation": "It looks like an exploit."}}
    caught = failure(
        seated(lambda _: anthropic_message("Line", "refusal") | details, "anthropic")[0]
    )
    assert ("cyber: It looks like" in str(caught), caught.said) == (True, "Line")
    misses = [anthropic_message("{", "schema_enforcement_failed")]
    model, _ = seated(lambda it: misses.pop() if misses else reply(it, TEXT), "anthropic")
    assert converse(model).text == TEXT


def test_responses_is_for_openais_own_address_and_takes_the_older_option_names(seated):
    assert seat(KEYS, model="openai:m").dialect == "responses"
    assert (
        seat(KEYS | {"OPENAI_BASE_URL": "https://example.com"}, model="openai:m").dialect == "chat"
    )
    with pytest.raises(UsageError, match="only one API"):
        seat(model="anthropic:m", dialect="chat", base_url="https://example.com")
    options = {"reasoning_effort": "high", "verbosity": "low"}
    model, received = seated(looks_once, "responses", options=options)
    ask(model)
    body = received[0].json
    assert (body["reasoning"], body["store"]) == ({"effort": "high"}, False)
    assert (set(body["text"]), body.keys() & options) == ({"format", "verbosity"}, set())


@pytest.mark.parametrize("read", [512, 1024, 1500, 2048, 3000, 4095, 8192])
@each_dialect
def test_a_server_that_counts_only_part_of_the_brief_has_not_reviewed_it(seated, dialect, read):
    caught = failure(seated(lambda it: reply(it, TEXT, read=read), dialect)[0], body=CODE)
    assert ("cut the brief" in str(caught), caught.said) == (True, TEXT)


@pytest.mark.parametrize("window", [3000, 4096])
@each_dialect
def test_nor_has_one_that_cuts_a_later_turn(seated, dialect, window):
    model, received = seated(
        lambda it: looks_once(it, read=min(window, len(it.body) // 3)), dialect
    )
    assert "cut the brief" in str(failure(model, Files(a=CODE[:12_000]), CODE[:4_000]))
    assert len(received) == 2


@pytest.mark.parametrize("read", [0, 1, 10, 100, 500, 1000, 1234])
def test_a_placeholder_is_no_evidence_of_a_cut(seated, read):
    model, _ = seated(lambda it: looks_once(it, read=read))
    assert converse(model, Files(a=CODE[:9_000]), CODE[:9_000]).had_tools


@pytest.mark.parametrize(
    "text",
    [CODE, Path(json.__file__).read_text(), "1, " * 9_000, "検索と置換。" * 2_000],
    ids=["code", "prose", "numbers", "japanese"],
)
def test_nor_is_an_estimate_from_length(seated, text):
    def script(received):
        said = "".join(message["content"] for message in received.json["messages"])
        return looks_once(received, read=len(said) // 4)

    assert converse(seated(script)[0], Files(a=text[:9_000]), text).had_tools


def test_nor_is_a_token_for_each_word_of_a_script_with_combining_marks(seated):
    assert converse(seated(lambda it: reply(it, TEXT, read=2048))[0], body="कोशिश " * 2_000)


def test_nor_is_a_count_that_leaves_out_the_cache(seated):
    usage = {"prompt_tokens": 2500, "completion_tokens": 9, "cache_read_input_tokens": 14_000}
    assert converse(seated(lambda _: chat_completion(TEXT) | {"usage": usage})[0], body=CODE)


def test_a_write_to_the_cache_is_priced_and_in_the_worst_case(seated):
    details = {"prompt_tokens_details": {"cache_write_tokens": 1000}}
    body = chat_completion(TEXT)
    usage = ask(seated(lambda _: body | {"usage": body["usage"] | details})[0]).usage
    client = Client(seat(KEYS, model="openai:gpt-6.2-sol", max_output_tokens=1), 5)
    assert client.cost(usage) == pytest.approx((1000 * 2.5 + 100 * 10) / 1e6)
    assert client.worst_cost(request("x" * 100_000)) > 100_000 * 2.5 / 1e6


def test_openrouters_own_charge_is_the_cost(seated):
    body = chat_completion(TEXT)
    body["usage"] |= {"cost": 0.25, "cost_details": {"upstream_inference_cost": 1}}
    assert ask(seated(lambda _: body, model="openrouter:a/b")[0]).cost == 0.25
    assert ask(seated(lambda _: body)[0]).cost is None
    body["usage"]["is_byok"] = True
    assert ask(seated(lambda _: body, model="openrouter:a/b")[0]).cost == 1.25


def test_only_its_window_bounds_what_xai_may_reason():
    model = seat(KEYS, model="xai:grok-4.7")
    thought = price_of(model).cost(Usage(output_tokens=window_of(model)))
    assert Client(model, 5).worst_cost(request()) > thought


def test_windows_and_prices_that_the_list_has_under_another_name():
    assert window_of(seat(KEYS, model="openrouter:deepseek/deepseek-v4-pro")) == 1_000_000
    mistral = seat(KEYS, model="mistral:mistral-large-latest")
    assert window_of(mistral) == 262_144
    assert price_of(mistral).cost(Usage(output_tokens=10**6)) < 6


def test_a_lower_bound_on_the_window_is_given_only_when_it_is_enough():
    model = seat(KEYS, model="openai:gpt-6.2-sol")
    assert window_of(model, enough=50_000) == 128_000
    assert window_of(model, enough=200_000) == window_of(model) > 10**6
    assert window_of(seat(KEYS, model="openai:gpt-4", max_output_tokens=2000), enough=9_000) == 8192
