"""One stateless MCP exchange, on the official SDK."""

from importlib.metadata import version
from typing import Any

import msgspec
from anyio import to_thread
from mcp import MCPError, types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from heldtrue.errors import Refused
from heldtrue.jobs.daemon import Daemon
from heldtrue.ledger.access import Token
from heldtrue.text import cited_claim
from heldtrue.web.mcp.schemas import schema_of
from heldtrue.web.mcp.tools import INSTRUCTIONS, TOOLS, Tool
from heldtrue.web.problems import problem_of

_VERSION = version("heldtrue")
_LISTED = [
    types.Tool(
        name=name,
        description=tool.description,
        input_schema=schema_of(tool.takes, without=tool.unlisted),
        output_schema=schema_of(tool.gives),
        annotations=types.ToolAnnotations(
            read_only_hint=tool.read_only, destructive_hint=False, open_world_hint=False
        ),
    )
    for name, tool in TOOLS.items()
]


async def answer(daemon: Daemon, token: Token, scope: Any, receive: Any, send: Any) -> None:
    async def list_tools(*_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_LISTED)

    async def call_tool(_: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        if not (tool := TOOLS.get(call.name)):
            raise MCPError(types.INVALID_PARAMS, f"The tools are: {', '.join(TOOLS)}.")
        return await to_thread.run_sync(_result, tool, daemon, token, call.arguments or {})

    # Made for each request, so that no call can ever run under another's token.
    server: Server[Any] = Server(
        "heldtrue",
        version=_VERSION,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        await manager.handle_request(scope, receive, send)


def _result(
    tool: Tool, daemon: Daemon, token: Token, arguments: dict[str, Any]
) -> types.CallToolResult:
    try:
        body = msgspec.json.encode(tool.run(daemon, token, _parsed(tool, arguments)))
    except Exception as error:  # worded for the model, exactly as the API words it for a program
        problem = problem_of(error)
        text = types.TextContent(text=f"{problem.code}: {problem.detail}")
        return types.CallToolResult(content=[text], is_error=True)
    return types.CallToolResult(
        content=[types.TextContent(text=body.decode())],
        structured_content=msgspec.json.decode(body),
    )


def _parsed(tool: Tool, arguments: dict[str, Any]) -> Any:
    # Models often send null for what they mean to leave out.
    given = {name: value for name, value in arguments.items() if value is not None}
    if isinstance(claim := given.get("claim"), str):  # or copy a citation as they were given it
        given["claim"] = cited_claim(claim) or claim
    try:
        return msgspec.json.decode(msgspec.json.encode(given), type=tool.takes)
    except (msgspec.ValidationError, UnicodeEncodeError) as error:
        raise Refused(str(error).replace("$.", "")[:1000], "bad_arguments") from None
