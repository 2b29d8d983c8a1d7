"""How far long work has come, for the terminal and the pages."""

import logging
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

log = logging.getLogger(__name__)

T = TypeVar("T")

# The pause between lines doubles, so that the link that a first start shows stays in view.
_SHORTEST_PAUSE, _LONGEST_PAUSE = 3, 30


class Stopped(Exception):
    """The daemon is shutting down. Whatever was committed stays, and the rest is resumed."""


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    done: int
    total: int


class Progress:
    def __init__(self, stop: threading.Event) -> None:
        self.stage: Stage | None = None
        self.stop = stop
        self._logged_at = 0.0
        self._has_spoken = False
        self._pause = _SHORTEST_PAUSE

    def at(self, name: str, done: int, total: int) -> None:
        if self.stop.is_set():
            raise Stopped
        if not self.stage:
            # Short work passes in silence.
            self._logged_at, self._pause = time.monotonic(), _SHORTEST_PAUSE
        self.stage = Stage(name, done, total)
        if time.monotonic() - self._logged_at > self._pause:
            self._pause = min(2 * self._pause, _LONGEST_PAUSE)
            self._logged_at, self._has_spoken = time.monotonic(), True
            log.info("%s%s", name, f": {done:,} of {total:,}" if total else "")

    def remaining(self, name: str, left: int) -> None:
        """For work whose size is known only from what is left of it."""
        total = max(left, self.stage.total if self.stage and self.stage.name == name else 0)
        self.at(name, total - left, total)

    def over(self, name: str, items: Sequence[T]) -> Iterator[T]:
        for done, item in enumerate(items):
            self.at(name, done, len(items))
            yield item

    def finish(self) -> None:
        if self._has_spoken:
            log.info("Up to date")
        self.stage, self._has_spoken = None, False
