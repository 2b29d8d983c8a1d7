"""One process's share of the work: its ledger, its indexes and its background threads."""

import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial

from sqlalchemy.orm import Session

from heldtrue.jobs.checkups import Checkups
from heldtrue.jobs.consulting import PAUSE_SECONDS, Consulting
from heldtrue.jobs.heap import give_back_memory
from heldtrue.jobs.housekeeping import Housekeeping
from heldtrue.jobs.ingestion import Ingestion
from heldtrue.jobs.loop import Loop
from heldtrue.jobs.models import Models
from heldtrue.jobs.progress import Progress
from heldtrue.jobs.reading import READING
from heldtrue.jobs.schedule import follow_clock, new_scheduler, on_one_worker, sync_trigger
from heldtrue.jobs.watcher import Watchers
from heldtrue.jobs.write_gate import WriteGate
from heldtrue.ledger.backlog import has_backlog
from heldtrue.ledger.columns import now
from heldtrue.ledger.database import Ledger
from heldtrue.ledger.leases import CONSULTING
from heldtrue.ledger.notes import parsed
from heldtrue.ledger.runs import Trigger, newest_work, open_runs, request_runs
from heldtrue.ledger.tallies import record_tally
from heldtrue.ledger.vaults import all_vaults
from heldtrue.recall.bookkeeper import Bookkeeper
from heldtrue.recall.memory import Memory
from heldtrue.review.freshness import date_sources
from heldtrue.review.learning import Learner
from heldtrue.review.queue import count_by_state
from heldtrue.search.index import Index
from heldtrue.settings import Settings

_GATHERING_SECONDS = 0.05
_LISTENING_SECONDS = 0.1
_LEARNING_SECONDS = 15
_CLOCK_SECONDS = 5
_MODEL_REST_SECONDS = 5
_STOP_SECONDS = 10


class Daemon:
    def __init__(self, settings: Settings, ledger: Ledger, *, runs_jobs: bool = True) -> None:
        """A replica runs no jobs: it serves, and leaves the rest to workers."""
        self.settings, self.ledger, self.runs_jobs = settings, ledger, runs_jobs
        # A new replica would answer with silence while others beside it have the answer.
        self.is_warming_up = not runs_jobs
        self._stop = threading.Event()
        self.progress = Progress(self._stop)
        self.index = Index(ledger, settings.data_folder / "index", settings.embedding_model)
        self.models = Models(self.index, settings.nli_model if runs_jobs else None)
        self.ingestion = Ingestion(self.index, self.models, settings, self.progress)
        self.consulting = Consulting(ledger, settings) if settings.llm_url else None
        self.checkups = Checkups(settings.project_roots)
        self.writes = WriteGate(ledger, settings.data_folder / "writes", self._notice)
        self.housekeeping = Housekeeping(self.index, self.writes, settings)
        self.scheduler = new_scheduler(ledger, runs_jobs)
        self._watchers = Watchers(self._notice, self._stop)
        self._learner = Learner(self.index)
        self._heard = (0, 0)  # the newest event and run, as of the last look
        self._worked_at = 0.0
        self._make_loops()
        self._schedule_jobs()
        self.memory = Memory(ledger, self.index, Bookkeeper(ledger, self._booking.wake), settings)

    def _make_loops(self) -> None:
        stop, keep_time = self._stop, partial(follow_clock, self.scheduler)
        self._loading = Loop("Loading models", self._load_models, stop)
        self._indexing = Loop("Indexing", self._follow, stop)
        self._booking = Loop("Logging turns", self._keep_books, stop)
        self._ingesting = Loop("Ingestion", self._ingest, stop, self._ingestion_patience)
        self._embedding = Loop("Embedding", self.ingestion.ahead.step, stop)
        learning = Loop("Ordering the queue", self._learn, stop)
        self._loops = [self._loading, self._indexing, self._booking]
        if self.runs_jobs:
            self._loops += [self._ingesting, self._embedding, learning]
        if self.ledger.is_shared:
            self._loops.append(Loop("Following the ledger", self._hear_others, stop))
        self._loops.append(Loop("Keeping time", keep_time, stop, lambda: _CLOCK_SECONDS))
        self.index.wake, self.index.on_snapshot = self._indexing.wake, self._embedding.wake
        self.ledger.on_events += [self._indexing.wake, self._ingesting.wake, learning.wake]

    def _schedule_jobs(self) -> None:
        add_job = self.scheduler.add_job
        add_job(self.sync, sync_trigger(self.settings), ["schedule"], name="Re-ingest")
        add_job(self._date_sources, "interval", hours=6, name="Refresh dates", next_run_time=now())
        self.housekeeping.schedule(self.scheduler)

    @contextmanager
    def running(self) -> Iterator[None]:
        self.writes.recover()
        self.sync("start")
        for loop in self._loops:
            loop.thread.start()
        if self.consulting and self.runs_jobs:  # never waited for: it must not hold up a stop
            step = on_one_worker(self.ledger, CONSULTING, self.consulting.step)
            loop = Loop("Consulting", step, self._stop, lambda: PAUSE_SECONDS)
            self.ledger.on_events.append(loop.wake)
            loop.thread.start()
        self.scheduler.start()
        try:
            yield
        finally:
            self._shut_down()

    def sync(self, trigger: Trigger, vault_id: int | None = None) -> None:
        """Ask for a scan. Call it too after a change to a vault's settings, or a new vault."""
        with self.ledger.write() as session:
            request_runs(session, trigger, vault_id)
        self._prepare_for_run(retry_models=trigger != "settings")

    def is_idle(self) -> bool:
        # Asked in the order in which work is handed on, so that none slips between two looks.
        if self.memory.books.is_busy() or self.ingestion.noticed.is_busy():
            return False
        if self.models.awaits_any:
            return False
        with self.ledger.read() as session:
            return not self._has_work(session) and self.index.is_current(session)

    def degraded(self, *, for_agent: bool = False) -> list[str]:
        """Beside what `Memory.degraded` reports of ranking and of paused vaults."""
        failures = {loop.name: loop.failure for loop in self._loops if loop.failure}
        failures |= self.housekeeping.failures
        reasons = list(failures.values())
        if for_agent:  # an error can hold a path or text that the token does not reach
            reasons = [f"“{name}” is failing. The Jobs page says why." for name in failures]
        if failure := self.models.nli_failure:
            reasons.append(f"The conflict model cannot be loaded ({failure}), so fewer are found.")
        return reasons + (self.consulting.degraded() if self.consulting else [])

    def _prepare_for_run(self, *, retry_models: bool) -> None:
        if self.runs_jobs and self.settings.watch:
            with self.ledger.read() as session:
                roots = {vault.id: vault.root for vault in all_vaults(session) if not vault.remote}
            self._watchers.watch(roots)
        if retry_models:
            self.models.retry()
            self._loading.wake()
        self._ingesting.wake()

    def _date_sources(self) -> None:
        with self.ledger.write() as session:
            date_sources(session, self.settings.refresh_days)

    def _has_work(self, session: Session) -> bool:
        return bool(open_runs(session)) or has_backlog(session, can_check=bool(self.index.embedder))

    def _notice(self, vault_id: int, paths: Collection[str]) -> None:
        self.ingestion.noticed.add(vault_id, paths)
        self._ingesting.wake()

    def _ingest(self) -> bool:
        if worked := self.ingestion.step():
            self._worked_at = time.monotonic()
        elif time.monotonic() - self._worked_at > _MODEL_REST_SECONDS:
            self.models.rest()
            parsed.cache_clear()
            give_back_memory()
            self._worked_at = 0.0
        return worked

    def _ingestion_patience(self) -> float | None:
        # Nothing announces another worker's death, so a shared ledger is looked at regularly.
        is_expecting = self._worked_at or self.ingestion.noticed.has_unsettled()
        return 1 if is_expecting or self.ledger.is_shared else None

    def _hear_others(self) -> bool:
        with self.ledger.read() as session:
            event, run = newest_work(session)
        if event != self._heard[0]:
            for listener in self.ledger.on_events:
                listener()
        if run != self._heard[1]:
            self._prepare_for_run(retry_models=True)
        self._heard = event, run
        return not self._stop.wait(_LISTENING_SECONDS)

    def _follow(self) -> bool:
        # Each pass ends in a commit of the index, so a busy ledger is taken in larger gulps.
        self._stop.wait(20 * _GATHERING_SECONDS if self.progress.stage else _GATHERING_SECONDS)
        if (stage := self.progress.stage) and stage.name == READING:
            return True  # it indexes as it goes, and two threads would only slow each other
        has_model = not self.models.awaits_embedder
        self.index.follow(self._stop)
        if not self.progress.stage:
            self.index.rest()
        if has_model:
            self.is_warming_up = False
        return False

    def _load_models(self) -> bool:
        if loaded := self.models.load_next(self._stop):
            self._ingesting.wake()
            self._indexing.wake()
            self._embedding.wake()
        return loaded

    def _keep_books(self) -> bool:
        self._stop.wait(4 * _GATHERING_SECONDS)
        self.memory.books.flush()
        return False

    def _learn(self) -> bool:
        if not self._stop.wait(_LEARNING_SECONDS):
            with self.ledger.read() as session:
                counts = count_by_state(session)
            with self.ledger.write() as session:
                record_tally(session, counts)
            self._learner.learn()
        return False

    def _shut_down(self) -> None:
        self._stop.set()
        self.scheduler.shutdown()
        self.models.rest()
        deadline = time.monotonic() + _STOP_SECONDS
        for loop in self._loops:
            loop.wake()
        for thread in (*(loop.thread for loop in self._loops), *self._watchers.threads.values()):
            thread.join(max(deadline - time.monotonic(), 0))
        self.memory.books.flush()
        self.models.rest()
        self.index.close()
