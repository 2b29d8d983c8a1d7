"""What a reviewer's rule may approve under the `selective_auto` policy, and its spot checks."""

from collections.abc import Sequence
from typing import Annotated

import msgspec
from msgspec import Meta
from sqlalchemy import Select, Text, cast, exists, func, select
from sqlalchemy.orm import Session, aliased, joinedload

from heldtrue.ledger.approval_rules import Rule, RuleApproval, add_rule, note_approvals
from heldtrue.ledger.columns import RowId
from heldtrue.ledger.decisions import Decision, decide
from heldtrue.ledger.events import wording_digest
from heldtrue.ledger.lifecycle import OWN_EVIDENCE
from heldtrue.ledger.scope import vault_path
from heldtrue.ledger.tables import Claim, Conflict, Evidence, Kind, Source, Vault
from heldtrue.ledger.vaults import policy_of, vault_numbered
from heldtrue.review.queue import WITH_SOURCES
from heldtrue.text import Name
from heldtrue.vault.note import Author

APPROVALS_A_STEP = 100
PREVIEWED = 20
MOST_COUNTED = 1000


class Terms(msgspec.Struct, frozen=True):
    vault_id: RowId
    kinds: Annotated[list[Kind], Meta(min_length=1, max_length=20)]
    folder: Name = ""
    authors: Annotated[list[Author], Meta(min_length=1, max_length=3)] = msgspec.field(
        default_factory=lambda: ["person"]
    )


class Preview(msgspec.Struct):
    count: int  # up to MOST_COUNTED
    claims: Sequence[Claim]


def write_rule(session: Session, actor: str, terms: Terms) -> Rule:
    vault_numbered(session, terms.vault_id)
    columns = msgspec.structs.asdict(terms) | {"folder": vault_path(terms.folder.strip())}
    return add_rule(session, actor, columns)


def preview(session: Session, terms: Terms) -> Preview:
    ids = session.scalars(_covered(terms).limit(MOST_COUNTED)).all()
    shown = select(Claim).where(Claim.id.in_(ids[:PREVIEWED])).options(joinedload(Claim.source))
    return Preview(len(ids), session.scalars(shown.order_by(Claim.id)).all())


def all_rules(session: Session) -> Sequence[Rule]:
    kept = select(Rule).where(Rule.status != "removed").options(joinedload(Rule.vault))
    return session.scalars(kept.order_by(Rule.id)).all()


def apply_rules(session: Session, vault: Vault) -> int:
    """Approve a step's worth, and say how many. Call it only once conflicts are checked."""
    # A check without the model finds too little to approve on.
    if policy_of(vault) != "selective_auto" or vault.check_owed:
        return 0
    active = select(Rule).filter_by(vault_id=vault.id, status="active").order_by(Rule.id)
    for rule in session.scalars(active).all():
        ids = session.scalars(_covered(rule).limit(APPROVALS_A_STEP)).all()
        claims = session.scalars(select(Claim).where(Claim.id.in_(ids)).order_by(Claim.id)).all()
        decide(session, rule.actor, [Decision(c.id, c.revision, "approve") for c in claims])
        if approved := {c: wording_digest(c) for c in claims if c.verdict == "approved"}:
            note_approvals(session, rule, approved)
            return len(approved)
    return 0


def spot_checks(session: Session, limit: int) -> Sequence[tuple[Claim, int]]:
    """The oldest that wait, each with the rule that approved it."""
    waiting = _sampled().with_only_columns(Claim, RuleApproval.rule_id).options(*WITH_SOURCES)
    return session.execute(waiting.order_by(RuleApproval.event).limit(limit)).all()


def count_spot_checks(session: Session) -> int:
    return session.scalar(_sampled().with_only_columns(func.count())) or 0


def _sampled() -> Select[int]:
    return (
        select(Claim.id)
        .select_from(RuleApproval)
        .join(Claim, Claim.id == RuleApproval.claim_id)
        # The concatenation keeps SQLite from walking every approved claim instead of the sample.
        .where(RuleApproval.outcome == "sampled", Claim.state + "" == "approved")
    )


def _covered(terms: Terms | Rule) -> Select[int]:
    """The one statement of what a rule approves, for its preview and for its work."""
    # Nothing links a rejected sentence to its rewording, which must not come back approved.
    evaded = select(Claim.source_id).join(Evidence, OWN_EVIDENCE)
    evaded = evaded.where(Claim.state == "rejected", ~Evidence.stands).correlate(None)
    notes = select(Source.id).where(
        Source.id.not_in(evaded),
        Source.vault_id == terms.vault_id,
        Source.kind == "note",
        Source.status == "active",
        Source.author.in_(terms.authors),
        Source.privacy == "normal",
        Source.role != "copy",
        ~Source.pending,
    )
    if folder := vault_path(terms.folder.strip()):
        # LIKE ignores case on SQLite, and a rule must not reach a namesake folder.
        notes = notes.where(func.substr(Source.path, 1, len(folder) + 1) == f"{folder}/")
    flagged = Conflict.status.in_(("open", "confirmed"))
    earlier = aliased(Claim)
    rules_own = exists().where(
        earlier.id == Claim.replaces_id,
        RuleApproval.claim_id == earlier.id,
        RuleApproval.event == earlier.last_decision,
    )
    return select(Claim.id).where(
        # Written so that only the queue's index fits: SQLite is to walk no decided claim.
        Claim.state == "candidate",
        (Claim.source_id + 0).in_(notes),
        Claim.last_decision + 0 == 0,
        Claim.checked.is_not(False),
        Claim.kind.in_(terms.kinds),
        Claim.origin.in_(("extractor", "demand")),
        Claim.risk == "normal",
        Claim.privacy == "normal",
        cast(Claim.marks, Text) == "[]",
        # What an agent appended to a person's note is still the agent's.
        *([] if "agent" in terms.authors else [~exists().where(OWN_EVIDENCE, Evidence.by_agent)]),
        # Approving a new wording supersedes the old, so a person's approval is theirs to renew.
        Claim.replaces_id.is_(None) | rules_own,
        ~exists().where(Conflict.first_id == Claim.id, flagged),
        ~exists().where(Conflict.second_id == Claim.id, flagged),
    )
