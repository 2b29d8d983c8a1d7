"""The SDK's own client against the real command, and every tool under every credential."""

import asyncio
import json
import subprocess
import sys

import httpx2
import pytest
from litestar.testing import TestClient
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from harness import Bench, Server, eventually
from heldtrue.ledger.access import revoke_token, save_profile
from heldtrue.review.passwords import Door
from heldtrue.web.app import guarded_app
from heldtrue.web.mcp.route import prepare_for_agents
from writing import create, submit

PORT = "The Atlas staging database listens on port 5433."
QUESTION = "Which port does the Atlas staging database listen on?"
UNAPPROVED = "The Atlas staging database is backed up to Glacier every night."
ATLAS = f"# Atlas\n\n{PORT}\n\n{UNAPPROVED}\n"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("mcp"))
    server.write("Work/Atlas.md", ATLAS)
    try:
        server.start()
        server.decide([claim for claim in server.claims() if claim["text"] == PORT])
        server.settle()
        yield server
    finally:
        server.stop()


@pytest.mark.parametrize(("mode", "protocol"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_sdks_client_uses_every_tool(running, mode, protocol):
    async def converse(client):
        used = set()

        async def call(name, **arguments):
            used.add(name)
            result = await client.call_tool(name, arguments)  # which checks the output schema
            assert not result.is_error, result.content
            assert json.loads(result.content[0].text) == result.structured_content
            return result.structured_content

        assert client.protocol_version == protocol
        (claim,) = running.claims("approved")
        context = (await call("recall", prompt=QUESTION, cwd=None))["context"]
        assert f"[ht:{claim['id']}]" in context
        assert "Glacier" not in context
        steps = (await call("why", claim=f"[ht:{claim['id']}]"))["steps"]
        assert [s["citation"]["quote"] for s in steps if "citation" in s] == [PORT]
        assert "reviewer:owner" in [step.get("actor") for step in steps]
        assert await call("feedback", claim=claim["id"], helped=True) == {"noted": True}
        fact = f"The {mode} ferry leaves from berth 4."
        await call("propose", text=fact, basis="unverified", evidence="user", quote=fact)
        assert [c["origin"] for c in running.claims() if c["text"] == fact] == ["agent"]
        assert [p["name"] for p in (await call("profiles"))["profiles"]] == ["default"]
        assert "Work/" in (await call("list"))["items"]
        (hit, *_) = (await call("search", query="Glacier"))["hits"]
        assert (await call("read", path=hit["path"]))["text"] == ATLAS

        for plan in (
            await call("write", changes=[create(f"{mode}.md", "Handed over.\n")]),
            await call("append", path=f"{mode} log.md", text="Handed over."),
        ):
            file = running.vault / plan["paths"][0]
            assert plan["review_url"] == f"{running.url}/plans/{plan['id']}"
            assert not file.exists()
            running.api(f"plans/{plan['id']}/approve", {"sha256": plan["sha256"]})
            assert (await call("status", plan=plan["id"]))["plan"]["state"] == "applied"
            assert "Handed over." in file.read_text()

        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == used
        writers = {tool.name for tool in tools if not tool.annotations.read_only_hint}
        assert writers == {"propose", "feedback", "write", "append"}
        assert all(0 < len(tool.description) < 500 for tool in tools)
        assert "$ref" not in json.dumps([tool.input_schema for tool in tools])
        refused = await client.call_tool("search", {"query": "x", "limit": 101})
        assert refused.is_error
        assert "<= 100 - at `limit`" in refused.content[0].text
        with pytest.raises(MCPError, match="The tools are: recall"):
            await client.call_tool("approve", {})

    async def connect():
        headers = {"Authorization": f"Bearer {running.tokens['agent']}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(
                streamable_http_client(f"{running.url}/mcp", http_client=http), mode=mode
            ) as mcp,
        ):
            await converse(mcp)

    asyncio.run(connect())


def test_the_web_application_starts_without_the_sdk():
    probe = "import sys, heldtrue.web.app; sys.exit('mcp' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe]).returncode == 0


def test_a_start_loads_the_sdk_only_once_an_agent_has_a_token(bench, monkeypatch):
    loaded = []
    monkeypatch.setattr("heldtrue.web.mcp.route.import_module", loaded.append)
    with bench.ledger.write() as session:
        revoke_token(session, "operator", bench.agent.id)
    prepare_for_agents(bench.ledger)
    bench.token("agent", "claude")
    prepare_for_agents(bench.ledger)
    assert eventually(lambda: loaded) == ["heldtrue.web.mcp.server"]


class Cast:
    """A note in `Work`, and a token whose profile has only `Home`."""

    def __init__(self, bench, client):
        self.bench, self.client = bench, client
        bench.sync({"Work/Atlas.md": ATLAS, "Home/Garden.md": "The shed is green.\n"})
        self.claim = bench.decide("5433", "approve").claim
        bench.settle()
        with bench.ledger.write() as session:
            save_profile(session, "r", "home", places=[{"vault": bench.vault_id, "folder": "Home"}])
        self.secrets = {
            "nobody": "",
            "forger": "ht_agent_made_up",
            "agent": bench.agent_secret,
            "outsider": bench.token("agent", "outsider", ["home"])[0],
            "reviewer": bench.reviewer_secret,
        }

    def send(self, who, method, **params):
        headers = {"Accept": "application/json, text/event-stream"}
        headers |= {"Authorization": f"Bearer {self.secrets[who]}"} if self.secrets[who] else {}
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.client.post("/mcp", json=message, headers=headers)

    def text(self, who, name, **arguments):
        answer = self.send(who, "tools/call", name=name, arguments=arguments).json()
        return answer["result"]["content"][0]["text"]


@pytest.fixture(scope="module")
def cast(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("cast"))
    app = guarded_app(bench.daemon, Door(bench.ledger))
    with TestClient(app, base_url="http://127.0.0.1") as client:
        yield Cast(bench, client)
    bench.close()


QUOTING = {"basis": "verified", "evidence": "note", "source": "Work/Atlas.md", "quote": PORT}
# The arguments; what an agent's answer holds, and an outsider's does not; what an outsider's holds.
TOOLS = {
    "recall": ({"prompt": QUESTION}, "5433", '"context":""'),
    "why": ({"claim": ...}, "5433", "not_found"),
    "propose": ({"text": "Atlas uses 5433.", **QUOTING}, "received", "not_found"),
    "feedback": ({"claim": ..., "helped": True}, "noted", "not_found"),
    "profiles": ({}, '"default"', '"home"'),
    "status": ({}, None, '"vaults":["vault"]'),
    "search": ({"query": QUESTION}, "5433", '"hits"'),
    "read": ({"path": "Work/Atlas.md"}, "5433", "not_found"),
    "list": ({}, "Work/", "Home/"),
    "write": ({"changes": [create("Work/New.md")]}, "waiting", "outside_profile"),
    "append": ({"path": "Work/Atlas.md", "text": "More."}, "waiting", "outside_profile"),
}


def test_the_table_has_every_tool(cast):
    listed = cast.send("agent", "tools/list").json()["result"]["tools"]
    assert [tool["name"] for tool in listed] == list(TOOLS)
    assert cast.send("nobody", "tools/list").status_code == 401


@pytest.mark.parametrize("name", TOOLS)
def test_each_tool_under_each_credential(cast, name):
    arguments, agents, outsiders = TOOLS[name]
    arguments = {key: cast.claim if value is ... else value for key, value in arguments.items()}
    for who in ("nobody", "forger"):
        assert cast.send(who, "tools/call", name=name, arguments=arguments).status_code == 401
    for who in ("agent", "reviewer"):
        assert (agents or outsiders) in cast.text(who, name, **arguments)
    outside = cast.text("outsider", name, **arguments)
    assert outsiders in outside
    assert not (agents and agents in outside)
    if name not in ("profiles", "status"):
        for who, profile in (("outsider", "default"), ("reviewer", "home")):
            assert cast.text(who, name, **arguments, profile=profile).startswith("wrong_profile")


def test_a_reviewers_token_has_only_an_agents_rights(cast):
    candidate, plan = cast.bench.claim("Glacier"), submit(cast.bench, create("Work/Other.md"))
    assert cast.text("reviewer", "why", claim=candidate.id).startswith("not_found")
    assert "Glacier" not in cast.text("reviewer", "recall", prompt=UNAPPROVED, explain=True)
    assert '"home"' not in cast.text("reviewer", "profiles")
    for who in ("reviewer", "outsider"):
        assert cast.text(who, "status", plan=plan.id).startswith("not_found")


def test_another_site_or_host_is_refused(cast):
    for headers, status in (({"Host": "evil.test"}, 421), ({"Origin": "http://evil.test"}, 403)):
        headers["Authorization"] = f"Bearer {cast.secrets['agent']}"
        assert cast.client.post("/mcp", json={}, headers=headers).status_code == status
