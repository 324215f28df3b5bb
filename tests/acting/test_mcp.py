"""`moot mcp`, through the official SDK's client and on the bare wire."""

import asyncio
import json
import os
import subprocess
import sys
import threading

import pytest
from mcp import Client, StdioServerParameters

from support.council import BEFORE, OFF_BY_ONE, found, ruled

SERVE = ["-m", "moot", "mcp", "-m", "openai:a"]


def test_an_agent_follows_an_issue_until_it_is_fixed(shop, models):
    models.findings["a"] = found(OFF_BY_ONE)
    shop.git("checkout", "-qb", "topic")
    steps = []

    async def progress(step, total, message):
        steps.append((step, message))

    async def story():
        server = StdioServerParameters(command=sys.executable, args=SERVE, env=dict(os.environ))
        async with Client(server) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == ["review", "show"]
            assert (await client.call_tool("show")).is_error
            result = await client.call_tool("review", progress_callback=progress)
            first = result.structured_content
            assert json.loads(result.content[0].text) == first
            assert (first["verdict"], first["proved"], first["fixed"]) == ("block", [], [])
            (issue,) = first["open"]
            full = (await client.call_tool("show", {"id": issue["id"]})).structured_content
            assert full["findings"][0]["detail"] == OFF_BY_ONE["detail"]

            shop.commit({})
            shop.git("branch", "mine")
            loose = [{"fail_on": "critical"}, {"seats": []}, {"base": "HEAD"}, {"base": "mine"}]
            for arguments in loose:
                assert (await client.call_tool("review", arguments)).is_error
            assert (await client.call_tool("dismiss", {"id": issue["id"]})).is_error

            models.findings["a"], models.rulings["a"] = found(), ruled("refute")
            again = (await client.call_tool("review", {"base": "main"})).structured_content
            assert (again["verdict"], again["open"][0]["seen_before"]) == ("block", True)
            shop.write({"shop.py": f"{BEFORE}LIMIT = 3\n"})
            last = (await client.call_tool("review")).structured_content
            assert (last["verdict"], last["fixed"][0]["id"]) == ("pass", issue["id"])
            assert (await client.call_tool("show")).structured_content == last

    asyncio.run(story())
    assert [step for step, _ in steps] == [1, 2, 3]
    assert steps[-1][1] == "openai:a: 1 finding"


@pytest.mark.parametrize("how", ["cancel", "hang up", "terminate"])
def test_the_work_ends_with_the_call(shop, serve, tmp_path, how):
    started = threading.Event()
    beacon = serve(lambda _: started.set() or {})
    seat = (
        "import os, sys, time, urllib.request as web; web.urlopen(sys.argv[1] + str(os.getpid()))"
    )
    command = [sys.executable, "-c", f"{seat}; time.sleep(60)", f"{beacon.url}/"]
    settings = tmp_path / "settings.toml"
    settings.write_text(f'[seats.slow]\nfamily = "x"\ncommand = {json.dumps(command)}\n')
    arguments = [sys.executable, *SERVE[:3], "-m", "slow", "--config", settings]
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:

        def send(method, params, **more):
            message = {"jsonrpc": "2.0", "method": method, "params": params, **more}
            server.stdin.write(json.dumps(message).encode() + b"\n")
            server.stdin.flush()

        me = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        send("initialize", {"protocolVersion": "2025-06-18", **me}, id=1)
        assert json.loads(server.stdout.readline())["id"] == 1
        send("notifications/initialized", {})
        send("tools/call", {"name": "review"}, id=2)
        assert started.wait(30)
        if how == "cancel":
            send("notifications/cancelled", {"requestId": 2})
            # The next review waits its turn, so its reply comes once the first has ended.
            send("tools/call", {"name": "review", "arguments": {"base": "nowhere"}}, id=3)
            while json.loads(server.stdout.readline())["id"] != 3:
                pass
        else:
            send("tools/call", {"name": "review"}, id=3)  # It waits its turn, and must not get it.
            send("ping", {}, id=4)
            assert json.loads(server.stdout.readline())["id"] == 4
            server.terminate() if how == "terminate" else server.stdin.close()
            server.wait(30)
        with pytest.raises(ProcessLookupError):
            os.kill(int(beacon.received[0].path[1:]), 0)
        server.stdin.close()
        assert all(json.loads(line)["jsonrpc"] for line in server.stdout)
