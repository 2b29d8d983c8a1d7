"""Add claims, and change what is no verdict: their wording, kind and appeal."""

from collections.abc import Mapping, Sequence

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from heldtrue.ledger.columns import Json
from heldtrue.ledger.lifecycle import priority_of, restate
from heldtrue.ledger.tables import Claim, Evidence, Kind, Revision
from heldtrue.ledger.tombstones import erased_wordings


def add_candidates(session: Session, actor: str, drafts: Sequence[tuple[Json, Json]]) -> list[int]:
    """Each draft is a claim's columns and its evidence's. None can bring a verdict with it."""
    if not drafts:
        return []
    blank = erased_wordings(session).blank
    drafts = [(c | {n: blank(c[n]) for n in ("text", "subject")}, cited) for c, cited in drafts]
    rows = [
        claim
        | {"source_id": evidence["source_id"], "verdict": "none", "priority": claim["confidence"]}
        for claim, evidence in drafts
    ]
    connection = session.connection()
    # Ids rise with the rows. Asked to keep their order, SQLAlchemy would insert them one by one.
    ids = sorted(connection.scalars(insert(Claim).returning(Claim.id), rows))
    added = list(zip(ids, drafts, strict=True))
    connection.execute(insert(Evidence), [cited | {"claim_id": i} for i, (_, cited) in added])
    connection.execute(
        insert(Revision),
        [
            {"claim_id": i, "number": 1, "text": c["text"], "subject": c["subject"], "actor": actor}
            for i, (c, _) in added
        ],
    )
    restate(session, [i for i, (claim, _) in added if claim.get("replaces_id")])
    return ids


def add_evidence(session: Session, claim: Claim, citation: Json) -> None:
    session.add(Evidence(claim_id=claim.id, **citation))
    session.expire(claim, ["evidence"])


def revise(session: Session, actor: str, claim: Claim, text: str, subject: str) -> None:
    if (text, subject) == (claim.text, claim.subject):
        return
    text, subject = map(erased_wordings(session).blank, (text, subject))
    claim.checked &= text == claim.text
    claim.text, claim.subject, claim.revision = text, subject, claim.revision + 1
    session.add(
        Revision(claim_id=claim.id, number=claim.revision, text=text, subject=subject, actor=actor)
    )


def reclassify(claim: Claim, kind: Kind, marks: Sequence[str]) -> None:
    claim.kind, claim.marks = kind, list(marks)


def link_rewording(session: Session, claim: Claim, replaced_id: int) -> None:
    if claim.verdict == "none" and replaced_id < claim.id:
        claim.replaces_id = replaced_id
        restate(session, [claim.id])


def set_appeal(session: Session, appeals: Mapping[int, float]) -> None:
    """It orders the queue and decides nothing, so it leaves no event."""
    for claim in session.scalars(select(Claim).where(Claim.id.in_(appeals))):
        claim.appeal = appeals[claim.id]
        claim.priority = priority_of(claim)
