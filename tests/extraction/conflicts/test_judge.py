import itertools
from pathlib import Path

import pytest

from heldtrue.extraction.candidates import can_be_claim, classify, describe
from heldtrue.extraction.conflicts.judge import MIN_COSINE, judge_pairs
from heldtrue.extraction.conflicts.sides import Side
from heldtrue.inference.models import DEFAULT_NLI
from heldtrue.inference.nli import Nli
from heldtrue.vault.parse import parse_note

EXAMPLES = Path(__file__).parents[3] / "examples" / "vault"
PORTS = "The Atlas database listens on port 5432.", "The Atlas database listens on port 5433."


@pytest.fixture
def side(embedder):
    """A claim in a note of its own, under a subject that says nothing."""
    notes = itertools.count()

    def make(text, subject=None, kind="fact", role="note", note=None):
        note = next(notes) if note is None else note
        vector = embedder.embed_query(text).vector
        standalone = classify(text).standalone
        return Side(text, subject or f"Notes {note}", kind, role, note, standalone, vector)

    return make


def verdict(a, b, nli):
    forward, backward = judge_pairs([(a, b), (b, a)], nli)
    assert forward == backward
    return forward and forward.kind


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Atlas uses Postgres", "Atlas uses MySQL"),
        ("The timeout is 30 s", "The timeout is 60 s"),
        ("Atlas keeps its logs for 30 days.", "Log retention in Atlas is 90 days."),
        ("Mara owns the billing service.", "The billing service is owned by Jon."),
        ("Always rebase Atlas branches.", "Never rebase Atlas branches."),
        ("The Atlas migration is finished.", "The Atlas migration has not started."),
        ("数据库端口是 5432", "数据库端口是 5433"),
    ],
)
def test_two_claims_that_cannot_both_be_true_are_a_contradiction(side, nli, a, b):
    assert verdict(side(a), side(b), nli) == "contradiction"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Mara owns the billing service.", "The billing service is owned by Mara."),
        ("Atlas requests time out after 120 seconds.", "The Atlas request timeout is 2 minutes."),
    ],
)
def test_one_fact_in_other_words_or_units_is_a_duplicate(side, nli, a, b):
    assert verdict(side(a), side(b), nli) == "duplicate"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Mara speaks French", "Mara speaks German"),
        ("The staging database listens on port 5432.", "The production database listens on 5433."),
        ("Atlas uses Postgres in production.", "Atlas uses SQLite in staging."),
        ("Atlas listens on port 8080.", "Borealis listens on port 9090."),
        ("The billing service uses Postgres.", "The search service uses MySQL."),
        ("Atlas has a read timeout of 5 s.", "Atlas has a write timeout of 30 s."),
        ("Atlas runs on AWS.", "Atlas runs on AWS Lambda in Ireland."),
        ("Atlas ships in March.", "Atlas ships on 3 March."),
        ("Atlas went down on 3 March.", "Atlas went down on 9 June."),
        ("Atlas 2.1 was released in March.", "Atlas 2.2 was released in July."),
        ("Invoice 2014 is overdue.", "Invoice 2041 is overdue."),
        ("Atlas is fast. " * 40 + "It costs $5.", "Borealis is slow."),
        ("", "🔥"),
    ],
)
def test_two_claims_that_can_both_be_true_are_not_flagged(side, nli, a, b):
    assert verdict(side(a), side(b), nli) is None


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Status: blocked", "Status: done"),
        ("Priority: high", "Priority: low"),
        ("Owner: Mara", "Owner: Jon"),
        ("It listens on port 5432.", "It listens on port 5433."),
        ("The database listens on port 5432.", "The database listens on port 5433."),
    ],
)
def test_a_sentence_that_leans_on_its_subject_conflicts_only_under_that_subject(side, nli, a, b):
    assert verdict(side(a, "Atlas"), side(b, "Borealis"), nli) is None
    assert verdict(side(a, "Atlas"), side(a, "Borealis"), nli) is None
    assert verdict(side(a, "Atlas"), side(b, "Atlas"), nli) == "contradiction"
    assert verdict(side(a, "Atlas", note=7), side(b, "Atlas", note=7), nli) == "contradiction"


def test_two_pages_on_one_thing_conflict_unless_only_their_headings_say_what_is_meant(side, nli):
    a = side("The staging database listens on port 5432.", "Atlas › Environments")
    b = side("The staging database listens on port 5433.", "Atlas runbook › Connecting")
    assert verdict(a, b, nli) == "contradiction"
    a, b = side("The timeout is 30 s", "Atlas › Cache"), side("The timeout is 9 s", "Atlas › Mail")
    assert verdict(a, b, nli) is None


def test_a_correction_added_under_a_line_contradicts_it(side, nli):
    a = side("The staging database listens on port 5432.", "Atlas", note=1)
    b = side("Update: the staging database now listens on port 5433.", "Atlas", note=1)
    assert verdict(a, b, nli) == "contradiction"


def test_headings_that_name_two_environments_keep_claims_apart(side, nli):
    a, b = side(PORTS[0], "Atlas › Staging"), side(PORTS[1], "Atlas › Production")
    assert verdict(a, b, nli) is None


def test_a_rejected_alternative_neither_contradicts_nor_repeats_the_decision(side, nli):
    decision = side("Atlas uses Postgres", kind="decision")
    for text in ("Atlas uses MySQL", "Atlas uses Postgres"):
        assert verdict(decision, side(text, kind="rejected_alternative"), nli) is None


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        (("log", "log"), None),
        (("archive", "log"), None),
        (("copy", "note"), None),
        (("log", "note"), "contradiction"),
        (("archive", "note"), "contradiction"),
    ],
)
def test_history_can_contradict_only_a_current_note(side, nli, roles, expected):
    assert verdict(side(PORTS[0], role=roles[0]), side(PORTS[1], role=roles[1]), nli) == expected


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        (*PORTS, "port: 5432 and 5433"),
        ("Atlas keeps 3 replicas.", "Atlas keeps 5 replicas.", "replicas: 3 and 5"),
        ("The timeout is 30 s", "The timeout is 60 s", "duration: 30 s and 60 s"),
        ("Atlas uses MySQL", "Atlas uses Postgres", "MySQL and Postgres"),
        ("Atlas waits 1 hour.", "Atlas waits 60 min.", "the same value: 1 hour and 60 min"),
    ],
)
def test_the_reason_names_what_differs(side, nli, a, b, reason):
    [flag] = judge_pairs([(side(a), side(b))], nli)
    assert flag.reason == reason


def test_without_the_model_only_what_is_plain_is_flagged(side):
    assert verdict(*map(side, PORTS), None) == "contradiction"
    assert verdict(side("Atlas is public."), side("Atlas is not public."), None) == "contradiction"
    assert verdict(side("Atlas uses Postgres"), side("Atlas uses MySQL"), None) is None


def test_the_model_is_not_started_when_the_wording_settles_every_pair(side):
    broken = Nli("no/such-model")
    unrelated = side("Lunch is served in the yard."), side("The yard floods after heavy rain.")
    flags = judge_pairs([unrelated, tuple(map(side, PORTS))], broken)
    assert [flag and flag.kind for flag in flags] == [None, "contradiction"]
    assert judge_pairs([], broken) == []


def test_another_nli_model_is_judged_by_its_probabilities_alone(side):
    other = Nli(DEFAULT_NLI)
    other.name = "another/model"
    a, b = side("The Atlas migration is finished."), side("The Atlas migration has not started.")
    assert verdict(a, b, other) == "contradiction"
    other.close()


def test_the_conflicts_planted_in_the_example_vault_are_found(side, nli):
    sides = []
    for number, path in enumerate(sorted(EXAMPLES.rglob("*.md"))):
        note = parse_note(path.relative_to(EXAMPLES).as_posix(), path.read_text("utf-8"))
        for statement in filter(can_be_claim, note.statements):
            claim = describe(note, statement)
            sides.append(side(claim.text, claim.subject, claim.kind, note.role, number))
    near = [(a, b) for a, b in itertools.combinations(sides, 2) if a.vector @ b.vector > MIN_COSINE]
    flagged = [
        (f.kind, a.text) for (a, _), f in zip(near, judge_pairs(near, nli), strict=True) if f
    ]
    planted = [
        ("contradiction", "staging database"),
        ("contradiction", "owner of Foghorn"),
        ("contradiction", "passenger list"),
        ("contradiction", "Fridays"),
        ("duplicate", "22:00"),
    ]
    for kind, words in planted:
        assert any(kind == found and words in text for found, text in flagged), words
    assert len(flagged) <= len(planted) + 2, flagged
