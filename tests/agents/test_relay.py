import io
import json
import os
import subprocess
import threading

import anyio
import mcp
import pytest

from harness import HELDTRUE, eventually, free_port
from heldtrue.agents.relay import Relay
from heldtrue.web.mcp.tools import TOOLS
from standins import stand_in


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_the_sdks_client_reaches_the_tools_through_the_relay_in_its_project(run, home, mode):
    async def session():
        command = mcp.StdioServerParameters(
            command=HELDTRUE, args=["mcp", "claude"], env={"HOME": str(home)}, cwd=home / "beacon"
        )
        async with mcp.Client(command, mode=mode) as client:
            asked = {"prompt": "Which port does the staging database listen on?"}
            here = await client.call_tool("recall", asked)
            there = await client.call_tool("recall", asked | {"cwd": "/code/atlas"})
            assert not (await client.call_tool("status", {})).is_error
            with pytest.raises(mcp.MCPError, match="The tools are"):
                await client.call_tool("nö\nsuch", {})
            assert {tool.name for tool in (await client.list_tools()).tools} == TOOLS.keys()
            return [result.structured_content["context"] for result in (here, there)]

    run("connect claude --yes")
    (home / "beacon").mkdir()
    here, there = anyio.run(session)
    assert ("6544" in here, "5433" in here) == (True, False)
    assert ("6544" in there, "5433" in there) == (False, True)


def test_the_relay_answers_bad_lines_and_says_how_to_mend_a_connection(home, daemon):
    def errors(**environment):
        lines = 'nonsense\n\n[]\n{"jsonrpc": "2.0", "id": 7, "method": "tools/list"}\n'
        replies = subprocess.check_output(
            [HELDTRUE, "mcp", "codex"], input=lines, text=True, env=os.environ | environment
        )
        return [(r["id"], r["error"]) for r in map(json.loads, replies.splitlines())]

    first, second, (request, unconnected) = errors()
    assert (first[1]["code"], second[1]["code"], request) == (-32700, -32600, 7)
    assert "heldtrue connect codex" in unconnected["message"]
    assert "refuses" in errors(HELDTRUE_URL=daemon.url, HELDTRUE_TOKEN="t")[2][1]["message"]
    down = errors(HELDTRUE_URL=f"http://127.0.0.1:{free_port()}", HELDTRUE_TOKEN="t")
    assert "heldtrue doctor" in down[2][1]["message"]


def test_the_relay_passes_streams_on_and_drops_the_answer_to_a_cancelled_call(home, monkeypatch):
    cancelled, output = threading.Event(), io.BytesIO()
    progress = {"jsonrpc": "2.0", "method": "notifications/progress"}

    def respond(request):
        cancelled.wait()
        messages = [progress, {"jsonrpc": "2.0", "id": request.body["id"], "result": {}}]
        events = "".join(f": ping\n\ndata: {json.dumps(message)}\n\n" for message in messages)
        request.answer(events.encode(), kind="text/event-stream")

    def lines():
        yield b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        yield b'{"jsonrpc": "2.0", "id": "1", "method": "ping"}'
        yield b'{"method": "notifications/cancelled", "params": {"requestId": 1}}'
        cancelled.set()

    with stand_in(respond) as server:
        monkeypatch.setenv("HELDTRUE_URL", server.url)
        monkeypatch.setenv("HELDTRUE_TOKEN", "t")
        Relay("claude", str(home), output).run(lines())
        eventually(lambda: len(server.requests) == 2)
    replies = [json.loads(line) for line in output.getvalue().splitlines()]
    assert replies == [progress, {"jsonrpc": "2.0", "id": "1", "result": {}}]


def test_an_id_may_come_again_as_soon_as_it_is_answered(home, monkeypatch):
    answered, asked_again, threads = threading.Event(), threading.Event(), []

    class Output(io.BytesIO):
        def flush(self):
            threads.append(threading.current_thread())
            answered.set()
            asked_again.wait()

    def respond(request):
        if threads:
            threads[0].join()
        request.answer(json.dumps({"jsonrpc": "2.0", "id": 1, "result": {}}).encode())

    def lines():
        yield b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        answered.wait()
        yield b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
        asked_again.set()

    with stand_in(respond) as server:
        monkeypatch.setenv("HELDTRUE_URL", server.url)
        monkeypatch.setenv("HELDTRUE_TOKEN", "t")
        Relay("claude", str(home), output := Output()).run(lines())
    assert [json.loads(line)["result"] for line in output.getvalue().splitlines()] == [{}, {}]
