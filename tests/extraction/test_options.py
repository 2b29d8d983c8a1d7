import pytest

from heldtrue.extraction.candidates import describe
from heldtrue.extraction.options import outcome_of
from heldtrue.vault.parse import parse_note


def fates(text, *openings):
    note = parse_note("Queue.md", text)
    found = [next(s for s in note.statements if s.text.startswith(words)) for words in openings]
    return [outcome_of(note, statement) for statement in found]


@pytest.mark.parametrize(
    "opening", ["## Rejected options", "Ruled out:\n", "## 却下した案", "## Not doing"]
)
def test_a_line_under_rejected_options_never_reads_as_adopted(opening):
    note = parse_note("Queue.md", f"{opening}\n- We will use Kafka.")
    claim = describe(note, note.statements[-1])
    assert claim.kind == "rejected_alternative"
    assert claim.subject.endswith("(not chosen)")


@pytest.mark.parametrize(
    "verdict",
    [
        "## Decision\nOption 2.",
        "## Decision\nWe will use NATS rather than Kafka.",
        '## Decision Outcome\nChosen option: "NATS", because Kafka is heavy.',
        "**Chosen: NATS.** Kafka is heavy.",
        "Chosen: (2).",
        "We chose NATS over Kafka.",
    ],
)
def test_the_option_that_a_verdict_names_is_chosen_and_the_others_are_not(verdict):
    text = f"## Alternatives considered\n1. **Kafka** — big\n2. **NATS** — small\n\n{verdict}"
    assert fates(text, "Kafka", "NATS") == ["not chosen", "chosen"]


def test_an_option_may_mark_itself_as_chosen():
    text = "## Alternatives\n- Kafka is big.\n- NATS (chosen). One binary.\n  - Runs anywhere"
    assert fates(text, "Kafka", "One", "Runs") == ["not chosen", "chosen", "chosen"]


def test_each_decision_of_a_note_settles_its_own_options():
    text = (
        "## Queue\nOptions:\n1. Kafka\n2. NATS\n\nDecision: Option 2\n\n"
        "## Store\nOptions:\n1. Postgres\n2. Mongo\n\nDecision: Option 1\n"
    )
    outcomes = fates(text, "Kafka", "NATS", "Postgres", "Mongo")
    assert outcomes == ["not chosen", "chosen", "chosen", "not chosen"]


def test_the_pros_and_cons_after_a_decision_share_their_options_fate():
    text = (
        "## Considered options\n- Kafka\n- NATS\n## Decision outcome\nChosen option: NATS.\n"
        "## Pros and cons of the options\n### Kafka\n- ✅ Proven\n### NATS\n- ❌ Young\n"
    )
    assert fates(text, "✅ Proven", "❌ Young") == ["not chosen", "chosen"]


def test_options_whose_fate_is_unclear_read_as_neither_adopted_nor_rejected():
    text = "## Options\n- We will use hooks\n- Scans\n## Decision\nDo all of the above."
    note = parse_note("Queue.md", text)
    claim = describe(note, note.statements[0])
    assert (claim.kind, claim.subject) == ("fact", "Queue › Options (considered)")


def test_alternatives_with_no_verdict_lost_to_the_notes_own_design():
    assert fates("We use NATS.\n## Alternatives considered\n- Kafka", "Kafka") == ["not chosen"]


@pytest.mark.parametrize(
    "text",
    [
        "## Options\n- `--quiet` prints less",
        "## Option 1: Brew (recommended)\nRun it.\n## Option 2: Source\n`--quiet` prints less",
    ],
)
def test_flags_and_ways_to_do_a_thing_were_never_weighed(text):
    assert fates(text, "`--quiet`") == [None]
