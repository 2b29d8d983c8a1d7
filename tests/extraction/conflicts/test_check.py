import threading

from sqlalchemy import select

from heldtrue.ledger.tables import Conflict
from heldtrue.search.neighbours import claims_like

NOTES = {"Atlas.md": "Atlas uses Postgres.\n", "Storage.md": "Atlas uses MySQL.\n"}


def flags(bench):
    with bench.ledger.read() as session:
        return [conflict.kind for conflict in session.scalars(select(Conflict))]


def test_triage_flags_claims_that_name_their_subject(bench, monkeypatch):
    monkeypatch.setattr("heldtrue.extraction.conflicts.check.LARGE_VAULT_CLAIMS", 1)
    bench.sync(NOTES)
    assert flags(bench) == ["contradiction"]


def test_a_pair_that_triage_passes_over_is_judged_once_a_side_is_approved(bench, monkeypatch):
    monkeypatch.setattr("heldtrue.extraction.conflicts.check.LARGE_VAULT_CLAIMS", 1)
    bench.sync(
        {
            "Architecture.md": "The job queue is stored in Postgres.\n",
            "Operations.md": "The job queue is stored in MySQL.\n",
        }
    )
    assert flags(bench) == []
    bench.decide("Postgres", "approve")
    bench.settle()
    assert flags(bench) == ["contradiction"]


def test_close_values_are_flagged_and_never_merged(bench):
    bench.sync({f"Atlas {n}.md": f"The Atlas request timeout is {n} s.\n" for n in (30, 60)})
    assert [claim.state for claim in bench.claims()] == ["candidate", "candidate"]
    assert flags(bench) == ["contradiction"]


def test_a_claim_that_trips_the_check_holds_up_no_other(bench, monkeypatch, caplog):
    def tripping(snapshot, region, text, limit):
        return claims_like(snapshot, region, text, limit // ("Borealis" not in text))

    monkeypatch.setattr("heldtrue.extraction.conflicts.check.claims_like", tripping)
    bench.sync(NOTES | {"Borealis.md": "Borealis must never run as root.\n"})
    assert flags(bench) == ["contradiction"]
    assert f"The conflict check failed on claim {bench.claim('Borealis').id}" in caplog.text


def test_a_large_import_is_checked_as_it_goes_and_misses_no_later_pair(bench, monkeypatch):
    monkeypatch.setattr("heldtrue.jobs.ingestion.LARGE_VAULT_CLAIMS", 1)
    others = {f"Host {n:02}.md": f"Disk {n} must never be wiped by hand.\n" for n in range(60)}
    notes = {"A.md": NOTES["Atlas.md"], **others, "Storage of Atlas.md": NOTES["Storage.md"]}
    for path, text in notes.items():
        bench.write(path, text)
    bench.daemon.sync("request")
    while bench.daemon.models.load_next(threading.Event()):
        pass
    while not any(claim.checked for claim in bench.claims()):
        bench.daemon.ingestion.step()
    assert bench.claim("Postgres").checked
    assert bench.source("Storage of Atlas.md").pending
    bench.settle()
    assert bench.claim("Postgres").disputed
