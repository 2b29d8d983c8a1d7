import numpy as np
import pytest

from heldtrue.search.gather import _nearest


@pytest.mark.parametrize("size", [0, 5, 200, 4801, 50_000])
@pytest.mark.parametrize("share_in_scope", [0, 0.001, 0.5, 1])
def test_the_nearest_rows_are_those_that_a_full_sort_gives(size, share_in_scope):
    chance = np.random.default_rng(size)
    distances = chance.binomial(384, 0.5, size).astype(np.uint16)
    mask = chance.random(size) < share_in_scope
    expected = [row for row in np.argsort(distances, kind="stable") if mask[row]][:150]
    assert _nearest(distances, mask, 150).tolist() == expected


def test_a_decision_leaves_the_index_of_whole_notes_alone_and_an_edit_does_not(bench):
    bench.sync({"Atlas.md": "Atlas must never be deployed on a Friday.\n"})
    bench.restart()
    meta = bench.data / "index" / "notes" / "meta.json"
    before = meta.read_bytes()
    bench.approve_all()
    assert meta.read_bytes() == before
    bench.sync({"Atlas.md": "Atlas must never be deployed on a Sunday.\n"})
    notes = bench.daemon.index.snapshot.notes
    assert (notes.num_docs, notes.doc_freq("text", "sunday")) == (1, 1)
