"""Embed the notes that await extraction ahead of it, so that the model never waits for Python."""

from collections.abc import Collection

from heldtrue.search.index import TEXTS_A_REQUEST, Index

_FEWEST_NOTES = 4  # fewer are a person's edit, which extraction reaches at once


class Ahead:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.vault_ids: Collection[int] = ()  # those that this process is ingesting
        self._waiting: list[int] = []
        self._taken: set[int] = set()

    def step(self) -> bool:
        if not (self._index.embedder and self._index.is_sound):
            return False
        entries = self._index.snapshot.table.entries
        if not self._waiting:
            pending = {i for i, e in entries.items() if e.pending and e.vault in self.vault_ids}
            self._taken &= pending
            if len(fresh := pending - self._taken) < _FEWEST_NOTES:
                return False
            # Last first, in the order of `next_pending`.
            self._waiting = sorted(fresh, key=lambda i: (entries[i].role != "note", i))[::-1]
            self._taken = pending
        texts: list[str] = []
        while self._waiting and len(texts) < TEXTS_A_REQUEST:
            entry = entries.get(self._waiting.pop())
            if entry and entry.pending and entry.vault in self.vault_ids:
                texts += entry.texts()
        self._index.vectors(texts)
        return True
