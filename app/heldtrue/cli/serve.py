"""`heldtrue serve` and `heldtrue worker`: in the foreground, until they are told to stop."""

import gc
import os
import signal
import socket
import sys
from argparse import Namespace

import uvicorn
from litestar.types import ASGIApp

from heldtrue.cli.announcing import announce
from heldtrue.cli.client import settings_of
from heldtrue.cli.logs import start_logging
from heldtrue.cli.starting_vault import refuse_data_in, take_vault
from heldtrue.errors import Refused
from heldtrue.jobs.daemon import Daemon
from heldtrue.jobs.data_folder import own_ledger
from heldtrue.jobs.heap import share_heaps
from heldtrue.review.passwords import Door, set_first_password
from heldtrue.settings import Settings
from heldtrue.web.app import guarded_app, probes_app
from heldtrue.web.arrival import bounded_protocol
from heldtrue.web.mcp.route import prepare_for_agents


def serve(options: Namespace) -> None:
    _run(settings_of(options), serves=True, runs_jobs=not options.no_jobs)


def work(options: Namespace) -> None:
    _run(settings_of(options), serves=False, runs_jobs=True)


def _run(settings: Settings, *, serves: bool, runs_jobs: bool) -> None:
    if not (settings.database_url or (serves and runs_jobs)):
        raise Refused("Replicas and workers share a ledger in PostgreSQL. Set `database_url`.")
    start_logging(settings.log_format)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    os.umask(0o077)
    share_heaps()
    # A request waits this long for each turn at the interpreter while ingestion computes.
    sys.setswitchinterval(0.0005)
    refuse_data_in(settings.vault, settings)
    with own_ledger(settings) as ledger, _listener(settings) as listener:
        # Taken out of the environment, so that no child process inherits it.
        set_first_password(ledger, os.environ.pop("HELDTRUE_PASSWORD", ""), settings.password_hash)
        take_vault(ledger, settings, is_alone=serves and runs_jobs)
        daemon, door = Daemon(settings, ledger, runs_jobs=runs_jobs), Door(ledger)
        app = guarded_app(daemon, door) if serves else probes_app(daemon)
        server = _server(app, settings)
        if serves:
            announce(ledger, settings, door)
            prepare_for_agents(ledger)
        gc.freeze()  # what is loaded by now lives on, and need not be walked at each collection
        gc.set_threshold(20_000)  # ingestion makes many objects, and hardly a cycle
        with daemon.running():
            server.run([listener])


def _server(app: ASGIApp, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=bounded_protocol(settings.request_seconds),
        proxy_headers=False,  # left on, it would trust any program on this machine
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)


def _listener(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family, backlog=512)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise Refused(f"Cannot listen on {settings.host}, port {settings.port}: {cause}.") from None
