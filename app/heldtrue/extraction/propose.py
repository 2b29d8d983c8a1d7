"""Turn a note's new statements into candidates, merging those that say what another note says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session, aliased

from heldtrue.extraction.candidates import Candidate, can_be_claim, describe
from heldtrue.extraction.pairing import pair_rewordings
from heldtrue.extraction.privacy import inherited_privacy, marked_private, privacy_by_key
from heldtrue.extraction.retitling import follow_title
from heldtrue.extraction.wording import risk_of
from heldtrue.extraction.worth import THRESHOLD
from heldtrue.ledger.claims import add_candidates, add_evidence, link_rewording, reclassify, revise
from heldtrue.ledger.columns import Json
from heldtrue.ledger.database import batches
from heldtrue.ledger.events import INGESTION, digest, record
from heldtrue.ledger.evidence import citation, move_home, statements_by_key
from heldtrue.ledger.notes import note_of
from heldtrue.ledger.sources import may_propose, record_extraction, stricter
from heldtrue.ledger.tables import READABLE, Claim, Evidence, Origin, Source
from heldtrue.vault.note import Note, Privacy, Statement

Cited = Sequence[tuple[Evidence, Claim]]

_OUT_OF_USE = ("superseded", "rejected", "excluded")  # such a note speaks for no other
_CITED = (
    select(Evidence, Claim)
    .join(Claim)
    .where(Evidence.source_id == bindparam("source"), Evidence.relation == "supports")
)


@dataclass(frozen=True, slots=True)
class Offer:
    statement: Statement
    worth: float
    replaces: int | None = None
    rewords: Claim | None = None
    privacy: Privacy = "normal"
    described: Candidate | None = None


def describe_worthy(note: Note, worths: Mapping[str, float]) -> dict[str, Candidate]:
    """By key. It is half of proposing, and can be done before the writer's turn is taken."""
    statements = statements_by_key(note)
    return {key: describe(note, s) for key, s in statements.items() if worths[key] >= THRESHOLD}


def propose_from(
    session: Session,
    source: Source,
    note: Note,
    worths: Mapping[str, float],
    described: Mapping[str, Candidate],
) -> int:
    """Only what is new since the last extraction is judged, so an upgrade floods no queue."""
    statements = statements_by_key(note)
    cited = _cited(session, source)
    if follow_title(session, source, note, cited):
        cited = _cited(session, source)
    seen = source.worths if source.offered else {}
    new = [s for s in note.statements if statements.get(s.key) is s and s.key not in seen]
    new = [statement for statement in new if can_be_claim(statement)]
    reworded = {} if note.retired else _rewordings(source, note, cited, new)
    # What an agent made of a sentence does not stand for the sentence.
    claim_of = {key: c for e, c in cited if c.origin != "agent" for key in e.key.split()}
    private = inherited_privacy(marked_private(session), source, note)
    rejected = _just_rejected(source, cited)
    offers = []
    for statement in new:
        old = reworded.get(statement.key)
        replaces = (old.id if old.verdict == "approved" else old.replaces_id) if old else None
        if claim := claim_of.get(statement.key):
            if replaces:
                link_rewording(session, claim, replaces)
        elif rejected and (claim := rejected.get(_untitled(describe(note, statement)))):
            add_evidence(session, claim, citation(source, note.text, [statement]))
        elif (
            replaces
            or statement.key in private  # only a claim can carry the mark
            or (may_propose(source) and (old or worths[statement.key] >= THRESHOLD))
        ):
            worth, privacy = worths[statement.key], private.get(statement.key, "normal")
            offers.append(
                Offer(statement, worth, replaces, old, privacy, described.get(statement.key))
            )
    _refresh_unreviewed(session, source, note, statements, cited)
    return len(_add(session, source, note, offers, "extractor"))


def propose_wanted(session: Session, source_id: int, key: str) -> int | None:
    """The claim for a statement that extraction passed over and somebody wanted."""
    cited = select(Evidence.claim_id).filter_by(source_id=source_id, key=key, relation="supports")
    cited = cited.join(Claim).where(Claim.origin != "agent")
    if claim_id := session.scalar(cited):
        return claim_id
    source = session.get_one(Source, source_id)
    if source.status not in READABLE or not may_propose(source):
        return None
    note = note_of(session, source)
    statement = statements_by_key(note).get(key)
    if not (statement and can_be_claim(statement)):
        return None
    privacy = inherited_privacy(marked_private(session), source, note).get(key, "normal")
    offer = Offer(statement, source.worths.get(key, 0), privacy=privacy)
    _add(session, source, note, [offer], "demand")
    claim_id = session.scalar(cited)
    record(session, INGESTION, "claim.wanted", claim_id=claim_id)
    return claim_id


def propose_stranded(session: Session, source_ids: Sequence[int]) -> None:
    """Offer a sentence anew if it was merged into a claim whose owner has since left its readers.

    Otherwise its own note would still say it, and it could be neither served nor reviewed.
    """
    home, touching = aliased(Source), aliased(Evidence)
    touched = select(touching.claim_id).where(touching.source_id.in_(source_ids))
    shared = (
        select(Evidence.key, Source, home)
        .select_from(Evidence)
        .join(Claim, Claim.id == Evidence.claim_id)
        .join(Source, Source.id == Evidence.source_id)
        .join(home, home.id == Claim.source_id)
        .where(Claim.id.in_(touched), Source.id != home.id, Evidence.stands)
        .where(Evidence.relation == "supports", Claim.verdict.in_(("none", "approved")))
        .where(Source.kind == "note", Source.role == "note", Source.status == "active")
        .order_by(Evidence.id)
    )
    for key, source, owner in session.execute(shared).all():
        is_elsewhere = owner.project.casefold() not in ("", source.project.casefold())
        if source.pending or not (owner.status in _OUT_OF_USE or is_elsewhere):
            continue
        quoting = [c for e, c in _cited(session, source) if e.key == key and c.origin != "agent"]
        note = note_of(session, source)
        if len(quoting) == 1 and may_propose(source) and (s := statements_by_key(note).get(key)):
            added = _add(session, source, note, [Offer(s, quoting[0].confidence)], "extractor")
            record_extraction(session, source, source.extractor, source.worths, len(added))


def claim_columns(candidate: Candidate, origin: Origin, confidence: float) -> Json:
    return {
        "text": candidate.text,
        "subject": candidate.subject,
        "kind": candidate.kind,
        "basis": candidate.basis,
        "risk": candidate.risk,
        "marks": list(candidate.marks),
        "confidence": confidence,
        "origin": origin,
    }


def merge_key_of(identity: str) -> str:
    return digest(identity)[:32]


def _cited(session: Session, source: Source) -> Cited:
    return [(e, claim) for e, claim in session.execute(_CITED, {"source": source.id})]


def _rewordings(
    source: Source, note: Note, cited: Cited, new: Sequence[Statement]
) -> dict[str, Claim]:
    """For the key of each new statement that rewords a claim, that claim."""
    gone = [
        (evidence.quote, claim)
        for evidence, claim in cited
        if not evidence.stands
        and claim.source_id == source.id
        and claim.verdict in ("none", "approved")
        and all(key in source.worths for key in evidence.key.split())
    ]
    fresh = [statement for statement in new if statement.key not in source.worths]
    pairs = pair_rewordings(
        [quote for quote, _ in gone], [note.text[s.start : s.end] for s in fresh]
    )
    return {fresh[n].key: gone[o][1] for n, o in pairs.items()}


def _just_rejected(source: Source, cited: Cited) -> dict[tuple[str, ...], Claim]:
    """What was turned down, and lost its evidence in this edit. A new title asks nothing again."""
    return {
        _untitled(claim): claim
        for evidence, claim in cited
        if claim.verdict in ("rejected", "superseded") and claim.origin != "agent"
        if not evidence.stands and evidence.key in source.worths
    }


def _untitled(claim: Claim | Candidate) -> tuple[str, ...]:
    return claim.text, claim.kind, claim.subject.partition(" › ")[2]


def _refresh_unreviewed(
    session: Session, source: Source, note: Note, statements: Mapping[str, Statement], cited: Cited
) -> None:
    """A candidate follows its note's new name or date. What a person decided on is frozen."""
    for evidence, claim in cited:
        is_untouched = not claim.last_decision and claim.origin in ("extractor", "demand")
        if is_untouched and claim.source_id == source.id and (s := statements.get(evidence.key)):
            candidate = describe(note, s)
            revise(session, INGESTION, claim, candidate.text, candidate.subject)
            reclassify(claim, candidate.kind, candidate.marks)


def _add(
    session: Session, source: Source, note: Note, offers: Sequence[Offer], origin: Origin
) -> list[int]:
    drafts = [(offer, _columns(note, offer, origin)) for offer in offers]
    twins = _twins(session, source, [key for _, claim in drafts if (key := claim["merge_key"])])
    private = privacy_by_key(marked_private(session)) if offers else {}
    fresh = []
    for offer, claim in drafts:
        claim["privacy"] = stricter(offer.privacy, private.get(offer.statement.key, "normal"))
        cited = citation(source, note.text, [offer.statement])
        twin = twins.get(claim["merge_key"])
        if offer.replaces or not twin or stricter(twin.privacy, offer.privacy) != twin.privacy:
            fresh.append((claim, cited))
            continue
        add_evidence(session, twin, cited)
        is_agents = source.author == "agent" or offer.statement.by_agent
        if source.role == "note" and twin.source.role != "note" and not is_agents:
            move_home(session, twin, source.id)  # an ordinary note owns a fact before a log does
    return add_candidates(session, INGESTION, fresh)


def _columns(note: Note, offer: Offer, origin: Origin) -> Json:
    candidate = offer.described or describe(note, offer.statement)
    is_status = candidate.kind == "status"
    day = (note.updated or note.date) if is_status else (note.date or note.updated)
    # The same status on another day is other news.
    identity = f"{offer.statement.words}\n{day if is_status else ''}"
    old = offer.rewords
    was_raised = old and old.risk == "high" and risk_of(old.text) != "high"  # by a reviewer
    return claim_columns(candidate, origin, offer.worth) | {
        "risk": "high" if was_raised else candidate.risk,
        "pinned": bool(old and old.pinned),
        "valid_from": day,
        "verified": note.verified,
        "replaces_id": offer.replaces,
        "merge_key": merge_key_of(identity) if candidate.standalone else None,
    }


def _twins(session: Session, source: Source, keys: Sequence[str]) -> dict[str, Claim]:
    """Claims with the same words, among those that the same agents would be given."""
    twins = {}
    for batch in batches(keys):
        same_words = select(Claim, Source).join(Claim.source).where(Claim.merge_key.in_(batch))
        for claim, home in session.execute(same_words.order_by(Claim.id.desc())):
            # In its own note, the same words under a new heading may mean something new.
            is_apart = home.id != source.id or claim.verdict == "rejected"
            is_heard = home.status not in _OUT_OF_USE or (
                claim.verdict == "rejected" and home.status != "excluded"
            )
            if is_apart and is_heard and _audience(home) == _audience(source):
                twins[claim.merge_key or ""] = claim
    return twins


def _audience(source: Source) -> tuple[int, str, str]:
    return source.vault_id, source.project.casefold(), source.privacy
