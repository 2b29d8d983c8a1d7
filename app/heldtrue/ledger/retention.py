"""Forget what is past its time, a little in each transaction, so that no writer waits long."""

from collections.abc import Collection, Iterator
from contextlib import closing
from datetime import datetime
from typing import Any

from sqlalchemy import Select, delete, exists, func, select, update
from sqlalchemy.orm import aliased

from heldtrue.errors import Refused
from heldtrue.ledger.database import Ledger, batches
from heldtrue.ledger.plans import Plan
from heldtrue.ledger.runs import Run
from heldtrue.ledger.tables import Claim, SourceVersion, Vector
from heldtrue.ledger.turns import Conversation, Injection, Turn
from heldtrue.ledger.versions import FormerVersion, citing_columns, drop_uncited

_ROWS_A_TRANSACTION = 500
_VERSIONS_A_TRANSACTION = 20  # the database looks through all evidence for each


def forget_turns(ledger: Ledger, before: datetime) -> None:
    for ids in _in_steps(ledger, select(Turn.id).where(Turn.at < before)):
        with ledger.write() as session:
            session.execute(delete(Injection).where(Injection.turn_id.in_(ids)))
            session.execute(delete(Turn).where(Turn.id.in_(ids)))
    with ledger.read() as session:
        wanted = select(Claim.wanted_for).where(Claim.wanted_for != "")
        orphans = session.scalars(wanted.except_(select(Turn.prompt))).all()
    for prompts in batches(orphans, _ROWS_A_TRANSACTION):
        with ledger.write() as session:
            session.execute(
                update(Claim).where(Claim.wanted_for.in_(prompts)).values(wanted_for="")
            )


def forget_conversations(ledger: Ledger, before: datetime) -> None:
    is_old = Conversation.at < before
    for keys in _in_steps(ledger, select(Conversation.key).where(is_old)):
        with ledger.write() as session:
            session.execute(delete(Conversation).where(Conversation.key.in_(keys), is_old))


def forget_runs(ledger: Ledger, before: datetime) -> None:
    latest = select(func.max(Run.id)).group_by(Run.vault_id)
    old = select(Run.id).where(Run.finished_at < before, Run.id.not_in(latest))
    for ids in _in_steps(ledger, old):
        with ledger.write() as session:
            session.execute(delete(Run).where(Run.id.in_(ids)))


def forget_plans(ledger: Ledger, before: datetime) -> None:
    """The last one stays, or SQLite would give its number to the next."""
    is_old = (Plan.decided_at < before) & (Plan.id < select(func.max(Plan.id)).scalar_subquery())
    for ids in _in_steps(ledger, select(Plan.id).where(is_old)):
        with ledger.write() as session:
            session.execute(delete(Plan).where(Plan.id.in_(ids), Plan.decided_at < before))


def forget_versions(ledger: Ledger, before: datetime) -> None:
    """Those that nothing cites, and that a later one had replaced by then."""
    later = aliased(SourceVersion)
    replaced = exists().where(
        later.source_id == SourceVersion.source_id,
        later.id > SourceVersion.id,
        later.seen_at < before,
    )
    with ledger.read() as session:
        cited = {
            name
            for column in citing_columns()
            if column.table is not SourceVersion.__table__
            for name in session.scalars(select(column).distinct())
        }
        history = select(SourceVersion.id, SourceVersion.version).where(replaced)
        old = [seen_id for seen_id, name in session.execute(history) if name not in cited]
    for ids in batches(old, _VERSIONS_A_TRANSACTION):
        with ledger.write() as session:
            leaving = delete(SourceVersion).where(SourceVersion.id.in_(ids))
            held = set(
                session.execute(leaving.returning(SourceVersion.source_id, SourceVersion.version))
            )
            for source_id, name in held:
                session.merge(FormerVersion(version=name, source_id=source_id))
            drop_uncited(session, {name for _, name in held})


def forget_vectors(ledger: Ledger, unused: Collection[str]) -> None:
    for digests in batches(unused, _ROWS_A_TRANSACTION):
        with ledger.write() as session:
            session.execute(delete(Vector).where(Vector.digest.in_(digests)))


def compact(ledger: Ledger) -> None:
    """Deleted rows stay in SQLite's free pages and its log until both are written anew."""
    with closing(ledger.engine.raw_connection()) as connection:
        cursor = connection.cursor()
        cursor.execute("VACUUM")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        if cursor.fetchall()[0][0]:
            raise Refused("A long read, such as an export, keeps the text in SQLite's log.")


def _in_steps(ledger: Ledger, keys: Select[Any]) -> Iterator[list[Any]]:
    with ledger.read() as session:
        return batches(session.scalars(keys).all(), _ROWS_A_TRANSACTION)
