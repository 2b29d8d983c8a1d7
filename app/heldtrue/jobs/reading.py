"""Bring the source ledger up to date with a folder's files. This step needs no model."""

from collections.abc import Callable, Collection, Sequence
from os.path import lexists
from pathlib import Path

from heldtrue.jobs.changes import Known, find_changes, known_notes, touched_by_leaving
from heldtrue.jobs.progress import Progress
from heldtrue.jobs.recording import Reading, parse_files, record_absences, record_notes
from heldtrue.ledger.database import Ledger, batches
from heldtrue.ledger.events import INGESTION, digest
from heldtrue.ledger.scope import vault_path
from heldtrue.ledger.tables import Vault
from heldtrue.ledger.vaults import (
    configure_vault,
    held_manifest,
    hold_manifest,
    record_scan,
    rules_now,
)
from heldtrue.vault.files import Found, look, printable, read_text, scan
from heldtrue.vault.manifest import Manifest, ManifestError, read_manifest
from heldtrue.vault.rules import Rules

READING = "Reading notes"
_NOTES_A_TRANSACTION = 25
_NOTES_A_CATCH_UP = 500  # fewer than `parsed` remembers, so that none is parsed again


class Paused(Exception):
    """Unreadable is not deleted: nothing is served from the vault, and no claim changes."""


def read_vault(
    ledger: Ledger,
    vault_id: int,
    project_roots: Sequence[str],
    progress: Progress,
    only: Collection[str],
    catch_up: Callable[[], None],
) -> Reading:
    """With `only`, just those files if that is enough."""
    reading = Reading()
    try:
        vault, rules = _rules_in_force(ledger, vault_id)
        settings = settings_digest(held_manifest(vault), vault, project_roots)
        is_routine = vault.read_under == settings
        files, known = _survey(
            ledger, vault, rules, only if is_routine and not vault.paused else ()
        )
    except Paused as pause:
        with ledger.write() as session:
            configure_vault(session, INGESTION, session.get_one(Vault, vault_id), paused=str(pause))
        return Reading(error=str(pause))

    if not (known or is_routine):  # so that a first scan that is cut short keeps what it has read
        with ledger.write() as session:
            record_scan(session.get_one(Vault, vault_id), settings)

    def read(file: Found) -> str:
        return read_text(Path(vault.root), file.disk_path, rules.max_bytes)

    changes = find_changes(ledger, vault_id, files, known, is_routine, read)
    for absences in batches(changes.absences, 4 * _NOTES_A_TRANSACTION):
        with ledger.write() as session:
            record_absences(session, vault_id, absences, reading)
    done = 0
    for batch in batches(progress.over(READING, changes.files), _NOTES_A_TRANSACTION):
        notes = parse_files(batch, changes)
        with ledger.write() as session:
            record_notes(session, vault_id, notes, changes.owners, rules, project_roots, reading)
        if not (done := done + len(batch)) % _NOTES_A_CATCH_UP:
            catch_up()
    if vault.paused or not is_routine:
        with ledger.write() as session:
            vault = session.get_one(Vault, vault_id)
            configure_vault(session, INGESTION, vault, paused="")
            record_scan(vault, settings)
    return reading


def settings_digest(held: Manifest, vault: Vault, project_roots: Sequence[str]) -> str:
    return digest(repr((held, vault.privacy, tuple(project_roots))))


def _rules_in_force(ledger: Ledger, vault_id: int) -> tuple[Vault, Rules]:
    try:
        with ledger.write() as session:
            vault = session.get_one(Vault, vault_id)
            if not Path(vault.root).is_dir():
                raise Paused("Its folder is not there.")
            hold_manifest(session, vault, read_manifest(Path(vault.root)))
            return vault, rules_now(vault)
    except (ManifestError, OSError) as error:
        raise Paused(f"Its rules cannot be read: {error}") from None


def _survey(
    ledger: Ledger, vault: Vault, rules: Rules, only: Collection[str]
) -> tuple[list[Found], Sequence[Known]]:
    if only and (seen := _look_at(ledger, vault, rules, only)):
        return seen
    try:
        files = scan(Path(vault.root), rules)
    except OSError as error:
        raise Paused(f"Its folder cannot be read: {error.strerror}.") from None
    known = known_notes(ledger, vault.id)
    if not files and any(row.status != "missing" for row in known):
        raise Paused("Its folder holds no notes.")
    return files, known


def _look_at(
    ledger: Ledger, vault: Vault, rules: Rules, disk_paths: Collection[str]
) -> tuple[list[Found], Sequence[Known]] | None:
    """None if it takes a scan: a path is no note's, or more is gone than was noticed."""
    root = Path(vault.root)
    looks = {path: look(root, rules, path) for path in disk_paths}
    if gone := [path for path, file in looks.items() if not file]:
        there = known_notes(ledger, vault.id, [vault_path(printable(path)) for path in gone])
        if {row.disk_path for row in there} != set(gone) or any(lexists(root / p) for p in gone):
            return None
        # A copy may take its original's place, and an emptied vault has deleted nothing.
        others = touched_by_leaving(ledger, vault.id, [row.id for row in there])
        looks |= {path: look(root, rules, path) for path in others}
        if not (others and all(looks[path] for path in others)):
            return None
    paths = [file.path if file else vault_path(path) for path, file in looks.items()]
    return [file for file in looks.values() if file], known_notes(ledger, vault.id, paths)
