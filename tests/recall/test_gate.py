import shutil
from dataclasses import replace

import msgspec
import pytest

from harness import EXAMPLE_VAULT, Bench
from heldtrue.ledger.scope import Scope
from heldtrue.ledger.serving import servable
from heldtrue.ledger.turns import Sent
from heldtrue.recall.fence import Fence
from heldtrue.recall.gate import matches
from heldtrue.recall.proposals import Proposal, propose
from heldtrue.recall.selection import choose

PORT = "Which port does the staging database listen on?"
NOTES = {
    "Atlas.md": "# Atlas\n\nThe staging database listens on port 5433.\n\n"
    "The staging website must be rebuilt every Sunday night.\n",
    "Payments.md": "# Payments\n\nNever retry a payment request without an idempotency key.\n\n"
    "Refunds must always be approved by the finance team.\n\n"
    "We decided in ATL-77 to keep invoices for seven years.\n",
    "Conventions.md": "Commit messages must be written in the imperative mood.\n",
    "发布.md": "我们决定只在周二部署服务，因为周末没有人值班。\n",
}
ANSWERED = [
    (PORT, "5433"),
    ("staging db port", "5433"),
    ("add a retry around the payment request", "idempotency"),
    ("write the commit message for this change", "imperative"),
    ('who approves "refunds"? 💸 see https://example.com/a:b --force', "finance"),
    ("ATL-77", "seven years"),
    ("部署", "周二"),
    ("什么时候可以部署服务？", "周二"),
]
UNRELATED = [
    "ok, go on",
    "thanks!",
    "who is the president of France?",
    "how do I reverse a linked list in java?",
    "好的，继续",
    "法国的总统是谁？",
    "???",
]


def approved(folder, notes, **settings):
    bench = Bench(folder, **settings)
    bench.sync(notes)
    bench.approve_all()
    return bench


def filler(count):
    things = ("kettle", "ladder", "violin", "parcel", "garden", "window", "bicycle")
    return "".join(f"The {things[n % 7]} was moved to shelf {n} by then. " for n in range(count))


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    bench = approved(tmp_path_factory.mktemp("gate"), NOTES)
    yield bench
    bench.close()


@pytest.fixture(params=["with the model", "by keyword alone"])
def either(request, work, monkeypatch):
    if request.param == "by keyword alone":
        monkeypatch.setattr(work.daemon.index, "embedder", None)
    return work


@pytest.mark.parametrize(("prompt", "expected"), ANSWERED)
def test_a_prompt_gets_the_claim_that_bears_on_it_first(either, prompt, expected):
    assert expected in either.recall(prompt).claims[0].text


@pytest.mark.parametrize("prompt", UNRELATED)
def test_an_unrelated_prompt_gets_nothing(either, prompt):
    assert either.recall(prompt).context == ""


def test_a_shared_word_in_another_sense_does_not_open_the_gate(work):
    assert work.recall("what is a good port wine to serve with blue cheese?").context == ""


def test_spare_budget_is_not_spent_on_unrelated_claims(either):
    assert {claim.evidence[0].path for claim in either.recall(PORT).claims} == {"Atlas.md"}


@pytest.mark.parametrize(("before", "after"), [(8, 0), (4000, 0), (0, 4000), (2000, 2000), (6, 6)])
def test_the_one_relevant_sentence_of_a_long_prompt_counts(either, before, after):
    assert "5433" in either.recall(f"{filler(before)}{PORT} {filler(after)}").context


def test_the_end_of_a_prompt_without_punctuation_counts(work):
    prompt = filler(500).replace(".", "") + "so which port does the staging database listen on"
    assert "5433" in work.recall(prompt).context


def test_a_long_unrelated_prompt_gets_nothing(either):
    assert either.recall(filler(4000)).context == ""


def test_a_long_prompt_costs_only_a_few_short_embeddings(work, monkeypatch):
    embedder, embedded = work.daemon.index.embedder, []
    work.recall(PORT)
    embed = embedder.embed_query
    monkeypatch.setattr(embedder, "embed_query", lambda text: embedded.append(text) or embed(text))
    for prompt in (filler(4000), "staging " * 25_000, "x" * 200_000, "port\n" * 40_000):
        embedded.clear()
        work.recall(prompt)
        assert len("".join(embedded)) < 1000


def test_a_vault_of_one_note_opens_and_shuts_the_gate(bench):
    bench.sync({"Atlas.md": "The staging database listens on port 5433.\n"})
    bench.approve_all()
    assert bench.recall(PORT).claims
    assert not any(bench.recall(prompt).context for prompt in UNRELATED)


def test_a_chance_does_not_depend_on_what_is_approved(bench):
    shutil.copytree(EXAMPLE_VAULT, bench.vault, dirs_exist_ok=True)
    bench.sync(NOTES)

    def chances():
        found = bench.recall(PORT, bench.reviewer, explain=True).explanation
        return {considered.key: considered.chance for considered in found[:8]}

    before = chances()
    bench.approve_all()
    assert chances() == before
    assert not any(bench.recall(prompt).context for prompt in UNRELATED)


def test_a_loosely_related_claim_does_not_stand_in_for_an_unapproved_answer(bench):
    bench.sync(NOTES)
    bench.decide("rebuilt", "approve")
    bench.settle()
    answer = bench.recall(PORT)
    assert (answer.context, answer.waiting) == ("", 1)
    assert bench.recall("When must the staging website be rebuilt?").claims


def test_a_crowd_of_candidates_does_not_hide_an_approved_claim(bench):
    crowd = "".join(f"The staging database listens on port {n}.\n\n" for n in range(6000, 6200))
    bench.sync({"Atlas.md": NOTES["Atlas.md"]})
    bench.approve_all()
    bench.sync({"Ports.md": crowd})
    assert "5433" in bench.recall(PORT).context


def test_near_duplicates_are_said_once_but_a_number_or_a_negation_is_never_hidden(bench):
    wordings = [
        "Failed uploads must be retried 3 times by the worker.",
        "A failed upload must be retried 3 times by the worker!",
        "Failed uploads must be retried 5 times by the worker.",
        "Failed uploads must not be retried 3 times by the worker.",
        "Failed uploads mustn't be retried 3 times by the worker.",
    ]
    bench.sync({f"Uploads {n}.md": f"{wording}\n" for n, wording in enumerate(wordings)})
    bench.approve_all()
    said = {claim.text for claim in bench.recall("how often are failed uploads retried?").claims}
    assert len(said.intersection(wordings[:2])) == 1
    assert said.issuperset(wordings[2:])


def test_a_note_and_a_subject_are_named_once_for_all_their_claims(bench):
    rules = "Exports must be encrypted.\n\nExports must never contain card numbers.\n"
    bench.sync({"Billing.md": f"# Billing\n\n## Nightly job\n\n{rules}"})
    bench.approve_all()
    answer = bench.recall("what rules must the nightly billing exports follow?")
    assert len(answer.claims) == 2
    assert [answer.context.count(part) for part in ("Billing", "Nightly job")] == [1, 1]


def test_explain_shows_each_signal_and_why_a_claim_was_held_back(work):
    served, *others = work.recall(PORT, explain=True).explanation
    assert (served.held_back, served.claim) == ("", work.claim("5433").id)
    assert {"words", "meaning", "tokens", "worth", "notes_bear_on_prompt"} <= set(served.signals)
    assert others[-1].held_back == "far behind the best match"
    shut = work.recall("who is the president of France?", explain=True).explanation
    assert {c.held_back for c in shut} == {"the notes do not seem to bear on the prompt"}


def test_the_gate_holds_with_a_model_whose_cosines_run_high(tmp_path):
    bench = approved(tmp_path, NOTES, embedding_model="intfloat/e5-small-v2")
    try:
        assert all(expected in bench.recall(prompt).context for prompt, expected in ANSWERED)
        assert not any(bench.recall(prompt).context for prompt in UNRELATED)
    finally:
        bench.close()


def test_what_only_pads_a_claim_that_the_conversation_has_is_not_sent(bench):
    bench.sync(NOTES)
    bench.approve_all()
    index, scope = bench.daemon.index, Scope(((bench.vault_id, ""),))
    found = [
        replace(match, leads="5433" in match.unit.text, held_back="")
        for match in matches(
            index, index.snapshot, index.snapshot.region(scope), PORT, explain=True
        )
        if match.unit.claim
    ]
    with bench.ledger.read() as session:
        served = servable(session, scope, {m.unit.claim for m in found})
    first, again = Fence(2000), Fence(2000)
    choose(found, served, {}, first)
    choose(found, served, {bench.claim("5433").id: Sent(1, disputed=False)}, again)
    assert len(first.claims) > 1
    assert again.claims == []


def test_an_unreviewed_proposal_that_fits_better_silences_no_approved_claim(bench):
    bench.sync(NOTES)
    bench.approve_all()
    prompt = "add a retry around the payment request in the checkout worker, see PAY-412"
    before = bench.recall(prompt).context
    said = "Always add a retry around the payment request in the checkout worker (PAY-412)."
    fields = {"text": said, "basis": "unverified", "evidence": "user", "quote": said}
    propose(bench.memory, bench.agent, msgspec.convert(fields, Proposal))
    bench.settle()
    after = bench.recall(prompt)
    assert "idempotency" in before
    assert "idempotency" in after.context
    assert after.waiting == 1
