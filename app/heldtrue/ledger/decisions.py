"""A reviewer's decisions, each one an event that a further event can undo."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Literal

import msgspec
from sqlalchemy import select
from sqlalchemy.orm import Session, selectinload

from heldtrue.errors import MovedOn, NotFound, Refused
from heldtrue.ledger.approval_rules import judge_approvals
from heldtrue.ledger.claims import revise
from heldtrue.ledger.columns import Json, RowId
from heldtrue.ledger.conflicts import conflict_between
from heldtrue.ledger.corroboration import needs_reason
from heldtrue.ledger.events import record, wording_digest
from heldtrue.ledger.lifecycle import has_expired, restate, today
from heldtrue.ledger.tables import (
    LIVE,
    Basis,
    Claim,
    Conflict,
    ConflictStatus,
    Event,
    Evidence,
    Kind,
    Revision,
    Risk,
    State,
    Verdict,
)
from heldtrue.text import Words
from heldtrue.vault.note import Privacy
from heldtrue.vault.secrets import mask

MAX_BATCH = 500
SNOOZE = timedelta(days=7)

Action = Literal[
    "approve",
    "reject",
    "reword",
    "supersede",
    "contradict",
    "dismiss",
    "snooze",
    "verify",
    "amend",
    "undo",
]


class Decision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    claim: RowId
    revision: int
    action: Action
    reason: Words | None = None
    # The claim's `last_decision` as the caller saw it. With it, nobody's decision is overwritten.
    last_decision: int | None = None
    text: Words | None = None  # reword
    subject: Words | None = None  # reword
    other: RowId | None = None  # supersede, contradict, dismiss
    until: date | None = None  # snooze
    kind: Kind | None = None  # amend, as are the rest
    risk: Risk | None = None
    privacy: Privacy | None = None
    pinned: bool | None = None
    valid_to: date | msgspec.UnsetType | None = msgspec.UNSET


class Result(msgspec.Struct, omit_defaults=True):
    claim: int
    state: State | None
    revision: int | None = None
    last_decision: int | None = None
    error: str | None = None
    code: str | None = None


class Decided(msgspec.Struct):
    """All that a decision can change on a claim but its wording, and so all that undo restores."""

    verdict: Verdict
    successor_id: int | None
    kind: Kind
    basis: Basis
    risk: Risk
    privacy: Privacy
    pinned: bool
    valid_to: date | None
    verified: date | None
    snoozed_until: date | None


def decide(session: Session, actor: str, decisions: Sequence[Decision]) -> list[Result]:
    """One refusal does not stop the rest: each action checks first, and only then writes."""
    wanted = select(Claim).where(Claim.id.in_([d.claim for d in decisions]))
    loaded = wanted.options(selectinload(Claim.evidence).joinedload(Evidence.source))
    claims = {claim.id: claim for claim in session.scalars(loaded)}
    results = []
    for run in _independent_runs(decisions):
        done, refusals = [], {}
        for decision in run:
            try:
                claim = _as_seen(claims.get(decision.claim), decision)
                before = _summary(claim) | {"last_decision": claim.last_decision}
                before_too, after_too = _apply(session, actor, claim, decision)
                done.append((claim, decision, before | before_too, after_too))
            except Refused as refusal:
                refusals[decision.claim] = refusal
        decided = {claim.id for claim, *_ in done}
        restate(
            session, decided | {after.get("other", c.id) for c, *_, after in done}, logged=decided
        )
        for claim, decision, before, after_too in done:
            claim.last_decision = record(
                session,
                actor,
                f"decision.{decision.action}",
                claim_id=claim.id,
                before=before,
                after=_summary(claim) | after_too,
                reason=decision.reason or "",
            ).id
        again = [(c, d.action, wording_digest(c)) for c, d, was, _ in done if was["last_decision"]]
        judge_approvals(session, again)
        results += [_result(d.claim, claims.get(d.claim), refusals.get(d.claim)) for d in run]
    return results


def decision_to_undo(session: Session, claim: Claim) -> Event | None:
    """The latest that still holds, so that undoing again goes further back."""
    event = session.get(Event, claim.last_decision)
    while event and event.action == "decision.undo":
        undone = session.get_one(Event, event.after["undid"])
        event = session.get(Event, undone.before["last_decision"])
    return event


def _independent_runs(decisions: Sequence[Decision]) -> list[list[Decision]]:
    """Decisions on different claims share one restatement; one that builds on another cannot."""
    runs: list[list[Decision]] = []
    touched: set[int] = set()
    for decision in decisions:
        named = {decision.claim, decision.other or decision.claim}
        if not runs or named & touched:
            runs.append([])
            touched = set()
        runs[-1].append(decision)
        touched |= named
    return runs


def _as_seen(claim: Claim | None, decision: Decision) -> Claim:
    if not claim:
        raise NotFound(f"There is no claim {decision.claim}.")
    if not claim.text:
        raise MovedOn("The claim was erased.", "erased")
    if claim.revision != decision.revision:
        raise MovedOn(f"The claim has changed: it is now at revision {claim.revision}.", "moved_on")
    if decision.last_decision not in (None, claim.last_decision):
        raise MovedOn(f"The claim was decided on meanwhile, and is {claim.state}.", "moved_on")
    return claim


def _apply(session: Session, actor: str, claim: Claim, decision: Decision) -> tuple[Json, Json]:
    """Returns what else the event must hold, before and after."""
    match decision.action:
        case "approve":
            _approve(claim, decision)
        case "reword":
            text = " ".join(mask(decision.text or "").split())
            if not text:
                raise Refused("A rewording needs `text`.")
            subject = claim.subject if decision.subject is None else mask(decision.subject)
            _approve(claim, decision)
            revise(session, actor, claim, text, " ".join(subject.split()))
            return _clear_doubts(claim)
        case "reject":
            claim.verdict, claim.successor_id = "rejected", None
        case "supersede":
            successor = _other(session, claim, decision)
            claim.verdict, claim.successor_id = "superseded", successor.id
            if conflict_between(session, claim.id, successor.id):
                return _mark_pair(session, claim, successor.id, "resolved")
        case "contradict":
            return _mark_pair(session, claim, _other(session, claim, decision).id, "confirmed")
        case "dismiss":
            return _mark_pair(session, claim, _other(session, claim, decision).id, "dismissed")
        case "snooze":
            claim.snoozed_until = decision.until or today() + SNOOZE
        case "verify":
            claim.verified, claim.basis = today(), "verified"
            return _clear_doubts(claim)
        case "amend":
            _amend(claim, decision)
        case "undo":
            return _undo(session, actor, claim)
    return {}, {}


def _approve(claim: Claim, decision: Decision) -> None:
    if not any(e.stands and e.source_id == claim.source_id for e in claim.evidence):
        raise MovedOn("Its sentence is no longer in the note.", "evidence_gone")
    if has_expired(claim.valid_to):
        raise Refused(f"Its validity ended on {claim.valid_to}. Change that first.", "expired")
    if needs_reason(claim) and not (decision.reason or "").strip():
        raise Refused(
            "A high-risk claim needs two independent sources, or your written reason.",
            "reason_needed",
        )
    claim.verdict, claim.successor_id, claim.snoozed_until = "approved", None, None
    for evidence in claim.evidence:
        evidence.decided_version = evidence.version


def _clear_doubts(claim: Claim) -> tuple[Json, Json]:
    cleared, claim.doubted = claim.doubted, 0
    return {"doubted": cleared} if cleared else {}, {}


def _other(session: Session, claim: Claim, decision: Decision) -> Claim:
    if decision.other in (None, claim.id):
        raise Refused(f"`{decision.action}` needs another claim as `other`.")
    if not (other := session.get(Claim, decision.other)):
        raise NotFound(f"There is no claim {decision.other}.")
    if other.state not in LIVE:
        raise MovedOn(f"Claim {other.id} is {other.state}.", "moved_on")
    return other


def _mark_pair(
    session: Session, claim: Claim, other_id: int, status: ConflictStatus
) -> tuple[Json, Json]:
    conflict = conflict_between(session, claim.id, other_id)
    before = {"conflict": [conflict.kind, conflict.status] if conflict else None}
    if not conflict:
        first, second = sorted((claim.id, other_id))
        conflict = Conflict(first_id=first, second_id=second, score=1, kind="contradiction")
        conflict.reason = "marked by a reviewer"
        session.add(conflict)
    conflict.status = status
    if status == "confirmed":
        conflict.kind = "contradiction"
    return before, {"other": other_id, "conflict": [conflict.kind, status]}


def _amend(claim: Claim, decision: Decision) -> None:
    names = ("kind", "risk", "privacy", "pinned")
    changes = {name: value for name in names if (value := getattr(decision, name)) is not None}
    if decision.valid_to is not msgspec.UNSET:
        changes["valid_to"] = decision.valid_to
    if not changes:
        raise Refused("`amend` needs one of kind, risk, privacy, pinned and valid_to.")
    for name, value in changes.items():
        setattr(claim, name, value)


def _undo(session: Session, actor: str, claim: Claim) -> tuple[Json, Json]:
    if not (event := decision_to_undo(session, claim)):
        raise Refused("There is no decision to undo.", "nothing_to_undo")
    for name, value in msgspec.structs.asdict(msgspec.convert(event.before, Decided)).items():
        setattr(claim, name, value)
    claim.doubted += event.before.get("doubted", 0)  # agents may have doubted it again since
    wording = session.get_one(Revision, (claim.id, event.before["revision"]))
    revise(session, actor, claim, wording.text, wording.subject)
    after = {"undid": event.id}
    if other := event.after.get("other"):
        after["other"] = other
        conflict = conflict_between(session, claim.id, other)
        # The pair may have been settled since, from the other claim's side.
        if conflict and [conflict.kind, conflict.status] == event.after["conflict"]:
            if event.before["conflict"]:
                conflict.kind, conflict.status = event.before["conflict"]
            else:
                session.delete(conflict)
    return {}, after


def _summary(claim: Claim) -> Json:
    decided = {name: getattr(claim, name) for name in Decided.__struct_fields__}
    return decided | {
        "state": claim.state,
        "revision": claim.revision,
        "wording": wording_digest(claim),
        "cited": [[e.source_id, e.version, e.start_line] for e in claim.evidence if e.stands],
    }


def _result(claim_id: int, claim: Claim | None, refusal: Refused | None) -> Result:
    result = Result(claim_id, None)
    if claim:
        result = Result(claim_id, claim.state, claim.revision, claim.last_decision)
    if refusal:
        result.error, result.code = str(refusal), refusal.code
    return result
