"""Turn a sentence-transformers model into int8 ONNX, and check it against the original.

This is the one module that imports torch, and only the converter's process imports it.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
from onnx import TensorProto
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model
from sentence_transformers import CrossEncoder, SentenceTransformer
from tokenizers import Tokenizer

from heldtrue.inference.embedder import Embedder
from heldtrue.inference.models import ModelUnavailable
from heldtrue.inference.nli import LABELS, Question, infer
from heldtrue.inference.runtime import Graph, Manifest, inputs

MAX_TOKENS = 128
MIN_COSINE = 0.95
MAX_MEAN_PROBABILITY_ERROR = 0.1
PLAIN_ATTENTION = {"attn_implementation": "eager"}
PROBES = [
    ("The staging database listens on port 5432.", "The staging database listens on port 5433."),
    ("Mara owns billing.", "Billing belongs to Mara."),
    ("We chose SQLite, because one file is easy to back up and needs no server.", "It rains."),
    ("Never deploy on a Friday", "Always deploy on a Friday"),
    ("The café in Zürich opens at 07:30 (see `hours.md`).", "A café opens in the morning."),
]

_VOCABULARY = ["Gather"]

Tensors = dict[str, Any]


def export_embedder(name: str, folder: Path) -> None:
    model = SentenceTransformer(name, device="cpu", model_kwargs=PLAIN_ATTENTION).float().eval()
    texts = [text for pair in PROBES for text in pair]
    documents = model.encode_document(texts, normalize_embeddings=True)
    queries = model.encode_query(texts, normalize_embeddings=True)

    def forward(tensors: Tensors) -> tuple[Any, ...]:
        features = model(tensors)
        vectors = torch.nn.functional.normalize(features["sentence_embedding"], dim=-1)
        # A model that projects its sentence vector may leave its token vectors wider.
        return vectors, features["token_embeddings"][..., : documents.shape[1]]

    manifest = Manifest(
        dimensions=documents.shape[1],
        query_prompt=_prompt(model, "query"),
        document_prompt=_prompt(model, "document", "passage", "corpus"),
    )
    full = _write(model, forward, ["vector", "tokens"], manifest, folder)
    _fuse(full, model.transformers_model.config)
    # Some models, such as MPNet, cannot bear int8 products, and run slower without them.
    for only in (None, _VOCABULARY):
        _shrink(full, only)
        embedder = Embedder(name, Graph(folder))
        ours = [embedding.vector for embedding in embedder.embed(texts)]
        found = np.array([*ours, *(embedder.embed_query(text).vector for text in texts)])
        cosines = (found * np.vstack([documents, queries])).sum(1) / np.linalg.norm(found, axis=1)
        if cosines.min() >= MIN_COSINE:
            full.unlink()
            return
    raise ModelUnavailable(f"converted, it differs from the original (cosine {cosines.min():.2f})")


def export_nli(name: str, folder: Path) -> None:
    model = CrossEncoder(name, device="cpu", model_kwargs=PLAIN_ATTENTION).float().eval()
    labels = {label.lower(): index for index, label in model.model.config.id2label.items()}
    if set(labels) != set(LABELS):
        raise ModelUnavailable(f"it is no NLI model: its labels are not {', '.join(LABELS)}")
    order = [labels[label] for label in LABELS]
    expected = model.predict(PROBES, apply_softmax=True)[:, order]

    def forward(tensors: Tensors) -> tuple[Any, ...]:
        output = model.model(**tensors, output_hidden_states=True)
        # The last layers keep little but the verdict; those before still tell what a word does.
        tokens = output.hidden_states[model.model.config.num_hidden_layers * 5 // 6]
        return output.logits[:, order].softmax(-1), tokens

    manifest = Manifest(dimensions=len(LABELS))
    full = _write(model, forward, ["probabilities", "tokens"], manifest, folder)
    # Int8 products change one DeBERTa verdict in 25, so only the vocabulary's table is shrunk.
    _shrink(full, _VOCABULARY)
    full.unlink()

    error = np.abs(infer(Graph(folder), [Question(*pair) for pair in PROBES])[0] - expected).mean()
    if not error <= MAX_MEAN_PROBABILITY_ERROR:
        raise ModelUnavailable(f"as int8 it differs from the original (mean error {error:.2f})")


def _prompt(model: Any, *names: str) -> str:
    chosen = next((name for name in names if name in model.prompts), model.default_prompt_name)
    return model.prompts.get(chosen) or ""


def _write(
    model: Any,
    forward: Callable[[Tensors], tuple[Any, ...]],
    outputs: list[str],
    manifest: Manifest,
    folder: Path,
) -> Path:
    tokenizer = Tokenizer.from_str(model.tokenizer.backend_tokenizer.to_str())
    tokenizer.no_padding()
    tokenizer.enable_truncation(min(MAX_TOKENS, model.max_seq_length))
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    (folder / "model.json").write_bytes(msgspec.json.encode(manifest))

    example = inputs(tokenizer.encode(PROBES[0][0]))
    names = [name for name in example if name in model.tokenizer.model_input_names]
    traced = torch.nn.ModuleList([model]).eval()
    traced.forward = lambda *tensors: forward(dict(zip(names, tensors, strict=True)))
    full = folder / "float.onnx"
    torch.onnx.export(
        traced,
        tuple(torch.from_numpy(example[name]) for name in names),
        str(full),
        input_names=names,
        output_names=outputs,
        dynamic_axes={name: {1: "length"} for name in [*names, "tokens"]},
        opset_version=17,
        dynamo=False,
    )
    return full


def _shrink(full: Path, only: list[str] | None) -> None:
    full.with_name("model.onnx.data").unlink(missing_ok=True)  # it would be appended to
    quantize_dynamic(
        full,
        full.with_name("model.onnx"),
        op_types_to_quantize=only,
        per_channel=True,
        weight_type=QuantType.QInt8,
        # Full-range weights overflow on x86 processors without VNNI.
        reduce_range=True,
        # Weights in a file of their own are mapped, so unused vocabulary takes no memory.
        use_external_data_format=True,
        extra_options={"DefaultTensorType": TensorProto.FLOAT},  # not inferred past a fused step
    )


def _fuse(file: Path, config: Any) -> None:
    """Make one step of each attention layer, where the graph has a shape that is known."""
    options = FusionOptions("bert")
    options.enable_skip_layer_norm = options.enable_bias_skip_layer_norm = False  # it is slower
    options.enable_gelu_approximation = True
    sizes = config.num_attention_heads, config.hidden_size
    optimize_model(str(file), "bert", *sizes, options, opt_level=0).save_model_to_file(str(file))
