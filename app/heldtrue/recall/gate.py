"""Which statements a prompt calls for, whether or not they are approved."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from heldtrue.recall.bearing import bearing
from heldtrue.search.entry import Entry, Unit
from heldtrue.search.index import Index
from heldtrue.search.network import networks
from heldtrue.search.rank import Ranking, rank
from heldtrue.search.sentences import LONGEST_WHOLE, telling_sentences
from heldtrue.search.snapshot import Region, Snapshot
from heldtrue.search.table import Rows, Scores, Table

# In log odds. The gate opens at OPENS. A claim within LEADS of the best statement can be served
# alone, and another only in the company of such a claim, if it has _LEAST_CHANCE.
OPENS = 0.5
LEADS = 2.5
_LEAST_CHANCE = 0.01
_ONE_OF_SEVERAL = -1.0  # each sentence asked apart is one more chance of a false alarm
_SHORTEST_SPLIT = 120

_MOST_VOUCHED = 20
_MOST_OTHERS = 10


@dataclass(frozen=True, slots=True)
class Match:
    entry: Entry
    unit: Unit
    chance: float  # that it answers the prompt
    held_back: str  # why the gate shuts it out, or ""
    signals: dict[str, float]  # filled in only to explain
    leads: bool = True  # it is close enough to be served with nothing better beside it


def matches(
    index: Index, snapshot: Snapshot, region: Region, prompt: str, *, explain: bool = False
) -> list[Match]:
    """Best first. With `explain`, the nearest of those that the gate shuts out come too."""

    def ask(text: str, handicap: float = 0) -> dict[int, Match]:
        ranking = rank(snapshot, index.embedder, region, text, vouched=True)
        found = _judged(snapshot, ranking, handicap, explain)
        if not _are_proposals(snapshot.table, ranking.rows[ranking.standard[:1]]).any():
            return found
        # What an agent merely proposed can be wanted, but has no say in what is served.
        proposed = _are_proposals(snapshot.table, slice(None))
        others = Region(region.mask & ~proposed, region.filters)
        ranking = rank(snapshot, index.embedder, others, text, vouched=True)
        found = {row: match for row, match in found.items() if proposed[row]}
        return found | _judged(snapshot, ranking, handicap, explain)

    found = ask(prompt) if len(prompt) <= LONGEST_WHOLE else {}
    if len(prompt) > _SHORTEST_SPLIT and all(match.held_back for match in found.values()):
        for sentence in telling_sentences(snapshot, region, prompt):
            if sentence != prompt.strip():
                for row, match in ask(sentence, _ONE_OF_SEVERAL).items():
                    found[row] = min(match, found.get(row, match), key=_merit)
    return _first_few(sorted(found.values(), key=_merit))


def place_in_ranking(ranking: Ranking) -> dict[str, Scores]:
    gap = ranking.scores - ranking.scores[ranking.standard[0]]
    return {"gap": gap, "share": gap - np.log(np.exp(gap[ranking.standard]).sum())}


def _are_proposals(table: Table, rows: Rows | slice) -> NDArray[np.bool_]:
    return np.asarray(~(table["in_note"][rows] | table["vouched"][rows]))


def _judged(
    snapshot: Snapshot, ranking: Ranking, handicap: float, explain: bool
) -> dict[int, Match]:
    if not len(ranking.rows):
        return {}
    odds = bearing(snapshot, ranking) + handicap
    if odds < OPENS and not explain:
        return {}
    place = place_in_ranking(ranking)
    chances = _chance(np.float32(odds)) * _chance(networks()["answer"](place))
    found = {}
    rows = zip(ranking.rows.tolist(), place["gap"].tolist(), chances.tolist(), strict=True)
    for number, (row, gap, chance) in enumerate(rows):
        held_back, signals = "", {}
        if odds < OPENS:
            held_back = "the notes do not seem to bear on the prompt"
        elif gap < -LEADS and chance < _LEAST_CHANCE:
            held_back = "far behind the best match"
        if explain:
            signals = {
                "notes_bear_on_prompt": float(_chance(np.float32(odds))),
                "behind_best": -gap,
            }
            signals |= {name: float(values[number]) for name, values in ranking.signals.items()}
        if explain or not held_back:
            found[row] = Match(*snapshot.table.at(row), chance, held_back, signals, gap >= -LEADS)
    return found


def _chance(odds: Scores | np.float32) -> Scores:
    return np.asarray(1 / (1 + np.exp(-np.clip(odds, -50, 50))))


def _merit(match: Match) -> tuple[bool, float]:
    return bool(match.held_back), -match.chance


def _first_few(ordered: list[Match]) -> list[Match]:
    """The ledger is asked about each, and no crowd of the unapproved pushes out the approved."""
    room, kept = {True: _MOST_VOUCHED, False: _MOST_OTHERS}, []
    for match in ordered:
        room[match.unit.once_approved] -= 1
        if room[match.unit.once_approved] >= 0:
            kept.append(match)
    return kept
