"""Stored versions, parsed."""

from collections.abc import Sequence
from functools import lru_cache

from sqlalchemy import select
from sqlalchemy.orm import Session

from heldtrue.ledger.tables import Source, Version
from heldtrue.vault.note import Note
from heldtrue.vault.parse import parse_note

# A changed note is recorded, indexed and extracted within moments, and parsed once for all three.
parsed = lru_cache(maxsize=768)(parse_note)


def note_of(session: Session, source: Source, version: str | None = None) -> Note:
    """The source as last read, or in an earlier version."""
    return parsed(source.path, session.get_one(Version, version or source.version).text)


def notes_of(session: Session, sources: Sequence[Source]) -> list[Note]:
    """The same for many, in one query."""
    held = Version.digest.in_({source.version for source in sources})
    texts = dict(
        session.connection().execute(select(Version.digest, Version.text).where(held)).all()
    )
    return [parsed(source.path, texts[source.version or ""]) for source in sources]
