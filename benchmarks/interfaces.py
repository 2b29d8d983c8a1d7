"""Time the API, MCP, the hook, the commands and the pages with every candidate approved.

It takes the folder that `ingestion.py --keep` left.
"""

import argparse
import json
import os
import re
import subprocess
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from running import (
    HELDTRUE,
    PASSWORD,
    Running,
    questions,
    report,
    resident_mb,
    seconds,
    serving,
    spread,
    until,
)
from sqlalchemy import select, update

from heldtrue.jobs.data_folder import own_ledger
from heldtrue.ledger.database import batches
from heldtrue.ledger.decisions import MAX_BATCH, Decision, decide
from heldtrue.ledger.tables import Claim
from heldtrue.settings import Settings

MCP_HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
PAGES = (
    *("/", "/queue", "/notes", "/notes/N", "/conflicts", "/memory", "/memory/verify", "/claims/1"),
    *("/sources", "/sources/N", "/audit", "/vault-health", "/jobs", "/plans", "/settings/projects"),
)


def approve_all(data: Path) -> None:
    """Without the second conflict check that approval brings, which is no part of serving."""
    with own_ledger(Settings(data=str(data))) as ledger:
        with ledger.read() as session:
            waiting = session.execute(select(Claim.id, Claim.revision).filter_by(state="candidate"))
            decisions = [Decision(*row, "approve", "benchmark") for row in waiting]
        for batch in batches(decisions, MAX_BATCH):
            with ledger.write() as session:
                decide(session, "reviewer:owner", batch)
        with ledger.write() as session:
            session.execute(update(Claim).filter_by(checked=False).values(checked=True))


def time_each(name: str, work: Callable[[Any], Any], inputs: list[Any]) -> None:
    work(inputs[0])
    times = []
    for one in inputs[1:]:
        times.append(seconds(work, one))
        time.sleep(0.01)  # turns come apart, and their bookkeeping is done in between
    report(name, spread(times))


def served_claims(daemon: Running, asked: list[str]) -> list[dict[str, Any]]:
    answers = (daemon.api("recall", {"prompt": q}, "agent") for q in asked[:20])
    return list({claim["id"]: claim for a in answers for claim in a["claims"]}.values())[:40]


def proposal(question: str) -> dict[str, str]:
    said = f"Mara knows {question.removeprefix('What do we know ').rstrip('?')}."
    return {"text": said, "basis": "unverified", "evidence": "user", "quote": said}


def time_api(daemon: Running, asked: list[str]) -> None:
    ask = partial(daemon.api, role="agent")
    reads = [hit["read"] for q in asked[:10] for hit in ask("search", {"query": q})["hits"]]
    claims = served_claims(daemon, asked)
    time_each("API recall", lambda q: ask("recall", {"prompt": q}), asked)
    turns = [{"prompt": q, "session": f"{n // 20}", "cwd": "/code/a"} for n, q in enumerate(asked)]
    time_each("API recall, in sessions of 20 turns", partial(ask, "recall"), turns)
    starts = [{"prompt": "", "session": q, "event": "start"} for q in asked[:20]]
    time_each("API briefing", partial(ask, "recall"), starts)
    time_each("API search", lambda q: ask("search", {"query": q}), asked)
    time_each("API read", partial(ask, "read"), reads)
    time_each("API list", partial(ask, "list"), [{}] * 20)
    time_each("API status", ask, ["status"] * 20)
    time_each("API provenance", lambda c: daemon.api(f"claims/{c['id']}/provenance"), claims)
    time_each("API decision", lambda claim: daemon.decide([claim], "verify"), claims)
    helped = [{"claim": claim["id"], "helped": True} for claim in claims]
    time_each("API feedback", partial(ask, "feedback"), helped)
    time_each("API proposal", partial(ask, "proposals"), [proposal(q) for q in asked[:20]])
    daemon.settle()
    time.sleep(8)  # for the conflict model, which wanted statements woke, to end
    report("memory", f"{resident_mb(daemon.process.pid):.0f} MB")


def time_mcp(daemon: Running, asked: list[str]) -> None:
    def call(tool: str, field: str, value: str | int) -> None:
        asking = {"name": tool, "arguments": {field: value}}
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asking}
        headers = MCP_HEADERS | {"Authorization": f"Bearer {daemon.tokens['agent']}"}
        if json.loads(daemon.send("/mcp", request, headers))["result"].get("isError"):
            raise RuntimeError(f"the tool {tool} failed")

    time_each("MCP recall", partial(call, "recall", "prompt"), asked)
    time_each("MCP search", partial(call, "search", "query"), asked)
    claims = served_claims(daemon, asked)
    time_each("MCP why", partial(call, "why", "claim"), [claim["id"] for claim in claims])
    paths = [cited["path"] for c in claims for cited in c["evidence"] if ".md" in cited["path"]]
    time_each("MCP read", partial(call, "read", "path"), paths)


def time_commands(daemon: Running, asked: list[str]) -> None:
    environment = os.environ | {
        "HELDTRUE_URL": daemon.url,
        "HELDTRUE_TOKEN": daemon.tokens["agent"],
    }
    run = partial(subprocess.run, env=environment, check=True, capture_output=True, text=True)

    def hook(prompt: str) -> None:
        event = {"hook_event_name": "UserPromptSubmit", "prompt": prompt, "cwd": "/"}
        run([f"{HELDTRUE}-hook", "claude"], input=json.dumps(event | {"session_id": prompt[-30:]}))

    time_each("hook, with Python's start", hook, asked)
    time_each("heldtrue recall", lambda q: run([HELDTRUE, "recall", q]), asked)
    time_each("heldtrue search", lambda q: run([HELDTRUE, "search", q]), asked)
    for words in ("status", "--help"):
        time_each(f"heldtrue {words}", run, [[HELDTRUE, words]] * 10)


def time_upkeep(vault: Path, data: Path) -> None:
    """With the daemon stopped. Each reads the whole vault or the whole ledger."""
    environment = os.environ | {"HELDTRUE_PASSWORD": PASSWORD, "HELDTRUE_DATA": str(data)}
    run = partial(subprocess.run, env=environment, stdout=subprocess.DEVNULL, check=False)
    for command in (["lint", vault], ["audit", "verify"], ["backup"], ["export", "-"]):
        report(f"heldtrue {command[0]}", f"{seconds(run, [HELDTRUE, *command]):.1f} s")


def time_pages(daemon: Running, asked: list[str]) -> None:
    cookie = {"Cookie": f"heldtrue_{daemon.port}={daemon.tokens['reviewer']}"}
    get = partial(daemon.send, headers=cookie)
    source = re.findall(r"/(?:notes|sources)/(\d+)", get("/claims/1").decode())[0]
    for page in PAGES:
        time_each(f"page {page}", get, [page.replace("N", source)] * 10)
    time_each("page /ask", get, [f"/ask?{urlencode({'prompt': q})}" for q in asked])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    vault, data = folder / "vault", folder / "data"
    approve_all(data)
    with serving(vault, data) as daemon:
        daemon.settle()
    asked = questions(vault, 200)
    with serving(vault, data) as daemon:
        report("ready after a restart", f"{daemon.ready_after:.1f} s")
        until(lambda: not daemon.api("status")["degraded"], 0.05)
        report("with its model", f"{daemon.age():.1f} s")
        daemon.settle()
        approved = daemon.api("status")["claims"]["approved"]
        size = sum(file.stat().st_size for file in data.glob("ledger.db*"))
        index = sum(file.stat().st_size for file in (data / "index").rglob("*"))
        report("approved", f"{approved:,}; ledger {size / 1e6:.0f} MB, index {index / 1e6:.0f} MB")
        time_api(daemon, asked)
        time_mcp(daemon, asked[:50])
        time_commands(daemon, asked[:15])
        time_pages(daemon, asked[:15])
    time_upkeep(vault, data)


if __name__ == "__main__":
    main()
