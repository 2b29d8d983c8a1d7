"""MCP on standard input and output, passed to the daemon's /mcp with a client's stored token.

The SDK takes over a second to import, and a relay needs to understand almost nothing.
"""

import json
import threading
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import closing
from http.client import HTTPConnection, HTTPException, HTTPResponse, HTTPSConnection
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from heldtrue.agents.hook.connection import address_for
from heldtrue.agents.hook.origin import origin_of
from heldtrue.errors import Refused

Message = dict[str, Any]

_PATIENCE_SECONDS = 120
_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
_PARSE_ERROR, _INVALID_REQUEST, _INTERNAL_ERROR = -32700, -32600, -32603


class Relay:
    def __init__(self, client: str, cwd: str, output: BinaryIO) -> None:
        self._client, self._cwd, self._output = client, cwd, output
        self._writing = threading.Lock()
        self._agreed = ""  # the version from an older client's handshake
        self._taking_cwd: set[str] = set()
        # Requests by id. Only `run` changes it: an id may come again as soon as it is answered.
        self._open: dict[str, threading.Thread] = {}

    def run(self, lines: Iterable[bytes]) -> None:
        for line in filter(bytes.strip, lines):
            try:
                message = json.loads(line)
            except (ValueError, RecursionError):
                self._write(_error(None, _PARSE_ERROR, "That line is not JSON."))
                continue
            match message:
                case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                    self._open.pop(repr(cancelled), None)
                case {"method": str(method), "id": request}:
                    # A subscription never ends, and so is not waited for.
                    is_endless = method == "subscriptions/listen"
                    thread = threading.Thread(
                        target=self._serve, args=(message,), daemon=is_endless
                    )
                    unanswered = {key: t for key, t in self._open.items() if t.is_alive()}
                    self._open = unanswered | {repr(request): thread}
                    thread.start()
                case dict():
                    pass  # the daemon keeps no session, so notifications would tell it nothing
                case _:
                    self._write(_error(None, _INVALID_REQUEST, "Send one JSON-RPC object a line."))
        for thread in [thread for thread in self._open.values() if not thread.daemon]:
            thread.join()

    def _serve(self, request: Message) -> None:
        key = repr(request["id"])
        try:
            for message in self._exchange(self._placed(request)):
                if key not in self._open:
                    return
                if request["method"] == "initialize" and "result" in message:
                    self._agreed = message["result"]["protocolVersion"]
                self._write(message if "method" in message else message | {"id": request["id"]})
        except Refused as refusal:
            self._write(_error(request["id"], _INTERNAL_ERROR, str(refusal)))

    def _placed(self, request: Message) -> Message:
        """Models seldom say where they are, and the daemon cannot see it."""
        match request:
            case {"method": "tools/call", "params": {"name": str(name)} as params}:
                given = params.get("arguments") or {}
            case _:
                return request
        if not isinstance(given, dict) or name not in self._tools_taking_cwd():
            return request
        cwd = self._cwd if given.get("cwd") is None else given["cwd"]  # "" asks for no project
        place = {"cwd": cwd, "remote": origin_of(str(cwd)) if cwd else None}
        return request | {"params": params | {"arguments": given | place}}

    def _tools_taking_cwd(self) -> set[str]:
        # Asked for here, since a client may have its list from a cache.
        if not self._taking_cwd:
            *_, listed = self._exchange({"jsonrpc": "2.0", "id": 0, "method": "tools/list"})
            tools = listed.get("result", {}).get("tools", [])
            self._taking_cwd = {t["name"] for t in tools if "cwd" in t["inputSchema"]["properties"]}
        return self._taking_cwd

    def _exchange(self, request: Message) -> Iterator[Message]:
        url, token = address_for(self._client)  # read each time, so that a new token is picked up
        mend = f"The user can run `heldtrue connect {self._client}`."
        if not url or not token:
            raise Refused(f"Heldtrue has no token for {self._client}. {mend}")
        headers = _headers(request, self._agreed) | {"Authorization": f"Bearer {token}"}
        try:
            parts = urlsplit(url)
            kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
            with closing(kind(parts.netloc, timeout=_PATIENCE_SECONDS)) as connection:
                connection.request("POST", f"{parts.path}/mcp", json.dumps(request), headers)
                response = connection.getresponse()
                if response.status == 401:
                    raise Refused(f"Heldtrue at {url} refuses the token. {mend}")
                yield from _messages(response)
        except (OSError, ValueError, HTTPException) as error:
            advice = "The user can run `heldtrue doctor`."
            raise Refused(f"Heldtrue is not answering at {url} ({error}). {advice}") from None

    def _write(self, message: Message) -> None:
        with self._writing:
            self._output.write(json.dumps(message).encode() + b"\n")
            self._output.flush()


def _headers(request: Message, agreed: str) -> dict[str, str]:
    """From 2026-07-28 each request names its version, and HTTP repeats parts of it as headers."""
    params = found if isinstance(found := request.get("params"), dict) else {}
    meta = found if isinstance(found := params.get("_meta"), dict) else {}
    repeated = {
        "MCP-Protocol-Version": meta.get(_VERSION_KEY, agreed),
        "Mcp-Method": request["method"],
        "Mcp-Name": params.get("name") or params.get("uri"),
    }
    headers = {name: _header_value(str(value)) for name, value in repeated.items() if value}
    accepted = "application/json, text/event-stream"
    return headers | {"Content-Type": "application/json", "Accept": accepted}


def _header_value(text: str) -> str:
    if text.isascii() and text.isprintable() and text == text.strip() and text[:2] != "=?":
        return text
    return f"=?base64?{b64encode(text.encode()).decode()}?="


def _messages(response: HTTPResponse) -> Iterator[Message]:
    if response.headers.get_content_type() == "text/event-stream":
        yield from (json.loads(line[5:]) for line in response if line.startswith(b"data:"))
        return
    is_json = response.headers.get_content_type().endswith("json")
    body: Any = json.loads(response.read()) if is_json else None
    match body:
        case {"jsonrpc": _}:
            yield body
        case {"detail": str(detail)}:
            raise Refused(f"Heldtrue refused: {detail}")
        case _:
            raise ValueError(f"status {response.status}")


def _error(request: object, code: int, message: str) -> Message:
    return {"jsonrpc": "2.0", "id": request, "error": {"code": code, "message": message}}
