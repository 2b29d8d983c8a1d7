from datetime import date

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from heldtrue.ledger.conflicts import record_check
from heldtrue.ledger.tables import Conflict
from heldtrue.ledger.turns import note_demand, note_feedback

ATLAS = """# Atlas

- The Atlas staging database listens on port 5433.
- Atlas invoices are always sent on the first Monday of the month.
- Never deploy Atlas on a Friday.
- Atlas stores uploaded photos in the Frankfurt bucket.
- The Atlas search service is written in Rust.
"""


@pytest.fixture
def atlas(bench):
    bench.sync({"Projects/Atlas/Atlas.md": ATLAS})
    assert len(bench.claims("candidate")) == 5


def shown(page, bench):
    return bench.claim(page.locator("#claim-text").inner_text())


def flag(bench, one, other):
    first, second = sorted(bench.claim(words).id for words in (one, other))
    pair = Conflict(first_id=first, second_id=second, kind="contradiction", reason="ports", score=1)
    with bench.ledger.write() as session:
        record_check(session, [], [pair])


def card_at(desk, path):
    return LexborHTMLParser(desk.get(path).text).css_first("article")


def test_each_key_decides_and_moves_on_and_undo_goes_back(page, bench, atlas, accessible, press):
    page.goto("/queue")
    accessible(page)
    expect(page.locator("mark")).to_have_text(shown(page, bench).text)
    decided = []
    for key in "ars":
        decided.append(shown(page, bench).text)
        press(page, key)
    expect(page.locator("article")).to_be_focused()
    expect(page.locator(".batch")).to_contain_text("3 of 5")
    approved, rejected, snoozed = map(bench.claim, decided)
    assert (approved.state, rejected.state) == ("approved", "rejected")
    assert snoozed.snoozed_until
    expect(page.locator(".recent li > a")).to_have_text(decided[::-1])

    press(page, "u")
    press(page, "u")
    assert shown(page, bench).id == rejected.id
    assert len(bench.claims("candidate")) == 4

    press(page, "j")
    press(page, "j")
    assert shown(page, bench).id == snoozed.id
    press(page, "k")
    page.keyboard.type("e Really, says Ada.")  # none of these letters is taken as a key
    press(page, "Enter")
    assert bench.claim("Really, says Ada.").state == "approved"
    assert not bench.claims("rejected")

    page.keyboard.press("?")
    expect(page.locator("#help")).to_contain_text("Snooze for a week")
    accessible(page)
    page.keyboard.type("a")
    page.get_by_label("Use these keys").press("Space")
    page.keyboard.press("Escape")
    page.keyboard.type("a")
    page.get_by_role("button", name="Keys").press("Enter")
    page.get_by_label("Use these keys").press("Space")
    page.keyboard.type("gc")
    expect(page.locator("h1")).to_have_text("Conflicts")
    assert len(bench.claims("approved")) == 2


def test_a_claim_is_pinned_amended_merged_and_contested(page, bench, atlas, accessible, press):
    page.goto(f"/queue?claim={bench.claim('Frankfurt').id}")
    press(page, "p")
    page.keyboard.press("d")
    for typed in ("rule", "high", "secret", "12312099"):
        page.keyboard.type(typed)
        page.keyboard.press("Tab")
    page.get_by_role("button", name="Save", exact=True).focus()
    press(page, "Enter")
    claim = bench.claim("Frankfurt")
    assert (claim.pinned, claim.kind, claim.risk, claim.privacy) == (True, "rule", "high", "secret")
    assert claim.valid_to == date(2099, 12, 31)

    page.keyboard.type("a")
    expect(page.get_by_label("Why is it right").first).to_be_focused()
    page.keyboard.type("Ada showed me the bucket.")
    press(page, "Enter")
    assert bench.claim("Frankfurt").state == "approved"

    for words, key, search in (("Rust", "m", "invoices"), ("Friday", "c", "staging")):
        page.goto(f"/queue?claim={bench.claim(words).id}")
        page.keyboard.type(key + search)
        expect(page.locator(".others button")).to_have_count(1)
        page.keyboard.press("Tab")
        accessible(page)
        press(page, "Enter")
    assert bench.claim("Rust").successor_id == bench.claim("invoices").id
    assert {bench.claim(words).state for words in ("Friday", "5433")} == {"contested"}


def test_a_second_tab_cannot_overwrite_the_first(page, bench, atlas, press):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto("/queue")
    claim = shown(page, bench)
    press(page, "r")
    other.keyboard.type("e Mine.")
    press(other, "Enter")
    expect(other.locator("#outcome")).to_contain_text("decided on meanwhile, and is rejected")
    expect(other.locator("#outcome")).to_contain_text("Mine.")
    assert bench.claim(claim.text).state == "rejected"
    assert shown(other, bench).id != claim.id


def test_the_queue_leads_with_conflicts_changes_doubts_and_wants(page, bench, atlas, press):
    for words in ("5433", "Frankfurt", "Rust"):
        bench.decide(words, "approve")
    bench.edit("Projects/Atlas/Atlas.md", "Frankfurt", "Dublin")
    bench.sync({"Ops.md": "The Atlas staging database listens on port 6000.\n"})
    flag(bench, "5433", "6000")
    with bench.ledger.write() as session:
        note_feedback(session, "agent:claude", bench.claim("Rust").id, False, "It is Go now.")
        note_demand(session, [(bench.claim("invoices").id, 0.5, "when do we bill?")])

    page.goto("/queue")
    card = page.locator("article")
    expect(card).to_contain_text("Conflicts with approved memory")
    press(page, "1")
    assert (bench.claim("6000").state, bench.claim("5433").state) == ("approved", "superseded")
    press(page, "u")
    assert (bench.claim("6000").state, bench.claim("5433").state) == ("candidate", "approved")
    press(page, "r")
    expect(card.locator("del, ins")).to_have_text(["Frankfurt", "Dublin"])
    press(page, "a")
    expect(card).to_contain_text("It is Go now.")
    press(page, "a")
    assert bench.claim("Rust").verified
    expect(card).to_contain_text("Wanted once, last for when do we bill?")


def test_plain_forms_filter_decide_and_end_the_batch(desk, bench, atlas):
    bench.sync({"Team/Lunch.md": "The office canteen is always closed on Wednesdays.\n"})
    assert "canteen" in card_at(desk, "/queue?folder=Team").text()
    assert not card_at(desk, "/queue?folder=Team&project=Atlas")
    assert not card_at(desk, "/queue?why=wanted")
    assert not card_at(desk, "/queue?kind=rejected_alternative")

    form = card_at(desk, "/queue?done=19&project=Atlas").css_first("form")
    fields = {field.attributes["name"]: field.attributes["value"] for field in form.css("input")}
    answer = desk.post(form.attributes["action"], data=fields)
    assert "<html" in answer.text and "Batch finished" in answer.text
    assert len(bench.claims("approved")) == 1


def test_a_high_risk_claim_is_refused_without_a_reason(desk, bench, atlas, seen):
    bench.decide("Rust", "amend", risk="high")
    answer = desk.post("/queue", data={"action": "approve", "seen": seen(bench.claim("Rust"))})
    assert answer.status_code == 400 and "written reason" in answer.text
    assert not bench.claims("approved")


def test_a_rewording_can_empty_the_subject(desk, bench, atlas, seen):
    wording = {"text": "Atlas staging is on port 5433.", "subject": ""}
    desk.post("/queue", data={"action": "reword", "seen": seen(bench.claim("5433"))} | wording)
    assert (bench.claim("5433").state, bench.claim("5433").subject) == ("approved", "")


def test_bad_input_is_refused_by_name(desk, atlas):
    for path, form, cause in (
        ("/queue", {"action": "approve", "seen": "one"}, "claim.revision"),
        ("/queue", {"action": "explode", "seen": "1.1.0"}, "explode"),
        ("/queue", {"action": "reword", "seen": "1.1.0", "text": ""}, "needs some text"),
        ("/queue?done=99", {"action": "approve", "seen": "1.1.0"}, "done"),
        ("/notes/1", {"action": "approve"}, "Choose between"),
        ("/notes/1", {"action": "claim"}, "Select some"),
        ("/conflicts", {"action": "keep_one", "seen": "1.1.0"}, "Choose between"),
    ):
        answer = desk.post(path, data=form)
        assert (answer.status_code, cause in answer.text) == (400, True), cause
    assert desk.get("/queue?claim=999").status_code == 404
    assert desk.get("/notes/999").status_code == 404


def test_conflicts_are_settled_by_key(page, bench, atlas, accessible, press):
    bench.decide("5433", "approve")
    log = "The Atlas staging database listens on port 6000.\n"
    bench.edit("Projects/Atlas/Atlas.md", "# Atlas", "---\ndate: 2026-01-05\n---\n# Atlas")
    bench.sync({"Journal/2026-03-01.md": log})
    flag(bench, "5433", "6000")

    def states():
        return bench.claim("5433").state, bench.claim("6000").state

    page.goto("/conflicts")
    expect(page.locator(".side").first).to_contain_text("its note owns the fact")
    link = page.get_by_role("link", name="Open in Obsidian").last
    expect(link).to_have_attribute(
        "href", "obsidian://open?vault=vault&file=Journal%2F2026-03-01.md"
    )
    accessible(page)
    for key, outcome in (
        ("1", ("approved", "superseded")),
        ("2", ("superseded", "approved")),
        ("b", ("approved", "approved")),
        ("c", ("contested", "contested")),
    ):
        expect(page.locator("article")).to_be_focused()
        press(page, key)
        assert states() == outcome
        expect(page.locator("article")).to_have_count(0)
        press(page, "u")
        assert states() == ("approved", "candidate")

    page.keyboard.type("E Only for the replica.")
    press(page, "Enter")
    assert states() == ("approved", "approved")
    assert bench.claim("replica").revision == 2 and not bench.claim("5433").disputed
    press(page, "u")
    assert states() == ("approved", "candidate") and "replica" not in bench.claim("6000").text


def test_a_settlement_that_fails_halfway_changes_nothing(desk, bench, atlas, seen):
    own, other = seen(bench.claim("5433")), seen(bench.claim("Rust"))
    bench.decide("Rust", "snooze")
    answer = desk.post("/conflicts", data={"action": "keep_one", "seen": own, "against": other})
    assert "Nothing was changed" in answer.text
    assert len(bench.claims("candidate")) == 5


def test_ask_shows_what_an_agent_gets_and_approves_a_near_miss(
    page, bench, atlas, accessible, press
):
    prompt = "Which port does the Atlas staging database listen on?"
    page.goto("/ask")
    expect(page.get_by_label("Prompt")).to_be_focused()
    page.keyboard.type(f"{prompt}\n")
    expect(page.locator("#given")).to_contain_text("not approved yet")
    page.wait_for_load_state()
    accessible(page)
    page.keyboard.press("j")
    press(page, "a")
    bench.settle()
    assert not any(claim.wanted for claim in bench.claims())
    assert page.locator("#given").text_content() == bench.recall(prompt).context != ""


def test_no_page_asks_more_of_the_database_for_more_rows(desk, bench, atlas, queries):
    def counts():
        found = {}
        for path in ("/", "/queue", "/notes", "/notes/1", "/conflicts", "/ask?prompt=Atlas+port"):
            with queries() as seen:
                assert desk.get(path).status_code == 200
            found[path] = len(seen)
        return found

    def grow(numbers):
        fact = "The Atlas worker {0} always listens on port {1}.\n"
        bench.sync({f"Ops/{n}.md": fact.format(n, 7000 + n) for n in numbers})
        for n in numbers:
            bench.decide(str(7000 + n), "approve")
            flag(bench, str(7000 + n), "5433")
        bench.settle()

    grow(range(2))
    few = counts()
    grow(range(2, 9))
    assert counts() == few
