"""Embed and score the notes that have changed, and put their candidates in the ledger."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import select
from sqlalchemy.orm import undefer

from heldtrue.extraction.propose import describe_worthy, propose_from, propose_stranded
from heldtrue.extraction.worth import EXTRACTOR, worths
from heldtrue.jobs.faults import past_faults
from heldtrue.ledger.events import digest
from heldtrue.ledger.evidence import follow_moved_sentences
from heldtrue.ledger.notes import note_of
from heldtrue.ledger.runs import count_proposed
from heldtrue.ledger.sources import record_absence, record_extraction
from heldtrue.ledger.tables import Source
from heldtrue.ledger.vectors import Packed
from heldtrue.search.entry import texts_of
from heldtrue.search.index import Index
from heldtrue.search.neighbours import notes_holding
from heldtrue.search.table import unit_vectors
from heldtrue.vault.note import Note

# A step is short, so that a note saved meanwhile waits only a moment for its turn.
NOTES_A_STEP = 16
_STATEMENTS_A_STEP = 160


def extractor_name(index: Index) -> str:
    return f"{EXTRACTOR} {index.model if index.embedder else 'without vectors'}"


def extract_notes(index: Index, vault_id: int, source_ids: Sequence[int]) -> None:
    """As many of these as make one step. Whatever one note does, the others are extracted."""
    extract = partial(_extract, index, vault_id)
    for source_id in past_faults("The extractor failed on source", extract, source_ids):
        with index.ledger.write() as session:
            source = session.get_one(Source, source_id)
            record_absence(session, source, "unreadable", "Heldtrue's extractor failed on it.")


def _extract(index: Index, vault_id: int, source_ids: Sequence[int]) -> None:
    notes: dict[int, Note] = {}
    with index.ledger.read() as session:
        for source_id in source_ids:
            notes[source_id] = note_of(session, session.get_one(Source, source_id))
            if sum(len(note.statements) for note in notes.values()) >= _STATEMENTS_A_STEP:
                break
    name = extractor_name(index)
    texts = [text for note in notes.values() for text in texts_of(note)]
    vectors = index.vectors(texts) if index.embedder else {}
    wordings = [statement.words for note in notes.values() for statement in note.statements]
    holders = notes_holding(index.snapshot.table, wordings)
    scores = {i: _worths(note, vectors, holders, index.model) for i, note in notes.items()}
    described = {i: describe_worthy(note, scores[i]) for i, note in notes.items()}
    with index.ledger.write() as session:
        waiting = select(Source).where(Source.id.in_(notes), Source.pending)
        total = 0
        for source in session.scalars(waiting.options(undefer(Source.worths))).all():
            if source.version != digest(notes[source.id].text):
                continue  # text was erased from it meanwhile
            note, own = notes[source.id], scores[source.id]
            proposed = propose_from(session, source, note, own, described[source.id])
            # Some editors empty a file before they fill it. The next text is an edit of the last.
            record_extraction(session, source, name, own or source.worths, proposed)
            total += proposed
        follow_moved_sentences(session, list(notes))
        propose_stranded(session, list(notes))
        count_proposed(session, vault_id, total)


def _worths(
    note: Note, vectors: Mapping[str, Packed], holders: Mapping[str, int], model: str
) -> dict[str, float]:
    repeats = [max(holders[statement.words] - 1, 0) for statement in note.statements]
    values = worths(note, _matrix(note, vectors), repeats, model)
    return {s.key: round(worth, 3) for s, worth in zip(note.statements, values, strict=True)}


def _matrix(note: Note, vectors: Mapping[str, Packed]) -> NDArray[np.float32] | None:
    if not (vectors and note.statements):
        return None
    blank = (bytes(len(next(iter(vectors.values()))[0])), b"")
    packed = b"".join(vectors.get(statement.text, blank)[0] for statement in note.statements)
    return unit_vectors(packed).reshape(len(note.statements), -1)
