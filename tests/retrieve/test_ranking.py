from urllib.parse import quote

import numpy as np
import pytest
from safetensors.numpy import save_file

from assistant.core.documents import Document, Passage
from assistant.core.events import ignore
from assistant.models.encoders import GRAPH, RERANKER
from assistant.retrieve.ranking import rerank


def passage(text, **fields):
    return Passage("http://a.test", "Title", text, position=1, **fields)


class Indifferent:
    def scores(self, question, texts):
        return [5.0] * len(texts)


def test_between_equals_the_newer_page_wins():
    old, new = passage("Then.", published="2019-01-01"), passage("Now.", published="2024-01-01")
    assert [item.passage for item in rerank(Indifferent(), "?", [old, new])] == [new, old]


def test_between_equals_a_page_s_opening_wins():
    later, opening = passage("Later."), Passage("http://a.test", "Title", "First.")
    assert rerank(Indifferent(), "?", [later, opening])[0].passage == opening


def test_between_equals_the_page_that_the_question_names_wins():
    other, named = (Passage(f"http://a.test/{title}", title, "Copies.") for title in ("rsync(1)", "scp(1)"))
    assert rerank(Indifferent(), "scp a folder", [other, named])[0].passage == named


def reference(weights, ids, types, layers, heads):
    """BERT as the paper gives it, in floating point."""

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    tables = {"word": ids, "token_type": types, "position": np.arange(len(ids))}
    x = norm(
        sum(weights[f"bert.embeddings.{n}_embeddings.weight"][i] for n, i in tables.items()),
        "bert.embeddings",
    )
    for layer in (f"bert.encoder.layer.{n}" for n in range(layers)):
        q, k, v = (
            np.split(dense(x, f"{layer}.attention.self.{n}"), heads, -1) for n in ("query", "key", "value")
        )
        focus = [np.exp(a @ b.T / a.shape[-1] ** 0.5) for a, b in zip(q, k, strict=True)]
        mixed = np.hstack([f / f.sum(-1, keepdims=True) @ c for f, c in zip(focus, v, strict=True)])
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = dense(x, f"{layer}.intermediate.dense")
        inner *= (1 + np.tanh(0.79788456 * (inner + 0.044715 * inner**3))) / 2
        x = norm(x + dense(inner, f"{layer}.output.dense"), f"{layer}.output")
    return dense(np.tanh(dense(x[0], "bert.pooler.dense")), "classifier")[0]


def test_the_converted_graph_computes_bert(tmp_path):
    import onnxruntime

    random, weights = np.random.default_rng(1), {}

    def add(name, *shape):
        weights[f"{name}.weight"] = random.normal(len(shape) == 1, 0.25, shape).astype(np.float32)
        weights[f"{name}.bias"] = random.normal(0, 0.1, shape[0]).astype(np.float32)

    for name in ("word", "token_type", "position"):
        add(f"bert.embeddings.{name}_embeddings", 16, 16)
    for layer in ("bert.encoder.layer.0", "bert.encoder.layer.1"):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            add(f"{layer}.attention.{name}", 16, 16)
        add(f"{layer}.intermediate.dense", 32, 16)
        add(f"{layer}.output.dense", 16, 32)
        add(f"{layer}.attention.output.LayerNorm", 16)
        add(f"{layer}.output.LayerNorm", 16)
    add("bert.embeddings.LayerNorm", 16)
    add("bert.pooler.dense", 16, 16)
    add("classifier", 1, 16)
    save_file(weights, tmp_path / "weights")
    config = {
        "model_type": "bert",
        "num_attention_heads": 2,
        "hidden_size": 16,
        "num_hidden_layers": 2,
        "layer_norm_eps": 1e-12,
    }
    RERANKER.convert(tmp_path / "weights", config, tmp_path / "graph")
    session = onnxruntime.InferenceSession(tmp_path / "graph")
    got, expected = [], []
    for _ in range(8):
        ids, types = random.integers(0, 16, 7), random.integers(0, 2, 7)
        got.append(session.run(None, {"ids": ids, "types": types, "positions": np.arange(7)})[0][0, 0])
        expected.append(reference(weights, ids, types, 2, 2))
    assert np.ptp(expected) > 0.5
    assert got == pytest.approx(expected, abs=0.08)


async def test_a_damaged_reranker_leaves_the_fused_ranking(world):
    RERANKER.folder().mkdir(parents=True)
    (RERANKER.folder() / GRAPH).write_text("rubbish")
    world.model.say("The Tarn Bridge opened in 1932.")
    assert (await world.ask("When did the Tarn Bridge open?")).grounded


async def test_a_file_that_the_question_names_comes_first(world, encoders):
    for name, text in (
        ("Mill Barn", "Keys are kept under the mat."),
        ("Rook Tower", "Ask the farmer to let you in with the keys."),
    ):
        world.services.library.keep(Document(f"file:///{quote(name)}.md", "Guests", text), "document")
    found = await world.services.search("Where are the keys kept at Rook Tower?", ignore, local=True)
    assert "farmer" in found[0].text
