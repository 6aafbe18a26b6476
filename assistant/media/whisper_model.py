"""Converts OpenAI's Whisper weights for CTranslate2, whose own converter needs torch."""

import json
from pathlib import Path
from typing import Any


def convert(weights: Path, config: dict[str, Any], target: Path) -> None:
    """Writes `target` in 8 bits, with its vocabulary and settings beside it."""
    from ctranslate2.specs import WhisperSpec
    from safetensors.numpy import load_file

    tensors = {name.removeprefix("model."): tensor for name, tensor in load_file(weights).items()}
    sizes = (f"{part}_{size}" for part in ("encoder", "decoder") for size in ("layers", "attention_heads"))
    spec = WhisperSpec(*(config[size] for size in sizes))
    _Filler(tensors).fill(spec)
    vocabulary = _vocabulary(weights.with_name("tokenizer.json"), config["vocab_size"])
    spec.register_vocabulary(vocabulary)
    spec.config.suppress_ids = config["suppress_tokens"]
    spec.config.suppress_ids_begin = config["begin_suppress_tokens"]
    languages = vocabulary.index("<|startoftranscript|>") + 1, vocabulary.index("<|translate|>")
    spec.config.lang_ids = list(range(*languages))
    # The later layers attend to the moment at which a word is said.
    layers, heads = config["decoder_layers"], config["decoder_attention_heads"]
    spec.config.alignment_heads = [(at, head) for at in range(layers // 2, layers) for head in range(heads)]
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(target.parent))


def _vocabulary(file: Path, size: int) -> list[str]:
    tokenizer = json.loads(file.read_text("utf-8"))
    numbers = tokenizer["model"]["vocab"] | {t["content"]: t["id"] for t in tokenizer["added_tokens"]}
    tokens = sorted(numbers, key=numbers.get)
    return tokens + [f"<|{step * 0.02:.2f}|>" for step in range(size - len(tokens))]


class _Filler:
    def __init__(self, tensors: dict[str, Any]) -> None:
        self._tensors = tensors

    def fill(self, spec: Any) -> None:
        encoder, decoder = spec.encoder, spec.decoder
        self._linear(encoder.conv1, "encoder.conv1")
        self._linear(encoder.conv2, "encoder.conv2")
        decoder.embeddings.weight = decoder.projection.weight = self._tensors["decoder.embed_tokens.weight"]
        for name, part in (("encoder", encoder), ("decoder", decoder)):
            part.position_encodings.encodings = self._tensors[f"{name}.embed_positions.weight"]
            self._norm(part.layer_norm, f"{name}.layer_norm")
            for number, layer in enumerate(part.layer):
                at = f"{name}.layers.{number}"
                self._attention(layer.self_attention, f"{at}.self_attn", "qkv")
                if part is decoder:
                    self._attention(layer.attention, f"{at}.encoder_attn", "q", "kv")
                self._norm(layer.ffn.layer_norm, f"{at}.final_layer_norm")
                self._linear(layer.ffn.linear_0, f"{at}.fc1")
                self._linear(layer.ffn.linear_1, f"{at}.fc2")

    def _attention(self, spec: Any, name: str, *groups: str) -> None:
        """Each group names the projections that CTranslate2 keeps as one matrix."""
        for linear, group in zip(spec.linear, groups, strict=False):
            self._linear(linear, *(f"{name}.{letter}_proj" for letter in group))
        self._linear(spec.linear[-1], f"{name}.out_proj")
        self._norm(spec.layer_norm, f"{name}_layer_norm")

    def _linear(self, spec: Any, *names: str) -> None:
        """The keys' projection has no bias."""
        import numpy

        weights = [self._tensors[f"{name}.weight"] for name in names]
        spec.weight = numpy.concatenate(weights)
        zeros = numpy.zeros(len(weights[0]), weights[0].dtype)
        spec.bias = numpy.concatenate([self._tensors.get(f"{name}.bias", zeros) for name in names])

    def _norm(self, spec: Any, name: str) -> None:
        spec.gamma, spec.beta = self._tensors[f"{name}.weight"], self._tensors[f"{name}.bias"]
