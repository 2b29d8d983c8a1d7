"""The entries on disk, from which the table is filled at a start.

They are not stored in tantivy, which would copy them all at each merge, and keep them mapped.
"""

import sqlite3
import zlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from heldtrue.search.damage import Damaged, as_damage
from heldtrue.search.entry import Entry

_FILE = "entries.db"
_ENTRY = msgspec.msgpack.Decoder(Entry)


def stored_entries(folder: Path) -> Iterator[Entry]:
    with closing(sqlite3.connect(folder / _FILE)) as store:
        for checksum, packed in store.execute("SELECT checksum, packed FROM entries"):
            if not isinstance(packed, bytes) or zlib.crc32(packed) != checksum:
                raise Damaged("an entry does not match its checksum")
            yield _ENTRY.decode(packed)


def create_store(folder: Path) -> None:
    with closing(sqlite3.connect(folder / _FILE)) as store:
        store.execute("PRAGMA page_size = 8192")
        store.execute("CREATE TABLE entries (source INTEGER PRIMARY KEY, checksum, packed)")


@as_damage()
def replace_entries(folder: Path, source_ids: Collection[int], entries: Sequence[Entry]) -> None:
    packed = ((entry.source, msgspec.msgpack.encode(entry)) for entry in entries)
    with closing(sqlite3.connect(folder / _FILE)) as store, store:
        store.executemany("DELETE FROM entries WHERE source = ?", zip(source_ids))
        rows = ((source, zlib.crc32(data), data) for source, data in packed)
        store.executemany("INSERT INTO entries VALUES (?, ?, ?)", rows)
