import os
import sqlite3
import threading
from contextlib import closing

import pytest

from harness import PASSWORD
from heldtrue.cli.main import main
from heldtrue.errors import Refused
from heldtrue.jobs.erasure import erase
from heldtrue.jobs.restoring import restore
from heldtrue.ledger.access import OWNER, find_token, revoke_token, set_password
from heldtrue.ledger.audit import verify
from heldtrue.ledger.backups import back_up, backups_in
from heldtrue.review.passwords import Door, hash_password

pytestmark = pytest.mark.sqlite

NOTE = {"Atlas.md": "# Atlas\n\nAtlas uses PostgreSQL 16 as its main database.\n"}


@pytest.fixture
def backup(bench):
    bench.sync(NOTE)
    bench.approve_all()
    return back_up(bench.data, "manual", 7)


def test_a_backup_that_is_taken_amid_writes_restores_a_sound_ledger(bench, backup):
    stop = threading.Event()

    def decide():
        while not stop.is_set():
            bench.decide("PostgreSQL", "verify")

    writer = threading.Thread(target=decide)
    writer.start()
    files = [back_up(bench.data, "manual", 2) for _ in range(4)]
    stop.set()
    writer.join()
    assert backups_in(bench.data) == files[:1:-1] and files[-1].stat().st_mode & 0o777 == 0o600
    bench.decide("PostgreSQL", "reject")
    with pytest.raises(Refused, match="running"):
        restore(bench.data, files[-1], OWNER, lambda: PASSWORD)
    bench.close()
    replaced = restore(bench.data, files[-1], OWNER, lambda: PASSWORD).replaced
    bench.restart()
    assert bench.recall("Which database does Atlas use?").claims
    with bench.ledger.read() as session:
        assert verify(session).faults == []
    bench.close()
    restore(bench.data, replaced, OWNER, lambda: PASSWORD)
    bench.restart()
    assert bench.claim("PostgreSQL").state == "rejected"


def test_restoring_brings_back_no_old_password_or_revoked_token(bench):
    leaked, token = bench.token("agent")
    old = back_up(bench.data, "manual", 7)
    with bench.ledger.write() as session:
        revoke_token(session, "reviewer:owner", token.id)
        set_password(session, "reviewer:owner", OWNER, hash_password("a newer password"))
    bench.close()
    with pytest.raises(Refused, match="wrong"):
        restore(bench.data, old, OWNER, lambda: PASSWORD)
    restore(bench.data, old, OWNER, lambda: "a newer password")
    bench.start()
    Door(bench.ledger).check("", OWNER, "a newer password")
    with bench.ledger.read() as session:
        assert find_token(session, bench.agent_secret)
        assert not find_token(session, leaked) and not find_token(session, bench.reviewer_secret)


def test_a_backup_is_restored_by_the_name_that_settings_shows(bench, backup, monkeypatch):
    bench.decide("PostgreSQL", "reject")
    bench.close()
    monkeypatch.setenv("HELDTRUE_PASSWORD", PASSWORD)
    assert main(["restore", backup.name, "--data", str(bench.data)]) == 0
    bench.start()
    assert bench.claim("PostgreSQL").state == "approved"


def test_a_ruined_ledger_is_restored_with_the_backups_password_and_kept(bench, backup):
    bench.close()
    (bench.data / "ledger.db").write_bytes(b"ruined" * 1000)
    with pytest.raises(Refused, match="wrong"):
        restore(bench.data, backup, OWNER, lambda: "a guess")
    assert (
        restore(bench.data, backup, OWNER, lambda: PASSWORD).replaced.read_bytes()[:6] == b"ruined"
    )
    bench.restart()
    assert bench.claim("PostgreSQL").state == "approved"


def test_a_bad_backup_is_refused_and_changes_nothing(bench, backup, tmp_path):
    def altered(sql):
        (file := tmp_path / "altered.db").write_bytes(backup.read_bytes())
        with closing(sqlite3.connect(file)) as connection, connection:
            connection.execute(sql)
        return file.read_bytes()

    bench.close()
    before, bad = (bench.data / "ledger.db").read_bytes(), tmp_path / "bad.db"
    for content, cause in [
        (b"", "no ledger"),
        (b"some notes" * 100, "not a database"),
        (backup.read_bytes()[:-8192], "malformed|damaged"),
        (altered("UPDATE events SET actor = 'x' WHERE id = 2"), "Event 2"),
        (altered("UPDATE alembic_version SET version_num = '9999'"), "newer"),
    ]:
        bad.write_bytes(content)
        with pytest.raises(Refused, match=cause):
            restore(bench.data, bad, OWNER, lambda: PASSWORD)
    assert (bench.data / "ledger.db").read_bytes() == before
    assert list((bench.data / "backups").iterdir()) == [backup]


def test_restoring_from_before_an_erasure_says_so(bench, backup, tmp_path):
    elsewhere = backup.rename(tmp_path / "elsewhere.db")
    erase(bench.daemon, bench.reviewer.actor, "claim", bench.claim("PostgreSQL").id)
    bench.close()
    assert restore(bench.data, elsewhere, OWNER, lambda: PASSWORD).undoes_erasure


def test_a_backup_is_made_whenever_the_last_is_a_day_old(bench):
    assert "Back up when due" in [job.name for job in bench.daemon.scheduler.get_jobs()]
    for day in range(9):
        bench.daemon.housekeeping.back_up_if_due()
        bench.daemon.housekeeping.back_up_if_due()
        files = backups_in(bench.data)
        assert len(files) == min(day + 1, 7)
        os.utime(files[0], (0, files[0].stat().st_mtime - 25 * 3600))


def test_a_backup_that_fails_shows_in_the_status(bench):
    (bench.data / "backups").touch()
    housekeeping = bench.daemon.housekeeping
    housekeeping.attempt("Back up", housekeeping.back_up_if_due)
    assert "Cannot write a backup" in bench.daemon.degraded()[0]
    (bench.data / "backups").unlink()
    housekeeping.attempt("Back up", housekeeping.back_up_if_due)
    assert not bench.daemon.degraded()
