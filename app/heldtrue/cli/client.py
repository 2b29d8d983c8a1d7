"""What commands share: their settings, and talking to the running daemon."""

import json
import urllib.error
import urllib.request
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from heldtrue.agents.local import Address, daemon_address
from heldtrue.cli.terminal import ask_password
from heldtrue.errors import Refused
from heldtrue.settings import Settings, load_settings

TOKEN_REFUSED = ("no_token", "bad_token")  # the codes of such a refusal
_PATIENCE_SECONDS = 120
# A proxy from the environment must never see a token or a prompt.
_OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def settings_of(options: Namespace) -> Settings:
    flags = {name: getattr(options, name, None) for name in ("vault", "data", "host", "port")}
    return load_settings(options.config, flags)


def address_of(options: Namespace) -> Address:
    return daemon_address(settings_of(options).data_folder)


def call(
    address: Address, route: str, body: dict[str, Any] | None = None, method: str | None = None
) -> Any:
    request = urllib.request.Request(
        f"{address.url}/api/v1/{route}",
        data=None if body is None else json.dumps(body).encode(),
        headers={"Authorization": f"Bearer {address.token}", "Content-Type": "application/json"},
        method=method,
    )
    try:
        with _OPENER.open(request, timeout=_PATIENCE_SECONDS) as response:
            return json.loads(response.read() or "null")
    except urllib.error.HTTPError as error:
        is_ours = error.headers.get_content_type() == "application/problem+json"
        problem = json.load(error) if is_ours else {"detail": f"{address.url}: {error}"}
        raise Refused(problem["detail"], problem.get("code", "refused")) from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "reason", error)
        cause = getattr(cause, "strerror", None) or cause
        raise Refused(f"The daemon at {address.url} does not answer ({cause}).", "down") from None


@contextmanager
def as_reviewer(address: Address, reviewer: str) -> Iterator[Address]:
    """A reviewer's token that is never written down, and is revoked after use."""
    asked = {"password": ask_password(), "role": "reviewer", "name": "terminal"}
    own = Address(address.url, call(address, "tokens", asked | {"reviewer": reviewer})["token"])
    try:
        yield own
    finally:
        call(own, "tokens/current", method="DELETE")
