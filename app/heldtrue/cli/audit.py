"""`heldtrue audit verify`. It only reads, so the daemon may be running."""

from argparse import Namespace
from contextlib import closing
from dataclasses import asdict

from sqlalchemy.exc import DatabaseError

from heldtrue.cli.client import settings_of
from heldtrue.cli.terminal import say_while_waiting, show, show_json
from heldtrue.errors import Refused
from heldtrue.jobs.data_folder import require_ledger
from heldtrue.ledger import audit
from heldtrue.ledger.database import Ledger, sqlite_url
from heldtrue.ledger.postgres import postgres_url


def verify(options: Namespace) -> int:
    settings = settings_of(options)
    data, elsewhere = settings.data_folder, settings.database_url
    require_ledger(settings)
    url = postgres_url(elsewhere) if elsewhere else sqlite_url(data)
    say_while_waiting("Checking every event, claim and version")
    try:
        with closing(Ledger(url)) as ledger, ledger.read() as session:
            found = audit.verify(session, options.head.strip().lower())
    except DatabaseError as error:
        raise Refused(f"Cannot read the ledger: {error.orig}") from None
    if options.json:
        show_json(asdict(found))
    else:
        for fault in found.faults:
            show(fault)
        sizes = f"{found.events:,} events, {found.claims:,} claims, {found.versions:,} versions"
        erased = f", {found.erased:,} erased texts" if found.erased else ""
        outcome = "FAILED" if found.faults else "The chain is whole, and the ledger agrees with it"
        show(f"{outcome}: {sizes}{erased}.\nHead: {found.head}")
    return 1 if found.faults else 0
