import pytest

from harness import PASSWORD
from heldtrue.review.passwords import FREE_GUESSES

FACTS = "".join(
    f"- The {name} gateway listens on port 80{n}.\n"
    for n, name in enumerate(["Atlas", "Borealis", "Cirrus", "Dorado", "Ember"])
)


@pytest.fixture
def reviewer(bench, client):
    bench.sync({"Gateways.md": FACTS})
    client.headers["Authorization"] = f"Bearer {bench.reviewer_secret}"
    return client


def sign_in(client, password):
    return client.post("/api/v1/tokens", json={"password": password, "role": "agent", "name": "a"})


def test_an_agent_is_told_that_a_job_fails_and_only_a_reviewer_why(bench, reviewer):
    bench.daemon._ingesting.failure = "Ingestion is failing: cannot open Health/Scan.md"
    bench.daemon.housekeeping.attempt("Back up", (bench.vault / "Health/Scan.md").read_text)
    as_agent = {"Authorization": f"Bearer {bench.agent_secret}"}
    assert reviewer.get("/api/v1/status", headers=as_agent).json()["degraded"] == [
        "“Ingestion” is failing. The Jobs page says why.",
        "“Back up” is failing. The Jobs page says why.",
    ]
    assert reviewer.get("/api/v1/status").text.count("Health/Scan.md") == 2


def test_a_list_is_paged_to_its_end_in_one_order(reviewer):
    whole = reviewer.get("/api/v1/claims?state=candidate").json()
    seen, asked = [], {"state": "candidate", "limit": 2}
    while (page := reviewer.get("/api/v1/claims", params=asked).json())["next"]:
        seen += page["items"]
        asked["cursor"] = page["next"]
    assert seen + page["items"] == whole["items"]
    assert len(whole["items"]) == 5
    cited = whole["items"][0]["evidence"][0]
    assert cited["quote"] in FACTS.split("\n")[cited["start_line"] - 1]


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("recall", b"{", 400, "truncated"),
        ("recall", b"", 400, ""),
        ("recall", b"{}", 400, "prompt"),
        ("recall", b"[]", 400, "object"),
        ("recall", b'{"prompt": 1}', 400, "prompt"),
        ("recall", b'{"prompt": "\xff"}', 400, "utf"),
        ("recall", b'{"prompt": "\\ud800"}', 400, ""),
        ("recall", b'{"prompt": "a", "budget": 1}', 400, "budget"),
        ("recall", b'{"prompt": "a", "budget_chars": -1}', 400, "budget_chars"),
        ("recall", b'{"prompt": "a", "cwd": "\\u0000"}', 400, "cwd"),
        ("recall", b'{"prompt": "a", "as_of": "0001-01-01T00:00:00+10:00"}', 400, "as_of"),
        pytest.param("recall", b'{"prompt": "%s"}' % (b"a" * 200_001), 400, "200000", id="long"),
        pytest.param("recall", b'{"prompt": "%s"}' % (b"a" * 5_000_000), 413, "large", id="huge"),
        pytest.param("recall", b"[" * 100_000, 400, "nested", id="deep"),
        ("search", b'{"query": "a", "limit": 101}', 400, "limit"),
        (
            "decisions",
            b'{"decisions": [{"claim": 1, "revision": 1, "action": "x"}]}',
            400,
            "action",
        ),
        ("claims?limit=501", None, 400, "limit"),
        ("claims?state=maybe", None, 400, "state"),
        ("claims?cursor=x", None, 400, "cursor"),
        ("claims/99999999999999999999", None, 400, "claim_id"),
        ("vaults", b'{"path": "/no/such/folder"}', 400, "/no/such/folder"),
        ("nothing", None, 404, "not found"),
    ],
)
def test_a_bad_request_gets_problem_details_that_name_the_cause(
    bench, client, route, body, status, cause
):
    headers = {"Authorization": f"Bearer {bench.reviewer_secret}"}
    method = "GET" if body is None else "POST"
    response = client.request(method, f"/api/v1/{route}", content=body, headers=headers)
    assert response.status_code == response.json()["status"] == status
    assert response.headers["content-type"] == "application/problem+json"
    assert cause in response.json()["detail"].lower()


def test_guessing_the_password_is_slowed(client, monkeypatch):
    monkeypatch.setattr("heldtrue.review.passwords.monotonic", lambda: 100)
    assert {sign_in(client, "wrong").status_code for _ in range(FREE_GUESSES)} == {401}
    assert sign_in(client, PASSWORD).status_code == 429
    monkeypatch.setattr("heldtrue.review.passwords.monotonic", lambda: 102)
    assert sign_in(client, PASSWORD).json()["token"].startswith("ht_agent_")


def test_a_token_that_was_given_up_no_longer_works(reviewer):
    assert reviewer.delete("/api/v1/tokens/current").status_code == 204
    assert reviewer.get("/api/v1/status").status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.example"}, 421),
        ({"Host": "[::1]:8763"}, 202),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Origin": "http://127.0.0.1:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1"}, 202),
    ],
)
def test_foreign_hosts_and_other_sites_are_refused(bench, client, headers, status):
    headers["Authorization"] = f"Bearer {bench.reviewer_secret}"
    response = client.post("/api/v1/sync", json={}, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["content-security-policy"]


def test_openapi_describes_the_public_contract(client):
    paths = client.get("/api/schema/openapi.json").json()["paths"]
    routes = ("tokens", "status", "sync", "claims", "decisions", "conflicts", "recall", "search")
    assert {f"/api/v1/{route}" for route in routes} <= paths.keys()
