"""What the pages that decide on claims share: reading their forms, and answering them."""

from collections.abc import Callable
from typing import Annotated, Any

import msgspec
from sqlalchemy.orm import Session

from heldtrue.errors import MovedOn, Refused
from heldtrue.ledger.columns import MAX_ID, RowId
from heldtrue.ledger.decisions import MAX_BATCH, Decision
from heldtrue.review.choices import DONE, Outcome, Seen, decide_together, settle, undo
from heldtrue.text import Words
from heldtrue.web.access import Call, daemon_of
from heldtrue.web.pages.forms import filled, listed

Fields = dict[str, Any]
Count = Annotated[int, msgspec.Meta(ge=0, le=MAX_ID)]


class _Written(msgspec.Struct):
    text: Words | None = None
    reason: Words | None = None


def seen_in(form: Fields, name: str = "seen") -> list[Seen]:
    """Each is `claim.revision.last_decision`, as the `token` macro writes it."""
    parts = [token.split(".") for token in listed(form, name)]
    try:
        rows = msgspec.convert(parts, list[tuple[RowId, Count, Count]], strict=False)
    except msgspec.ValidationError:
        raise Refused(f"`{name}` must be claim.revision.last_decision.") from None
    if not 0 < len(rows) <= MAX_BATCH:
        raise Refused(f"Choose between 1 and {MAX_BATCH} claims.")
    return [Seen(*row) for row in rows]


def decision_in(form: Fields) -> Decision:
    named = {name: form[name] for name in Decision.__struct_fields__ if name in form}
    decision = filled(named | seen_in(form)[0]._asdict(), Decision)
    # Emptying these two fields is a decision too.
    emptied = {name: v for name, v in (("valid_to", None), ("subject", "")) if form.get(name) == ""}
    return msgspec.structs.replace(decision, **emptied)


def outcome_of(request: Call, act: Callable[[Session, str], Outcome], typed: str = "") -> Outcome:
    """If the claim has moved on, the page must be drawn again; other refusals leave it be."""
    try:
        with daemon_of(request).ledger.write() as session:
            return act(session, request.auth.actor)
    except MovedOn as refusal:
        kept = f" You had written: {typed}" if typed else ""
        return Outcome(f"Nothing was changed. {refusal}{kept}", refused=True)


def carry_out(request: Call, form: Fields) -> Outcome:
    """Any of the ledger's actions on one claim, a settlement of two, or an undo of several."""
    action, shown, written = form.get("action"), seen_in(form), filled(form, _Written)
    if "text" in form and not written.text:
        raise Refused("A rewording needs some text.")

    def act(session: Session, actor: str) -> Outcome:
        if action == "undo":
            return undo(session, actor, shown)
        if action in ("keep_one", "keep_both"):
            pair = shown[0], seen_in(form, "against")[0]
            return settle(session, actor, action, *pair, text=written.text, reason=written.reason)
        decision = decision_in(form)
        return Outcome(f"{DONE[decision.action]}.", decide_together(session, actor, [decision]))

    return outcome_of(request, act, written.text or "")
