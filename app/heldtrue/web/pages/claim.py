"""One claim: its timeline, and every decision that can be made on it."""

from typing import Annotated, get_args

import msgspec
from litestar import get, post

from heldtrue.errors import Refused
from heldtrue.ledger.corroboration import independent_sources, needs_reason
from heldtrue.ledger.decisions import decision_to_undo
from heldtrue.ledger.outside_sources import withdraw
from heldtrue.ledger.sources import stricter
from heldtrue.ledger.tables import Authority, Kind, Relation
from heldtrue.review.choices import DONE
from heldtrue.review.entering import NewEvidence, enter_evidence
from heldtrue.review.freshness import decide_and_date, refresh_due
from heldtrue.review.narration import narrate
from heldtrue.review.provenance import MOST_STEPS, commit_behind, provenance_for, successors
from heldtrue.review.queue import claim_numbered
from heldtrue.web.access import Call, daemon_of
from heldtrue.web.api.paging import PathId
from heldtrue.web.pages.deciding import decision_in
from heldtrue.web.pages.forms import Form, done, filled, queried
from heldtrue.web.pages.rendering import Page, render


class Asked(msgspec.Struct):
    cursor: Annotated[int, msgspec.Meta(ge=0, le=MOST_STEPS)] = 0


@get("/claims/{claim_id:int}", sync_to_thread=True)
def claim_page(request: Call, claim_id: PathId) -> Page:
    asked, daemon = queried(request, Asked), daemon_of(request)
    with daemon.ledger.read() as session:
        claim = claim_numbered(session, claim_id)
        story = provenance_for(session, request.auth, claim_id, skip=asked.cursor)
        undoable = decision_to_undo(session, claim)
        return render(
            request,
            "claim.html",
            claim=claim,
            story=story,
            successors=successors(session, claim),
            cited={evidence.id: evidence for evidence in claim.evidence},
            undoable=narrate(undoable) if undoable else "",
            privacy=stricter(claim.privacy, claim.source.privacy),
            due=refresh_due(claim, daemon.settings.refresh_days),
            independent=independent_sources(claim),
            needs_reason=needs_reason(claim),
            kinds=get_args(Kind),
            relations=get_args(Relation),
            authorities=get_args(Authority),
        )


@get("/claims/{claim_id:int}/evidence/{evidence_id:int}/commit", sync_to_thread=True)
def commit_line(request: Call, claim_id: PathId, evidence_id: PathId) -> Page:
    """Loaded after the page, which then never waits for Git."""
    with daemon_of(request).ledger.read() as session:
        cited = next(
            (e for e in claim_numbered(session, claim_id).evidence if e.id == evidence_id), None
        )
    data = daemon_of(request).settings.data_folder
    return render(request, "claim_commit.html", commit=cited and commit_behind(cited, data))


@post("/claims/{claim_id:int}/decide", sync_to_thread=True)
def decide_on_claim(request: Call, claim_id: PathId, data: Form) -> Page:
    decision, daemon = decision_in(data), daemon_of(request)
    if decision.claim != claim_id:
        raise Refused(f"`seen` must name claim {claim_id}.")
    with daemon.ledger.write() as session:
        decide_and_date(session, request.auth.actor, decision, daemon.settings.refresh_days)
    return done(request, f"/claims/{claim_id}", f"{DONE[decision.action]}.")


@post("/claims/{claim_id:int}/evidence", sync_to_thread=True)
def add_evidence(request: Call, claim_id: PathId, data: Form) -> Page:
    with daemon_of(request).ledger.write() as session:
        new = filled(data, NewEvidence)
        enter_evidence(session, request.auth.actor, claim_numbered(session, claim_id), new)
    return done(request, f"/claims/{claim_id}", "The evidence is added.")


@post("/claims/{claim_id:int}/evidence/{evidence_id:int}/withdraw", sync_to_thread=True)
def withdraw_evidence(request: Call, claim_id: PathId, evidence_id: PathId) -> Page:
    with daemon_of(request).ledger.write() as session:
        withdraw(session, request.auth.actor, claim_numbered(session, claim_id), evidence_id)
    return done(request, f"/claims/{claim_id}", "The evidence is withdrawn.")


ROUTES = [claim_page, commit_line, decide_on_claim, add_evidence, withdraw_evidence]
