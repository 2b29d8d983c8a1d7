"""Fetch a Git vault, and put its newest commit in service whole or not at all."""

import logging

from heldtrue.jobs.changes import find_changes, known_notes
from heldtrue.jobs.progress import Progress
from heldtrue.jobs.reading import READING, settings_digest
from heldtrue.jobs.recording import Reading, parse_files, record_absences, record_notes
from heldtrue.ledger.database import Ledger, batches
from heldtrue.ledger.events import INGESTION
from heldtrue.ledger.git_vaults import record_fetched_manifest
from heldtrue.ledger.tables import Vault
from heldtrue.ledger.vaults import configure_vault, held_manifest, hold_manifest, record_scan
from heldtrue.settings import Settings
from heldtrue.vault.commits import manifest_in, notes_in
from heldtrue.vault.files import Found, as_note_text
from heldtrue.vault.manifest import ManifestError, tighten
from heldtrue.vault.mirror import GitFailed, Mirror
from heldtrue.vault.remotes import with_credentials
from heldtrue.vault.rules import load_rules

log = logging.getLogger(__name__)

_NOTES_A_FLUSH = 100


def read_remote(ledger: Ledger, vault: Vault, settings: Settings, progress: Progress) -> Reading:
    remote = with_credentials(vault.remote, (settings.git_remote, *settings.git_credentials))
    mirror = Mirror(settings.data_folder, remote, settings.git_timeout_seconds, progress.stop)
    progress.at("Fetching from Git", 0, 0)
    forced = ""
    try:
        commit = mirror.fetch(vault.ref)
        if vault.base in ("", commit) or mirror.descends(commit, vault.base):
            return _promote(ledger, vault, mirror, commit, settings, progress)
        forced = commit
        fault = f"Its history was rewritten by a force-push, to {commit[:12]}."
    except GitFailed as error:
        progress.at("Fetching from Git", 0, 0)  # a Git that was ended by a shutdown is no fault
        forced, fault = vault.forced, f"Its remote cannot be fetched: {error}"
    except ManifestError as error:
        fault = f"The rules in commit {commit[:12]} cannot be read: {error}"
    log.warning("The vault %s is held back. %s", vault.name, fault)
    with ledger.write() as session:
        now = session.get_one(Vault, vault.id)
        if now.base == vault.base:  # else the reviewer has just accepted, and another run follows
            configure_vault(session, INGESTION, now, held_back=fault, forced=forced)
    return Reading(error=fault)


def _promote(
    ledger: Ledger,
    vault: Vault,
    mirror: Mirror,
    commit: str,
    settings: Settings,
    progress: Progress,
) -> Reading:
    tree, reading, roots = mirror.tree(commit), Reading(), settings.project_roots
    with mirror.blobs() as blob:
        manifest = manifest_in(tree, blob)
        held = tighten(held_manifest(vault), manifest)
        rules = load_rules(held, vault.exclude, vault.privacy)
        read_under = settings_digest(held, vault, roots)

        def read(file: Found) -> str:
            return as_note_text(file.disk_path, blob(file.stamp), rules.max_bytes)

        files, known = notes_in(tree, rules), known_notes(ledger, vault.id)
        changes = find_changes(ledger, vault.id, files, known, vault.read_under == read_under, read)
    # Parsed first, so that other writers wait only for the writing.
    parsed = [
        parse_files(batch, changes)
        for batch in batches(progress.over(READING, changes.files), _NOTES_A_FLUSH)
    ]
    with ledger.write() as session:
        now = session.get_one(Vault, vault.id)
        hold_manifest(session, now, manifest)
        record_fetched_manifest(now, manifest)
        record_scan(now, read_under)
        for absences in batches(changes.absences, _NOTES_A_FLUSH):
            record_absences(session, vault.id, absences, reading)
        for notes in parsed:
            record_notes(session, vault.id, notes, changes.owners, rules, roots, reading)
        base = commit if now.ref == vault.ref else now.base
        configure_vault(session, INGESTION, now, commit=commit, base=base, held_back="", forced="")
    return reading
