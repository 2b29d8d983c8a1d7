import numpy as np
import pytest

from heldtrue.inference.embedder import MAX_TOKENS, SCALE


def test_a_rewording_is_nearer_than_another_topic(embedder):
    texts = ["Mara owns billing.", "Billing belongs to Mara.", "The ferry leaves at nine."]
    first, reworded, other = (e.vector / SCALE for e in embedder.embed(texts))
    assert np.linalg.norm(first) == pytest.approx(1, abs=0.02)
    assert first @ reworded > 0.7
    assert first @ other < 0.3


def test_a_vector_does_not_depend_on_what_it_is_embedded_with(embedder):
    [alone] = embedder.embed(["Backups run nightly."])
    _, among = embedder.embed(["A much longer sentence. " * 9, "Backups run nightly."])
    assert np.array_equal(alone.vector, among.vector)
    assert np.array_equal(alone.tokens, among.tokens)


def test_a_query_names_the_span_of_each_content_token(embedder):
    query = "Which port, please?"
    found = embedder.embed_query(query)
    assert [query[start:end] for start, end in found.spans] == ["Which", "port", "please"]
    assert found.tokens.shape == (3, embedder.dimensions)


@pytest.mark.parametrize(
    "text", ["", "🔥", "a\ud800b", "word " * 100_000], ids=["empty", "emoji", "surrogate", "huge"]
)
def test_any_text_gives_a_unit_vector_and_bounded_tokens(embedder, text):
    assert np.linalg.norm(embedder.embed_query(text).vector) == pytest.approx(1, abs=1e-3)
    assert len(embedder.embed([text])[0].tokens) <= MAX_TOKENS


def test_the_child_process_gives_the_same_bits(embedder):
    texts = ["Backups run nightly.", "", "a\ud800b", "晚饭吃什么\n", "word " * 100_000]
    assert embedder.embed_apart(texts) == [made.packed() for made in embedder.embed(texts)]
    embedder.child.close()


def test_stop_words_keep_no_token_but_pieces_of_other_words_do(embedder):
    plain, in_pieces = embedder.embed(["It is the ferry", "amqp"])
    assert len(plain.tokens) == 1
    assert len(in_pieces.tokens) == len(embedder.embed_query("amqp").spans) > 1
