"""An event in plain words. They hold no text of a note or a claim."""

import re

from heldtrue.ledger.tables import Event

_WORDS = {
    "decision.approve": "Approved",
    "decision.reject": "Rejected",
    "decision.reword": "Reworded and approved",
    "decision.supersede": "Superseded by another claim",
    "decision.contradict": "Marked as contradicting another claim",
    "decision.dismiss": "Kept beside a claim that it was flagged with",
    "decision.verify": "Checked, and found still true",
    "claim.moved": "Followed its sentence to another note",
    "claim.selected": "Selected in its note",
    "claim.wanted": "Wanted by an agent's prompt",
    "evidence.added": "Evidence added",
    "evidence.withdrawn": "Evidence withdrawn",
    "text.erased": "Erased",
    "claim.erased": "Its text was erased",
    "claim.redacted": "Words from an erased sentence were blanked in it",
    "source.erased": "Its text was erased",
    "source.redacted": "An erased sentence was blanked in it",
    "reviewer.password": "Password set",
    "source.rated": "Authority set",
    "feedback.helped": "An agent said that it helped",
    "feedback.wrong": "An agent said that it is wrong",
}
_STATES = {
    "stale": "Went stale: its sentence changed or its validity ended",
    "approved": "Served again",
    "superseded": "Superseded by its new wording",
}
_DIGEST = re.compile(r"\b([0-9a-f]{8})[0-9a-f]{56}\b")
_AMENDABLE = {name: name for name in ("kind", "risk", "privacy", "pinned")} | {"valid_to": "expiry"}


def narrate(event: Event) -> str:
    before, after = event.before, event.after
    match event.action:
        case "decision.snooze":
            return f"Snoozed until {after['snoozed_until']}"
        case "decision.amend":
            changed = [name for name in _AMENDABLE if before[name] != after[name]]
            changes = [f"{_AMENDABLE[name]} to {_shown(after[name])}" for name in changed]
            return f"Set {', '.join(changes)}" if changes else "Amended, with no change"
        case "decision.undo":
            state = "a candidate" if after["state"] == "candidate" else after["state"]
            return f"Undid a decision, which leaves it {state}"
        case "claim.state":
            return _STATES.get(after["state"], f"Became {after['state']}")
    return _WORDS.get(event.action) or event.action.replace(".", " ").replace("_", " ").capitalize()


def changes_in(event: Event) -> list[tuple[str, str | None, str]]:
    """Each field that the event set, with what it was before if the event says so."""
    before = event.before
    return [
        (name.replace("_", " "), _shown(before[name]) if name in before else None, _shown(value))
        for name, value in event.after.items()
        if value != before.get(name) and (name in before or value not in ("", []))
    ]


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return "none" if value in (None, "", []) else _DIGEST.sub(r"\1", text)[:300]
