"""Learn every network in turn, each from what the product makes of the ones before it."""

from collections import Counter

import numpy as np
from fitting import fit_odds, fit_ranker

from heldtrue.recall.bearing import evidence
from heldtrue.recall.gate import place_in_ranking
from heldtrue.search.gather import gather
from heldtrue.search.network import Network, networks
from heldtrue.search.rank import rank
from heldtrue.search.signals import FIXED, first_look

MODES = ("hybrid", "lexical", "dense")
HIDDEN, MEMBERS = 16, 3
RANKER_SHARES = {"work": 0.55, "talk": 0.45}
# The gate's odds are for this mix of prompts.
GATE_SHARES = {
    ("work", "answered"): 0.30,
    ("small", "answered"): 0.17,
    ("talk", "answered"): 0.03,
    ("work", "unrelated"): 0.30,
    ("small", "unrelated"): 0.14,
    ("small", "absent"): 0.06,
}
GATE_STRENGTH = 0.03


def learn(trials, embedder, modes=MODES):
    """Puts the networks where the product reads them."""
    for mode in modes:
        learn_ranker(trials, embedder, mode)
        if mode != "dense":
            learn_gate(trials, embedder, mode)


def learn_ranker(trials, embedder, mode):
    asked = [(t, case) for t in trials if t.kind != "small" for case in t.cases if case.evidence]
    weights = _weights([trial.kind for trial, _ in asked], RANKER_SHARES)
    lists = []
    for trial, case in asked:
        posed = (trial.snapshot, embedder, trial.region, case.prompt, mode)
        question, pool = gather(*posed, vouched=False)
        lists.append(
            _list(first_look(trial.snapshot.table, question, pool), trial, case, pool.rows)
        )
    networks()[f"{mode}.first"] = fit_ranker(lists, weights, 0)
    networks()[f"{mode}.close"] = networks()[f"{mode}.first"]
    rankings = [rank(t.snapshot, embedder, t.region, case.prompt, mode=mode) for t, case in asked]
    found = [(r, *pair) for r, pair in zip(rankings, asked, strict=True) if len(r.rows)]
    lists = [_list(r.signals, trial, case, r.rows) for r, trial, case in found]
    weights = _weights([trial.kind for _, trial, _ in found], RANKER_SHARES)
    networks()[f"{mode}.close"] = fit_ranker(lists, weights, HIDDEN, MEMBERS)


def learn_gate(trials, embedder, mode):
    rows, groups, places, is_answer = [], [], [], []
    for trial in trials:
        for case in trial.cases[:: 4 if trial.kind == "talk" else 1]:
            ranking = rank(trial.snapshot, embedder, trial.region, case.prompt, mode=mode)
            if not len(ranking.rows):
                continue
            found = trial.passages(case, ranking.rows) >= 0
            if case.evidence and trial.kind == "work":
                place = place_in_ranking(ranking)
                places += [
                    dict(zip(place, row, strict=True)) for row in zip(*place.values(), strict=True)
                ]
                is_answer += found.tolist()
            # Opening for an answer that ranking has not found would only let noise through.
            if found[:20].any() or not case.evidence:
                rows.append(evidence(trial.snapshot, ranking))
                unanswered = "absent" if case.style == "absent" else "unrelated"
                groups.append((trial.kind, "answered" if case.evidence else unanswered))
    labels = [group == "answered" for _, group in groups]
    weights = _weights(groups, GATE_SHARES)
    networks()[f"{mode}.gate"] = fit_odds(rows, labels, weights, GATE_STRENGTH)
    if mode == "hybrid":
        networks()["answer"] = fit_odds(places, is_answer, np.ones(len(places)), 1)


def save(file):
    arrays = {
        f"{name}/{part}": np.array(getattr(network, part))
        for name, network in sorted(networks().items())
        for part in Network.__slots__
    }
    np.savez_compressed(file, **arrays)


def _list(signals, trial, case, rows):
    learnt = {name: values for name, values in signals.items() if name not in FIXED}
    return learnt, signals["standing"] + signals["exact"], trial.passages(case, rows)


def _weights(groups, shares):
    sizes = Counter(groups)
    return np.array([shares[group] / sizes[group] for group in groups])
