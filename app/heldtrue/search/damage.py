"""Tell a damaged index from a sound one: when it is opened, and while it is used."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import msgspec
from tantivy import Searcher

from heldtrue.errors import Refused

_SEGMENT_FILES = (".idx", ".pos", ".term", ".store", ".fast", ".fieldnorm")


class Damaged(Exception):
    pass


class Rebuilding(Refused):
    status = 503


class _Footer(msgspec.Struct):
    crc: int


@contextmanager
def as_damage() -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        if not (_is_tantivys(error) or isinstance(error, sqlite3.DatabaseError)):
            raise
        # A panic's message may quote what was being read.
        cause = (
            str(error) if isinstance(error, ValueError | sqlite3.Error) else type(error).__name__
        )
        raise Damaged(cause) from None


def check_files(folder: Path) -> None:
    """Tantivy ends each file with a checksum, its length and a mark, and never compares them."""
    for meta in (folder / "units" / "meta.json", folder / "notes" / "meta.json"):
        for segment in msgspec.json.decode(meta.read_bytes(), type=_Meta).segments:
            for suffix in _SEGMENT_FILES:
                data = meta.with_name(segment.segment_id.replace("-", "") + suffix).read_bytes()
                end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
                footer = msgspec.json.decode(data[end:-8], type=_Footer)
                if zlib.crc32(memoryview(data)[:end]) != footer.crc:
                    raise Damaged("a file does not match its checksum")


def watched(searcher: Searcher, report: Callable[[], None]) -> Searcher:
    return cast(Searcher, _Watched(searcher, report))


class _Segment(msgspec.Struct):
    segment_id: str


class _Meta(msgspec.Struct):
    segments: list[_Segment]


class _Watched:
    def __init__(self, searcher: Searcher, report: Callable[[], None]) -> None:
        self._searcher, self._report = searcher, report

    def __getattr__(self, name: str) -> Any:
        if not callable(member := getattr(self._searcher, name)):
            return member
        # Naming `self` below would make a cycle, and keep each replaced segment mapped.
        report = self._report

        def guarded(*arguments: Any, **options: Any) -> Any:
            try:
                return member(*arguments, **options)
            except BaseException as error:
                if not _is_tantivys(error):
                    raise
                report()
                message = "The search index was damaged, and is being rebuilt. Try again shortly."
                raise Rebuilding(message, "rebuilding") from None

        setattr(self, name, guarded)
        return guarded


def _is_tantivys(error: BaseException) -> bool:
    """A panic is a BaseException, whose class cannot be imported."""
    is_panic = type(error).__name__ == "PanicException"
    return is_panic or isinstance(error, ValueError | msgspec.MsgspecError)
