import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from harness import PASSWORD
from heldtrue.ledger.access import Reviewer


def test_a_visitor_signs_in_lands_where_they_meant_to_and_signs_out(visitor, site, accessible):
    visitor.goto("/queue?kind=rule")
    accessible(visitor)
    visitor.keyboard.type("not the password\n")
    expect(visitor.get_by_role("alert")).to_contain_text("is wrong")
    expect(visitor.get_by_label("Password")).to_be_focused()
    visitor.keyboard.type(f"{PASSWORD}\n")
    expect(visitor).to_have_url(f"{site}/queue?kind=rule")
    (cookie,) = visitor.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], cookie["secure"]) == (True, "Lax", False)

    visitor.get_by_role("button", name="Sign out").press("Enter")
    expect(visitor.get_by_role("status")).to_contain_text("signed out")
    visitor.context.add_cookies([cookie])
    visitor.goto("/")
    expect(visitor).to_have_url(f"{site}/sign-in")


@pytest.mark.parametrize("target", ["//example.org", "/\\example.org", "/\t/x", "https://x.test"])
def test_signing_in_never_leads_to_another_site(client, target):
    form = {"password": PASSWORD, "next": target}
    assert client.post("/sign-in", data=form, follow_redirects=False).headers["location"] == "/"


def test_the_cookie_is_secure_behind_https(client):
    headers = {"Origin": "https://127.0.0.1"}
    form = {"password": PASSWORD}
    answer = client.post("/sign-in", data=form, headers=headers, follow_redirects=False)
    assert "Secure" in answer.headers["set-cookie"]


def test_the_first_link_sets_the_password_once(visitor, bench, door, site, accessible):
    with bench.ledger.write() as session:
        session.execute(delete(Reviewer))
    visitor.goto("/")
    expect(visitor.get_by_role("heading")).to_have_text("No password is set yet")
    for code, outcome in (("guessed", "/setup"), (door.setup_code, "/")):
        visitor.goto(f"/setup?code={code}")
        accessible(visitor)
        visitor.keyboard.type("a long password")
        visitor.keyboard.press("Tab")
        visitor.keyboard.type("a long password\n")
        expect(visitor).to_have_url(site + outcome)
    again = {"code": door.setup_code, "password": "another one", "again": "another one"}
    assert visitor.request.post("/setup", form=again).status == 403


def test_an_agents_token_opens_no_page(client, bench):
    client.cookies.set(f"heldtrue_{bench.settings.port}", bench.agent_secret)
    assert client.post("/sign-out").status_code == 403


def test_a_browser_gets_a_page_for_a_wrong_address_and_a_program_gets_json(client):
    assert "nothing here" in client.get("/nowhere", headers={"Accept": "text/html"}).text
    assert client.get("/nowhere").json()["status"] == 404


def test_static_files_need_no_sign_in_and_are_cached(client):
    answer = client.get("/static/desk.css")
    assert answer.headers["content-type"].startswith("text/css")
    assert "immutable" in answer.headers["cache-control"]
