"""Natural language inference, in a child process so that its memory is returned when it ends."""

import sys
import threading
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from heldtrue.inference.child import Child, answer_parent
from heldtrue.inference.models import converted
from heldtrue.inference.runtime import Graph, readable
from heldtrue.inference.weights import Floats

LABELS = ("contradiction", "entailment", "neutral")
Spans = tuple[tuple[int, int], ...]


class Question(NamedTuple):
    premise: str
    hypothesis: str
    marked: tuple[Spans, Spans] = ((), ())  # characters of each


class Nli:
    def __init__(self, name: str) -> None:
        self.name = name
        self.child = Child("nli", name)

    def examine(self, questions: Sequence[Question]) -> tuple[Floats, Floats]:
        """The chances of LABELS, and the mean state over the marked and the other tokens."""
        if not questions:
            return np.empty((0, len(LABELS)), np.float32), np.empty((0, 0), np.float32)
        request = [(readable(a), readable(b), marked) for a, b, marked in questions]
        chances, states = self.child.ask(request, list[list[list[float]]])
        return np.array(chances, np.float32), np.array(states, np.float32)

    def close(self) -> None:
        self.child.close()


def load_nli(name: str, stop: threading.Event | None = None) -> Nli:
    """Raises ModelUnavailable. Setting `stop` abandons a first-time conversion."""
    converted("nli", name, stop)
    return Nli(name)


def infer(graph: Graph, questions: Sequence[Question]) -> tuple[Floats, Floats]:
    probabilities, states = [], []
    for premise, hypothesis, marked in questions:
        encoding = graph.tokenizer.encode(premise, hypothesis)
        chances, tokens = graph.run(encoding)
        groups = np.zeros((2, len(tokens)), np.float32)
        for position, side in enumerate(encoding.sequence_ids):
            if side is not None:
                first, last = encoding.offsets[position]
                inside = any(first < end and start < last for start, end in marked[side])
                groups[0 if inside else 1, position] = 1
        probabilities.append(chances)
        states.append((groups @ tokens / groups.sum(1, keepdims=True).clip(1)).ravel())
    return np.array(probabilities), np.array(states)


def _serve(name: str) -> None:
    graph = cache(lambda: Graph(converted("nli", name), threads=2))
    answer_parent(list[Question], lambda asked: [part.tolist() for part in infer(graph(), asked)])


if __name__ == "__main__":
    _serve(sys.argv[1])
