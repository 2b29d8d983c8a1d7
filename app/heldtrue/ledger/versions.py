"""Stored versions: which notes have held one, and which are still needed."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Column, ColumnElement, ForeignKey, delete, select
from sqlalchemy.orm import Mapped, Session, mapped_column

from heldtrue.ledger.columns import Table
from heldtrue.ledger.database import batches
from heldtrue.ledger.tables import Source, SourceVersion, Version


class FormerVersion(Table):
    """Retention took its text. By its digest, a note is still known under an old name."""

    __tablename__ = "former_versions"

    version: Mapped[str] = mapped_column(primary_key=True)
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"), primary_key=True)


def citing_columns() -> list[Column[Any]]:
    return [
        key.parent
        for table in Table.metadata.sorted_tables
        for key in sorted(table.foreign_keys, key=lambda key: key.parent.name)
        if key.column.table is Version.__table__
    ]


def drop_uncited(session: Session, names: Collection[str]) -> int:
    """Of these versions, those that no row names."""
    unnamed = set(names)
    for batch in batches(names):
        for column in citing_columns():
            unnamed.difference_update(session.scalars(select(column).where(column.in_(batch))))
    for batch in batches(unnamed):
        session.execute(delete(Version).where(Version.digest.in_(batch)))
    return len(unnamed)


def notes_that_held(
    session: Session, vault_id: int, digests: Sequence[str], *only: ColumnElement[bool]
) -> list[tuple[Source, str]]:
    """Each note that has ever held one of these texts. Thousands may have held an empty one."""
    return [
        (source, version)
        for batch in batches(digests)
        for history in (SourceVersion, FormerVersion)
        for source, version in session.execute(
            select(Source, history.version)
            .join(history, history.source_id == Source.id)
            .where(history.version.in_(batch), *only)
            .order_by(Source.id)
        )
        if source.vault_id == vault_id and source.kind == "note"
    ]
