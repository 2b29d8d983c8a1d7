"""Parse the files that have changed, and put them and the absences in the source ledger."""

import logging
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from heldtrue.extraction.propose import propose_stranded
from heldtrue.jobs.changes import Absence, Changes
from heldtrue.jobs.identity import TELLING_CHARS
from heldtrue.ledger.events import digest
from heldtrue.ledger.evidence import follow_moved_sentences
from heldtrue.ledger.notes import parsed
from heldtrue.ledger.sources import (
    project_of,
    record_absence,
    record_file,
    record_note,
    sources_at,
    store_versions,
)
from heldtrue.ledger.tables import READABLE, Source
from heldtrue.ledger.tombstones import note_filter
from heldtrue.ledger.versions import notes_that_held
from heldtrue.vault.files import Found
from heldtrue.vault.note import Note
from heldtrue.vault.rules import Rules

log = logging.getLogger(__name__)

# Some file systems keep times this coarsely, so a younger file can change and keep its stamp.
SETTLING_SECONDS = 2


@dataclass
class Reading:
    changed: list[int] = field(default_factory=list)
    unsettled: list[str] = field(default_factory=list)  # to be looked at again in a moment
    error: str = ""
    began: float = field(default_factory=time.time)


def parse_files(files: Sequence[Found], changes: Changes) -> dict[Found, Note | None]:
    return {file: _parse(file, changes.texts[file]) for file in files}


def _parse(file: Found, text: str) -> Note | None:
    try:
        return parsed(file.path, text)
    except Exception:  # whatever one note does to the parser, the others are still read
        log.exception("The parser failed on %r", file.path)
        return None


def record_absences(
    session: Session, vault_id: int, absences: Sequence[Absence], reading: Reading
) -> None:
    sources = sources_at(session, vault_id, [(i, path) for i, path, _, _ in absences])
    for source, (_, _, status, cause) in zip(sources, absences, strict=True):
        record_absence(session, source, status, cause)
    follow_moved_sentences(session, [source.id for source in sources])
    propose_stranded(session, [source.id for source in sources])
    reading.changed += [source.id for source in sources]


def record_notes(
    session: Session,
    vault_id: int,
    notes: dict[Found, Note | None],
    owners: dict[str, int],
    rules: Rules,
    project_roots: Sequence[str],
    reading: Reading,
) -> None:
    unerased = note_filter(session, vault_id)  # something may have been erased since they were read
    for file, note in notes.items():
        if note and (text := unerased(file.path, note.text)) != note.text:
            notes[file] = _parse(file, text)
    texts = [note.text for note in notes.values() if note]
    store_versions(session, texts)
    holders = defaultdict(list)
    telling = [digest(text) for text in texts if len(text) >= TELLING_CHARS]
    for source, version in notes_that_held(session, vault_id, telling, Source.copy_of.is_(None)):
        holders[version].append(source)
    sources = sources_at(session, vault_id, [(owners.get(file.path), file.path) for file in notes])
    for source, (file, note) in zip(sources, notes.items(), strict=True):
        if not note:
            record_absence(session, source, "unreadable", "Heldtrue's parser failed on it.")
            continue
        version, project = digest(note.text), project_of(note, project_roots)
        # A note stays an original for as long as it lives; a copy, until it is edited.
        copy_of = None
        if len(note.text) >= TELLING_CHARS and (source.copy_of or not source.version):
            originals = (s for s in holders[version] if s.status in READABLE and not s.copy_of)
            copy_of = next((s.id for s in originals if s.project == project), None)
        is_young = abs(reading.began - file.changed_ns / 1e9) < SETTLING_SECONDS
        record_file(source, file.disk_path, "" if is_young else file.stamp, copy_of)
        if record_note(session, source, note, project, rules.privacy(note.path)):
            reading.changed.append(source.id)
        holders[version].append(source)
        if is_young:
            reading.unsettled.append(file.disk_path)
