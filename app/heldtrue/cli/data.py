"""`heldtrue backup`, `restore`, `export`, `import` and `reindex`."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from heldtrue.cli.client import address_of, as_reviewer, call, settings_of
from heldtrue.cli.terminal import ask_password, show
from heldtrue.errors import Refused
from heldtrue.jobs import restoring
from heldtrue.jobs.data_folder import own_ledger, require_ledger
from heldtrue.ledger.backups import back_up, backups_in
from heldtrue.ledger.database import cause_of
from heldtrue.ledger.export_import import export_lines, import_lines
from heldtrue.ledger.migrate import open_ledger
from heldtrue.recall.markdown_export import handbook
from heldtrue.review.passwords import Door
from heldtrue.settings import Settings
from heldtrue.whole_file import write_whole


def backup(options: Namespace) -> None:
    # No password: the copy stays beside the ledger, which whoever can run this can already read.
    settings = _on_sqlite(options, "`heldtrue export FILE` is its backup")
    require_ledger(settings)
    show(str(back_up(settings.data_folder, "manual", settings.backups_kept)))


def restore(options: Namespace) -> None:
    settings = _on_sqlite(options, "`heldtrue import FILE` into an empty database restores it")
    file = Path(options.file).expanduser()
    if not file.exists():  # Settings lists backups by name alone
        file = next(
            (kept for kept in backups_in(settings.data_folder) if kept.name == options.file), file
        )
    done = restoring.restore(settings.data_folder, file, options.reviewer, ask_password)
    show("Restored. The index is rebuilt at the next start, and reviewers must sign in again.")
    if done.replaced:
        show(f"The ledger that it replaced is kept as {done.replaced}")
    if done.undoes_erasure:
        show("This backup is from before an erasure. That text is back: erase it again.")


def export(options: Namespace) -> None:
    settings = settings_of(options)
    require_ledger(settings)
    if options.sensitive and not options.markdown:
        raise Refused("--sensitive goes with --markdown. The ledger's export holds everything.")
    try:
        with closing(open_ledger(settings.data_folder, settings.database_url)) as ledger:
            Door(ledger).check("", options.reviewer, ask_password())
            if options.markdown:
                _write(options.file, handbook(ledger, sensitive=options.sensitive), settings)
            else:
                _write(options.file, export_lines(ledger), settings)
    except DBAPIError as error:
        raise Refused(f"Cannot read the ledger: {cause_of(error)}") from None
    except OSError as error:
        raise Refused(f"Cannot write {options.file}: {error.strerror}.") from None


def import_ledger(options: Namespace) -> None:
    os.umask(0o077)
    try:
        with ExitStack() as stack:
            lines = sys.stdin.buffer
            if options.file != "-":
                lines = stack.enter_context(Path(options.file).expanduser().open("rb"))
            count = import_lines(stack.enter_context(own_ledger(settings_of(options))), lines)
    except DBAPIError as error:
        raise Refused(f"Nothing was imported: {cause_of(error)}") from None
    except OSError as error:
        raise Refused(f"Cannot read {options.file}: {error.strerror}.") from None
    show(f"Imported {count:,} rows, and the chain of events is whole.")


def reindex(options: Namespace) -> None:
    with as_reviewer(address_of(options), options.reviewer) as address:
        call(address, "reindex", {})
    show("The index is being rebuilt, and the old one serves meanwhile. See `heldtrue status`.")


def _on_sqlite(options: Namespace, instead: str) -> Settings:
    if (settings := settings_of(options)).database_url:
        raise Refused(f"This ledger is in PostgreSQL: {instead}.")
    return settings


def _write(name: str, chunks: Iterable[bytes], settings: Settings) -> None:
    if name == "-":
        sys.stdout.buffer.writelines(chunks)
        return
    target = Path(name).expanduser().resolve()
    if target.is_relative_to(settings.data_folder.resolve()):
        raise Refused("Write it outside the data folder, which is to hold nothing but the ledger.")
    if target.exists() and not target.is_file():
        raise Refused(f"{target} is not a file. For standard output, write -.")
    write_whole(target, chunks)
    show(str(target))
