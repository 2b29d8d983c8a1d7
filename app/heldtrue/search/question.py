"""A prompt or query, read once into all that ranking compares."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from heldtrue.inference.embedder import Embedder, QueryEmbedding
from heldtrue.search.cues import cues_asked
from heldtrue.search.likeness import Scales, scales_for
from heldtrue.search.period import period_in
from heldtrue.search.rarity import rarity, uses
from heldtrue.search.sketch import Hashes, Probe, hashes, name_hashes, pair_hashes, probe
from heldtrue.search.snapshot import Snapshot
from heldtrue.search.table import Scores
from heldtrue.search.terms import identifiers, names_one_thing, stems

Mode = Literal["hybrid", "lexical", "dense"]

_MOST_IDENTIFIERS = 16
_MOST_TOKENS = 24
_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Meaning:
    vectors: Scores  # two columns: the model's own vector, and one of the telling tokens alone
    tokens: Scores
    weights: Scores  # of the tokens; they add up to 1
    scales: Scales


@dataclass(frozen=True, slots=True)
class Question:
    text: str
    mode: Mode  # lexical, whatever was asked for, when no model can read it
    terms: list[str]
    hashes: Hashes
    uses: Scores  # how many units hold each term
    rarity: Scores
    names: list[str]  # those of its identifiers that some unit holds
    name_rarity: Scores
    name_weight: Scores  # how surely the question is about each name
    probe: Probe  # for the terms, then the names, then the pairs of adjacent terms
    cues: int
    period: tuple[int, int] | None
    meaning: Meaning | None = None


def read_question(snapshot: Snapshot, text: str) -> Question:
    """By its words alone."""
    units, in_order = snapshot.units, stems(text)
    terms = list(dict.fromkeys(in_order))
    counts = uses(units, terms)
    rarities = rarity(units, terms, counts)
    held = {name: units.doc_freq("exact", name) for name in identifiers(text)}
    names = sorted(filter(held.get, held), key=held.__getitem__)[:_MOST_IDENTIFIERS]
    name_rarity = rarity(units, names, np.array([held[name] for name in names], np.float32))
    singles = hashes(terms)
    sought = probe(np.concatenate((singles, name_hashes(names), pair_hashes(hashes(in_order)))))
    return Question(
        text=text,
        mode="lexical",
        terms=terms,
        hashes=singles,
        uses=counts,
        rarity=rarities,
        names=names,
        name_rarity=name_rarity,
        name_weight=_name_weights(names, text),
        probe=sought,
        cues=cues_asked(text),
        period=period_in(text),
    )


def with_meaning(question: Question, embedder: Embedder, mode: Mode) -> Question:
    """Unchanged if the model cannot read it."""
    if not (scales := scales_for(embedder, question.text)):
        return question
    embedded = embedder.embed_query(question.text)
    words = _word_weights(question.text, question.terms, question.rarity)
    meaning = _meaning(embedded, words, scales)
    return replace(question, mode=mode, meaning=meaning) if meaning else question


def _name_weights(names: list[str], text: str) -> Scores:
    """A file or flag that is mentioned in passing is not what the question is about."""
    outermost = [name for name in names if not any(name in o and name != o for o in names)]
    share = min(1.25 * len("".join(outermost)) / max(len(text), 1), 1)
    weights = [1 if names_one_thing(n) else (n in outermost) * share**2 for n in names]
    return np.array(weights, np.float32)


def _word_weights(text: str, terms: list[str], rarities: Scores) -> dict[int, float]:
    """By where each word starts. A stop word weighs nothing."""
    of_term = dict(zip(terms, rarities.tolist(), strict=True))
    return {0: 0.0} | {
        word.start(): of_term.get(found[0], 0.5) if (found := stems(word[0])) else 0
        for word in _WORD.finditer(text)
    }


def _meaning(embedded: QueryEmbedding, words: dict[int, float], scales: Scales) -> Meaning | None:
    if not embedded.spans:
        return None
    # A word's weight is shared among the tokens that spell it, and counts for more the more that
    # the token pulls the whole text's vector its way.
    word_of = np.searchsorted(list(words), [start for start, _ in embedded.spans], "right") - 1
    weights = np.array(list(words.values()))[word_of] / np.bincount(word_of)[word_of]
    pull = (embedded.tokens @ embedded.vector).clip(0.01) ** 2
    weights = weights * pull if weights.any() else pull
    kept = np.argsort(-weights)[: min(np.count_nonzero(weights), _MOST_TOKENS)]
    shares = (weights[kept] / weights[kept].sum()).astype(np.float32)
    focus = shares @ embedded.tokens[kept]
    vectors = np.stack((embedded.vector, focus / np.linalg.norm(focus)), axis=1)
    return Meaning(vectors, embedded.tokens[kept], shares, scales)
