"""The graph of an entailment model: a DeBERTa-v3 classifier."""

from pathlib import Path
from typing import Any

LABELS = ("entailment", "neutral", "contradiction")
LONGEST = 512


def inputs(ids: list[int]) -> dict[str, Any]:
    """`offsets` lists each distance between two of the tokens, and `pairs` says which of them two tokens have."""
    import numpy as np

    places = np.arange(len(ids), dtype=np.int64)
    return {
        "ids": np.array(ids, dtype=np.int64),
        "offsets": np.arange(LONGEST - len(ids), LONGEST + len(ids) - 1, dtype=np.int64),
        "pairs": places[:, None] - places + len(ids) - 1,
    }


def convert(weights_file: Path, config: dict[str, Any], target: Path, *, by_block: bool = False) -> None:
    """Write a classifier for one pair: `inputs` in, the probability of each of `LABELS` out."""
    import numpy as np

    from assistant.models.encoder_graph import BlockGraph, Graph

    graph = (BlockGraph if by_block else Graph)(weights_file, config)
    heads, width = config["num_attention_heads"], config["hidden_size"]
    relative = graph.weight("deberta.encoder.rel_embeddings.weight")
    relative -= relative.mean(-1, keepdims=True)
    relative /= np.sqrt(relative.var(-1, keepdims=True) + config["layer_norm_eps"])
    relative *= graph.weight("deberta.encoder.LayerNorm.weight")
    relative += graph.weight("deberta.encoder.LayerNorm.bias")
    buckets = graph.op("Gather", graph.constant(_buckets(config["position_buckets"])), "offsets")
    every_head = graph.constant([heads, 1, 1])
    forward = graph.op("Expand", "pairs", every_head)
    backward = graph.op("Expand", graph.op("Transpose", "pairs"), every_head)

    def against_distance(tokens: str, projection: str, pairs: str) -> str:
        # Distances do not depend on the text, so they are projected here, once.
        table = relative @ graph.weight(f"{projection}.weight").T + graph.weight(f"{projection}.bias")
        distances = graph.rows(table.reshape(len(table), heads, -1), buckets)
        scores = graph.op("MatMul", tokens, graph.op("Transpose", distances, perm=[1, 2, 0]))
        return graph.op("GatherElements", scores, pairs, axis=2)

    x = graph.normalise(graph.embed("ids", "deberta.embeddings.word_embeddings"), "deberta.embeddings")
    scale = graph.constant(np.float32((3 * width // heads) ** -0.5))
    for index in range(config["num_hidden_layers"]):
        layer = f"deberta.encoder.layer.{index}"
        names = [f"{layer}.attention.self.{part}_proj" for part in ("query", "key", "value")]
        query, key, value = (graph.by_head(graph.dense(x, name)) for name in names)
        scores = graph.op(
            "Sum",
            graph.op("MatMul", query, graph.op("Transpose", key, perm=[0, 2, 1])),
            against_distance(query, names[1], forward),
            graph.op("Transpose", against_distance(key, names[0], backward), perm=[0, 2, 1]),
        )
        attended = graph.attend(graph.op("Mul", scores, scale), value)
        if index == config["num_hidden_layers"] - 1:  # only the first token reaches the classifier
            x, attended = graph.first(x), graph.first(attended)
        x = graph.finish_layer(x, attended, layer)
    logits = graph.dense(graph.gelu(graph.dense(x, "pooler.dense")), "classifier")
    order = graph.constant([config["label2id"][label] for label in LABELS])
    chances = graph.op("Softmax", graph.op("Gather", logits, order, axis=1))
    graph.save(target, {"ids": 1, "offsets": 1, "pairs": 2}, chances)


def _buckets(count: int) -> Any:
    """For each distance, its row among the relative embeddings: exact when near, logarithmic when far."""
    import numpy as np

    distance, near = np.arange(1 - LONGEST, LONGEST), count // 2
    growth = np.log(np.maximum(np.abs(distance), near) / near) / np.log((LONGEST - 1) / near)
    far = np.sign(distance) * (np.ceil(growth * (near - 1)) + near)
    return np.clip(np.where(np.abs(distance) <= near, distance, far) + count, 0, 2 * count - 1).astype(
        np.int64
    )
