"""The derived indexes, kept current by following the ledger's events."""

import logging
import shutil
import threading
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

import msgspec
from sqlalchemy import CompoundSelect, select, union
from sqlalchemy.orm import Session, undefer

from heldtrue.inference.embedder import Embedder
from heldtrue.ledger.columns import now
from heldtrue.ledger.database import Ledger, batches
from heldtrue.ledger.events import last_event, snapshot_event
from heldtrue.ledger.tables import Event, Evidence, Source
from heldtrue.ledger.tombstones import last_erasure
from heldtrue.ledger.vectors import Packed, cached_vectors, store_vectors
from heldtrue.search.damage import Damaged, as_damage, check_files, watched
from heldtrue.search.entry import Entry, build_entries
from heldtrue.search.keywords import Keywords
from heldtrue.search.snapshot import Snapshot
from heldtrue.search.store import create_store, replace_entries, stored_entries
from heldtrue.search.table import Table, updated

log = logging.getLogger(__name__)

FORMAT = 3  # raise it when entries, terms or the parser's output change
_SOURCES_A_COMMIT = 500
TEXTS_A_REQUEST = 250
_MOST_EMBEDDED_HERE = 100  # more are worth starting a process for


class Position(msgspec.Struct, frozen=True):
    format: int
    model: str
    event: int = 0
    event_hash: str = ""
    erasure: str = ""  # the last one before the files were begun


class Index:
    def __init__(self, ledger: Ledger, folder: Path, model: str) -> None:
        self.ledger, self.model, self._folder = ledger, model, folder
        self.embedder: Embedder | None = None  # until it has loaded, ranking is by keyword
        self.embedder_failure = ""
        self.updated_at: datetime = now()
        self._following, self._embedding = threading.Lock(), threading.Lock()
        self._unembedded: set[int] = set()
        self.wake: Callable[[], None] = lambda: None
        self.on_snapshot: Callable[[], None] = lambda: None
        self.rebuilds = 0
        # While it is rebuilt, the last snapshot stays in service: its files are open.
        self._is_owed_rebuild = self._is_rebuilding = False
        try:
            with as_damage():
                self._open()
        except (OSError, Damaged) as error:
            if folder.exists():
                log.info("Rebuilding the search index: %s", error)
            self._start_afresh()

    @property
    def last_event(self) -> int:
        return self._position.event

    @property
    def is_sound(self) -> bool:
        return not (self._is_owed_rebuild or self._is_rebuilding)

    def is_current(self, session: Session) -> bool:
        has_vectors = not (self.embedder and self._unembedded)
        return has_vectors and self.is_sound and self._position.event == snapshot_event(session)[0]

    def degraded(self) -> list[str]:
        if self.embedder:
            return []
        cause = (
            f"cannot be loaded ({self.embedder_failure})" if self.embedder_failure else "is loading"
        )
        return [f"The embedding model {cause}, so ranking is by keyword alone."]

    def follow(self, stop: threading.Event | None = None) -> None:
        """Take in every event so far. Doing so twice is harmless, so a crash loses nothing."""
        with self._following:
            try:
                self._catch_up(stop)
            except (Damaged, FileNotFoundError) as error:
                log.warning("Rebuilding the search index: %s", error)
                self._is_owed_rebuild = True
                self._catch_up(stop)

    def ask_rebuild(self) -> None:
        """The next `follow` does it."""
        self._is_owed_rebuild = True
        self.wake()

    def vectors(self, texts: Iterable[str], *, embed: bool = True) -> dict[str, Packed]:
        """From the cache, to which what is missing is first added if the model is there."""
        wanted, erasure = dict.fromkeys(text for text in texts if text), self._position.erasure
        with self.ledger.read() as session:
            cached = cached_vectors(session, self.model, wanted)
        if embed and (embedder := self.embedder):
            for batch in batches([text for text in wanted if text not in cached], TEXTS_A_REQUEST):
                with self._embedding:
                    cached |= self._embed(embedder, batch, erasure)
        return cached

    def rest(self) -> None:
        """End the embedder's process, unless it is at work."""
        if self.embedder and self._embedding.acquire(blocking=False):
            self.embedder.child.close()
            self._embedding.release()

    def close(self) -> None:
        with self._following, suppress(Damaged):
            self._keywords.close()

    def _embed(self, embedder: Embedder, texts: list[str], erasure: str) -> dict[str, Packed]:
        cached = self.vectors(texts, embed=False)  # another thread may just have been at them
        if not (missing := [text for text in texts if text not in cached]):
            return cached
        if len(missing) > _MOST_EMBEDDED_HERE:
            fresh = dict(zip(missing, embedder.embed_apart(missing), strict=True))
        else:
            fresh = {t: e.packed() for t, e in zip(missing, embedder.embed(missing), strict=True)}
        with self.ledger.write() as session:
            if last_erasure(session) == erasure:  # or else one of the texts may be erased by now
                store_vectors(session, self.model, fresh)
        return cached | fresh

    def _catch_up(self, stop: threading.Event | None) -> None:
        with self.ledger.read() as session:
            position = Position(FORMAT, self.model, *last_event(session), last_erasure(session))
            # Deleted text stays in tantivy's files, so an erasure needs new ones.
            if self._is_owed_rebuild or position.erasure != self._position.erasure:
                self._is_rebuilding, self.rebuilds = True, self.rebuilds + 1
                with suppress(Damaged):
                    self._keywords.close()
                self._is_owed_rebuild = True  # until there are new files
                self._start_afresh(position.erasure)
                self._is_owed_rebuild = False
            changed = _sources_touched(session, self._position.event)
        if self.embedder:
            changed |= self._unembedded
        for batch in batches(sorted(changed), _SOURCES_A_COMMIT):
            if stop and stop.is_set():
                return
            self._refresh(batch)
        if position != self._position:
            self._save(position)
        if self._is_rebuilding:
            self._is_rebuilding = False
            self._publish(self._table, (), ())

    def _report_damage(self, keywords: Keywords) -> None:
        if keywords is self._keywords and not self._is_owed_rebuild:
            log.warning("Rebuilding the search index: a search found it damaged")
            self.ask_rebuild()

    def _open(self) -> None:
        saved = msgspec.json.decode((self._folder / "position.json").read_bytes(), type=Position)
        if (saved.format, saved.model) != (FORMAT, self.model):
            raise ValueError("it was made by another version or model")
        with self.ledger.read() as session:
            if session.scalar(select(Event.hash).filter_by(id=saved.event)) != saved.event_hash:
                raise ValueError("it follows another ledger")
        check_files(self._folder)
        keywords, table = Keywords(self._folder), Table()
        for entries in batches(stored_entries(self._folder), 1000):
            table = updated(table, (), entries)
        self._keywords, self._position = keywords, saved
        self._publish(table, (), table.entries.values())

    def _start_afresh(self, erasure: str = "") -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._keywords = Keywords(self._folder)
        create_store(self._folder)
        self._position = Position(FORMAT, self.model, erasure=erasure)
        self._publish(Table(), set(self._unembedded), ())

    def _refresh(self, source_ids: list[int]) -> None:
        with self.ledger.read() as session:
            wanted = select(Source).where(Source.id.in_(source_ids)).options(undefer(Source.worths))
            entries = list(build_entries(session, session.scalars(wanted).all()))
        for pending in (True, False):
            group = [entry for entry in entries if entry.pending == pending]
            cached = self.vectors((t for e in group for t in e.texts()), embed=not pending)
            for entry in group:
                entry.attach(cached)
        self._keywords.replace(source_ids, entries)
        replace_entries(self._folder, source_ids, entries)
        self._publish(updated(self._table, source_ids, entries), source_ids, entries)

    def _publish(self, table: Table, gone: Collection[int], entries: Iterable[Entry]) -> None:
        self._table = table
        if not self._is_rebuilding:
            report = partial(self._report_damage, self._keywords)
            units, notes = (watched(searcher, report) for searcher in self._keywords.searchers())
            self.snapshot: Snapshot = Snapshot(table, units, notes)
            self.updated_at = now()
            self.on_snapshot()
        self._unembedded = self._unembedded.difference(gone) | {
            entry.source for entry in entries if not (entry.embedded or entry.pending)
        }

    def _save(self, position: Position) -> None:
        draft = self._folder / "position.new"
        draft.write_bytes(msgspec.json.encode(position))
        draft.replace(self._folder / "position.json")
        self._position = position


def _sources_touched(session: Session, after_event: int) -> set[int]:
    if not after_event:
        return set(session.scalars(select(Source.id)))
    later = Event.id > after_event
    claims = select(Event.claim_id).where(later)
    touched: CompoundSelect[int] = union(
        select(Event.source_id).where(later),
        select(Evidence.source_id).where(Evidence.claim_id.in_(claims)),
    )
    return set(filter(None, session.scalars(touched)))
