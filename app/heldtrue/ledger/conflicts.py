"""Pairs of claims that contradict or repeat each other."""

from collections.abc import Sequence

from sqlalchemy import Select, or_, select, tuple_, update
from sqlalchemy.orm import Session, aliased

from heldtrue.ledger.events import INGESTION, record
from heldtrue.ledger.lifecycle import restate
from heldtrue.ledger.tables import LIVE, Claim, Conflict, ConflictStatus, Source, Vault


def live_conflicts(*statuses: ConflictStatus) -> Select[Conflict]:
    """A flag waits on the reviewer only while both of its claims are in play."""
    first, second = aliased(Claim), aliased(Claim)
    return (
        select(Conflict)
        .join(first, Conflict.first_id == first.id)
        .join(second, Conflict.second_id == second.id)
        .where(Conflict.status.in_(statuses), first.state.in_(LIVE), second.state.in_(LIVE))
    )


def conflict_between(session: Session, one: int, other: int) -> Conflict | None:
    first, second = sorted((one, other))
    return session.scalar(select(Conflict).filter_by(first_id=first, second_id=second))


def raised_pairs(session: Session, claim_ids: Sequence[int]) -> set[tuple[int, int]]:
    touching = or_(Conflict.first_id.in_(claim_ids), Conflict.second_id.in_(claim_ids))
    rows = session.execute(select(Conflict.first_id, Conflict.second_id).where(touching))
    return {(first, second) for first, second in rows}


def record_check(
    session: Session, checked: Sequence[tuple[int, int]], flags: Sequence[Conflict]
) -> None:
    """`checked` holds claim ids with the revisions that were judged. A flag retires nothing."""
    fresh = [f for f in flags if not conflict_between(session, f.first_id, f.second_id)]
    # A reason quotes both claims, and one of them may have been erased while they were weighed.
    fresh = [
        f for f in fresh if all(session.get_one(Claim, i).text for i in (f.first_id, f.second_id))
    ]
    session.add_all(fresh)
    session.flush()
    for flag in fresh:
        after = {"conflict": flag.id, "kind": flag.kind, "claims": [flag.first_id, flag.second_id]}
        record(session, INGESTION, "conflict.flagged", after=after)
    restate(session, [flag.first_id for flag in fresh])
    ids = [claim_id for claim_id, _ in checked]
    judged = Claim.id.in_(ids) & tuple_(Claim.id, Claim.revision).in_(checked)
    session.connection().execute(update(Claim).where(judged).values(checked=True))


def record_triage(session: Session, claim_ids: Sequence[int]) -> None:
    """One that was approved while it was being looked at is owed its thorough check at once."""
    marking = update(Claim).where(Claim.id.in_(claim_ids))
    checked = Claim.checked & ~Claim.once_approved
    session.connection().execute(marking.values(triaged=~Claim.once_approved, checked=checked))


def give_up_check(session: Session, claim_ids: Sequence[int]) -> None:
    session.connection().execute(update(Claim).where(Claim.id.in_(claim_ids)).values(checked=True))


def owe_check(session: Session, vault_id: int) -> None:
    """Claims were checked without the model, and are checked again once it is there."""
    session.get_one(Vault, vault_id).check_owed = True


def check_again(session: Session, vault: Vault) -> None:
    sources = select(Source.id).filter_by(vault_id=vault.id)
    live = update(Claim).where(Claim.source_id.in_(sources), Claim.state.in_(LIVE))
    session.connection().execute(live.values(checked=False))
    vault.check_owed = False


def newer_of(conflict: Conflict) -> int | None:
    """The claim with the later date, if their dates tell."""
    first, second = conflict.first.valid_from, conflict.second.valid_from
    if not (first and second) or first == second:
        return None
    return conflict.first_id if first > second else conflict.second_id


def owner_of(conflict: Conflict) -> int | None:
    """The claim from an ordinary note, if the other is from a log or an archive."""
    ordinary = [side for side in (conflict.first, conflict.second) if side.source.role == "note"]
    return ordinary[0].id if len(ordinary) == 1 else None
