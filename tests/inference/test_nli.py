import os
import signal

import pytest

from heldtrue.inference.models import DEFAULT_NLI, ModelUnavailable
from heldtrue.inference.nli import LABELS, Question, load_nli

OPPOSED = ("The shop is open.", "The shop is closed.")


def chances_of(nli, pairs):
    return nli.examine([Question(*pair) for pair in pairs])[0]


def test_probabilities_come_in_the_order_of_the_labels(nli):
    found = chances_of(
        nli,
        [
            OPPOSED,
            ("A black dog runs in the park.", "An animal runs."),
            ("A man is cooking.", "A man is cooking pasta for his sister."),
        ],
    )
    assert [LABELS[best] for best in found.argmax(1)] == ["contradiction", "entailment", "neutral"]
    assert found.sum(1) == pytest.approx(1, abs=1e-3)


def test_no_pairs_start_no_process():
    nli = load_nli(DEFAULT_NLI)
    assert chances_of(nli, []).shape == (0, 3)
    assert nli.child.process is None


def test_line_breaks_surrogates_and_huge_texts_are_judged(nli):
    assert chances_of(nli, [("one\ntwo\ud800", "word " * 100_000), ("", "")]).shape == (2, 3)


def test_a_child_that_dies_is_reported_and_the_next_call_starts_another(nli):
    before = chances_of(nli, [OPPOSED])
    os.kill(nli.child.process.pid, signal.SIGKILL)
    with pytest.raises(ModelUnavailable, match="its process ended"):
        chances_of(nli, [OPPOSED])
    assert chances_of(nli, [OPPOSED]).tolist() == before.tolist()


def test_closing_ends_the_child(nli):
    chances_of(nli, [OPPOSED])
    child = nli.child.process
    nli.close()
    assert child.poll() is not None


def test_states_are_pooled_over_the_marked_words_and_over_the_rest(nli):
    marked = Question(*OPPOSED, (((12, 16),), ((12, 18),)))
    chances, states = nli.examine([marked, Question(*OPPOSED)])
    (inside, outside), (nothing, everything) = states.reshape(2, 2, -1)
    assert chances[0].tolist() == chances[1].tolist()
    assert not nothing.any()
    # One token in five is marked.
    assert (inside + 4 * outside) / 5 == pytest.approx(everything, abs=1e-4)
