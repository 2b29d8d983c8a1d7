import shutil
from datetime import timedelta

import pytest
from sqlalchemy import func, select
from tantivy import DocAddress

from heldtrue.errors import Refused
from heldtrue.jobs import housekeeping
from heldtrue.ledger.audit import verify
from heldtrue.ledger.columns import now
from heldtrue.ledger.plans import Plan
from heldtrue.ledger.runs import Run
from heldtrue.ledger.tables import Vector, Version
from heldtrue.ledger.turns import Conversation, Injection, Turn
from heldtrue.ledger.vectors import vector_digest
from heldtrue.search.damage import watched
from writing import approve, create, submit

ATLAS = "# Atlas\n\nAtlas uses PostgreSQL 16 as its main database, and has done so for years.\n"
PROMPT = "Which database does Atlas use?"


@pytest.fixture
def retain(bench, monkeypatch):
    def retained_after(days):
        monkeypatch.setattr(housekeeping, "now", lambda: now() + timedelta(days=days))
        bench.daemon.housekeeping.apply_retention()

    return retained_after


def rows(bench, *tables):
    with bench.ledger.read() as session:
        return [session.scalar(select(func.count()).select_from(table)) for table in tables]


def test_prompts_runs_and_conversations_go_when_their_time_is_up(bench, retain):
    bench.sync({"Atlas.md": ATLAS})
    bench.recall(PROMPT)
    bench.sync()
    bench.approve_all()
    bench.recall(PROMPT, session="s")
    bench.settle()
    retain(29)
    assert rows(bench, Turn, Injection, Run, Conversation) == [2, 1, 2, 1]
    assert bench.claim("PostgreSQL").wanted_for == PROMPT
    retain(31)
    assert rows(bench, Turn, Injection, Run, Conversation) == [0, 0, 1, 1]
    assert not bench.claim("PostgreSQL").wanted_for
    retain(181)
    assert rows(bench, Conversation) == [0]


def test_a_decided_plan_goes_when_its_time_is_up_and_its_note_and_number_stay(bench, retain):
    bench.sync({"Atlas.md": ATLAS})
    applied, waiting, last = (submit(bench, create(f"{name}.md")) for name in "ABC")
    approve(bench, applied), approve(bench, last)
    retain(89)
    assert rows(bench, Plan) == [3]
    retain(91)
    with bench.ledger.read() as session:
        assert session.scalars(select(Plan.id).order_by(Plan.id)).all() == [waiting.id, last.id]
        assert verify(session).faults == []
    assert (bench.vault / "A.md").exists()
    assert submit(bench, create("D.md")).id > last.id


def test_uncited_versions_go_and_their_note_is_still_known_by_them(bench, retain):
    drafts = [f"{ATLAS}\n```\ndraft {n}\n```\n\n## Part {n}\n\nWhy {n}?\n" for n in range(4)]
    for n, draft in enumerate(drafts):
        bench.sync({"Atlas.md": draft})
        if n == 1:
            bench.approve_all()
    source = bench.source("Atlas.md").id
    retain(89)
    assert rows(bench, Version) == [4]
    retain(91)
    with bench.ledger.read() as session:
        assert set(session.scalars(select(Version.text))) == {drafts[0], drafts[1], drafts[3]}
        assert verify(session).faults == []
        held = [
            session.get(Vector, vector_digest(bench.daemon.index.model, f"Why {n}?"))
            for n in (2, 3)
        ]
        assert [bool(vector) for vector in held] == [False, True]
    (bench.vault / "Atlas.md").unlink()
    bench.sync({"Other.md": "Why not?\n"})
    bench.sync({"From an old branch.md": drafts[2]})
    assert bench.source("From an old branch.md").id == source
    assert bench.claim("PostgreSQL").state == "approved"


def scramble(files):
    """In place, as a failing disk would, so that an open index meets it too."""
    for file in files:
        with file.open("r+b") as stream:
            stream.write(b"\xff" * (file.stat().st_size // 2))


@pytest.mark.parametrize(
    "part", ["*.idx", "*.term", "*.store", "*.fast", "meta.json", "position.json", "entries.db"]
)
def test_a_corrupt_index_is_rebuilt_at_the_start(bench, part):
    bench.sync({"Atlas.md": ATLAS})
    bench.close()
    scramble((bench.data / "index").rglob(part))
    bench.restart()
    assert bench.search("PostgreSQL", mode="lexical")


def test_a_sound_index_is_kept_at_the_start(bench):
    bench.sync({"Atlas.md": ATLAS})
    bench.close()
    bench.start()
    assert bench.search("PostgreSQL", mode="lexical")


def test_damage_that_a_search_meets_has_the_index_rebuilt(bench):
    bench.sync({"Atlas.md": ATLAS})
    scramble((bench.data / "index").rglob("*.fast"))
    with pytest.raises(Refused, match="being rebuilt"):
        bench.search("PostgreSQL", mode="lexical")
    assert not bench.daemon.is_idle()
    bench.settle()
    assert bench.search("PostgreSQL", mode="lexical")


def test_a_panic_in_tantivy_counts_as_damage(bench):
    bench.sync({"Atlas.md": ATLAS})
    reports, searcher = [], bench.daemon.index.snapshot.notes._searcher
    with pytest.raises(BaseException) as raised:
        searcher.doc(DocAddress(99, 0))
    assert not isinstance(raised.value, Exception)
    with pytest.raises(Refused):
        watched(searcher, lambda: reports.append(True)).doc(DocAddress(99, 0))
    assert reports


@pytest.mark.parametrize("harm", [shutil.rmtree, lambda folder: scramble(folder.rglob("*.term"))])
def test_damage_that_a_commit_meets_has_the_index_rebuilt(bench, harm):
    bench.sync({"Atlas.md": ATLAS})
    harm(bench.data / "index")
    bench.sync({"Atlas.md": ATLAS + "\nAtlas runs in Frankfurt.\n"})
    assert bench.search("Frankfurt", mode="lexical") and bench.daemon.index.rebuilds == 1


def test_the_old_index_serves_until_a_reindex_is_done(bench, client, monkeypatch):
    bench.sync({"Atlas.md": ATLAS})
    index, hits = bench.daemon.index, []
    for secret, status in ((bench.agent_secret, 403), (bench.reviewer_secret, 202)):
        answer = client.post("/api/v1/reindex", headers={"Authorization": f"Bearer {secret}"})
        assert answer.status_code == status
    refresh = index._refresh
    monkeypatch.setattr(
        index, "_refresh", lambda ids: (hits.extend(bench.search("Atlas")), refresh(ids))
    )
    bench.settle()
    assert hits and index.rebuilds == 1 and bench.search("PostgreSQL", mode="lexical")
