"""The central tables. Those that serve one feature are in its module: see `schema`."""

from datetime import date, datetime
from typing import Literal, get_args

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from heldtrue.ledger.columns import Id, Json, Table, now
from heldtrue.vault.manifest import Policy
from heldtrue.vault.note import Author, Privacy, Role

SourceKind = Literal["note", "url", "manual"]
SourceStatus = Literal["active", "missing", "unreadable", "excluded", "superseded", "rejected"]
Authority = Literal["official", "primary", "secondary", "community", "synthetic", "unknown"]
Kind = Literal[
    "fact",
    "decision",
    "rule",
    "preference",
    "gotcha",
    "status",
    "procedure",
    "rejected_alternative",
]
Basis = Literal["verified", "inferred", "unverified"]
Risk = Literal["normal", "high"]
Origin = Literal["extractor", "demand", "model", "reviewer", "agent"]
Verdict = Literal["none", "approved", "rejected", "superseded"]
State = Literal[
    "candidate", "withdrawn", "approved", "stale", "contested", "superseded", "rejected"
]
Relation = Literal["supports", "contradicts", "context"]
ConflictKind = Literal["contradiction", "duplicate"]
ConflictStatus = Literal["open", "confirmed", "dismissed", "resolved"]

# A superseded or rejected note is still there to be read; only its earlier claims are gone.
READABLE: tuple[SourceStatus, ...] = ("active", "superseded", "rejected")
LIVE: tuple[State, ...] = ("candidate", "approved", "contested")
STATES: tuple[State, ...] = get_args(State)


class Vault(Table):
    __tablename__ = "vaults"

    id: Mapped[Id]
    name: Mapped[str] = mapped_column(unique=True)
    root: Mapped[str]  # its folder; for a Git vault, which has none, "git:REMOTE#REF"
    paused: Mapped[str] = mapped_column(default="")  # why nothing is served from it, or ""
    # Every restriction that `.heldtrue.toml` has carried since the reviewer last confirmed it.
    manifest: Mapped[Json] = mapped_column(default=dict)
    manifest_loosened: Mapped[bool] = mapped_column(default=False)
    policy: Mapped[Policy] = mapped_column(default="review_gated")
    exclude: Mapped[list[str]] = mapped_column(default=list)
    privacy: Mapped[Json] = mapped_column(default=dict)  # glob: level
    remote_model_allowed: Mapped[bool] = mapped_column(default=False)
    # A digest of the settings that decide a note's project and privacy, as of the last scan.
    read_under: Mapped[str] = mapped_column(default="")
    check_owed: Mapped[bool] = mapped_column(default=False)  # claims were checked without a model
    rules_owed: Mapped[bool] = mapped_column(default=False)  # its rules have yet to see a change

    # These are empty for a folder.
    remote: Mapped[str] = mapped_column(default="")  # never with credentials
    ref: Mapped[str] = mapped_column(default="")
    commit: Mapped[str] = mapped_column(default="")  # the one in service
    base: Mapped[str] = mapped_column(default="")  # what the next must descend from, if anything
    held_back: Mapped[str] = mapped_column(default="")  # why no later commit is in service
    forced: Mapped[str] = mapped_column(default="")  # a force-push that awaits the reviewer
    manifest_fetched: Mapped[Json] = mapped_column(default=dict)  # as `commit` has it


class Version(Table):
    __tablename__ = "versions"

    digest: Mapped[str] = mapped_column(primary_key=True)
    text: Mapped[str]


class Source(Table):
    __tablename__ = "sources"
    # A scan's and a read's look-up. PostgreSQL's usual index refuses a path of over 2,700 bytes.
    __table_args__ = (Index(None, "path", postgresql_using="hash"),)

    id: Mapped[Id]
    vault_id: Mapped[int] = mapped_column(ForeignKey("vaults.id"))
    kind: Mapped[SourceKind] = mapped_column(default="note")
    path: Mapped[str]  # a note's path, or the address of a URL source
    disk_path: Mapped[str] = mapped_column(default="")  # as the disk, or a URL's giver, spells it
    title: Mapped[str] = mapped_column(default="")
    status: Mapped[SourceStatus] = mapped_column(default="active")
    cause: Mapped[str] = mapped_column(default="")
    warnings: Mapped[list[str]] = mapped_column(default=list)
    authority: Mapped[Authority] = mapped_column(default="unknown")
    author: Mapped[Author] = mapped_column(default="unknown")
    role: Mapped[Role] = mapped_column(default="note")
    copy_of: Mapped[int | None]
    project: Mapped[str] = mapped_column(default="")
    privacy: Mapped[Privacy] = mapped_column(default="normal")
    dated: Mapped[date | None]
    updated: Mapped[date | None]
    verified: Mapped[date | None]
    refresh_due: Mapped[date | None]  # derived on a schedule, from its approved claims
    version: Mapped[str | None] = mapped_column(ForeignKey("versions.digest"), index=True)  # copies
    stamp: Mapped[str] = mapped_column(default="")  # the file's size and times when it was read
    pending: Mapped[bool] = mapped_column(default=False, index=True)  # what awaits extraction
    extractor: Mapped[str] = mapped_column(default="")
    offered: Mapped[bool] = mapped_column(default=False)  # extraction was free to propose from it
    # Statement key: worth, for every statement that extraction has seen in this note.
    worths: Mapped[dict[str, float]] = mapped_column(default=dict, deferred=True)

    vault: Mapped[Vault] = relationship()


class SourceVersion(Table):
    __tablename__ = "source_versions"

    id: Mapped[Id]
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"), index=True)  # its history
    version: Mapped[str] = mapped_column(ForeignKey("versions.digest"), index=True)  # renames
    seen_at: Mapped[datetime] = mapped_column(default=now)


class Claim(Table):
    __tablename__ = "claims"
    __table_args__ = (
        # The queue, with all that filters it, and counts by state.
        Index("ix_claims_queue", "state", "priority", "id", "source_id", "kind", "snoozed_until"),
        Index(None, "source_id", "state"),  # a note's claims, and how many of them wait
        Index(None, "checked", "verdict"),  # what awaits a conflict check
        Index(None, "state", "id"),  # lists by state, newest first
        # The verify list, whose filters then read no row.
        Index(None, "state", "verified", "id", "kind", "valid_from", "created_at", "doubted"),
    )

    id: Mapped[Id]
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"))  # the owning note
    revision: Mapped[int] = mapped_column(default=1)
    text: Mapped[str]
    subject: Mapped[str]
    kind: Mapped[Kind]
    basis: Mapped[Basis]
    risk: Mapped[Risk]
    marks: Mapped[list[str]] = mapped_column(default=list)
    confidence: Mapped[float]
    origin: Mapped[Origin]
    created_at: Mapped[datetime] = mapped_column(default=now)
    # Shared by sentences that name their own subject and have the same words.
    merge_key: Mapped[str | None] = mapped_column(index=True)
    # The approved claim whose place in the note this wording took.
    replaces_id: Mapped[int | None] = mapped_column(index=True)
    valid_from: Mapped[date | None]

    # What reviewers decide. Ingestion only hands privacy and the pin on to a new wording.
    verdict: Mapped[Verdict] = mapped_column(default="none")
    successor_id: Mapped[int | None]
    # On top of its source's. Each search and read looks up the few that are private.
    privacy: Mapped[Privacy] = mapped_column(default="normal", index=True)
    pinned: Mapped[bool] = mapped_column(default=False, index=True)  # the briefing
    valid_to: Mapped[date | None] = mapped_column(index=True)  # the expiry sweep
    verified: Mapped[date | None]
    snoozed_until: Mapped[date | None]
    last_decision: Mapped[int] = mapped_column(default=0, index=True)  # an event's id; the latest

    # Derived by `lifecycle.restate`, and stored so that lists can use an index.
    state: Mapped[State] = mapped_column(default="candidate")
    disputed: Mapped[bool] = mapped_column(default=False)
    challenges: Mapped[bool] = mapped_column(default=False)  # flagged against approved memory
    once_approved: Mapped[bool] = mapped_column(default=False)
    priority: Mapped[float] = mapped_column(default=0.0)
    checked: Mapped[bool] = mapped_column(default=False)
    triaged: Mapped[bool] = mapped_column(default=False)  # checked only briefly, until approved
    consulted: Mapped[bool] = mapped_column(default=False)  # the language model has seen it

    # What orders the queue, and decides nothing.
    wanted: Mapped[int] = mapped_column(default=0)
    wanted_for: Mapped[str] = mapped_column(default="")
    demand: Mapped[float] = mapped_column(default=0.0)
    appeal: Mapped[float] = mapped_column(default=0.0)  # learnt from the reviewer, -1 to 1
    helped: Mapped[int] = mapped_column(default=0)
    doubted: Mapped[int] = mapped_column(default=0, index=True)  # what agents called wrong

    source: Mapped[Source] = relationship()
    evidence: Mapped[list["Evidence"]] = relationship(
        order_by="(Evidence.stands.desc(), Evidence.id)"
    )
    revisions: Mapped[list["Revision"]] = relationship(order_by="Revision.number")


class Revision(Table):
    __tablename__ = "revisions"

    claim_id: Mapped[int] = mapped_column(ForeignKey("claims.id"), primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    text: Mapped[str]
    subject: Mapped[str]
    actor: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)


class Evidence(Table):
    __tablename__ = "evidence"

    id: Mapped[Id]
    claim_id: Mapped[int] = mapped_column(ForeignKey("claims.id"), index=True)  # citations
    source_id: Mapped[int] = mapped_column(ForeignKey("sources.id"), index=True)  # after an edit
    # The keys of the statements that it quotes, joined by spaces. It stands while all are there.
    key: Mapped[str]
    relation: Mapped[Relation] = mapped_column(default="supports")
    stands: Mapped[bool] = mapped_column(default=True)
    by_agent: Mapped[bool] = mapped_column(default=False)  # it quotes what an agent appended
    # The span is in `version`, the last one in which it stood.
    version: Mapped[str] = mapped_column(ForeignKey("versions.digest"))
    first_version: Mapped[str] = mapped_column(ForeignKey("versions.digest"))
    decided_version: Mapped[str | None] = mapped_column(ForeignKey("versions.digest"))
    start: Mapped[int]
    end: Mapped[int]
    start_line: Mapped[int]
    end_line: Mapped[int]
    quote: Mapped[str]

    source: Mapped[Source] = relationship()


class Conflict(Table):
    __tablename__ = "conflicts"
    __table_args__ = (UniqueConstraint("first_id", "second_id"),)  # a pair is raised once

    id: Mapped[Id]
    first_id: Mapped[int] = mapped_column(ForeignKey("claims.id"))  # the lower id
    second_id: Mapped[int] = mapped_column(ForeignKey("claims.id"), index=True)  # a claim's flags
    kind: Mapped[ConflictKind]
    status: Mapped[ConflictStatus] = mapped_column(default="open", index=True)  # the open list
    reason: Mapped[str]
    score: Mapped[float]
    consulted: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    first: Mapped[Claim] = relationship(foreign_keys=[first_id])
    second: Mapped[Claim] = relationship(foreign_keys=[second_id])


class Event(Table):
    __tablename__ = "events"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    at: Mapped[datetime] = mapped_column(index=True)  # the ledger as of a day
    actor: Mapped[str] = mapped_column(index=True)  # the audit's filter
    action: Mapped[str] = mapped_column(index=True)  # the audit's filter; recent decisions
    claim_id: Mapped[int | None] = mapped_column(index=True)  # a claim's timeline
    source_id: Mapped[int | None] = mapped_column(index=True)  # a source's timeline
    before: Mapped[Json]
    after: Mapped[Json]
    reason: Mapped[str]  # the chain covers only its digest, so that it can be erased
    reason_digest: Mapped[str]
    hash: Mapped[str]


class Vector(Table):
    __tablename__ = "vectors"

    digest: Mapped[str] = mapped_column(primary_key=True)  # of the model's name and the text
    vector: Mapped[bytes]
    tokens: Mapped[bytes]
