"""Conversion, on a model small enough to convert in each test."""

import string

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from transformers import BertConfig, BertForSequenceClassification, BertTokenizerFast

from heldtrue.inference import export
from heldtrue.inference.embedder import Embedder
from heldtrue.inference.models import ModelUnavailable
from heldtrue.inference.nli import Question, infer
from heldtrue.inference.runtime import Graph

# Tracing warns freely; the comparison with the original is what tells whether it went wrong.
pytestmark = pytest.mark.filterwarnings("ignore")

VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"] + [
    prefix + letter for prefix in ("", "##") for letter in string.ascii_lowercase
]
NLI_LABELS = ["ENTAILMENT", "NEUTRAL", "CONTRADICTION"]


def saved_model(folder, labels=NLI_LABELS, seed=0, favourite=0):
    """A random model that answers `labels[favourite]` to every pair."""
    torch.manual_seed(seed)
    config = BertConfig(
        vocab_size=len(VOCABULARY),
        hidden_size=32,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=32,
        id2label=dict(enumerate(labels)),
    )
    model = BertForSequenceClassification(config)
    model.classifier.bias.data[favourite] = 5
    model.save_pretrained(folder)
    BertTokenizerFast(vocab={word: n for n, word in enumerate(VOCABULARY)}).save_pretrained(folder)
    return str(folder)


def test_a_converted_embedder_agrees_with_the_original_at_any_length(tmp_path):
    name = saved_model(tmp_path / "original")
    export.export_embedder(name, tmp_path)
    embedder, original = Embedder(name, Graph(tmp_path)), SentenceTransformer(name, device="cpu")
    for text in ("hi", "the night ferry waits for the last train from the city"):
        expected = original.encode(text, normalize_embeddings=True)
        assert embedder.embed_query(text).vector @ expected > 0.99


def test_a_converted_nli_model_answers_in_our_order_of_labels(tmp_path):
    export.export_nli(saved_model(tmp_path / "original", favourite=2), tmp_path)
    assert np.argmax(infer(Graph(tmp_path), [Question("a", "b")])[0]) == 0


def test_a_classifier_with_other_labels_is_refused(tmp_path):
    with pytest.raises(ModelUnavailable, match="it is no NLI model"):
        export.export_nli(saved_model(tmp_path / "original", ["good", "bad"]), tmp_path)


@pytest.mark.parametrize("convert", [export.export_embedder, export.export_nli])
def test_a_conversion_that_differs_from_the_original_is_refused(tmp_path, monkeypatch, convert):
    other = tmp_path / "other"
    convert(saved_model(other, seed=1, favourite=1), other)
    monkeypatch.setattr(export, "Graph", lambda _: Graph(other))
    with pytest.raises(ModelUnavailable, match="differs from the original"):
        convert(saved_model(tmp_path / "original"), tmp_path)


def test_a_model_that_int8_products_spoil_is_kept_without_them(tmp_path):
    name = saved_model(tmp_path / "original")
    model = BertForSequenceClassification.from_pretrained(name)
    layer = model.bert.encoder.layer[0]
    # One huge activation that nothing reads leaves no int8 steps for those that matter.
    layer.intermediate.dense.bias.data[0] = 1e6
    layer.output.dense.weight.data *= 1000
    layer.output.dense.weight.data[:, 0] = 0
    model.save_pretrained(name)
    export.export_embedder(name, tmp_path)
    assert b"MatMulInteger" not in (tmp_path / "model.onnx").read_bytes()
    expected = SentenceTransformer(name, device="cpu").encode("ferry", normalize_embeddings=True)
    assert Embedder(name, Graph(tmp_path)).embed_query("ferry").vector @ expected > 0.99
