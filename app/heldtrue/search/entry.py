"""All that the indexes hold of one source. It is rebuilt whole when anything about it changes."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

import msgspec
import numpy as np
from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from heldtrue.inference.embedder import SCALE
from heldtrue.ledger.lifecycle import is_served
from heldtrue.ledger.notes import notes_of
from heldtrue.ledger.sources import stricter
from heldtrue.ledger.tables import READABLE, Claim, Evidence, Source, State
from heldtrue.ledger.vectors import Packed
from heldtrue.search.cues import cues_of
from heldtrue.search.terms import stems
from heldtrue.vault.note import Note, Privacy, Role, Statement


class Unit(msgspec.Struct, array_like=True, gc=False, frozen=True):
    """What is ranked: a statement of the note, or a claim whose words are not in the note."""

    key: str  # the statement's; "" for a claim alone
    text: str
    context: int  # which of the entry's contexts
    block: int
    start: int
    end: int
    start_line: int
    end_line: int
    words: int  # equal for the same words in any note
    worth: float
    privacy: Privacy
    is_code: bool = False
    label: int = 0  # the hash of the first stem of its field's or speaker's name
    cues: int = 0
    # These say where to look. Whether a claim is served is always asked of the ledger.
    claim: int = 0
    state: State | None = None
    kind: str = ""
    approved: bool = False
    once_approved: bool = False


class Entry(msgspec.Struct, array_like=True, gc=False):
    source: int
    vault: int
    path: str
    version: str
    title: str
    aliases: tuple[str, ...]
    properties: dict[str, tuple[str, ...]]
    project: str
    role: Role
    date: date | None
    is_note: bool
    pending: bool  # extraction has yet to see this version, and will embed it
    contexts: list[str]  # title, headings and lead-in
    units: list[Unit]
    # These have a row for each unit, then for each context, and last for the whole note.
    sketches: bytes = b""
    lengths: list[int] = []  # in stems
    # Zeros where no vector is cached yet.
    vectors: bytes = b""
    tokens: list[bytes] = []
    embedded: bool = False

    def texts(self) -> list[str]:
        """What is embedded. Code is found by its keywords and its heading."""
        return ["" if unit.is_code else unit.text for unit in self.units] + self.contexts

    def attach(self, cached: Mapping[str, Packed]) -> None:
        texts = self.texts()
        self.embedded = all(text in cached for text in texts if text)
        if cached:
            blank = (bytes(len(next(iter(cached.values()))[0])), b"")
            packed = [cached.get(text, blank) for text in texts]
            self.vectors = b"".join(vector for vector, _ in packed)
            self.vectors += _centre(self.vectors, len(blank[0]))
            self.tokens = [tokens for _, tokens in packed]


def _centre(vectors: bytes, width: int) -> bytes:
    total = np.frombuffer(vectors, np.int8).reshape(-1, width).sum(axis=0, dtype=np.float32)
    centre = np.rint(total * SCALE / max(float(np.linalg.norm(total)), 1))
    return bytes(centre.clip(-127, 127).astype(np.int8))


def words_hash(words: str) -> int:
    return zlib.crc32(words.encode())


def context_of(note: Note, statement: Statement) -> str:
    parts = (note.title, *statement.headings, statement.lead_in, statement.antecedent)
    return " › ".join(dict.fromkeys(part[:160] for part in parts if part))


def texts_of(note: Note) -> list[str]:
    """The texts whose vectors a note's entry will need."""
    texts = [s.text for s in note.statements if s.form != "code"]
    return texts + list({context_of(note, s): None for s in note.statements})


def build_entries(session: Session, sources: Sequence[Source]) -> Iterable[Entry]:
    cited = select(
        *(Evidence.source_id, Evidence.key, Evidence.stands, Claim.source_id.label("home")),
        *(Claim.id, Claim.text, Claim.subject, Claim.kind, Claim.state, Claim.verdict),
        *(Claim.revision, Claim.origin, Claim.privacy, Claim.confidence, Claim.once_approved),
    ).where(Evidence.claim_id == Claim.id, Evidence.source_id.in_([s.id for s in sources]))
    claims: dict[int, list[Row[*tuple[Any, ...]]]] = {source.id: [] for source in sources}
    supporting = cited.where(Evidence.relation == "supports").order_by(Evidence.id)
    for row in session.connection().execute(supporting):
        claims[row.source_id].append(row)
    shown = [source for source in sources if source.version and source.status != "excluded"]
    for source, note in zip(shown, notes_of(session, shown), strict=True):
        yield entry_of(source, note, claims[source.id])


def entry_of(source: Source, note: Note, claims: Sequence[Row[*tuple[Any, ...]]]) -> Entry:
    contexts: dict[str, int] = {}
    is_note = source.kind == "note" and source.status in READABLE
    statements = note.statements if is_note else ()
    # A claim shares the unit of the statement that it was extracted from, until it is reworded.
    quoting = {
        key: claim
        for claim in claims
        if claim.stands and claim.origin != "agent"
        for key in claim.key.split()
    }
    private: dict[str, Privacy] = {}
    for citing in claims:
        for key in citing.key.split():
            private[key] = stricter(private.get(key, source.privacy), citing.privacy)

    units, placed = [], set()
    for s in statements:
        claim = None if s.echo else quoting.get(s.key)
        if claim and (claim.revision == 1 or s.text in claim.text):
            placed.add(claim.id)
        units.append(
            Unit(
                *(s.key, s.text, contexts.setdefault(context_of(note, s), len(contexts))),
                *(s.block, s.start, s.end, s.start_line, s.end_line, words_hash(s.words)),
                0 if s.echo else source.worths.get(s.key, 0),
                private.get(s.key, source.privacy),
                *(s.form == "code", _label_hash(s.label), cues_of(s.text)),
                **(_claim_fields(claim) if claim else {}),
            )
        )
    units += [
        Unit(
            *("", claim.text, contexts.setdefault(claim.subject, len(contexts))),
            *(-claim.id, 0, 0, 0, 0, 0),
            worth=claim.confidence,
            privacy=stricter(source.privacy, claim.privacy),
            cues=cues_of(claim.text),
            **_claim_fields(claim),
        )
        for claim in {c.id: c for c in claims}.values()
        if claim.id not in placed
        and claim.home == source.id
        and (claim.stands or claim.once_approved)
    ]
    return Entry(
        *(source.id, source.vault_id, source.path, source.version or "", note.title, note.aliases),
        *(note.properties, source.project, source.role, source.dated or source.updated),
        *(is_note, source.pending, list(contexts), units),
    )


def _label_hash(label: str) -> int:
    return words_hash(found[0]) if label and (found := stems(label)) else 0


def _claim_fields(claim: Row[*tuple[Any, ...]]) -> dict[str, Any]:
    return {
        "claim": claim.id,
        "state": claim.state,
        "kind": claim.kind,
        "approved": is_served(claim.state, claim.verdict),
        "once_approved": claim.once_approved,
    }
