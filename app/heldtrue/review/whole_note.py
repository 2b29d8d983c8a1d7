"""Review a note whole: which notes are worth it, and one note with its claims in place."""

from dataclasses import dataclass
from hashlib import sha256

from sqlalchemy import Select, case, func, or_, select
from sqlalchemy.orm import Session, joinedload

from heldtrue.errors import NotFound
from heldtrue.extraction.candidates import can_be_claim
from heldtrue.ledger.decisions import MAX_BATCH
from heldtrue.ledger.lifecycle import today
from heldtrue.ledger.notes import note_of
from heldtrue.ledger.tables import READABLE, Claim, Evidence, Source
from heldtrue.review.choices import needs_own_look
from heldtrue.review.markup import Mark, render_note
from heldtrue.vault.note import Statement
from heldtrue.vault.projects import is_overview

NOTES_A_PAGE = 40


@dataclass(frozen=True, slots=True)
class Offered:
    source: Source
    waiting: int
    why: str


@dataclass(frozen=True, slots=True)
class Row:
    claim: Claim
    replaced: Claim | None
    is_held: bool  # out of bulk approval
    is_ticked: bool


@dataclass(frozen=True, slots=True)
class WholeNote:
    source: Source
    drawing: str  # names the note's text and the places of its marks
    html: str | None  # None if the page has that drawing already
    looks: dict[int, str]  # of each claim's marks
    rows: list[Row]  # as many candidates as can be decided at once
    waiting: int
    approved: int
    passed_over: list[Statement]


def notes_to_review(session: Session, words: str = "", limit: int = NOTES_A_PAGE) -> list[Offered]:
    """Changed notes, then overviews and decisions, then the rest by how much waits in them."""
    path = func.lower(Source.path)
    fronts = (func.lower(Source.project), "overview", "readme", "index")
    is_front = (Source.project != "") & or_(*(path.endswith(name + ".md") for name in fronts))
    is_decision = or_(path.contains("decision"), path.contains("/adr"), path.startswith("adr"))
    changed = select(Claim.source_id).where(Claim.replaces_id > 0, Claim.state + "" == "candidate")
    rank = case(
        (Source.id.in_(changed), 0), (Source.role != "note", 4), (is_front, 1), (is_decision, 2),
        else_=3,
    ).label("rank")  # fmt: skip
    waiting = _waiting_in_note().scalar_subquery().label("waiting")
    notes = select(Source, waiting, rank).where(Source.kind == "note", Source.status.in_(READABLE))
    if words:
        notes = notes.where(Source.path.icontains(words, autoescape=True))
    else:
        notes = notes.where(_waiting_in_note().with_only_columns(Claim.id).exists())
    rows = session.execute(notes.order_by(rank, waiting.desc(), Source.path).limit(limit))
    return [Offered(source, count, _why(source, rank)) for source, count, rank in rows]


def note_to_review(session: Session, source_id: int) -> Source:
    source = session.get(Source, source_id, options=[joinedload(Source.vault)])
    if not source or source.kind != "note":
        raise NotFound(f"There is no note {source_id}.")
    if source.status not in READABLE or not source.version:
        raise NotFound(f"{source.path} is {source.status}. {source.cause}")
    return source


def whole_note(session: Session, source_id: int, drawn: str = "") -> WholeNote:
    source = note_to_review(session, source_id)
    note = note_of(session, source)
    cited = (
        select(Evidence.key, Claim)
        .join(Claim, Claim.id == Evidence.claim_id)
        .where(Evidence.source_id == source.id, Evidence.stands, Evidence.relation == "supports")
        .options(joinedload(Claim.source))
    )
    quoting = session.execute(cited.order_by(Evidence.start, Claim.id)).all()
    claim_of = {key: claim for keys, claim in quoting for key in keys.split()}
    claims = list(dict.fromkeys(claim for _, claim in quoting))
    candidates = [claim for claim in claims if claim.state == "candidate"]
    candidates.sort(key=lambda claim: not claim.replaces_id)
    earlier = select(Claim).where(Claim.id.in_({c.replaces_id for c in candidates} - {None}))
    replaced: dict[int | None, Claim] = {claim.id: claim for claim in session.scalars(earlier)}
    statements = sorted((s for s in note.statements if s.form != "code"), key=lambda s: s.start)
    marks = [_mark(s, claim_of.get(s.key)) for s in statements]
    drawing = sha256(repr((source.version, [mark.claim for mark in marks])).encode()).hexdigest()
    return WholeNote(
        source=source,
        drawing=drawing,
        html=None if drawing == drawn else render_note(note.text, marks),
        looks={mark.claim: mark.look for mark in marks if mark.claim},
        rows=[_row(claim, replaced.get(claim.replaces_id)) for claim in candidates[:MAX_BATCH]],
        waiting=len(candidates),
        approved=sum(claim.state == "approved" for claim in claims),
        passed_over=[s for s in statements if s.key not in claim_of and can_be_claim(s)],
    )


def _waiting_in_note() -> Select[int]:
    return select(func.count()).where(Claim.source_id == Source.id, Claim.state == "candidate")


def _why(source: Source, rank: int) -> str:
    if rank == 1 and is_overview(source.path, source.project, {}):
        return "overview"
    return {0: "changed", 2: "decision"}.get(rank, "")


def _mark(statement: Statement, claim: Claim | None) -> Mark:
    if not claim:
        return Mark(statement.start, statement.end, "", statement.key)
    look = "held" if claim.state == "candidate" and needs_own_look(claim) else claim.state
    return Mark(statement.start, statement.end, look, statement.key, claim.id)


def _row(claim: Claim, replaced: Claim | None) -> Row:
    is_snoozed = bool(claim.snoozed_until and claim.snoozed_until > today())
    is_doubtful = claim.disputed or claim.origin == "agent" or is_snoozed
    is_held = needs_own_look(claim)
    return Row(claim, replaced, is_held, not (is_held or is_doubtful))
