"""The few hundred units that are worth scoring, found by keyword and by vector."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from tantivy import Occur, Query

from heldtrue.inference.embedder import Embedder
from heldtrue.search.keywords import NOTES, UNITS, any_of, best, only, term
from heldtrue.search.question import Mode, Question, read_question, with_meaning
from heldtrue.search.snapshot import Region, Snapshot
from heldtrue.search.table import Rows, Scores, Table, sign_bits

_BY_KEYWORD = 100
_BY_VECTOR = 150
_VOUCHED = 24
_NOTES = 40
_NOTES_TAKEN_WHOLE = 4
_UNITS_OF_A_NOTE = 30
_MOST_TERMS = 24
_IS_VOUCHED = Query.term_query(UNITS, "pool", "vouched", "basic")
# Statements that are worth keeping get a start, in points of BM25 and in bits of distance.
_WORTHY_FIRST = Query.const_score_query(Query.term_query(UNITS, "pool", "worthy", "basic"), 3)
_BITS_FOR_WORTH = 20
_OUT_OF_SCOPE = np.uint16(1 << 15)
_GROUP = 32
_MODEL_THREADS = ThreadPoolExecutor(thread_name_prefix="question")


@dataclass(frozen=True, slots=True)
class Pool:
    rows: Rows
    # The first so many were found without regard to approval. Only they set the standard for the
    # rest, so that no score depends on what has been approved.
    impartial: int
    notes: dict[int, float]  # BM25 of the best whole notes, as a share of the very best's


@dataclass(frozen=True, slots=True)
class _Found:
    rows: list[Rows] = field(default_factory=list)
    approved: list[Rows] = field(default_factory=list)
    notes: dict[int, float] = field(default_factory=dict)


def gather(
    snapshot: Snapshot,
    embedder: Embedder | None,
    region: Region,
    text: str,
    mode: Mode,
    *,
    vouched: bool,
) -> tuple[Question, Pool]:
    """The model and tantivy both let go of the interpreter, so they work side by side."""
    question, table = read_question(snapshot, text), snapshot.table
    embedding = None
    if embedder and mode != "lexical" and table.vectors.shape[1]:
        embedding = _MODEL_THREADS.submit(with_meaning, question, embedder, mode)
    found = _by_keyword(snapshot, region, question, vouched)
    question = embedding.result() if embedding else question
    if question.mode == "dense":
        found = _Found()
    if question.meaning:
        distances = _distances(table, question.meaning.vectors.sum(axis=1))
        found.rows.append(_nearest(distances, region.mask, _BY_VECTOR))
        if vouched and table["vouched"][found.rows[-1]].sum() < _VOUCHED:
            found.approved.append(_nearest(distances, region.mask & table["vouched"], _VOUCHED))
    rows = np.unique(np.concatenate(found.rows))
    rows = rows[region.mask[rows]]
    others = {row for own in found.approved for row in own.tolist()}.difference(rows.tolist())
    every = np.concatenate((rows, np.array(sorted(others), np.int64)))
    return question, Pool(every, len(rows), found.notes)


def _by_keyword(snapshot: Snapshot, region: Region, question: Question, vouched: bool) -> _Found:
    table, terms = snapshot.table, _telling_terms(question)
    query = keyword_query(terms, question.names)
    query = Query.boolean_query([(Occur.Must, query), (Occur.Should, _WORTHY_FIRST)])
    ids, _ = best(snapshot.units, only(query, region.filters), _BY_KEYWORD)
    found = _Found([table.rows_of(ids)], [], _best_notes(snapshot, region, terms))
    if vouched and len(ids) == _BY_KEYWORD and table["vouched"][found.rows[0]].sum() < _VOUCHED:
        ids, _ = best(snapshot.units, only(query, (*region.filters, _IS_VOUCHED)), _VOUCHED)
        found.approved.append(table.rows_of(ids))
    found.rows.extend(_worthiest(table, s) for s in list(found.notes)[:_NOTES_TAKEN_WHOLE])
    return found


def keyword_query(terms: list[str], names: list[str]) -> Query:
    return any_of(
        [term(UNITS, "text", word) for word in terms]
        + [term(UNITS, "context", word, 0.5) for word in terms]
        + [term(UNITS, "exact", name, 3) for name in names]
    )


def _telling_terms(question: Question) -> list[str]:
    rarest = np.argsort(-question.rarity, kind="stable")
    return [question.terms[i] for i in rarest[question.uses[rarest] > 0][:_MOST_TERMS]]


def _best_notes(snapshot: Snapshot, region: Region, terms: list[str]) -> dict[int, float]:
    query = any_of([term(NOTES, part, word) for word in terms for part in ("text", "context")])
    ids, scores = best(snapshot.notes, only(query, region.filters), _NOTES)
    return {source: score / scores[0] for source, score in zip(ids.tolist(), scores, strict=True)}


def _worthiest(table: Table, source: int) -> Rows:
    span = table.span(source)
    worths = table.columns["worth"][span.start : span.stop]
    return span.start + np.argsort(-worths, kind="stable")[:_UNITS_OF_A_NOTE]


def _distances(table: Table, vector: Scores) -> NDArray[np.uint16]:
    """By sign bits alone, which is coarse and quick; scoring then uses the whole vectors."""
    distances = ((1 - table["worth"]) * _BITS_FOR_WORTH).astype(np.uint16)
    for signs, word in zip(table.signs, sign_bits(vector), strict=True):
        distances += np.bitwise_count(signs[: len(distances)] ^ word)
    return np.asarray(distances)


def _nearest(distances: NDArray[np.uint16], mask: NDArray[np.bool_], limit: int) -> Rows:
    distances = distances | ~mask * _OUT_OF_SCOPE
    # Each group's nearest is a row, so `limit` of those bound the distance, and few rows remain.
    groups = distances[: len(distances) // _GROUP * _GROUP].reshape(_GROUP, -1).min(axis=0)
    bound = np.partition(groups, limit)[limit] if len(groups) > limit else _OUT_OF_SCOPE
    rows = np.flatnonzero(distances <= min(bound, _OUT_OF_SCOPE - 1))
    return rows[np.argsort(distances[rows], kind="stable")[:limit]]
