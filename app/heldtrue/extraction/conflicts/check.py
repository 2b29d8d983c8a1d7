"""Check new and changed claims against their neighbours. The cost follows the change."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from heldtrue.extraction.conflicts.judge import MIN_COSINE, NEIGHBOURS, judge_pairs
from heldtrue.extraction.conflicts.sides import Side
from heldtrue.inference.embedder import SCALE
from heldtrue.inference.nli import Nli
from heldtrue.ledger.conflicts import owe_check, raised_pairs, record_check, record_triage
from heldtrue.ledger.database import batches
from heldtrue.ledger.scope import Scope
from heldtrue.ledger.tables import LIVE, Claim, Conflict, Source
from heldtrue.search.index import Index
from heldtrue.search.neighbours import claims_like
from heldtrue.search.snapshot import Snapshot
from heldtrue.search.table import unit_vectors

CLAIMS_A_STEP = 100
_KEYWORD_MATCHES = 30
_ADJACENT = 2
# Most of a large vault's candidates are never reviewed, so only the likeliest pairs among them
# are looked into. A claim is checked thoroughly against approved ones, and again once approved.
LARGE_VAULT_CLAIMS = 1500
_TRIAGE_COSINE = 0.75

Held = Row[*tuple[Any, ...]]
Look = tuple[int, int, int, int, bool]  # two claims' ids and revisions; whether in triage
Judged = set[Look]

_CLAIMS = select(
    *(Claim.id, Claim.revision, Claim.text, Claim.subject, Claim.kind, Claim.state),
    Claim.once_approved,
    *(Claim.merge_key, Claim.source_id, Source.role, Source.project),
).join(Claim.source)


def check_claims(
    index: Index, nli: Nli | None, vault_id: int, claim_ids: Sequence[int], judged: Judged
) -> None:
    """`judged` saves looking at a pair again from its other side, and is added to."""
    with index.ledger.read() as session:
        checked = _load(session, claim_ids)
        live = [claim for claim in checked.values() if claim.state in LIVE]
        raised = raised_pairs(session, claim_ids)
        is_large = _is_large(session, vault_id)
    index.follow()
    near = {claim.id: _neighbours(index.snapshot, vault_id, claim, is_large) for claim in live}
    with index.ledger.read() as session:
        claims = _load(session, set().union(*near.values()) - checked.keys()) | checked
    thorough: dict[Look, tuple[Held, Held]] = {}
    triaged: dict[Look, tuple[Held, Held]] = {}
    for first, second in sorted({(min(i, j), max(i, j)) for i in near for j in near[i]} - raised):
        one, other = claims[first], claims[second]
        is_triaged = is_large and not (one.once_approved or other.once_approved)
        key = (first, one.revision, second, other.revision, is_triaged)
        if key not in judged and one.state in LIVE and other.state in LIVE:
            (triaged if is_triaged else thorough)[key] = one, other
    flags = _flags(index, nli, thorough.values(), briefly=False)
    flags += _flags(index, nli, triaged.values(), briefly=True)
    with index.ledger.write() as session:
        record_check(session, [(claim.id, claim.revision) for claim in checked.values()], flags)
        if is_large:
            record_triage(session, [claim.id for claim in live if not claim.once_approved])
        if live and not nli:
            owe_check(session, vault_id)
    judged.update(thorough, triaged)


def _is_large(session: Session, vault_id: int) -> bool:
    claims = select(Claim.id).join(Claim.source).where(Source.vault_id == vault_id)
    return session.scalar(claims.offset(LARGE_VAULT_CLAIMS).limit(1)) is not None


def _flags(
    index: Index, nli: Nli | None, pairs: Collection[tuple[Held, Held]], *, briefly: bool
) -> list[Conflict]:
    vectors = _vectors(index, [claim.text for pair in pairs for claim in pair])
    sides = [(_side(a, vectors[a.text]), _side(b, vectors[b.text])) for a, b in pairs]
    return [
        Conflict(first_id=a.id, second_id=b.id, kind=f.kind, reason=f.reason, score=f.score)
        for (a, b), f in zip(pairs, judge_pairs(sides, nli, briefly=briefly), strict=True)
        if f
    ]


def _load(session: Session, claim_ids: Collection[int]) -> dict[int, Held]:
    return {
        claim.id: claim
        for batch in batches(claim_ids)
        for claim in session.connection().execute(_CLAIMS.where(Claim.id.in_(batch)))
    }


def _vectors(index: Index, texts: Sequence[str]) -> dict[str, Any]:
    cached = index.vectors(texts)
    return {text: unit_vectors(cached[text][0]) for text in texts}


def _neighbours(snapshot: Snapshot, vault_id: int, claim: Held, is_large: bool) -> set[int]:
    """The nearest claims that one agent could be given with it, and approved ones beside it."""
    table = snapshot.table
    span = table.span(claim.source_id) if claim.source_id in table.entries else range(0)
    own, vouched = (table[name][span.start : span.stop] for name in ("claim", "vouched"))
    if not (places := np.flatnonzero(own == claim.id).tolist()):
        return set()
    projects = frozenset([claim.project.casefold()]) if claim.project else None
    region = snapshot.region(Scope(((vault_id, ""),), "secret", projects))
    rows = claims_like(snapshot, region, claim.text, _KEYWORD_MATCHES)
    rows = rows[table["claim"][rows] != claim.id]
    cosines = table.vectors[rows] @ unit_vectors(table.vectors[span[places[0]]].tobytes()) / SCALE
    nearest = np.argsort(-cosines)[:NEIGHBOURS]
    is_thorough = table["vouched"][rows[nearest]] | (claim.once_approved or not is_large)
    close = cosines[nearest] >= np.where(is_thorough, MIN_COSINE, _TRIAGE_COSINE)
    found = set(table["claim"][rows[nearest[close]]].tolist())
    for place in places:
        beside = slice(max(place - _ADJACENT, 0), place + _ADJACENT + 1)
        found.update(own[beside][vouched[beside]].tolist())
    return found - {claim.id}


def _side(claim: Held, vector: Any) -> Side:
    return Side(
        text=claim.text,
        subject=claim.subject,
        kind=claim.kind,
        role=claim.role,
        note=claim.source_id,
        standalone=claim.merge_key is not None,
        vector=vector,
    )
