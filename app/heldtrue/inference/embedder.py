"""Sentence and token vectors for statements and queries."""

import os
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from heldtrue.inference.child import Child, answer_parent
from heldtrue.inference.models import converted
from heldtrue.inference.runtime import Graph, readable
from heldtrue.stop_words import STOP_WORDS

# A unit vector of a few hundred dimensions rarely has a component past 127 / SCALE.
SCALE = 400.0
MAX_TOKENS = 48
BULK_THREADS = min(os.cpu_count() or 1, 4)


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: NDArray[np.int8]
    """The unit vector times SCALE."""
    tokens: NDArray[np.uint8]
    """A row for each content token but stop words: `np.packbits(token_vector > 0)`."""

    def packed(self) -> tuple[bytes, bytes]:
        return self.vector.tobytes(), self.tokens.tobytes()


@dataclass(frozen=True, slots=True)
class QueryEmbedding:
    vector: NDArray[np.float32]
    tokens: NDArray[np.float32]
    """A unit vector for each content token."""
    spans: list[tuple[int, int]]
    """Where each of those tokens is in the query, in characters."""


class Embedder:
    """Safe to share between threads; calls run side by side."""

    def __init__(self, name: str, graph: Graph) -> None:
        self.name = name
        self.dimensions = graph.manifest.dimensions
        self._graph = graph
        self.child = Child("embedder", name)

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """A text's embedding is the same to the bit, whatever it is embedded with."""
        with ThreadPoolExecutor(BULK_THREADS, "embed") as pool:
            return list(pool.map(self._embed_statement, texts))

    def embed_apart(self, texts: Sequence[str]) -> list[tuple[bytes, bytes]]:
        """The same, packed, from a child process, where no other thread holds up the model."""
        return self.child.ask(list(map(readable, texts)), list[tuple[bytes, bytes]])

    def embed_query(self, text: str) -> QueryEmbedding:
        vector, tokens, spans = self._run(self._graph.manifest.query_prompt, text)
        return QueryEmbedding(vector, tokens / np.linalg.norm(tokens, axis=1, keepdims=True), spans)

    def _embed_statement(self, text: str) -> Embedding:
        vector, tokens, spans = self._run(self._graph.manifest.document_prompt, text)
        # No question is matched by them, and they are a third of what an index would hold.
        telling = [row for row, span in enumerate(spans) if not _is_stop_word(text, *span)]
        return Embedding(
            np.rint(vector * SCALE).clip(-127, 127).astype(np.int8),
            np.packbits(tokens[telling[:MAX_TOKENS]] > 0, axis=1),
        )

    def _run(
        self, prompt: str, text: str
    ) -> tuple[NDArray[np.float32], NDArray[np.float32], list[tuple[int, int]]]:
        encoding = self._graph.tokenizer.encode(prompt + readable(text))
        vector, tokens = self._graph.run(encoding)
        content = _content_tokens(encoding.offsets, text, len(prompt))
        return vector, tokens[list(content)], list(content.values())


def load_embedder(name: str, stop: threading.Event | None = None) -> Embedder:
    """Raises ModelUnavailable. Setting `stop` abandons a first-time conversion."""
    return Embedder(name, Graph(converted("embedder", name, stop)))


def _content_tokens(
    offsets: list[tuple[int, int]], text: str, prompt: int
) -> dict[int, tuple[int, int]]:
    """Each position that covers a letter or digit of `text`, with its span there."""
    content = {}
    for position, (start, end) in enumerate(offsets):
        start, end = max(start - prompt, 0), max(end - prompt, 0)
        piece = text[start:end].lstrip()
        if piece.isalnum() or any(map(str.isalnum, piece)):
            content[position] = end - len(piece), end
    return content


def _is_stop_word(text: str, start: int, end: int) -> bool:
    is_part = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
    return not is_part and text[start:end].lower() in STOP_WORDS


def _serve(name: str) -> None:
    embedder = cache(lambda: load_embedder(name))
    answer_parent(list[str], lambda texts: [made.packed() for made in embedder().embed(texts)])


if __name__ == "__main__":
    _serve(sys.argv[1])
