"""More notes than one run gets through."""

import time
from contextlib import closing

import pytest
from sqlalchemy import event, func, select

from harness import eventually
from heldtrue.jobs import reading
from heldtrue.jobs.progress import Stopped
from heldtrue.ledger.migrate import open_ledger
from heldtrue.ledger.tables import Event, Source

NOTES = 16_000
FACTS = [f"The Atlas shard {n} listens on port {6000 + n}." for n in range(4)]
PAGES = ("/", "/queue", "/sources", "/jobs")


def test_pages_answer_throughout_and_a_restart_halfway_does_nothing_twice(server):
    for n in range(NOTES):  # one title and five sentences, so that next to nothing is embedded
        server.write(
            f"{n // 100}/{n}.md", f"# Log\n\n{'Ok.' if n % 100 else FACTS[n // 100 % 4]}\n"
        )
    server.start(settle=False)
    cookie = {"Cookie": f"heldtrue_{server.port}={server.tokens['reviewer']}"}
    ledger = open_ledger(server.data, server.environment["HELDTRUE_DATABASE_URL"])

    def notes_with(action):
        with ledger.read() as session:
            counts = select(func.count(), func.count(Event.source_id.distinct()))
            times, notes = session.execute(counts.where(Event.action == action)).one()
        assert times == notes
        return notes

    def browse_until(action, notes):
        def has_come_that_far():
            for page in PAGES:
                assert server.http.get(page, headers=cookie).status_code == 200
            time.sleep(0.5)  # or the asking would take the core from the work
            return notes_with(action) >= notes

        eventually(has_come_that_far, 600)

    with closing(ledger):
        # The steps of extraction are all alike, and the whole of it would double the test's cost.
        for action, stop_at, go_on in (("source.added", 8000, 1), ("source.extracted", 500, 500)):
            browse_until(action, stop_at)
            assert server.stop() == 0
            before = notes_with(action)
            assert before < NOTES
            server.start(settle=False)
            browse_until(action, before + go_on)
        assert notes_with("source.added") == server.api("status")["notes"] == NOTES
        assert notes_with("source.changed") == 0
    assert sorted(claim["text"] for claim in server.claims()) == FACTS
    assert "Traceback" not in server.log.read_text()


def test_many_notes_with_one_text_are_not_all_loaded_for_each_more(bench, monkeypatch):
    monkeypatch.setattr("heldtrue.jobs.recording.SETTLING_SECONDS", 0)
    bench.sync({f"{n}.md": "" for n in range(50)})
    bench.write("Untitled.md", "")
    bench.daemon.ingestion.noticed.add(bench.vault_id, ["Untitled.md"])
    loaded = set()

    def count(source, _):
        loaded.add(source.path)

    event.listen(Source, "load", count)
    try:
        bench.settle()
    finally:
        event.remove(Source, "load", count)
    assert loaded == {"Untitled.md"}


def test_a_first_scan_that_is_stopped_reads_only_the_rest_next_time(bench, monkeypatch):
    monkeypatch.setattr("heldtrue.jobs.recording.SETTLING_SECONDS", 0)
    record, read, paths = reading.record_notes, reading.read_text, []

    def record_and_stop(*given):
        record(*given)
        bench.daemon.progress.stop.set()

    with monkeypatch.context() as patch, pytest.raises(Stopped):
        patch.setattr(reading, "record_notes", record_and_stop)
        bench.sync({f"{n}.md": "Ok.\n" for n in range(30)})
    monkeypatch.setattr(reading, "read_text", lambda *given: paths.append(given[1]) or read(*given))
    bench.restart()
    assert 0 < len(paths) < 30
