"""One ranking for claims and passages: gather, look at each, then look closely at the best."""

from dataclasses import dataclass

import numpy as np

from heldtrue.inference.embedder import Embedder
from heldtrue.search.gather import Pool, gather
from heldtrue.search.network import networks
from heldtrue.search.question import Mode, Question
from heldtrue.search.sentences import condensed
from heldtrue.search.signals import Signals, first_look, recency
from heldtrue.search.snapshot import Region, Snapshot
from heldtrue.search.surroundings import Shortlist, close_look
from heldtrue.search.table import Rows, Scores, Table

SHORTLIST = 64
_MORE_VOUCHED = 16


@dataclass(frozen=True)
class Ranking:
    """Best first. The difference of two scores is the log of the odds between them."""

    rows: Rows
    scores: Scores
    signals: Signals
    question: Question
    standard: Rows  # the places of those that would be here whatever had been approved


def rank(
    snapshot: Snapshot,
    embedder: Embedder | None,
    region: Region,
    text: str,
    *,
    mode: Mode = "hybrid",
    vouched: bool = False,
    depth: int = SHORTLIST,
) -> Ranking:
    """With `vouched`, approved claims are gathered apart too, so that no crowd can hide them."""
    table = snapshot.table
    text = condensed(snapshot, region, text)
    question, pool = gather(snapshot, embedder, region, text, mode, vouched=vouched)
    if not pool.impartial:
        return Ranking(pool.rows[:0], np.zeros(0, np.float32), {}, question, pool.rows[:0])
    signals = first_look(table, question, pool)
    fixed = signals["standing"] + signals["exact"]
    rough = networks()[f"{question.mode}.first"](signals) + fixed
    places, shortlist = _shortlist(table, pool, rough, depth, vouched)
    signals = {name: values[places] for name, values in signals.items()}
    signals |= close_look(table, region.mask, question, shortlist)
    scores = networks()[f"{question.mode}.close"](signals) + fixed[places]
    signals["recency"] = recency(table, question, shortlist.rows, scores, shortlist.standard)
    scores += signals["recency"]
    order = np.argsort(-scores, kind="stable")
    signals = {name: values[order] for name, values in signals.items()}
    standard = np.flatnonzero(order < shortlist.standard)
    return Ranking(shortlist.rows[order], scores[order], signals, question, standard)


def _shortlist(
    table: Table, pool: Pool, rough: Scores, depth: int, vouched: bool
) -> tuple[Rows, Shortlist]:
    order = np.argsort(-rough, kind="stable")
    places = order[order < pool.impartial][: max(depth, SHORTLIST)]
    votes = np.exp(rough[places[:SHORTLIST]] - rough[places[0]])
    if vouched:
        is_left = table.columns["vouched"][pool.rows]
        is_left[places] = False
        places = np.append(places, order[is_left[order]][:_MORE_VOUCHED])
    return places, Shortlist(pool.rows[places], len(votes), votes / votes.sum())
