"""The ingestion pipeline, in short steps: read notes, extract claims, check for conflicts.

What is left to do is always in the ledger, so a restart resumes where the work stopped.
"""

from collections.abc import Sequence
from functools import partial

from heldtrue.extraction.conflicts.check import (
    CLAIMS_A_STEP,
    LARGE_VAULT_CLAIMS,
    Judged,
    check_claims,
)
from heldtrue.inference.models import ModelUnavailable
from heldtrue.jobs.embedding import Ahead
from heldtrue.jobs.extracting import NOTES_A_STEP, extract_notes, extractor_name
from heldtrue.jobs.faults import past_faults
from heldtrue.jobs.leasing import lease_a_vault
from heldtrue.jobs.models import Models
from heldtrue.jobs.noticed import NoticedFiles
from heldtrue.jobs.progress import Progress
from heldtrue.jobs.reading import read_vault
from heldtrue.jobs.reading_git import read_remote
from heldtrue.ledger.backlog import (
    count_pending,
    count_unchecked,
    has_backlog,
    next_pending,
    next_unchecked,
    set_rules_owed,
)
from heldtrue.ledger.conflicts import check_again, give_up_check
from heldtrue.ledger.leases import Lease
from heldtrue.ledger.lifecycle import expire_claims
from heldtrue.ledger.runs import finish_runs, mark_scanned, open_runs
from heldtrue.ledger.sources import queue_for_extractor
from heldtrue.ledger.tables import Vault
from heldtrue.ledger.vaults import all_vaults
from heldtrue.review.approval_rules import apply_rules
from heldtrue.search.index import Index
from heldtrue.settings import Settings

_MOST_SINGLE_FILES = 200  # past this, one scan is cheaper


class Ingestion:
    def __init__(self, index: Index, models: Models, settings: Settings, progress: Progress):
        self._ledger, self._index, self._models = index.ledger, index, models
        self._settings, self._progress = settings, progress
        self.noticed = NoticedFiles()
        self.ahead = Ahead(index)
        self._just_saved: list[int] = []
        self._judged: Judged = set()
        self.lease = Lease(self._ledger.engine) if self._ledger.is_shared else None

    def step(self) -> bool:
        """Do the most urgent piece of work, and say whether there was any."""
        vaults = self._own_vaults()
        running = [vault for vault in vaults if not vault.paused]
        self.ahead.vault_ids = {vault.id for vault in running}
        with self._ledger.under(self.lease):
            worked = (
                any(map(self._read, vaults))
                or any(map(self._extract, running))
                or any(map(self._check, running))
                or any(map(self._approve, running))
                or any(map(self._finish, vaults))
            )
        if not worked:
            self._rest()
        return worked

    def _read(self, vault: Vault) -> bool:
        with self._ledger.read() as session:
            runs = [r.id for r in open_runs(session) if r.vault_id == vault.id and not r.scanned]
        with self.noticed.taken(vault.id, is_scanning=bool(runs)) as paths:
            if not (paths or runs):
                return False
            self._owe_rules(vault)
            follow = partial(self._index.follow, self._progress.stop)
            if vault.remote:
                reading = read_remote(self._ledger, vault, self._settings, self._progress)
            else:
                only = () if runs or len(paths) > _MOST_SINGLE_FILES else paths
                roots = self._settings.project_roots
                reading = read_vault(self._ledger, vault.id, roots, self._progress, only, follow)
            if reading.changed or runs:
                self._progress.at("Indexing keywords", 0, 0)
                follow()  # extraction asks it what is boilerplate
        self._just_saved = reading.changed[:NOTES_A_STEP]
        self.noticed.add_unsettled(vault.id, reading.unsettled)
        if runs:
            with self._ledger.write() as session:
                mark_scanned(session, runs, len(reading.changed), reading.error)
                expire_claims(session)
        return True

    def _extract(self, vault: Vault) -> bool:
        if self._models.awaits_embedder:
            return False
        with self._ledger.read() as session:
            if not (ids := next_pending(session, vault.id, NOTES_A_STEP, first=self._just_saved)):
                return False
            left, unchecked = count_pending(session, vault.id), count_unchecked(session)
        self._progress.remaining("Extracting claims from notes", left)
        self._owe_rules(vault)
        extract_notes(self._index, vault.id, ids)
        if left > NOTES_A_STEP and unchecked > LARGE_VAULT_CLAIMS:
            # Embedding runs ahead meanwhile, whereas checks at the end would leave a core idle.
            self._check_claims(vault, self._checkable(vault, 2 * CLAIMS_A_STEP))
        return True

    def _check(self, vault: Vault) -> bool:
        if not (ids := self._checkable(vault, CLAIMS_A_STEP)):
            return False
        self._index.rest()
        with self._ledger.read() as session:
            self._progress.remaining("Checking claims for conflicts", count_unchecked(session))
        self._owe_rules(vault)
        self._check_claims(vault, ids)
        return True

    def _checkable(self, vault: Vault, limit: int) -> Sequence[int]:
        if not self._index.embedder or self._models.awaits_nli:
            return []
        with self._ledger.read() as session:
            return next_unchecked(session, vault.id, limit)

    def _check_claims(self, vault: Vault, ids: Sequence[int]) -> None:
        check = partial(check_claims, self._index, self._models.nli, vault.id, judged=self._judged)
        try:
            failed = past_faults("The conflict check failed on claim", check, ids)
        except ModelUnavailable as error:
            self._models.lose_nli(error)
            return
        if failed:
            with self._ledger.write() as session:
                give_up_check(session, failed)

    def _approve(self, vault: Vault) -> bool:
        """Let the reviewer's rules see the candidates, once every conflict has had its chance."""
        if not vault.rules_owed or self._models.awaits_any:
            return False
        self._progress.at("Applying approval rules", 0, 0)
        with self._ledger.write() as session:
            approved = apply_rules(session, session.get_one(Vault, vault.id))
            set_rules_owed(session, vault.id, approved > 0)
        return True

    def _finish(self, vault: Vault) -> bool:
        """Close the vault's runs, unless a new model, extractor or policy brings more to do."""
        if self._models.awaits_any:
            return False
        with self._ledger.read() as session:
            if not any(run.vault_id == vault.id for run in open_runs(session)):
                return False
        with self._ledger.write() as session:
            vault = session.get_one(Vault, vault.id)
            extractor = extractor_name(self._index) if self._index.embedder else None
            queue_for_extractor(session, vault, extractor)
            if vault.check_owed and self._models.nli:
                check_again(session, vault)
            if not has_backlog(session, can_check=bool(self._index.embedder), vault_id=vault.id):
                finish_runs(session, vault.id)
        return True

    def _owe_rules(self, vault: Vault) -> None:
        """Before the work that may bring them candidates, so that no moment between looks idle."""
        if vault.policy == "selective_auto" and not vault.rules_owed:
            with self._ledger.write() as session:
                set_rules_owed(session, vault.id, True)

    def _own_vaults(self) -> list[Vault]:
        """All of them, or in a shared ledger the one that this worker has leased."""
        leased = None
        if self.lease:
            due = self.noticed.vaults_due()
            leased = lease_a_vault(self.lease, self._index, due, self._progress.stop)
        with self._ledger.read() as session:
            return [vault for vault in all_vaults(session) if not self.lease or vault.id == leased]

    def _rest(self) -> None:
        self._judged.clear()
        self._progress.finish()
        if self.lease:
            self.lease.release()
