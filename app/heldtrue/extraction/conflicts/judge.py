"""Decide which pairs of claims deserve a person's look, asking the NLI model about few."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from heldtrue.extraction.conflicts.differences import Difference, compare
from heldtrue.extraction.conflicts.features import inference_features, wording_features
from heldtrue.extraction.conflicts.networks import shipped, weigh
from heldtrue.extraction.conflicts.plain import plainly_contradict, plainly_repeat
from heldtrue.extraction.conflicts.reading import read
from heldtrue.extraction.conflicts.reasons import contradiction_reason, duplicate_reason
from heldtrue.extraction.conflicts.sides import (
    Side,
    both_hold_now,
    is_named,
    share_a_subject,
    topics_differ,
    worth_merging,
)
from heldtrue.inference.models import DEFAULT_NLI
from heldtrue.inference.nli import Nli
from heldtrue.inference.weights import Floats

NEIGHBOURS = 3
MIN_COSINE = 0.4


class Bars(NamedTuple):
    """The least chance at which the NLI model is asked, and at which a pair is flagged."""

    ask: float
    flag: float


# Few claims name their own subject, and those are the likeliest to be said twice.
NAMED = Bars(ask=0.03, flag=0.6)
ONE_TOPIC = Bars(ask=0.1, flag=0.6)
# Lines of one note, and lines under two topics, are often alike and seldom in conflict.
UNLIKELY = Bars(ask=0.4, flag=0.9)


@dataclass(frozen=True, slots=True)
class Flag:
    kind: Literal["contradiction", "duplicate"]
    reason: str
    score: float


def judge_pairs(
    pairs: Sequence[tuple[Side, Side]], nli: Nli | None, *, briefly: bool = False
) -> list[Flag | None]:
    """Without `nli`, only what the wording makes plain is flagged. Raises ModelUnavailable.

    `briefly`, it is asked only about claims that name their subject. Among the others in a large
    vault, it flags sentences of one pattern about different things.
    """
    flags: list[Flag | None] = [None] * len(pairs)
    unsettled = {}
    for row, (a, b) in enumerate(pairs):
        if (both_hold_now(a, b) or worth_merging(a, b)) and share_a_subject(a, b):
            found = compare(*map(read, sorted((a.text, b.text))))
            plain = plainly_contradict(found), plainly_repeat(found)
            if any(plain):
                flags[row] = _flag(a, b, found, *plain)
            elif not briefly or (is_named(a) and is_named(b)):
                unsettled[row] = found
    if nli and unsettled:
        open_pairs = [pairs[row] for row in unsettled]
        chances = _chances(open_pairs, list(unsettled.values()), nli)
        for (row, found), (contradiction, duplicate) in zip(
            unsettled.items(), chances, strict=True
        ):
            flags[row] = _flag(*pairs[row], found, contradiction, duplicate)
    return flags


def _chances(pairs: list[tuple[Side, Side]], differences: list[Difference], nli: Nli) -> Floats:
    """Of a contradiction and of a duplicate; none where the wording leaves too little hope."""
    wording = wording_features(differences, [float(a.vector @ b.vector) for a, b in pairs])
    possible = np.array([(both_hold_now(*pair), worth_merging(*pair)) for pair in pairs])
    hope = (weigh(shipped("wording"), wording) * possible).sum(axis=1)
    asked = np.flatnonzero(hope >= [_bars(*pair).ask for pair in pairs])
    chances = np.zeros((len(pairs), 2), np.float32)
    found = inference_features([differences[row] for row in asked], nli)
    for place, (answers, states) in found.items():
        row = asked[place]
        if nli.name == DEFAULT_NLI:
            chances[row] = weigh(shipped("states"), np.hstack([wording[row], answers, states]))
        else:
            chances[row] = weigh(shipped("chances"), np.hstack([wording[row], answers]))
    return chances


def _bars(a: Side, b: Side) -> Bars:
    if a.note == b.note:
        return NAMED if is_named(a) and is_named(b) else UNLIKELY
    if is_named(a) or is_named(b):
        return NAMED
    return UNLIKELY if topics_differ(a, b) else ONE_TOPIC


def _flag(a: Side, b: Side, d: Difference, contradiction: float, duplicate: float) -> Flag | None:
    bar = _bars(a, b).flag
    if contradiction >= bar and both_hold_now(a, b):
        return Flag("contradiction", contradiction_reason(d), float(contradiction))
    if duplicate >= bar and worth_merging(a, b) and not (d.clashes or d.more_exact):
        return Flag("duplicate", duplicate_reason(d), float(duplicate))
    return None
