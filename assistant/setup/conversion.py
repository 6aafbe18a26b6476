"""Writing Hugging Face's safetensors as a GGUF file, which every version of Ollama takes.

It knows the three architectures of the small models: llama, smollm3 and bert.
"""

import json
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  It teaches numpy bfloat16, in which the weights are stored.
import numpy as np
from gguf import GGMLQuantizationType as Precision
from safetensors import safe_open

_ARCHITECTURES = {name: architecture for architecture, name in gguf.MODEL_ARCH_NAMES.items()}
# llama.cpp's names for the rules by which each family splits a text before it looks up tokens.
_SPLITTERS = {"llama": "smollm", "smollm3": "smaug-bpe"}
_UNUSED = ("pooler.", "embeddings.position_ids")


def convert(weights: Path, target: Path, precision: str, on_progress: Callable[[int, int], None]) -> None:
    """`precision` is a GGUF type, such as Q4_0. One tensor is in memory at a time."""
    config, tokenizer = (
        json.loads((weights / name).read_bytes()) for name in ("config.json", "tokenizer.json")
    )
    family = config["model_type"]
    names = gguf.get_tensor_name_map(_ARCHITECTURES[family], config["num_hidden_layers"])
    with ExitStack() as stack:
        writer = stack.enter_context(closing(gguf.GGUFWriter(target, family)))
        _describe(writer, config, precision)
        (_describe_encoder if family == "bert" else _describe_decoder)(writer, config, tokenizer)
        tensors = []
        for file in sorted(weights.glob("*.safetensors")):
            shard = stack.enter_context(safe_open(file, "numpy"))
            for key in sorted(key for key in shard.keys() if not key.startswith(_UNUSED)):  # noqa: SIM118
                name, shape = names.get_name(key, (".weight", ".bias")), shard.get_slice(key).get_shape()
                if name is None:
                    raise ValueError(f"the tensor {key} is of an unknown kind")
                kind = _precision_of(name, shape, Precision[precision])
                size = int(np.prod(gguf.quant_shape_to_byte_shape(shape, kind)))
                writer.add_tensor_info(name, shape, np.dtype(np.float32), size, kind)
                tensors.append((shard, key, kind))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for done, (shard, key, kind) in enumerate(tensors):
            on_progress(done, len(tensors))
            tensor = _with_pairs_adjacent(key, shard.get_tensor(key), config)
            writer.write_tensor_data(gguf.quantize(tensor.astype(np.float32), kind))


def _precision_of(name: str, shape: list[int], usual: Precision) -> Precision:
    """The token table also chooses each next token, so it is kept finer."""
    if len(shape) == 1 or name.startswith(("position_embd", "token_types")):
        return Precision.F32
    return Precision.Q8_0 if name.startswith("token_embd") and usual == Precision.Q4_0 else usual


def _with_pairs_adjacent(key: str, tensor: np.ndarray, config: dict[str, Any]) -> np.ndarray:
    """Position rotates a head's rows in pairs. These weights pair row i with i + half; llama.cpp pairs neighbours."""
    if not key.endswith(("q_proj.weight", "k_proj.weight")):
        return tensor
    head = config["hidden_size"] // config["num_attention_heads"]
    within = np.arange(head).reshape(2, -1).T.ravel()
    return tensor[np.add.outer(np.arange(0, len(tensor), head), within).ravel()]


def _describe(writer: gguf.GGUFWriter, config: dict[str, Any], precision: str) -> None:
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{precision}"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])


def _describe_decoder(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    tokens, kinds = _vocabulary(tokenizer)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_SPLITTERS[config["model_type"]])
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _describe_encoder(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    writer.add_causal_attention(False)
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_pooling_type(gguf.PoolingType.MEAN)
    writer.add_bool("bert.normalize_embeddings", True)
    tokens, kinds = _vocabulary(tokenizer)
    writer.add_tokenizer_model("bert")
    writer.add_token_list(list(map(_word_piece, tokens, kinds)))
    writer.add_token_types(kinds)
    writer.add_token_type_count(config["type_vocab_size"])
    for role, token in {
        "cls": "CLS",
        "bos": "CLS",
        "seperator": "SEP",
        "eos": "SEP",
        "unknown": "UNK",
    }.items():
        writer.add_uint32(f"tokenizer.ggml.{role}_token_id", tokens.index(f"[{token}]"))


def _word_piece(token: str, kind: gguf.TokenType) -> str:
    """BERT marks the pieces that continue a word, and llama.cpp those that begin one."""
    if kind == gguf.TokenType.CONTROL:
        return token
    return token.removeprefix("##") if token.startswith("##") else f"▁{token}"


def _vocabulary(tokenizer: dict[str, Any]) -> tuple[list[str], list[gguf.TokenType]]:
    """The tokens in the order of their numbers, and the kind of each."""
    by_number = {n: (token, gguf.TokenType.NORMAL) for token, n in tokenizer["model"]["vocab"].items()}
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        by_number[added["id"]] = added["content"], kind
    entries = [by_number[n] for n in range(len(by_number))]
    return [token for token, _ in entries], [kind for _, kind in entries]
