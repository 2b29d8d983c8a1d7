"""Notes that came or went just now, and may be the halves of a rename that a sync tool split."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from sqlalchemy import Select, exists, func, select
from sqlalchemy.orm import Session

from heldtrue.ledger.columns import now
from heldtrue.ledger.database import batches
from heldtrue.ledger.tables import READABLE, Claim, Event, Source

# Further apart, two notes that are alike have more likely come from one template.
_LONGEST_RENAME = timedelta(days=1)
_MOST_GONE = 500
_MOST_COME = 100


def lately_gone(session: Session, vault_id: int) -> Sequence[Source]:
    gone = _lately(vault_id, "source.missing", _MOST_GONE)
    return session.scalars(gone.where(Source.status == "missing")).all()


def lately_come(session: Session, vault_id: int, leaving: Collection[int]) -> Sequence[Source]:
    """Unreviewed notes that are newer than every decision on those that are leaving."""
    decisions = select(func.max(Claim.last_decision))
    decided = max(
        session.scalar(decisions.where(Claim.source_id.in_(batch))) or 0
        for batch in batches(leaving)
    )
    is_reviewed = exists().where(Claim.source_id == Source.id, Claim.last_decision + 0 > 0)
    come = _lately(vault_id, "source.added", _MOST_COME, after=decided)
    come = come.where(Source.status.in_(READABLE), Source.role != "copy", ~is_reviewed)
    return session.scalars(come).all() if decided else []


def _lately(vault_id: int, action: str, most: int, after: int = 0) -> Select[Source]:
    events = select(Event.source_id, Event.at).where(Event.action == action, Event.id > after)
    latest = events.order_by(Event.id.desc()).limit(most).subquery()
    ids = select(latest.c.source_id).where(latest.c.at > now() - _LONGEST_RENAME)
    notes = select(Source).filter_by(vault_id=vault_id, kind="note")
    return notes.where(Source.id.in_(ids)).order_by(Source.id)
