"""List claims and conflicts, and decide on them."""

from datetime import date
from typing import Annotated

import msgspec
from litestar import get, post
from litestar.params import FromQuery, JSONBody, QueryParameter
from sqlalchemy.orm import joinedload

from heldtrue.ledger.conflicts import live_conflicts, newer_of, owner_of
from heldtrue.ledger.corroboration import author_of, needs_reason
from heldtrue.ledger.decisions import MAX_BATCH, Decision, Result, decide
from heldtrue.ledger.serving import Citation, citation_of
from heldtrue.ledger.sources import stricter
from heldtrue.ledger.tables import Basis, Claim, Conflict, ConflictKind, Kind, Origin, Risk, State
from heldtrue.review.queue import Selection, claim_numbered, claims_page
from heldtrue.vault.note import Author, Privacy
from heldtrue.web.access import Call, daemon_of
from heldtrue.web.api.paging import Cursor, IdCursor, Limit, Page, PathId


class ClaimView(msgspec.Struct):
    id: int
    revision: int
    text: str
    subject: str
    state: State
    evidence: list[Citation]  # the owning note's first; of the others, what still stands
    kind: Kind
    basis: Basis
    risk: Risk
    privacy: Privacy
    marks: list[str]
    confidence: float
    origin: Origin
    author: Author
    project: str
    dated: date | None
    valid_to: date | None
    verified: date | None
    pinned: bool
    disputed: bool
    replaces: int | None
    wanted: int
    wanted_for: str
    needs_reason: bool
    last_decision: int


class ConflictView(msgspec.Struct):
    id: int
    claims: list[int]
    kind: ConflictKind
    reason: str
    newer: int | None
    owner: int | None  # the claim whose note owns the fact, where the other's is a log or archive


class Decisions(msgspec.Struct, forbid_unknown_fields=True):
    decisions: Annotated[list[Decision], msgspec.Meta(max_length=MAX_BATCH)]


class Results(msgspec.Struct):
    results: list[Result]


@get("/claims", sync_to_thread=True)
def list_claims(
    request: Call,
    claim_state: Annotated[State | None, QueryParameter(name="state")] = None,
    kind: FromQuery[Kind | None] = None,
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[ClaimView]:
    """Candidates come in queue order, and the rest newest first."""
    with daemon_of(request).ledger.read() as session:
        claims, following = claims_page(session, Selection(claim_state, kind=kind), limit, cursor)
        return Page([view_of(claim) for claim in claims], following)


@get("/claims/{claim_id:int}", sync_to_thread=True)
def get_claim(request: Call, claim_id: PathId) -> ClaimView:
    with daemon_of(request).ledger.read() as session:
        return view_of(claim_numbered(session, claim_id))


@post("/decisions", status_code=200, sync_to_thread=True)
def make_decisions(request: Call, data: JSONBody[Decisions]) -> Results:
    """One refusal does not stop the rest."""
    with daemon_of(request).ledger.write() as session:
        return Results(decide(session, request.auth.actor, data.decisions))


@get("/conflicts", sync_to_thread=True)
def list_conflicts(request: Call, limit: Limit = 100, cursor: IdCursor = 0) -> Page[ConflictView]:
    """Those that await a reviewer."""
    sides = [
        joinedload(side).joinedload(Claim.source) for side in (Conflict.first, Conflict.second)
    ]
    waiting = live_conflicts("open").where(Conflict.id > cursor).order_by(Conflict.id)
    with daemon_of(request).ledger.read() as session:
        found = session.scalars(waiting.options(*sides).limit(limit + 1)).all()
    items = [
        ConflictView(c.id, [c.first_id, c.second_id], c.kind, c.reason, newer_of(c), owner_of(c))
        for c in found[:limit]
    ]
    return Page(items, str(items[-1].id) if len(found) > limit else None)


def view_of(claim: Claim) -> ClaimView:
    own_first = sorted(claim.evidence, key=lambda e: e.source_id != claim.source_id)
    return ClaimView(
        id=claim.id,
        revision=claim.revision,
        text=claim.text,
        subject=claim.subject,
        state=claim.state,
        evidence=[
            citation_of(e)
            for e in own_first
            if e.relation == "supports" and (e.stands or e is own_first[0])
        ],
        kind=claim.kind,
        basis=claim.basis,
        risk=claim.risk,
        privacy=stricter(claim.privacy, claim.source.privacy),
        marks=claim.marks,
        confidence=claim.confidence,
        origin=claim.origin,
        author=author_of(claim),
        project=claim.source.project,
        dated=claim.valid_from,
        valid_to=claim.valid_to,
        verified=claim.verified,
        pinned=claim.pinned,
        disputed=claim.disputed,
        replaces=claim.replaces_id,
        wanted=claim.wanted,
        wanted_for=claim.wanted_for,
        needs_reason=needs_reason(claim),
        last_decision=claim.last_decision,
    )


ROUTES = [list_claims, get_claim, make_decisions, list_conflicts]
