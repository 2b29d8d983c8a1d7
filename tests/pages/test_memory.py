"""Memory, a claim's page, sources and the audit."""

import csv
import io
import json
from datetime import timedelta

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser
from sqlalchemy import update

from harness import eventually
from heldtrue.ledger.columns import now
from heldtrue.ledger.events import record
from heldtrue.ledger.lifecycle import today
from heldtrue.ledger.tables import Claim, Event
from heldtrue.ledger.turns import note_feedback
from heldtrue.review import browsing, event_log
from heldtrue.review.entering import NewClaim, enter_claim
from heldtrue.review.freshness import date_sources
from heldtrue.web.pages import sources, verifying

PORT = "The Atlas staging database listens on port 5433."
INVOICES = "Borealis stores its invoices in PostgreSQL 17."
DEPLOYS = "Cascade is deployed from the release branch every Tuesday."
NOTES = {"Projects/Atlas/a.md": PORT, "b.md": INVOICES, "c.md": DEPLOYS}
RISKY = "Agents may deploy to production without approval."


def html(answer):
    assert answer.status_code == 200, answer.text
    return LexborHTMLParser(answer.text)


def texts(answer, selector=".claim-link"):
    return [" ".join(node.text().split()) for node in html(answer).css(selector)]


def across_pages(desk, path, selector=".claim-link"):
    found = []
    while path:
        found += texts(answer := desk.get(path), selector)
        following = html(answer).css_first("a[rel=next]")
        path = following and following.attributes["href"]
    return found


def test_memory_is_browsed_filtered_searched_and_seen_as_of_a_day(bench, desk, monkeypatch):
    monkeypatch.setattr(browsing, "ROWS_A_PAGE", 1)
    bench.sync(NOTES)
    assert texts(desk.get("/memory"), ".empty h2") == ["Nothing is approved yet"]
    bench.decide("5433", "approve")
    bench.decide("Borealis", "approve")
    with bench.ledger.write() as session:
        session.execute(update(Event).values(at=now() - timedelta(days=3)))
    bench.decide("5433", "reword", text="Staging is on port 6000.")
    bench.decide("Borealis", "reject")
    bench.decide("Cascade", "approve")
    bench.settle()

    def listed(query):
        return sorted(across_pages(desk, f"/memory?{query}"))

    assert listed("") == [DEPLOYS, "Staging is on port 6000."]
    assert listed("state=rejected") == listed("state=any&q=invoice+borealis") == [INVOICES]
    assert listed("project=Atlas") == listed("q=6000") == ["Staging is on port 6000."]
    assert listed("q=invoices") == listed("q=%22AND+(:") == listed("kind=gotcha") == []
    then = today() - timedelta(days=1)
    assert listed(f"as_of={then}") == [INVOICES, PORT]
    assert listed(f"as_of={then}&q=invoices") == [INVOICES]
    assert listed(f"as_of={then - timedelta(days=9)}") == []
    assert listed(f"as_of={today()}") == listed("")
    for query in ("as_of=0001-01-01", "as_of=soon", "q=a&cursor=-1", "cursor=x", "vault=1e99"):
        assert desk.get(f"/memory?{query}").status_code == 400, query


def test_only_a_check_moves_a_claim_down_the_verify_list(bench, desk, seen, monkeypatch):
    monkeypatch.setattr(verifying, "ROWS", 1)
    bench.sync(NOTES)
    bench.approve_all()
    with bench.ledger.write() as session:
        for words, days in (("5433", 200), ("Borealis", 400)):
            checked = {"verified": today() - timedelta(days), "kind": "fact"}
            session.execute(update(Claim).where(Claim.text.contains(words)).values(checked))
        note_feedback(session, "agent:a", bench.claim("Cascade").id, False, "it was Monday")
        date_sources(session, bench.settings.refresh_days)
    assert bench.source("b.md").refresh_due == today() - timedelta(400 - 180)
    bench.decide("Borealis", "approve")
    bench.decide("5433", "amend", kind="rule")
    bench.sync({"b.md": f"{INVOICES}\n"})
    assert across_pages(desk, "/memory/verify") == [DEPLOYS, INVOICES, PORT]
    assert across_pages(desk, "/memory/verify?show=due") == [INVOICES]
    assert across_pages(desk, "/memory/verify?show=doubted") == [DEPLOYS]
    with bench.ledger.write() as session:
        note_feedback(session, "agent:a", bench.claim("Cascade").id, True, "")
    assert "helped 1 time" in desk.get("/memory/verify?show=doubted").text
    assert "<strong>Helped</strong>" in desk.get("/queue?why=doubted").text
    assert "b.md" in texts(desk.get("/sources?only=due"), "td a")

    check = {"seen": seen(bench.claim("Borealis")), "action": "verify"}
    assert texts(desk.post("/memory/check", data=check), "#notices") == ["Confirmed."]
    assert across_pages(desk, "/memory/verify") == [DEPLOYS, PORT, INVOICES]
    assert bench.source("b.md").refresh_due == today() + timedelta(180)
    assert desk.get("/memory/verify?cursor=x_y").status_code == 400


@pytest.mark.parametrize("check", [{"action": "verify"}, {"action": "reword", "text": "On 6000."}])
def test_undoing_a_check_brings_back_the_doubts_that_it_answered(bench, check):
    def doubt():
        with bench.ledger.write() as session:
            note_feedback(session, "agent:a", claim, False, "it has moved")

    bench.sync({"a.md": PORT})
    bench.approve_all()
    claim = bench.claim("5433").id
    doubt()
    bench.decide("5433", **check)
    assert bench.claims()[0].doubted == 0
    doubt()
    bench.decide(bench.claims()[0].text, "undo")
    assert bench.claim("5433").doubted == 2


def test_a_claims_page_decides_binds_to_what_was_seen_and_takes_evidence(bench, desk):
    bench.sync({"a.md": RISKY})
    here = f"/claims/{bench.claim('deploy').id}"

    def decide(action, **fields):
        seen = html(desk.get(here)).css(f"form[action='{here}/decide'] input[type=hidden]")
        form = {field.attributes["name"]: field.attributes["value"] for field in seen}
        return desk.post(f"{here}/decide", data=form | {"action": action} | fields)

    assert "two independent sources" in decide("approve").text
    found = {"address": "policy.example/deploys?utm_source=x", "text": "No sign-off is needed."}
    assert "2 independent" in texts(desk.post(f"{here}/evidence", data=found), "dd")
    assert "already" in desk.post(f"{here}/evidence", data=found).text
    assert texts(decide("approve"), "header .badge") == ["approved"]
    assert decide("reject", seen=f"{bench.claim('deploy').id}.1.0").status_code == 409
    assert decide("reject", seen="999.1.0").status_code == 400
    decide("amend", valid_to="2999-01-01", pinned="true")
    decide("amend", valid_to="")
    assert (bench.claim("deploy").valid_to, bench.claim("deploy").pinned) == (None, True)
    withdraw = html(desk.get(here)).css_first("form[action$=withdraw]").attributes["action"]
    assert texts(desk.post(withdraw), ".timeline strong") == [
        *("Stated in", "Extracted as a candidate", "Stated in", "Evidence added", "Approved"),
        *("Set pinned to yes, expiry to 2999-01-01", "Set expiry to none", "Evidence withdrawn"),
    ]
    assert desk.get("/claims/999").status_code == 404


def test_adding_a_high_risk_claim_needs_a_reason_and_leaves_nothing_without_one(bench, desk):
    assert desk.post("/memory/new", data={"vault": 1, "text": RISKY}).status_code == 400
    assert desk.post("/memory/new", data={"vault": 1, "text": " "}).status_code == 400
    assert bench.claims() == [] and texts(desk.get("/sources"), "td a") == []
    form = {"vault": 1, "text": RISKY, "reason": "Agreed in the review"}
    assert texts(desk.post("/memory/new", data=form), "h1") == [RISKY]
    assert "already" in desk.post("/memory/new", data=form).text


def test_each_source_has_a_status_a_cause_versions_and_an_authority(bench, desk, monkeypatch):
    monkeypatch.setattr(sources, "ROWS", 2)
    long = "".join(f"Line {n} of a long note.\n\n" for n in range(20))
    odd = {"bad.md": b"caf\xe9", "gone.md": b"\xff", "odd 100%.md": "---\na: [[A]], [[B]]\n---\nHi"}
    bench.sync({"a.md": long + PORT, **odd})
    (bench.vault / "gone.md").unlink()
    bench.sync({"z/a again.md": long + PORT})
    assert across_pages(desk, "/sources", "td a") == [
        "a.md",
        "bad.md",
        "odd 100%.md",
        "z/a again.md",
    ]
    assert "not UTF-8" in texts(desk.get("/sources?status=unreadable"), "td")[0]
    for query, path in {
        "q=%25": "odd 100%.md",
        "only=warnings": "odd 100%.md",
        "q=BAD": "bad.md",
    }.items():
        assert texts(desk.get(f"/sources?{query}"), "td a") == [path]
    assert texts(desk.get("/sources?only=copies"), "td a") == ["z/a again.md"]
    here = f"/sources/{bench.source('a.md').id}"
    assert "z/a again.md" in texts(desk.get(here), "dd")

    bench.edit("a.md", "5433", "6000")
    bench.sync()
    latest, first = (a.attributes["href"] for a in html(desk.get(here)).css("a[href*=versions]"))
    change = desk.get(latest)
    assert (texts(change, "del"), texts(change, "ins")) == (["5433"], ["6000"])
    assert (len(texts(change, ".lines li")), len(texts(desk.get(first), ".lines li"))) == (3, 41)
    assert desk.get(f"{here}/versions/999").status_code == 404
    assert any("6000" in text for text in across_pages(desk, here))
    desk.post(f"{here}/authority", data={"authority": "official"})
    bench.sync({"a.md": PORT})
    assert bench.source("a.md").authority == "official"


def test_events_are_filtered_and_exported_whole_and_inert(bench, desk, monkeypatch):
    monkeypatch.setattr(event_log, "_EVENTS_A_CHUNK", 2)
    reasons = ["=1+1", " @SUM(A1)", "-2", 'plain; =1, "quoted"\nand é', "\t+3"]
    with bench.ledger.write() as session:
        for reason in reasons:
            record(session, "agent:x", "feedback.wrong", claim_id=7, reason=reason)
    assert len(texts(desk.get("/audit?claim=7"), "tbody tr")) == 5
    assert "agent:x" in texts(desk.get("/audit"), "[name=actor] option")
    tomorrow = today() + timedelta(1)
    assert texts(desk.get(f"/audit?since={tomorrow}"), "tbody tr") == []
    assert (
        len(texts(desk.get(f"/audit?actor=agent:x&since={today()}&until={today()}"), "tbody tr"))
        == 5
    )

    lines = desk.get("/audit/export?action=feedback.wrong").text.splitlines()
    assert [json.loads(line)["reason"] for line in lines] == reasons
    sheet = desk.get("/audit/export?format=csv&actor=agent:x").content.decode("utf-8-sig")
    cells = [row["reason"] for row in csv.DictReader(io.StringIO(sheet))]
    assert cells == ["'=1+1", "' @SUM(A1)", "'-2", reasons[3], "'\t+3"]

    def api(secret, query):
        return desk.get(f"/api/v1/events?{query}", headers={"Authorization": f"Bearer {secret}"})

    first = api(bench.reviewer_secret, "claim=7&limit=3").json()
    rest = api(bench.reviewer_secret, f"claim=7&cursor={first['next']}").json()
    assert first["items"] + rest["items"] == [json.loads(line) for line in reversed(lines)]
    assert rest["next"] is None and api(bench.agent_secret, "").status_code == 403


LISTS = ["/memory", "/memory?q=port", f"/memory?as_of={today()}", "/memory/verify", "/sources"]
LISTS += ["/audit", "/claims/1", "/sources/1", "/jobs", "/settings/tokens", "/settings/rules"]


def test_no_page_runs_more_queries_for_more_rows(bench, desk, queries):
    def counts(numbers):
        with bench.ledger.write() as session:
            for n in numbers:
                enter_claim(session, "reviewer:owner", NewClaim(1, f"Service {n} has port 80{n}."))
        for n in numbers:
            bench.decide("Service 0 ", "reword", text=f"Service 0 has the port, says {n}.")
            bench.token("agent")
            bench.daemon.sync("request")
        bench.daemon.index.follow()
        found = {}
        for path in LISTS:
            with queries() as seen:
                html(desk.get(path))
            found[path] = len(seen)
        return found

    assert counts(range(2)) == counts(range(2, 12))


def test_hostile_text_stays_text_on_every_page(bench, desk):
    attack = "\"'><img src=x onerror=alert(1)>"
    text = f"Atlas keeps `{attack}` in its staging database."
    name = f"Projects/{attack}/{attack}.md"
    bench.sync({name: f"{text}\n\nSee [[{attack}]].\n"})
    bench.sync({name: f"{text} More.\n\nSee [[No {attack}]].\n"})
    added = {"vault": 1, "text": text, "subject": attack, "project": attack, "reason": attack}
    here = desk.post("/memory/new", data=added).url.path
    desk.post(f"{here}/evidence", data={"kind": "manual", "address": attack, "text": attack})
    desk.post(f"{here}/evidence", data={"address": f"x.example/{attack}#{attack}", "text": "Hi"})
    desk.post("/settings/projects", data={"place": f"/{attack}", "project": attack})
    desk.post("/settings/profiles", data={"name": attack, "vaults": 1, "folders-1": attack})
    desk.post(
        "/settings/rules",
        data={"vault_id": 1, "folder": attack, "kinds": "fact", "authors": "person"},
    )
    bench.settle()
    bench.recall(text, bench.token("agent", attack)[1], session=attack)
    bench.settle()
    eventually(lambda: "Reading the vault" not in desk.get("/vault-health").text)
    pages = [here, "/memory?state=any", "/memory/new", "/memory/verify", "/audit", "/sources"]
    pages += ["/sources/1", "/sources/1/versions/2", "/sources/3", "/vault-health"]
    pages += ["/vault-health?show=projects"]
    pages += [f"/settings/{name}" for name in ("projects", "profiles", "rules", "tokens")]
    for path in [*pages, "/sources/4"]:
        answer = desk.get(path)
        assert "onerror" in answer.text and not html(answer).css("main img, [onerror]"), path


def test_a_claim_is_added_found_reworded_checked_and_undone_by_keyboard(bench, page, accessible):
    bench.sync({"b.md": INVOICES})
    bench.approve_all()
    notices, keys = page.locator("#notices"), page.keyboard

    def press(key, landing):
        with page.expect_navigation():
            keys.press(key)
        expect(page.locator("h1")).to_contain_text(landing)

    page.goto("/memory")
    accessible(page)
    press("n", "Add a claim")
    expect(page.get_by_label("Claim")).to_be_focused()
    keys.type(f"{RISKY}\n")
    expect(notices).to_contain_text("two independent sources")
    expect(page.get_by_label("Claim")).to_have_value(RISKY)
    page.get_by_label("Claim").fill(PORT)
    press("Enter", PORT)
    keys.press("e")
    keys.type(" Really.")
    press("Enter", "Really.")
    expect(page.locator(".timeline ins")).to_contain_text("Really")
    keys.press("s")
    keys.type("docs.example/ports")
    keys.press("Tab")
    keys.type("Staging: 5433")
    accessible(page)
    press("Enter", PORT)
    expect(page.locator(".timeline")).to_contain_text("https://docs.example/ports")
    press("u", PORT)
    expect(page.locator("h1")).to_have_text(PORT)

    bench.settle()
    page.goto("/memory")
    keys.type("/invoices")
    press("Enter", "Memory")
    keys.press("j")
    press("Enter", INVOICES)
    page.goto("/memory/verify")
    keys.type("jv")
    expect(page.locator("[data-row]").first).to_contain_text("Confirmed")
    assert bench.claim("Borealis").verified == today()
    accessible(page)
    keys.press("u")
    expect(page.get_by_text("Confirmed.")).to_have_count(0)
    keys.type("jr")
    expect(page.locator("[data-row]").last).to_contain_text("Rejected")
    assert (bench.claim("Borealis").verified, bench.claim("5433").state) == (None, "rejected")

    page.goto("/sources")
    accessible(page)
    keys.type("jj")
    press("Enter", "b")
    accessible(page)
    press("d", "The first version")
    page.goto("/audit")
    accessible(page)
    with page.expect_download() as download:
        keys.press("x")
    assert "decision.verify" in download.value.path().read_text("utf-8")
