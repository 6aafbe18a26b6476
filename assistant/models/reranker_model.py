"""The graph of a reranker: a cross-encoder of the BERT family."""

from pathlib import Path
from typing import Any

TOKEN_VECTORS = "tokens.npy"
# What each architecture calls its body, and the two layers of its classifier.
_LAYOUTS = {
    "bert": ("bert", ("bert.pooler.dense", "classifier")),
    "xlm-roberta": ("roberta", ("classifier.dense", "classifier.out_proj")),
}


def convert(weights_file: Path, config: dict[str, Any], target: Path) -> None:
    """Write a classifier that scores one pair: `ids`, `types` and `positions` in, a logit out."""
    import numpy as np

    from assistant.models.encoder_graph import Graph

    graph = Graph(weights_file, config)
    body, head = _LAYOUTS[config["model_type"]]
    words, types, positions = (
        graph.embed(indices, f"{body}.embeddings.{table}_embeddings")
        for indices, table in (("ids", "word"), ("types", "token_type"), ("positions", "position"))
    )
    x = graph.normalise(graph.op("Add", graph.op("Add", words, types), positions), f"{body}.embeddings")
    scale = graph.constant(np.float32((config["hidden_size"] // config["num_attention_heads"]) ** -0.5))
    for index in range(config["num_hidden_layers"]):
        layer = f"{body}.encoder.layer.{index}"
        # Only the first token reaches the classifier, so the last layer computes no other.
        asked = graph.first(x) if index == config["num_hidden_layers"] - 1 else x
        query = graph.by_head(graph.dense(asked, f"{layer}.attention.self.query"))
        key = graph.by_head(graph.dense(x, f"{layer}.attention.self.key"), (1, 2, 0))
        value = graph.by_head(graph.dense(x, f"{layer}.attention.self.value"))
        scores = graph.op("Mul", graph.op("MatMul", query, key), scale)
        x = graph.finish_layer(asked, graph.attend(scores, value), layer)
    logit = graph.dense(graph.op("Tanh", graph.dense(x, head[0])), head[1])
    graph.save(target, {"ids": 1, "types": 1, "positions": 1}, logit)


def convert_with_token_vectors(weights_file: Path, config: dict[str, Any], target: Path) -> None:
    """Beside the graph goes each token's direction from the middle of the vocabulary, in 8 bits."""
    import numpy as np
    from safetensors.numpy import load_file

    convert(weights_file, config, target)
    table = load_file(weights_file)["roberta.embeddings.word_embeddings.weight"]
    table -= table.mean(axis=0)
    table /= np.linalg.norm(table, axis=1, keepdims=True)
    table *= 127 / max(table.max(), -table.min())
    np.save(target.with_name(TOKEN_VECTORS), table.round(out=table).astype(np.int8))
