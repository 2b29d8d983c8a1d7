"""Fill a turn's budget with the approved matches, and note the others as wanted."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from heldtrue.ledger.serving import Served
from heldtrue.ledger.turns import Sent
from heldtrue.recall.bookkeeper import Want
from heldtrue.recall.conversation import already_has
from heldtrue.recall.fence import Fence
from heldtrue.recall.gate import Match
from heldtrue.search.terms import stems

_ADDS_LITTLE = "only loosely related, and the better matches are in this conversation"
_MOST_WANTED = 4
_LIKELIEST = 2
_CHARS_A_LINE = 25
_TERMS_THAT_STAND_ALONE = 5
# Stemming drops these, though two claims that differ in one say different things.
_DECISIVE = re.compile(
    r"n['’]t\b|\b(?:all|any|some|and|or|if|after|from|to|can|should|was|were|will)\b"
    r"|`[^`]*`|[-+]?\d[\d.,:]*\d|[-+]?\d|[<>=≤≥≠%$£€+#]"
)


class _Gist(NamedTuple):
    stems: list[str]
    decisive: list[str]
    kind: str
    disputed: bool


def choose(
    found: Sequence[Match], served: Mapping[int, Served], held: dict[int, Sent], fence: Fence
) -> list[str]:
    """For each match, why it was held back, or "" if it went into the fence."""
    reasons = [m.held_back or ("" if m.unit.claim in served else _standing(m)) for m in found]
    passed = {n: served[match.unit.claim] for n, match in enumerate(found) if not reasons[n]}
    if not any(found[n].leads for n in passed):
        return [why or "only loosely related, and no better match is approved" for why in reasons]
    # What would only pad a claim that the conversation has is no reason to speak.
    has_news = any(found[n].leads and not already_has(held, claim) for n, claim in passed.items())
    said: list[tuple[Served, _Gist]] = []
    for number in _by_value(found, passed):
        claim = passed[number]
        if not already_has(held, claim) and (not has_news or len(claim.text) > fence.room):
            reasons[number] = "over the budget" if has_news else _ADDS_LITTLE
            continue
        gist = _gist(claim)
        if twin := next((c for c, theirs in said if _repeats(claim, gist, c, theirs)), None):
            reasons[number] = f"says the same as claim {twin.id}"
        elif already_has(held, claim):
            reasons[number] = "already in this conversation"
            said.append((claim, gist))
        elif fence.add_claim(claim):
            said.append((claim, gist))
        else:
            reasons[number] = "over the budget"
    return reasons


def wanted(found: Sequence[Match], served: Mapping[int, Served]) -> list[Want]:
    """What would have led the answer, had everything been approved."""
    leading: dict[int, Match] = {}
    for match in found:
        if (
            match.leads
            and not match.held_back
            and (match.unit.claim in served or is_reviewable(match))
        ):
            leading.setdefault(match.unit.words or match.unit.claim, match)
    wants = {
        match.unit.claim or match.unit.key: Want(
            match.entry.source, match.unit.key, match.unit.claim, match.chance / place
        )
        for place, match in reversed(list(enumerate(leading.values(), start=1))[:_MOST_WANTED])
        if match.unit.claim not in served
    }
    return list(wants.values())


def is_reviewable(match: Match) -> bool:
    unit = match.unit
    if unit.claim:
        return unit.state in ("candidate", "contested") and not unit.approved
    return unit.worth > 0 and match.entry.role != "copy"


def _by_value(found: Sequence[Match], passed: Mapping[int, Served]) -> list[int]:
    """The likeliest few, and then the rest by their chance for the room that they would take."""
    paths, values = set(), {}
    for number, claim in passed.items():
        path = claim.evidence[0].path
        room = len(claim.text) + _CHARS_A_LINE + (0 if path in paths else len(path) + _CHARS_A_LINE)
        values[number] = found[number].chance / room**1.5
        paths.add(path)
    numbers = list(passed)
    return numbers[:_LIKELIEST] + sorted(numbers[_LIKELIEST:], key=lambda n: -values[n])


def _gist(claim: Served) -> _Gist:
    decisive = _DECISIVE.findall(claim.text.lower())
    return _Gist(stems(claim.text), decisive, claim.kind, claim.disputed)


def _standing(match: Match) -> str:
    if not match.unit.claim:
        return "not a claim"
    return "its note has changed" if match.unit.approved else f"{match.unit.state}, not approved"


def _repeats(claim: Served, gist: _Gist, other: Served, theirs: _Gist) -> bool:
    """The same words in the same order, but for inflection, articles and the like."""
    is_same_matter = claim.subject == other.subject or len(gist.stems) >= _TERMS_THAT_STAND_ALONE
    return claim.id == other.id or (is_same_matter and gist == theirs)
