"""A model of one tiny layer, as Hugging Face stores it."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import save_file

WIDTH = 64
CONFIG = {
    "model_type": "smollm3",
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 16,
    "num_key_value_heads": 16,
    "max_position_embeddings": 128,
    "rms_norm_eps": 1e-6,
    "rope_theta": 10000.0,
    "bos_token_id": 3,
    "eos_token_id": 3,
}
TOKENIZER = {
    "model": {"vocab": {"ab": 2, "a": 0, "b": 1}, "merges": [["a", "b"]]},
    "added_tokens": [{"id": 3, "content": "<|im_end|>", "special": True}],
}


def write_weights(folder):
    """Every value of a matrix is the number of its row."""
    folder.mkdir(exist_ok=True)
    rows = np.arange(WIDTH).repeat(WIDTH).reshape(WIDTH, WIDTH).astype(ml_dtypes.bfloat16)
    tensors = {f"model.layers.0.self_attn.{name}_proj.weight": rows for name in "qv"}
    tensors |= {"model.embed_tokens.weight": rows[:4], "model.norm.weight": rows[1]}
    save_file(tensors, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(CONFIG))
    (folder / "tokenizer.json").write_text(json.dumps(TOKENIZER))
    return folder
