"""`heldtrue doctor`: what is wrong, and how to mend it. It changes nothing."""

import re
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from heldtrue.agents.hook.connection import connection_file
from heldtrue.agents.local import Address
from heldtrue.agents.setup import plan, skills
from heldtrue.agents.setup.clients import NAMES, Client, client_named
from heldtrue.agents.setup.entries import hooks_are_off, hooks_await_trust
from heldtrue.agents.setup.plan import Connection, connection_of
from heldtrue.cli.client import TOKEN_REFUSED, address_of, call, settings_of
from heldtrue.cli.terminal import show, show_json
from heldtrue.errors import Refused

_START = "Start it with `heldtrue serve`, or at every login with `heldtrue service install`."


class Finding(NamedTuple):
    check: str
    result: Literal["ok", "warning", "failed"]
    found: str
    mend: str = ""


def doctor(options: Namespace) -> int:
    connections = {name: stored for name in NAMES if (stored := connection_of(name))}
    findings = list(_daemon(options, list(connections.values())))
    for name, connection in connections.items():
        client = client_named(name)
        findings += [_token(client, connection), _settings(client), _skills(client)]
    for name in [name for name in NAMES if name not in connections]:
        findings += _leftovers(client_named(name))
    if not connections:
        mend = f"Run `heldtrue connect CLIENT`, with one of: {', '.join(NAMES)}."
        findings.append(Finding("agents", "warning", "No agent is connected.", mend))
    is_well = all(finding.result != "failed" for finding in findings)
    if options.json:
        show_json({"ok": is_well, "checks": [finding._asdict() for finding in findings]})
    else:
        for check, result, found, mend in findings:
            show(f"{result:8} {check:14} {found}" + (f"\n{'':23} {mend}" if mend else ""))
    return 0 if is_well else 1


def _daemon(options: Namespace, connections: list[Connection]) -> Iterator[Finding]:
    try:
        settings_of(options)
    except Refused as refusal:
        yield Finding("settings", "failed", str(refusal), "Correct that setting.")
        return
    try:
        address = _address(options, connections)
        status = call(address, "status")
    except Refused as refusal:
        is_token = refusal.code in TOKEN_REFUSED
        mend = (
            "Check HELDTRUE_TOKEN, or restart the daemon to renew its own." if is_token else _START
        )
        yield Finding("daemon", "failed", str(refusal), mend)
        return
    yield Finding("daemon", "ok", f"It answers at {address.url}.")
    yield from _health(status)


def _address(options: Namespace, connections: list[Connection]) -> Address:
    """A machine that runs no daemon has only its agents' word for where one is."""
    try:
        return address_of(options)
    except Refused:
        if options.data or not connections:
            raise
        return connections[0].address


def _health(status: dict[str, Any]) -> Iterator[Finding]:
    paused = [reason for reason in status["degraded"] if reason.startswith("The vault ")]
    models = [r for r in status["degraded"] if re.match(r"The \w+ model ", r)]
    for reason in paused:
        yield Finding("vaults", "failed", reason, "Put the folder back or mend what is named.")
    if not paused and status["notes"]:
        yield Finding(
            "vaults", "ok", f"{status['notes']:,} notes in {', '.join(status['vaults'])}."
        )
    elif not paused:
        mend = "Check the vault's path, and `include` and `exclude` in its .heldtrue.toml."
        yield Finding("vaults", "warning", "No note has been read.", mend)
    for reason in models:
        if "is loading" in reason:
            yield Finding("models", "warning", reason, "Wait: a first start downloads it.")
        else:
            mend = (
                "Check the model's name in the settings and the network, then restart the daemon."
            )
            yield Finding("models", "failed", reason, mend)
    if not models:
        yield Finding("models", "ok", "None has failed to load.")
    for reason in status["degraded"]:
        if reason not in (*paused, *models):
            yield Finding("daemon", "failed", reason, "Open Jobs in the review desk.")
    if status["index"]["current"] and status["idle"]:
        yield Finding("index", "ok", "It is up to date.")
    else:
        mend = "Wait, and watch `heldtrue status`. If it does not move, restart the daemon."
        yield Finding("index", "warning", "It is still catching up with the notes.", mend)


def _token(client: Client, connection: Connection) -> Finding:
    check, file = f"{client.name} token", Path(connection_file(client.name))
    try:
        call(connection.address, "status")
    except Refused as refusal:
        mend = _again(client)
        if refusal.code == "down":
            mend = (
                f"Start the daemon, or if it has moved: `heldtrue connect {client.name} --url URL`."
            )
        return Finding(check, "failed", str(refusal), mend)
    if file.stat().st_mode & 0o077:
        return Finding(check, "failed", "Other users can read it.", f"Run `chmod 600 {file}`.")
    return Finding(check, "ok", f"{connection.url} accepts it.")


def _settings(client: Client) -> Finding:
    check = f"{client.name} hooks"
    try:
        changes = plan.settings_changes(client)
    except Refused as refusal:
        return Finding(check, "failed", str(refusal), f"Correct the file. {_again(client)}")
    if changes:
        files = " and ".join(str(change.path) for change in changes)
        return Finding(
            check, "failed", f"Entries are missing or out of date in {files}.", _again(client)
        )
    if switch := hooks_are_off(client):
        mend = f"Remove `{switch}` from {client.hooks_file}."
        return Finding(check, "failed", "All hooks are switched off.", mend)
    if hooks_await_trust(client):
        return Finding(check, "warning", "They are not trusted yet.", client.steps[0])
    return Finding(check, "ok", "The hooks and the MCP server are installed.")


def _skills(client: Client) -> Finding:
    check = f"{client.name} skills"
    try:
        changes = skills.skill_changes(client.skills_folder, wanted=True)
    except Refused as refusal:
        return Finding(check, "warning", str(refusal), f"Delete that file. {_again(client)}")
    if changes:
        names = ", ".join(change.path.parent.name for change in changes)
        return Finding(check, "warning", f"Missing or outdated: {names}.", _again(client))
    edited = ", ".join(file.parent.name for file in skills.edited_skills(client.skills_folder))
    return Finding(check, "ok", f"Edited by you: {edited}." if edited else "They are current.")


def _leftovers(client: Client) -> list[Finding]:
    """Settings that came from another machine, say, and so have no token here."""
    try:
        changes = [c for c in plan.removals(client, ()) if c.path.name != "SKILL.md"]
    except Refused:
        return []  # a file of a client that is not connected is none of our business
    found = f"{client.title} has our hooks or MCP server, and no token."
    return [Finding(f"{client.name} token", "failed", found, _again(client))] if changes else []


def _again(client: Client) -> str:
    return f"Run `heldtrue connect {client.name}`."
