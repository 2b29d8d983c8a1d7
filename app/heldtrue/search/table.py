"""Every unit as a row of arrays, so that ranking is arithmetic. Rows are only ever appended."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import DTypeLike, NDArray

from heldtrue.inference.embedder import SCALE
from heldtrue.search.entry import Entry, Unit
from heldtrue.search.keywords import ORDINAL_BITS
from heldtrue.search.shelf import Shelf, shelf_of
from heldtrue.search.sketch import SKETCH_WORDS
from heldtrue.vault.note import Role

Rows = NDArray[np.int64]
Scores = NDArray[np.float32]
Arrays = tuple[NDArray[np.int8], NDArray[np.uint64]]  # an entry's vectors and sketches
ROLES = get_args(Role)

# After an entry's units come a row for each context and one for the note, which are never alive.
COLUMNS: dict[str, DTypeLike] = {
    "source": np.int32,
    "shelf": np.int32,
    "context": np.int32,  # the row of the unit's context
    "note": np.int32,  # the row of the whole note
    "block": np.int32,
    "length": np.int32,
    "label": np.uint32,
    "cues": np.uint8,
    "role": np.uint8,  # its place in ROLES
    "day": np.int32,  # the ordinal of the note's date, or 0
    "is_status": np.bool_,
    "sketch": np.dtype((np.uint64, SKETCH_WORDS)),
    "words": np.uint32,
    "worth": np.float32,
    "claim": np.int32,
    "vouched": np.bool_,  # approved now, or at some time
    "in_note": np.bool_,
}


@dataclass(frozen=True)
class Table:
    """Readers keep the table that they began with: an update writes only past its last row."""

    entries: dict[int, Entry] = field(default_factory=dict)
    shelves: dict[Shelf, int] = field(default_factory=dict)
    dead_rows: int = 0  # of entries that were replaced
    first_row: Rows = field(default_factory=lambda: np.zeros(0, np.int64))  # by source id
    alive: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))
    columns: dict[str, NDArray[Any]] = field(
        default_factory=lambda: {name: np.zeros(0, kind) for name, kind in COLUMNS.items()}
    )
    vectors: NDArray[np.int8] = field(default_factory=lambda: np.zeros((0, 0), np.int8))
    # Sign bits of each unit's vector blended with its context's, a row for each 64 dimensions.
    signs: NDArray[np.uint64] = field(default_factory=lambda: np.zeros((0, 0), np.uint64))

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column][: len(self.alive)]

    def rows_of(self, unit_ids: NDArray[np.int64]) -> Rows:
        """After a kill, tantivy may be a commit ahead of the table until both have caught up."""
        sources, ordinals = np.divmod(unit_ids, 1 << ORDINAL_BITS)
        known = sources < len(self.first_row)
        rows = self.first_row[sources[known]] + ordinals[known]
        return np.asarray(rows[rows < len(self.alive)])

    def span(self, source: int) -> range:
        first = int(self.first_row[source])
        return range(first, first + len(self.entries[source].units))

    def at(self, row: int) -> tuple[Entry, Unit]:
        entry = self.entries[int(self.columns["source"][row])]
        return entry, entry.units[row - int(self.first_row[entry.source])]


def updated(table: Table, source_ids: Collection[int], entries: Sequence[Entry]) -> Table:
    """The table without these sources, and with these entries, whose arrays it takes over."""
    kept, alive, dead = dict(table.entries), table.alive.copy(), table.dead_rows
    for source in source_ids:
        if source in kept:
            span = table.span(source)
            alive[span.start : span.stop] = False
            dead += _height(kept.pop(source))
    table = replace(table, entries=kept, alive=alive, dead_rows=dead)
    arrays = [_take_arrays(entry) for entry in entries]
    if dead > 10_000 + len(alive) // 4:  # each question scans the dead rows too
        held = [slice(first := table.first_row[s], first + _height(e)) for s, e in kept.items()]
        arrays = [(table.vectors[rows], table["sketch"][rows]) for rows in held] + arrays
        table, entries = Table(), [*kept.values(), *entries]
    return _appended(table, entries, arrays) if entries else table


def unit_vectors(packed: bytes) -> NDArray[np.float32]:
    return np.divide(np.frombuffer(packed, np.int8), SCALE, dtype=np.float32)


def sign_bits(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    return as_words(np.packbits(vectors > 0, axis=-1))


def as_words(bits: NDArray[np.uint8]) -> NDArray[np.uint64]:
    words = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 8) * 8), np.uint8)
    words[..., : bits.shape[-1]] = bits
    return words.view(np.uint64)


def _height(entry: Entry) -> int:
    return len(entry.units) + len(entry.contexts) + 1


def _take_arrays(entry: Entry) -> Arrays:
    vectors, sketches, entry.vectors, entry.sketches = entry.vectors, entry.sketches, b"", b""
    return (
        np.frombuffer(vectors, np.int8).reshape(_height(entry), -1 if vectors else 0),
        np.frombuffer(sketches, np.uint64).reshape(-1, SKETCH_WORDS),
    )


def _appended(table: Table, entries: Sequence[Entry], arrays: Sequence[Arrays]) -> Table:
    start = len(table.alive)
    stop = start + sum(map(_height, entries))
    table = _with_room(table, stop, max(v.shape[1] for v, _ in arrays))
    shelves, alive = dict(table.shelves), np.zeros(stop, bool)
    alive[:start] = table.alive
    first_row = np.zeros(max(len(table.first_row), *(e.source + 1 for e in entries)), np.int64)
    first_row[: len(table.first_row)] = table.first_row
    for entry, (own, sketches) in zip(entries, arrays, strict=True):
        units, rows = entry.units, slice(start, start + len(entry.units))
        shelf = {
            level: shelves.setdefault(shelf_of(entry, level), len(shelves))
            for level in {unit.privacy for unit in units}
        }
        contexts = [len(units) + unit.context for unit in units]
        values = {
            "shelf": [shelf[unit.privacy] for unit in units],
            "context": np.array(contexts) + start,
            "note": start + _height(entry) - 1,
            "block": [unit.block for unit in units],
            "label": [unit.label for unit in units],
            "cues": [unit.cues for unit in units],
            "role": ROLES.index(entry.role),
            "day": entry.date.toordinal() if entry.date else 0,
            "is_status": [unit.kind == "status" for unit in units],
            "words": [unit.words for unit in units],
            "worth": [unit.worth for unit in units],
            "claim": [unit.claim for unit in units],
            "vouched": [unit.once_approved for unit in units],
            "in_note": [bool(unit.key) for unit in units],
        }
        for name, value in values.items():
            table.columns[name][rows] = value
        every = slice(start, start + _height(entry))
        table.columns["source"][every] = entry.source
        table.columns["length"][every] = entry.lengths
        table.columns["sketch"][every] = sketches
        if own.size:
            table.vectors[start : start + len(own)] = own
            blended = 2 * own[: len(units)].astype(np.int16) + own[contexts]
            table.signs[:, rows] = sign_bits(blended).T
        first_row[entry.source], alive[rows] = start, True
        start += _height(entry)
    held = table.entries | {entry.source: entry for entry in entries}
    return replace(table, entries=held, shelves=shelves, first_row=first_row, alive=alive)


def _with_room(table: Table, rows: int, dimensions: int) -> Table:
    capacity, width = table.vectors.shape
    if rows <= capacity and dimensions <= width:
        return table
    # Untouched zeros take no memory, so room is made generously.
    capacity, width, used = 4 * rows, max(width, dimensions), len(table.alive)
    vectors = np.zeros((capacity, width), np.int8)
    signs = np.zeros((-(-width // 64), capacity), np.uint64)
    vectors[:used, : table.vectors.shape[1]] = table.vectors[:used]
    signs[: len(table.signs), :used] = table.signs[:, :used]
    columns: dict[str, NDArray[Any]] = {
        name: np.zeros(capacity, kind) for name, kind in COLUMNS.items()
    }
    for name, column in columns.items():
        column[:used] = table[name]
    return replace(table, columns=columns, vectors=vectors, signs=signs)
