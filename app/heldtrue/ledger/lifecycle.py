"""A claim's state, derived from its verdict, its evidence and marked contradictions."""

from collections.abc import Collection, Iterable
from datetime import date

from sqlalchemy import or_, select
from sqlalchemy.orm import Session

from heldtrue.ledger.columns import now
from heldtrue.ledger.database import batches
from heldtrue.ledger.events import INGESTION, record
from heldtrue.ledger.tables import LIVE, Claim, Conflict, Evidence, State, Verdict

# The owning note's evidence alone keeps a claim alive.
OWN_EVIDENCE = (
    (Evidence.claim_id == Claim.id)
    # The `+ 0` keeps SQLite from walking all of the note's evidence for each of its claims.
    & (Evidence.source_id + 0 == Claim.source_id)
    & (Evidence.relation == "supports")
)


def state_of(verdict: Verdict, *, stands: bool, replaced: bool, contested: bool) -> State:
    """`replaced`: an approved rewording of the claim stands in the notes."""
    if verdict == "rejected":
        return "rejected"
    if verdict == "superseded" or replaced:
        return "superseded"
    if not stands:
        return "stale" if verdict == "approved" else "withdrawn"
    if contested:
        return "contested"
    return "approved" if verdict == "approved" else "candidate"


def is_served(state: State, verdict: Verdict) -> bool:
    return verdict == "approved" and state in LIVE


def has_expired(valid_to: date | None) -> bool:
    return valid_to is not None and valid_to < today()


def today() -> date:
    return now().astimezone().date()


def priority_of(claim: Claim) -> float:
    """Conflicts with approved memory, then changed claims, then what was wanted, then worth."""
    worth = claim.confidence + claim.appeal / 2
    wanted = 2 + 7 * claim.demand / (1 + claim.demand) if claim.wanted else worth
    return 20 * claim.challenges + 10 * (claim.replaces_id is not None) + wanted


def restate(session: Session, claim_ids: Iterable[int], *, logged: Collection[int] = ()) -> None:
    """Bring the stored state of these claims, and of those that depend on them, up to date.

    The caller records its own event for the claims in `logged`.
    """
    claims, conflicts = _with_dependents(session, set(claim_ids))
    standing = _standing(session, claims)
    replaced = _replaced(claims, standing)

    def state(claim: Claim, contested: bool) -> State:
        return state_of(
            claim.verdict,
            stands=claim.id in standing,
            replaced=claim.id in replaced,
            contested=contested,
        )

    live = [
        conflict
        for conflict in conflicts
        if all(state(claims[i], False) in LIVE for i in (conflict.first_id, conflict.second_id))
    ]
    sides = [(c.first_id, c.second_id, c) for c in live]
    sides += [(second, first, c) for first, second, c in sides]
    disputed = {own for own, _, _ in sides}
    contested = {own for own, _, conflict in sides if conflict.status == "confirmed"}
    challenging = {own for own, other, _ in sides if claims[other].verdict == "approved"}

    for claim in claims.values():
        before, claim.state = claim.state, state(claim, claim.id in contested)
        claim.disputed = claim.id in disputed
        claim.challenges = claim.id in challenging
        claim.once_approved |= claim.verdict == "approved"
        if claim.triaged and claim.once_approved:
            claim.checked = claim.triaged = False
        claim.priority = priority_of(claim)
        if before not in LIVE and claim.state in LIVE:
            claim.checked = False  # the others may have changed while it was away
        if before != claim.state and claim.verdict != "none" and claim.id not in logged:
            record(
                session,
                INGESTION,
                "claim.state",
                claim_id=claim.id,
                before={"state": before},
                after={"state": claim.state, "verdict": claim.verdict, "revision": claim.revision},
            )


def expire_claims(session: Session) -> None:
    """And bring back those that a clock, since put right, had ended early."""
    state = Claim.state + ""  # SQLite is to walk the few claims that have an end, and not all
    ended = (Claim.valid_to < today()) & state.in_(LIVE)
    early = (Claim.valid_to >= today()) & state.in_(("stale", "withdrawn"))
    restate(session, session.scalars(select(Claim.id).where(ended | early)).all())


def _with_dependents(session: Session, ids: set[int]) -> tuple[dict[int, Claim], set[Conflict]]:
    """Follow rewordings and contradictions to their ends: each side's state needs the other's."""
    claims: dict[int, Claim] = {}
    conflicts: set[Conflict] = set()
    while ids:
        linked: set[int] = set()
        for batch in batches(ids):
            related = or_(Claim.id.in_(batch), Claim.replaces_id.in_(batch))
            for claim in session.scalars(select(Claim).where(related)):
                if claim.id in ids:
                    claims[claim.id] = claim
                linked |= {claim.id, claim.replaces_id or claim.id}
            touching = or_(Conflict.first_id.in_(batch), Conflict.second_id.in_(batch))
            for conflict in session.scalars(select(Conflict).where(touching)):
                if conflict.kind == "contradiction" and conflict.status in ("open", "confirmed"):
                    conflicts.add(conflict)
                    linked |= {conflict.first_id, conflict.second_id}
        ids = linked - claims.keys()
    return dict(sorted(claims.items())), conflicts


def _standing(session: Session, claims: dict[int, Claim]) -> set[int]:
    return {
        claim_id
        for batch in batches(claims)
        for claim_id, stands in session.execute(
            select(Claim.id, Evidence.stands)
            .join(Evidence, OWN_EVIDENCE)
            .where(Claim.id.in_(batch))
        )
        if stands and not has_expired(claims[claim_id].valid_to)
    }


def _replaced(claims: dict[int, Claim], standing: set[int]) -> set[int]:
    replaced: set[int] = set()
    # A rewording is always younger than what it replaces, so one pass settles a whole chain.
    for claim in reversed(claims.values()):
        holds = claim.id in standing or claim.id in replaced
        if claim.replaces_id and claim.verdict == "approved" and holds:
            replaced.add(claim.replaces_id)
    return replaced
