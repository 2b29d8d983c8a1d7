"""/mcp: check the token, and hand the request to the SDK."""

import threading
from importlib import import_module

from anyio import to_thread
from litestar import asgi
from litestar.types import Receive, Scope, Send
from sqlalchemy import select

from heldtrue.ledger.access import Token
from heldtrue.ledger.database import Ledger
from heldtrue.web.access import by_bearer

# The SDK takes a second and 40 MB to import, so it is never imported where a turn would wait.
_SERVER = "heldtrue.web.mcp.server"


def prepare_for_agents(ledger: Ledger) -> None:
    """Load the SDK in the background, if a reviewer has given any agent a token."""
    issued = select(Token.id).where(Token.role == "agent", Token.reviewer != "", ~Token.revoked)
    with ledger.read() as session:
        if session.scalar(issued.limit(1)):
            threading.Thread(target=import_module, args=(_SERVER,), name="Loading MCP").start()


@asgi("/mcp", access="agent", guards=[by_bearer], copy_scope=True)
async def mcp_route(scope: Scope, receive: Receive, send: Send) -> None:
    server = await to_thread.run_sync(import_module, _SERVER)
    daemon = scope["litestar_app"].state.daemon
    await server.answer(daemon, scope["auth"].as_agent(), scope, receive, send)
