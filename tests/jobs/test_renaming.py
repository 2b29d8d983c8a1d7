"""Renames, deletions and new titles, as the watcher reports them: a few paths at a time."""

from datetime import timedelta

import pytest

from heldtrue.jobs import reading
from heldtrue.ledger import comings
from heldtrue.ledger.columns import now
from heldtrue.review.choices import decide_in_bulk, seen_now
from heldtrue.review.whole_note import whole_note

PORT = "The Atlas staging database listens on port 5433."
RESTART = "The server must never be restarted during business hours."
BACKUPS = "Backups of the billing ledger are kept for 90 days in Frankfurt."
BODY = f"## Staging\n\n- {PORT}\n- {RESTART}\n- {BACKUPS}\n"
ATLAS = f"# Atlas\n\n{BODY}"
EDITED = ATLAS.replace("5433", "5434")


@pytest.fixture
def atlas(bench, monkeypatch):
    monkeypatch.setattr("heldtrue.jobs.recording.SETTLING_SECONDS", 0)
    bench.sync({"Atlas.md": ATLAS, "Office.md": "The office closes at 16:00 on Fridays.\n"})
    bench.approve_all()
    assert len(bench.claims("approved")) == 4
    return bench


@pytest.fixture
def scans(atlas, monkeypatch):
    made, scan = [], reading.scan
    monkeypatch.setattr(reading, "scan", lambda *given: made.append(given) or scan(*given))
    return made


def save(bench, changes):
    """None deletes a file."""
    for path, text in changes.items():
        (bench.vault / path).unlink() if text is None else bench.write(path, text)
    bench.daemon.ingestion.noticed.add(bench.vault_id, changes)
    bench.settle()


def states(bench):
    return {claim.id: claim.state for claim in bench.claims()}


def waiting(bench):
    return {claim.text for claim in bench.claims("candidate")}


@pytest.mark.parametrize(
    "steps",
    [
        [{"Atlas.md": None, "Db.md": ATLAS}],
        [{"Atlas.md": None}, {"Db.md": ATLAS}],
        [{"Db.md": ATLAS}, {"Atlas.md": None}],
    ],
)
def test_a_rename_in_any_order_costs_no_scan_and_asks_nothing(atlas, scans, steps):
    before, source = states(atlas), atlas.source("Atlas.md").id
    for step in steps:
        save(atlas, step)
    assert (states(atlas), atlas.source("Db.md").id, scans) == (before, source, [])


def test_a_renamed_note_is_not_taken_over_by_its_copy(atlas):
    source = atlas.source("Atlas.md").id
    save(atlas, {"A.md": ATLAS, "B.md": ATLAS})
    copies = [atlas.source(path).id for path in ("A.md", "B.md")]
    save(atlas, {"Atlas.md": None, "Db.md": ATLAS})
    assert [atlas.source(path).id for path in ("Db.md", "A.md", "B.md")] == [source, *copies]
    assert not waiting(atlas)


def test_a_deletion_costs_no_scan(atlas, scans):
    save(atlas, {"Atlas.md": None})
    assert (len(atlas.claims("stale")), scans) == (3, [])


@pytest.mark.parametrize("noticed", [["Atlas.md"], ["Atlas.md", "Office.md"]])
def test_a_vault_that_is_emptied_file_by_file_is_paused(atlas, noticed):
    before = states(atlas)
    for file in atlas.vault.iterdir():
        file.unlink()
    atlas.daemon.ingestion.noticed.add(atlas.vault_id, noticed)
    atlas.settle()
    assert states(atlas) == before
    assert "paused" in atlas.recall("Which port?").degraded[0]


def test_a_moved_folder_that_is_named_like_a_note_is_followed(atlas):
    save(atlas, {"Atlas.md": None, "Old.md/Atlas.md": ATLAS})
    atlas.move("Old.md", "New.md")
    atlas.daemon.ingestion.noticed.add(atlas.vault_id, ["Old.md"])
    atlas.settle()
    assert atlas.claim("5433").source.path == "New.md/Atlas.md"


@pytest.mark.parametrize("by_scan", [False, True])
def test_a_note_that_vanishes_and_returns_renamed_and_edited_asks_only_for_the_edit(atlas, by_scan):
    save(atlas, {"Atlas.md": None})
    atlas.restart()
    atlas.sync({"Db.md": EDITED}) if by_scan else save(atlas, {"Db.md": EDITED})
    (new,) = atlas.claims("candidate")
    assert new.replaces_id == atlas.claim("5433").id
    assert (atlas.claim(RESTART).state, atlas.claim(RESTART).source.path) == ("approved", "Db.md")


@pytest.mark.parametrize("by_scan", [False, True])
def test_an_edited_note_that_comes_before_its_old_name_goes_asks_only_for_the_edit(atlas, by_scan):
    save(atlas, {"Db.md": EDITED})
    (atlas.vault / "Atlas.md").unlink() if by_scan else save(atlas, {"Atlas.md": None})
    atlas.sync()
    (new,) = atlas.claims("candidate")
    assert new.replaces_id == atlas.claim("5433").id
    assert [c.source.path for c in atlas.claims("approved") if c.text == RESTART] == ["Db.md"]


@pytest.mark.parametrize("reviewed", ["Atlas.md", "Db.md"])
def test_two_like_notes_that_were_reviewed_side_by_side_stay_two(atlas, reviewed):
    save(atlas, {"Db.md": EDITED})
    source = atlas.source("Db.md").id
    atlas.decide("5433" if reviewed == "Atlas.md" else "5434", "snooze")
    save(atlas, {"Atlas.md": None})
    assert (atlas.source("Db.md").id, RESTART in waiting(atlas)) == (source, True)


def test_a_like_note_that_comes_days_later_inherits_nothing(atlas, monkeypatch):
    save(atlas, {"Atlas.md": None})
    monkeypatch.setattr(comings, "now", lambda: now() + timedelta(days=2))
    save(atlas, {"Db.md": EDITED})
    assert RESTART in waiting(atlas)


@pytest.mark.parametrize("title", ["# ATLAS", "# 🚀 Atlas!", "# “Atlas” ☁️", "# **Atlas** —", ""])
def test_a_restyled_title_asks_nothing_there_or_back(atlas, client, title):
    atlas.decide(BACKUPS, "reject")
    save(atlas, {"Atlas.md": f"{ATLAS}- The nightly export runs at 02:00 UTC.\n"})
    before = states(atlas)
    for old, new, line in [("# Atlas\n", f"\n{title}\n", 6), (f"\n{title}\n", "# Atlas\n", 5)] * 2:
        text = (atlas.vault / "Atlas.md").read_text("utf-8")
        save(atlas, {"Atlas.md": new + text.removeprefix(old)})
        assert states(atlas) == before
        (served, *_) = atlas.recall("Which port does the Atlas staging database listen on?").claims
        assert [citation.start_line for citation in served.evidence] == [line]
        headers = {"Authorization": f"Bearer {atlas.reviewer_secret}"}
        listed = client.get("/api/v1/claims?state=approved", headers=headers).json()["items"]
        assert [e["start_line"] for c in listed if c["id"] == served.id for e in c["evidence"]] == [
            line
        ]


def test_a_restyled_title_hides_no_other_change(atlas):
    save(atlas, {"Atlas.md": EDITED.replace("# Atlas", "# Atlas 🚀")})
    assert waiting(atlas) == {PORT.replace("5433", "5434")}
    assert atlas.claim("5434").replaces_id == atlas.claim("5433").id
    save(atlas, {"Atlas.md": EDITED.replace("# Atlas", "# Atlas 🔥").replace("Staging", "Live")})
    assert not [claim for claim in atlas.claims("approved") if claim.source.path == "Atlas.md"]


@pytest.mark.parametrize("title", ["Borealis", "Atlas 2", "~~Atlas~~", "❌ Atlas", "Atlas?"])
def test_a_title_that_says_something_else_is_approved_again_with_one_key(atlas, title):
    save(atlas, {"Atlas.md": f"# {title}\n\n{BODY}"})
    assert len(atlas.claims("stale")) == 3
    with atlas.ledger.write() as session:
        rows = whole_note(session, atlas.source("Atlas.md").id).rows
        ticked = [seen_now(row.claim) for row in rows if row.is_ticked and row.replaced]
        decide_in_bulk(session, atlas.reviewer.actor, "approve", ticked)
    assert (len(atlas.claims("approved")), len(atlas.claims("superseded"))) == (4, 3)


@pytest.mark.parametrize(
    ("name", "asked"),
    [("Databases", {RESTART, BACKUPS}), ("Rejected options", {PORT, RESTART, BACKUPS})],
)
def test_a_rename_with_a_title_to_match_asks_only_for_what_leans_on_the_title(atlas, name, asked):
    save(atlas, {"Atlas.md": None, f"{name}.md": f"# {name}\n\n{BODY}"})
    assert waiting(atlas) == asked
    assert all(claim.replaces_id for claim in atlas.claims("candidate"))
