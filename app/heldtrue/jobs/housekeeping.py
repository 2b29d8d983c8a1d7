"""What keeps the data folder safe and small: backups, retention, and the end of an erasure."""

import logging
import threading
from collections.abc import Callable
from datetime import timedelta

from apscheduler.schedulers.base import BaseScheduler
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from heldtrue.errors import Refused
from heldtrue.jobs.write_gate import WriteGate
from heldtrue.ledger import backups, retention
from heldtrue.ledger.columns import now
from heldtrue.ledger.database import cause_of
from heldtrue.ledger.tables import Claim, Vector
from heldtrue.ledger.tombstones import last_erasure
from heldtrue.ledger.vectors import vector_digest
from heldtrue.search.index import Index
from heldtrue.settings import Settings

log = logging.getLogger(__name__)

FINISH_ERASURE = "Finish an erasure"
_FIRST_AFTER = timedelta(minutes=2)  # a start has more urgent work


class Housekeeping:
    def __init__(self, index: Index, writes: WriteGate, settings: Settings) -> None:
        self._ledger, self._index, self._writes = index.ledger, index, writes
        self._settings, self._data = settings, settings.data_folder
        self._finishing = threading.Lock()
        self.failures: dict[str, str] = {}

    def schedule(self, scheduler: BaseScheduler) -> None:
        def add(name: str, job: Callable[[], None], hours: int, first: timedelta) -> None:
            timing = {"hours": hours, "next_run_time": now() + first}
            scheduler.add_job(self.attempt, "interval", [name, job], name=name, **timing)

        add(FINISH_ERASURE, self.finish_erasure, 1, timedelta())
        add("Apply retention", self.apply_retention, 24, _FIRST_AFTER)
        if self._settings.backup_hours and not self._ledger.is_shared:
            add("Back up when due", self.back_up_if_due, 1, _FIRST_AFTER)

    def attempt(self, name: str, job: Callable[[], None]) -> str:
        """Why it failed, or "". The status shows that until it next succeeds."""
        try:
            job()
        except (
            Refused,
            OSError,
            DBAPIError,
            self._ledger.engine.dialect.loaded_dbapi.Error,
        ) as error:
            self.failures[name] = f"“{name}” failed, and will be tried again. {cause_of(error)}"
            log.error("%s", self.failures[name])
            return self.failures[name]
        self.failures.pop(name, None)
        return ""

    def back_up_if_due(self) -> None:
        if backups.is_due(self._data, timedelta(hours=self._settings.backup_hours)):
            file = backups.back_up(self._data, "scheduled", self._settings.backups_kept)
            log.info("Backed up to %s", file)

    def apply_retention(self) -> None:
        settings = self._settings
        for forget, days in (
            (retention.forget_turns, settings.keep_turns_days),
            (retention.forget_conversations, settings.keep_conversations_days),
            (retention.forget_runs, settings.keep_runs_days),
            (retention.forget_plans, settings.keep_plans_days),
            (retention.forget_versions, settings.keep_versions_days),
        ):
            if days:
                forget(self._ledger, now() - timedelta(days=days))
        self._forget_vectors()

    def finish_erasure(self) -> None:
        """Its commit leaves the text in files. A mark says that they are done, so none is lost."""
        mark = self._data / "erasure"
        with self._finishing:
            with self._ledger.read() as session:
                erasure = last_erasure(session)
            if not erasure or (mark.exists() and mark.read_bytes() == erasure.encode()):
                return
            self._forget_vectors()
            self._writes.recover()
            backups.replace_those_before(self._data, erasure)
            if not self._ledger.is_shared:
                retention.compact(self._ledger)
            if any((self._data / "writes").glob("*")):
                raise Refused(
                    "The journal of a write that cannot be rolled back may hold the text."
                )
            mark.write_bytes(erasure.encode())

    def _forget_vectors(self) -> None:
        with self._ledger.read() as session:  # first, so that none made meanwhile counts as unused
            unused = set(session.scalars(select(Vector.digest)))
            texts = list(session.scalars(select(Claim.text)))
        self._index.follow()
        texts += [text for e in self._index.snapshot.table.entries.values() for text in e.texts()]
        unused.difference_update(vector_digest(self._index.model, text) for text in texts)
        retention.forget_vectors(self._ledger, unused)
