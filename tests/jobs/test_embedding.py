from collections import Counter

import pytest
from sqlalchemy import func, select

from heldtrue.jobs.erasure import erase
from heldtrue.ledger.tables import Vector

NOTES = {
    f"Host {n}.md": "".join(f"Disk {d} of host {n} must be wiped yearly.\n\n" for d in range(30))
    for n in range(8)
}


@pytest.fixture
def embedded(bench, monkeypatch):
    """How often each text reached the model, in this process or in its child."""
    counts, embedder = Counter(), bench.daemon.index.embedder
    for name in ("embed", "embed_apart"):
        real = getattr(embedder, name)
        monkeypatch.setattr(embedder, name, lambda t, real=real: counts.update(t) or real(t))
    return counts


def read_only(bench):
    for path, text in NOTES.items():
        bench.write(path, text)
    bench.daemon.sync("request")
    bench.daemon.ingestion.step()


def vectors(bench):
    with bench.ledger.read() as session:
        return session.scalar(select(func.count()).select_from(Vector))


def test_what_was_embedded_ahead_is_not_embedded_again(bench, embedded):
    read_only(bench)
    while bench.daemon.ingestion.ahead.step():
        pass
    assert vectors(bench) == len(embedded) == 8 * 31
    assert bench.daemon.index.embedder.child.process
    while any(bench.source(path).pending for path in NOTES):
        bench.daemon.ingestion.step()
    assert bench.claims()
    assert set(embedded.values()) == {1}
    bench.daemon.models.rest()
    assert not bench.daemon.index.embedder.child.process


def test_nothing_is_embedded_ahead_for_a_vault_that_another_worker_has(bench, embedded):
    read_only(bench)
    bench.daemon.ingestion.ahead.vault_ids = ()
    assert not bench.daemon.ingestion.ahead.step()
    assert not embedded


def test_vectors_that_were_being_made_during_an_erasure_are_not_stored(bench, monkeypatch):
    read_only(bench)
    embedder = bench.daemon.index.embedder
    real = embedder.embed_apart

    def erasing_meanwhile(texts):
        erase(bench.daemon, bench.reviewer.actor, "source", bench.source("Host 0.md").id)
        return real(texts)

    monkeypatch.setattr(embedder, "embed_apart", erasing_meanwhile)
    assert bench.daemon.ingestion.ahead.step()
    assert vectors(bench) == 0
