"""The tantivy indexes: one of units, and one of whole notes."""

import zlib
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np
import tantivy
from numpy.typing import NDArray
from tantivy import Document, Occur, Query, Searcher

from heldtrue.search.damage import as_damage
from heldtrue.search.entry import Entry
from heldtrue.search.shelf import shelf_of
from heldtrue.search.sketch import sketches
from heldtrue.search.terms import WHOLE, identifiers, stems

ORDINAL_BITS = 24  # a unit's id is its source's id, and then its place in the entry
_WORTHY = 0.3
_WRITER_HEAP = 15_000_000  # tantivy's least


def _schema(*, units: bool) -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field("id", fast=True)
    builder.add_integer_field("source", indexed=True)
    # A query names fields by position, so with these in step one filter serves both indexes.
    builder.add_text_field("shelf", tokenizer_name="raw", index_option="basic")
    builder.add_text_field("text", tokenizer_name="whole", index_option="freq")
    builder.add_text_field("context", tokenizer_name="whole", index_option="freq")
    if units:
        builder.add_text_field("exact", tokenizer_name="whole", index_option="freq")
        builder.add_text_field("pool", tokenizer_name="whole", index_option="basic")
    else:
        builder.add_integer_field("checksum", fast=True)
    return builder.build()


UNITS, NOTES = _schema(units=True), _schema(units=False)


class WholeNote(NamedTuple):
    text: str
    context: str
    shelves: list[str]


class Keywords:
    def __init__(self, folder: Path) -> None:
        self._indexes = (_open(folder / "units", UNITS), _open(folder / "notes", NOTES))
        self._writers = [index.writer(_WRITER_HEAP, 1) for index in self._indexes]
        notes = self.searchers()[1]
        held = [at for _, at in notes.search(Query.all_query(), max(notes.num_docs, 1)).hits]
        columns = (notes.fast_field_values(name, held) for name in ("id", "checksum"))
        self._checksums = dict(zip(*columns, strict=True))

    def searchers(self) -> tuple[Searcher, Searcher]:
        units, notes = self._indexes
        return units.searcher(), notes.searcher()

    @as_damage()
    def replace(self, source_ids: Collection[int], entries: Sequence[Entry]) -> None:
        """Tantivy merges all whole notes every few commits, so an unchanged one is left alone."""
        units, notes = self._writers
        for source_id in source_ids:
            units.delete_documents_by_term("source", source_id)
        whole = {entry.source: _add_units(entry, units) for entry in entries}
        checksums = {source: zlib.crc32(repr(note).encode()) for source, note in whole.items()}
        changed = [s for s in {*source_ids, *whole} if checksums.get(s) != self._checksums.get(s)]
        for source in sorted(changed):
            notes.delete_documents_by_term("source", source)
            if source in whole:
                notes.add_document(_note_document(source, whole[source], checksums[source]))
            self._checksums[source] = checksums.get(source)
        units.commit()
        if changed:
            notes.commit()
        for index in self._indexes:
            index.reload()

    @as_damage()
    def close(self) -> None:
        writers, self._writers = self._writers, []
        for writer in writers:
            writer.wait_merging_threads()


def term(schema: tantivy.Schema, field: str, value: str, boost: float = 1.0) -> Query:
    query = Query.term_query(schema, field, value, "freq")
    return query if boost == 1 else Query.boost_query(query, boost)


def any_of(queries: Sequence[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


def only(query: Query, filters: Sequence[Query]) -> Query:
    required = [(Occur.Must, Query.const_score_query(f, 0.0)) for f in filters]
    return Query.boolean_query([(Occur.Must, query), *required]) if filters else query


def best(searcher: Searcher, query: Query, limit: int) -> tuple[NDArray[np.int64], list[float]]:
    """The ids of the best matches, and their scores."""
    hits = searcher.search(query, limit, count=False).hits
    ids = searcher.fast_field_values("id", [address for _, address in hits])
    return np.array(cast(list[int], ids), np.int64), [score for score, _ in hits]


def _open(folder: Path, schema: tantivy.Schema) -> tantivy.Index:
    folder.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(schema, str(folder))
    index.config_reader("manual")
    index.register_tokenizer("whole", WHOLE)
    return index


def _add_units(entry: Entry, units: tantivy.IndexWriter) -> WholeNote:
    words, names = _analysed(entry)
    entry.sketches = sketches(words, names)
    entry.lengths = [len(stems) for stems in words]
    texts, count = [" ".join(stems) for stems in words], len(entry.units)
    shelves = {level: shelf_of(entry, level).term for level in {u.privacy for u in entry.units}}
    for ordinal, unit in enumerate(entry.units):
        document = Document()
        document.add_integer("id", entry.source << ORDINAL_BITS | ordinal)
        document.add_integer("source", entry.source)
        document.add_text("text", texts[ordinal])
        document.add_text("context", texts[count + unit.context])
        document.add_text("exact", " ".join(names[ordinal] + names[count + unit.context]))
        document.add_text("shelf", shelves[unit.privacy])
        if unit.claim:
            document.add_text("pool", "claim vouched" if unit.once_approved else "claim")
        if unit.worth >= _WORTHY:
            document.add_text("pool", "worthy")
        units.add_document(document)
    return WholeNote(" ".join(texts[:-1]), texts[-1], sorted(shelves.values()))


def _note_document(source: int, note: WholeNote, checksum: int) -> Document:
    document = Document()
    document.add_integer("id", source)
    document.add_integer("source", source)
    document.add_integer("checksum", checksum)
    document.add_text("text", note.text)
    document.add_text("context", note.context)
    for shelf in note.shelves:
        document.add_text("shelf", shelf)
    return document


def _analysed(entry: Entry) -> tuple[list[list[str]], list[list[str]]]:
    """The stems and the identifiers of each unit, of each context, and of the note's names."""
    day = f"{entry.date:%B %Y} {entry.date.day}" if entry.date else ""
    others = " ".join((*entry.aliases, entry.path.removesuffix(".md"), day))
    texts = [unit.text for unit in entry.units]
    headed = [f"{context} {others}" for context in entry.contexts]
    named = f"{entry.title} {others}"
    own = identifiers(entry.path)
    return (
        [*map(stems, texts), *map(stems, headed), stems(named)],
        [*map(identifiers, texts), *(identifiers(c) + own for c in entry.contexts), own],
    )
