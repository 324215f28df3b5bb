"""The tool loop in each dialect, and its bounds."""

import asyncio
import json
import subprocess
import sys
import time

import pytest
from msgspec.structs import replace

from moot.models import client
from moot.models.base import ANSWER_NOW, SeatError, ToolResult
from moot.models.budget import SpendingCap
from moot.models.client import Client
from support.dialects import (
    DIALECTS,
    SIGNATURE,
    THOUGHT,
    Files,
    converse,
    has_results,
    may_call,
    reply,
)
from support.models import REVIEW, request, seat
from support.server import Response, chat_completion

TEXT = json.dumps(REVIEW)
READ_A, READ_B = ("read", {"path": "a"}), ("read", {"path": "b"})
each_dialect = pytest.mark.parametrize("dialect", DIALECTS)


def looks_once(received, **how):
    if has_results(received) or not may_call(received):
        return reply(received, TEXT, **how)
    return reply(received, "Checking.", [READ_A, READ_B], **how)


def insatiable(received):
    return reply(received, calls=[READ_A]) if may_call(received) else reply(received, TEXT)


def history(received):
    body = received.json
    return body.get("messages") or body.get("input") or body["contents"]


@each_dialect
@pytest.mark.parametrize("stream", [True, False])
def test_look_ups_are_answered_in_order_and_reasoning_goes_back(seated, dialect, stream):
    model, received = seated(lambda it: looks_once(it, stream=stream), dialect)
    files = Files(a="LIMIT = 3")
    end = converse(model, files)
    assert (end.text, end.had_tools, end.hurried, files.asked) == (TEXT, True, False, ["a", "b"])
    first, second = received
    sent = second.body.decode()
    assert sent.index(SIGNATURE) < sent.index("LIMIT = 3") < sent.index("No such file.")
    assert (THOUGHT in sent) == (dialect in ("chat", "anthropic"))
    assert all(b"additionalProperties" in it.body for it in received)
    # A prompt cache needs an unchanged start.
    assert history(second)[: len(history(first))] == history(first)
    assert sum(second.json[key] != first.json[key] for key in first.json) == 1


@each_dialect
def test_a_stream_is_handed_back_as_the_whole_reply_would_be(seated, dialect):
    bodies = []
    for stream in (True, False):
        model, received = seated(lambda it, stream=stream: looks_once(it, stream=stream), dialect)
        converse(model, Files())
        bodies.append(received[1].json)
    assert bodies[0] == bodies[1]


def test_prompt_caches_are_asked_for_only_where_a_turn_may_follow(seated):
    model, received = seated(looks_once, "anthropic")
    converse(model, Files())
    converse(model)
    assert ["cache_control" in it.json for it in received] == [True, True, False]


def test_calls_in_one_turn_run_together(seated):
    class Meeting(Files):
        barrier = asyncio.Barrier(2)

        async def call(self, name, arguments):
            return ToolResult(f"place {await asyncio.wait_for(self.barrier.wait(), 5)}")

    assert converse(seated(looks_once)[0], Meeting()).text == TEXT


def test_a_conversation_keeps_its_connection(serve):
    server = serve(looks_once)
    server.keep_alive = True
    converse(seat(model="openai:m", base_url=server.url), Files())
    assert [it.port for it in server.received] == [server.received[0].port] * 2


def test_odd_tool_calls_are_answered_and_never_poison_the_history(seated):
    calls = [
        {"function": {"name": "read", "arguments": '{"path": '}},
        {"id": "x", "function": {"name": "read", "arguments": {"path": "a"}}},
    ]
    asks = chat_completion(None, "stop", tool_calls=calls)
    model, received = seated(lambda it: chat_completion(TEXT) if has_results(it) else asks)
    converse(model, Files(a="found"))
    said, bad, good = history(received[1])[2:]
    assert [it["function"]["arguments"] for it in said["tool_calls"]] == ["{}", '{"path": "a"}']
    assert [it["id"] for it in said["tool_calls"]] == [bad["tool_call_id"], "x"]
    assert (bad["content"], good["content"]) == ("No such file.", "found")


def test_a_flood_of_calls_is_answered_but_not_run(seated):
    model, received = seated(lambda it: reply(it, TEXT, [] if has_results(it) else [READ_A] * 50))
    converse(model, files := Files())
    assert (len(files.asked), len(history(received[1]))) == (client.MAX_CALLS_IN_TURN, 53)


@each_dialect
def test_at_the_last_turn_the_seat_is_asked_for_its_answer(seated, dialect):
    model, received = seated(insatiable, dialect)
    end = converse(model, Files(a="x"))
    assert (end.text, end.had_tools, end.hurried) == (TEXT, True, True)
    assert [ANSWER_NOW in it.body.decode() for it in received].index(True) == client.MAX_TURNS - 1
    assert received[-1].json["tools"] == received[0].json["tools"]
    if dialect == "chat":
        assert ["response_format" in it.json for it in received[-2:]] == [False, True]


def test_a_server_that_ignores_tool_choice_is_asked_without_tools(seated):
    model, _ = seated(lambda it: reply(it, TEXT, [READ_A] if "tools" in it.json else []))
    assert converse(model, Files()).text == TEXT


def test_a_model_that_never_answers_fails_with_what_it_said(seated):
    model, received = seated(lambda it: reply(it, "Line 2 overflows.", [READ_A]))
    with pytest.raises(SeatError, match="had to answer") as caught:
        converse(model, Files())
    assert "Line 2 overflows." in caught.value.said
    assert len(received) == client.MAX_TURNS + 1


@pytest.mark.parametrize("calls", [1, 9])
def test_no_request_passes_the_window(seated, calls):
    script = lambda it: reply(it, TEXT, [READ_A] * calls if may_call(it) else [])  # noqa: E731
    model, received = seated(script, window=16_000)
    assert converse(model, Files(a="line " * 1_500)).text == TEXT
    assert b"line" in received[-1].body
    assert max(len(it.body) for it in received) / 3 < 16_000 - 3_500


def test_a_brief_that_fills_the_window_goes_without_tools(seated):
    model, received = seated(insatiable, window=16_000)
    end = converse(model, Files(), body="x" * 34_000)
    assert (end.had_tools, end.hurried, len(received)) == (False, True, 1)


def test_a_result_that_the_server_finds_too_long_is_taken_back(seated):
    full = Response({"error": {"message": "exceeds the available context size"}}, 400)
    model, received = seated(lambda it: full if len(it.body) > 9_000 else insatiable(it))
    assert converse(model, Files(a="x" * 9_000)).hurried
    assert b"no room" in received[-1].body


def together(clients, count=1):
    async def run():
        asked = [replace(request(), toolbox=Files(a="x" * 3_000)) for _ in range(count)]
        return await asyncio.gather(*(it.converse(one) for it in clients for one in asked))

    return asyncio.run(run())


@pytest.mark.parametrize("cap", [0.3, 0.5, 0.8, 1.3, 2.1])
def test_under_a_cap_every_seat_still_answers(seated, cap):
    budget = SpendingCap(cap)
    price = {"input_price": 10, "output_price": 200, "max_output_tokens": 100}
    clients = [Client(seated(insatiable, **price)[0], 30, budget) for _ in range(3)]
    ends = together(clients, count=2)
    assert {end.text for end in ends} == {TEXT}
    assert sum(bill.cost for it in clients for bill in it.bills) <= cap
    assert cap < 0.8 or all(end.had_tools for end in ends)


def test_all_seats_share_one_bound_on_tokens(seated):
    budget = SpendingCap(None, max_tokens=40_000)
    clients = [Client(seated(insatiable)[0], 30, budget) for _ in range(3)]
    assert all(end.had_tools and end.hurried for end in together(clients))
    assert 25_000 < sum(bill.usage.input_tokens for it in clients for bill in it.bills) <= 40_000


def test_waiting_for_a_slot_is_not_part_of_the_deadline(monkeypatch):
    class Slow:
        settings = seat(model="vllm:m").settings

        async def ask(self, request):
            return await asyncio.sleep(0.1, client.Answer(TEXT))

    monkeypatch.setattr(client, "CALLS_AT_ONCE", 1)
    started = time.monotonic()
    assert not any(end.had_tools for end in together([Client(Slow(), 0.55)], count=7))
    assert time.monotonic() - started > 0.55


def test_the_price_list_is_not_loaded_before_the_first_request():
    code = """
import asyncio, sys
from moot.models import registry, transport
from moot.models.base import Request
from moot.models.client import Client

class Toolbox:
    tools = ()

async def exchange(*_):
    print("genai_prices" in sys.modules)
    sys.stdout.flush()
    import os; os._exit(0)

transport.Connection.exchange = exchange
model = registry.make_model("openai:gpt-6.2-sol", {}, {"OPENAI_API_KEY": "fake"})
request = Request(instructions="", body="x" * 100_000, schema={}, toolbox=Toolbox())
asyncio.run(Client(model, 5).converse(request))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
