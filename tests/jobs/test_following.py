"""Memory follows the notes, and decisions stick."""

import shutil
import unicodedata

import pytest

from heldtrue.ledger.vaults import configure_vault, confirm_manifest, vault_named

PORT = "The Atlas staging database listens on port 5433."
BACKUPS = "Backups of the billing ledger are kept for 90 days in Frankfurt."
OWNER = "Mara Lindqvist owns the payment gateway."
ATLAS = f"# Atlas\n\n## Current\n\n- {PORT}\n- {BACKUPS}\n- {OWNER}\n"
OTHER = "The office in Tromsø closes at 16:00 on Fridays.\n"
ASK = "Which port does the Atlas staging database listen on?"


@pytest.fixture
def atlas(bench):
    bench.sync({"Atlas.md": ATLAS, "Office.md": OTHER})
    bench.approve_all()
    assert len(bench.claims("approved")) == 4
    return bench


def states(bench):
    return {claim.id: claim.state for claim in bench.claims()}


def served(bench):
    return [claim for claim in bench.recall(ASK).claims if "port" in claim.text]


def test_one_changed_word_changes_one_claim_and_queues_one(atlas):
    before, old = states(atlas), atlas.claim("5433")
    atlas.edit("Atlas.md", "5433", "5434")
    atlas.sync()
    new = atlas.claim("5434")
    assert states(atlas) == before | {old.id: "stale", new.id: "candidate"}
    assert new.replaces_id == old.id
    assert not served(atlas)


def test_a_changed_sentence_is_not_served_even_before_it_is_ingested(atlas):
    assert served(atlas)
    atlas.edit("Atlas.md", "5433", "5434")
    assert not served(atlas)


def test_an_unchanged_sentence_is_cited_where_it_now_is_before_it_is_ingested(atlas):
    atlas.edit("Atlas.md", "# Atlas\n", "# Atlas\n\n\n")
    assert served(atlas)[0].evidence[0].start_line == 7


def test_approval_returns_with_the_old_words_on_each_branch_switch(atlas):
    atlas.edit("Atlas.md", "5433", "5434")
    atlas.sync()
    atlas.decide("5434", "approve")
    assert atlas.claim("5433").state == "superseded"
    for old, new in [("5434", "5433"), ("5433", "5434")] * 2:
        atlas.edit("Atlas.md", old, new)
        atlas.sync()
        assert [new in claim.text for claim in served(atlas)] == [True]
        assert not atlas.claims("candidate")


def test_a_second_edit_before_review_still_replaces_the_approved_claim(atlas):
    for old, new in (("5433", "5434"), ("5434", "5435")):
        atlas.edit("Atlas.md", old, new)
        atlas.sync()
    assert atlas.claim("5434").state == "withdrawn"
    assert atlas.claim("5435").replaces_id == atlas.claim("5433").id


@pytest.mark.parametrize(
    "text",
    [
        ATLAS.replace("\n", "\r\n"),
        "\ufeff\n\n" + ATLAS.rstrip(),
        ATLAS.replace("listens on", "listens\n  on"),
        ATLAS.replace("port 5433", "**port 5433**"),
        f"# Atlas\n\n## Current\n\n* {OWNER}\n* {BACKUPS}\n* {PORT}\n",
    ],
)
def test_saving_the_same_words_another_way_asks_nothing(atlas, text):
    before = states(atlas)
    atlas.sync({"Atlas.md": text})
    assert states(atlas) == before
    assert served(atlas)


@pytest.mark.parametrize(
    "text",
    [
        ATLAS.replace(PORT, f"~~{PORT}~~"),
        ATLAS.replace(PORT, f"%%{PORT}%%"),
        ATLAS.replace(f"- {PORT}\n", ""),
        ATLAS.replace("## Current", "## Rejected options"),
        "---\nstatus: superseded\n---\n" + ATLAS,
    ],
)
def test_evidence_is_gone_when_the_words_or_their_context_change(atlas, text):
    claim = atlas.claim("5433")
    atlas.sync({"Atlas.md": text})
    assert states(atlas)[claim.id] == "stale"
    assert not served(atlas)


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_moved_note_is_the_same_source_under_its_new_path(atlas, is_edited):
    source, subject = atlas.source("Atlas.md").id, atlas.claim("5433").subject
    atlas.move("Atlas.md", "Systems/Titan.md")
    if is_edited:
        atlas.edit("Systems/Titan.md", "Mara Lindqvist", "Jo")
    atlas.sync()
    assert atlas.source("Systems/Titan.md").id == source
    (claim,) = served(atlas)
    assert (claim.evidence[0].path, claim.subject) == ("Systems/Titan.md", subject)
    assert len(atlas.claims("candidate")) == is_edited


def test_a_note_that_returns_later_under_another_name_is_recognised(atlas):
    before = states(atlas)
    (atlas.vault / "Atlas.md").unlink()
    atlas.sync()
    assert atlas.claim("5433").state == "stale"
    atlas.sync({"Titan.md": ATLAS})
    assert states(atlas) == before


def test_two_notes_that_swap_names_keep_their_claims(bench):
    bench.sync(
        {"A.md": ATLAS, "B.md": f"# Office\n\n{OTHER}\nVisitors must sign in at the desk.\n"}
    )
    bench.approve_all()
    before = states(bench)
    for path, target in (("A.md", "C.md"), ("B.md", "A.md"), ("C.md", "B.md")):
        bench.move(path, target)
    bench.sync()
    assert states(bench) == before
    assert served(bench)[0].evidence[0].path == "B.md"


@pytest.mark.parametrize(
    "name", ["Backup/Saved.md", "Atlas.sync-conflict-20260102-153000-ABCDEFG.md"]
)
@pytest.mark.parametrize("in_one_scan", [False, True])
def test_a_copy_proposes_nothing_and_keeps_nothing_alive(atlas, name, in_one_scan):
    before = states(atlas)
    atlas.write(name, ATLAS)
    if not in_one_scan:
        atlas.sync()
        assert states(atlas) == before
    atlas.edit("Atlas.md", "5433", "5434")
    atlas.sync()
    assert atlas.claim("5433").state == "stale"
    assert [claim.text for claim in atlas.claims("candidate")] == [PORT.replace("5433", "5434")]


def test_a_move_made_by_copying_and_then_deleting_keeps_approvals(atlas):
    before = states(atlas)
    atlas.sync({"Systems/Atlas.md": ATLAS})
    (atlas.vault / "Atlas.md").unlink()
    atlas.sync()
    assert states(atlas) == before
    assert served(atlas)[0].evidence[0].path == "Systems/Atlas.md"


def test_a_copy_that_is_then_edited_becomes_a_note_of_its_own(atlas):
    atlas.sync({"Borealis.md": ATLAS})
    atlas.edit("Borealis.md", PORT, "The Borealis cache evicts entries after 12 hours.")
    atlas.sync()
    assert atlas.claim("Borealis cache").state == "candidate"


def test_a_log_never_keeps_alive_what_the_owning_note_dropped(atlas):
    atlas.sync({"Journal/2026-03-01.md": f"{PORT}\n"})
    assert len(atlas.claim("5433").evidence) == 2
    atlas.edit("Atlas.md", f"- {PORT}\n", "")
    atlas.sync()
    assert atlas.claim("5433").state == "stale"


def test_a_sentence_moved_to_another_note_keeps_its_approval(atlas):
    atlas.edit("Atlas.md", f"- {PORT}\n", "")
    atlas.sync({"Databases.md": f"{PORT}\n"})
    assert served(atlas)[0].evidence[0].path == "Databases.md"
    assert not atlas.claims("candidate")


def test_the_same_words_merge_only_within_a_project_and_only_if_they_name_their_subject(bench):
    vague = "It must never be restarted during business hours."
    notes = ("Projects/Atlas/One.md", "Projects/Atlas/Two.md", "Projects/Borealis/Three.md")
    bench.sync({path: f"# {path[-6:-3]}\n\n{vague}\n\n{PORT}\n" for path in notes})
    assert sorted(len(c.evidence) for c in bench.claims() if c.text == PORT) == [1, 2]
    assert [len(c.evidence) for c in bench.claims() if "restarted" in c.text] == [1, 1, 1]


def test_either_unicode_form_of_a_name_is_one_source(bench):
    names = ["Café.md", "🔥.md", "?.md"]
    bench.sync({name: f"The {n} gateway listens on port 80{n}.\n" for n, name in enumerate(names)})
    before = [bench.source(name).id for name in names]
    bench.move("Café.md", unicodedata.normalize("NFD", "Café.md"))
    bench.sync()
    assert [bench.source(name).id for name in names] == before
    assert {bench.source(name).status for name in names} == {"active"}


def test_an_unreadable_note_keeps_its_claims_and_serves_none(atlas):
    before = states(atlas)
    atlas.sync({"Atlas.md": ATLAS.encode() + b"caf\xe9"})
    source = atlas.source("Atlas.md")
    assert (source.status, "UTF-8" in source.cause) == ("unreadable", True)
    assert states(atlas) == before
    assert not served(atlas)
    atlas.sync({"Atlas.md": ATLAS})
    assert served(atlas)


def test_broken_frontmatter_is_a_warning_and_the_body_is_ingested(bench):
    bench.sync({"Atlas.md": f"---\nup: [[A]], [[B]]\n---\n{PORT}\n"})
    assert bench.source("Atlas.md").warnings
    assert bench.claim("5433").state == "candidate"


@pytest.mark.parametrize("leaves_an_empty_folder", [False, True])
def test_a_vault_that_vanishes_and_returns_loses_nothing(atlas, leaves_an_empty_folder):
    before, away = states(atlas), atlas.vault.with_name("away")
    atlas.vault.rename(away)
    if leaves_an_empty_folder:
        atlas.vault.mkdir()
    assert not served(atlas)
    atlas.restart()
    assert states(atlas) == before
    assert "paused" in atlas.recall(ASK).degraded[0]
    shutil.copytree(away, atlas.vault, dirs_exist_ok=True)
    atlas.sync()
    assert states(atlas) == before
    assert served(atlas)
    assert not atlas.recall(ASK).degraded


def test_a_vault_that_has_moved_is_the_same_vault(atlas):
    before = states(atlas)
    (atlas.vault.parent / "elsewhere").mkdir()
    atlas.vault = atlas.vault.rename(atlas.vault.parent / "elsewhere" / "vault")
    atlas.restart()
    assert states(atlas) == before
    assert served(atlas)


@pytest.mark.parametrize(
    ("file", "text"),
    [
        (".heldtrue.toml", 'exclude = ["Atlas.md"]'),
        (".obsidian/app.json", '{"userIgnoreFilters": ["Atlas"]}'),
    ],
)
def test_an_excluded_note_leaves_at_once_and_returns_only_when_a_reviewer_agrees(atlas, file, text):
    before = states(atlas)
    atlas.write(file, text)
    assert not served(atlas)
    assert "Atlas.md" not in [hit.path for hit in atlas.search(ASK)]
    atlas.sync()
    atlas.sync({file: ""})
    assert atlas.source("Atlas.md").status == "excluded"
    with atlas.ledger.write() as session:
        confirm_manifest(session, "reviewer:owner", vault_named(session, "vault"))
    atlas.sync()
    assert states(atlas) == before
    assert served(atlas)


def test_a_broken_manifest_pauses_the_vault_and_says_why(atlas):
    atlas.sync({".heldtrue.toml": "exclud = []"})
    answer = atlas.recall(ASK)
    assert not answer.context
    assert "exclud" in answer.degraded[0]


def test_verdicts_and_rewordings_outlive_an_extractor_upgrade_that_floods_nothing(
    bench, monkeypatch
):
    bench.sync({"Atlas.md": ATLAS + "\nOk.\n\nThanks!\n"})
    bench.decide("Mara", "reject")
    bench.decide("5433", "reword", text="Staging Postgres for Atlas is on port 5433.")
    before = [(claim.text, claim.state) for claim in bench.claims()]
    monkeypatch.setattr("heldtrue.jobs.extracting.EXTRACTOR", "a newer one")
    monkeypatch.setattr("heldtrue.extraction.propose.THRESHOLD", 0)
    bench.restart()
    assert bench.source("Atlas.md").extractor.startswith("a newer one")
    assert [(claim.text, claim.state) for claim in bench.claims()] == before


def test_manual_only_proposes_nothing_until_the_policy_changes(bench):
    for policy, expected in (("manual_only", 0), ("review_gated", 3)):
        with bench.ledger.write() as session:
            configure_vault(session, "reviewer:owner", vault_named(session, "vault"), policy=policy)
        bench.sync({"Atlas.md": ATLAS})
        bench.recall(ASK)
        bench.settle()
        assert len(bench.claims()) == expected


def test_pasted_memory_is_neither_a_candidate_nor_support(atlas):
    before = states(atlas)
    atlas.sync({"Pasted.md": atlas.recall(ASK).context})
    assert states(atlas) == before
    assert len(atlas.claim("5433").evidence) == 1


def test_a_secret_is_nowhere_in_the_data_folder_or_a_log(bench, caplog):
    caplog.set_level("DEBUG", "heldtrue")
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
    bench.sync(
        {"Deploy.md": f"The deploy job signs in to the registry with {secret} every night.\n"}
    )
    answer = bench.recall(f"How does the deploy job sign in to the registry with {secret}?")
    bench.settle()
    assert answer.waiting
    assert "[secret]" in bench.claim("deploy job").text
    assert secret[4:] not in caplog.text + repr(bench.search("deploy job registry"))
    files = [file for file in bench.data.rglob("*") if file.is_file()]
    assert not [file for file in files if secret[4:].lower().encode() in file.read_bytes().lower()]


def test_changing_project_roots_moves_notes_and_keeps_decisions(bench):
    bench.sync({"Work/Atlas/Atlas.md": ATLAS})
    bench.approve_all()
    before = states(bench)
    bench.restart(project_roots=("Work",))
    assert bench.source("Work/Atlas/Atlas.md").project == "Atlas"
    assert states(bench) == before


@pytest.mark.parametrize(
    "damage", ["position.json", "units/meta.json", "entries.db", "notes/*.store", "units/*.idx"]
)
def test_a_damaged_index_is_rebuilt(atlas, damage):
    atlas.close()
    for file in (atlas.data / "index").glob(damage):
        file.write_bytes(file.read_bytes()[:20])
    atlas.restart()
    assert served(atlas)
