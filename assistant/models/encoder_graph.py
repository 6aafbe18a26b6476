"""Writes a transformer's safetensors weights as an 8-bit ONNX graph, with no torch.

The makers' own ONNX files would replace this, but not every mirror of the hub has them, so they could not be tested.
The libraries that export a model need torch.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

_BLOCK = 128


class Graph:
    """Each method adds nodes and returns the name of their result. The graph takes one unpadded sequence."""

    def __init__(self, weights_file: Path, config: dict[str, Any]) -> None:
        self._weights = load_file(weights_file)
        self._epsilon = config["layer_norm_eps"]
        self._heads, self._width = config["num_attention_heads"], config["hidden_size"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def weight(self, name: str) -> Any:
        return self._weights[name].astype(np.float32)

    def constant(self, value: Any) -> str:
        self._constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self._constants)}"))
        return self._constants[-1].name

    def op(self, kind: str, *inputs: str, domain: str = "", **attributes: Any) -> str:
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [output], domain=domain, **attributes))
        return output

    def rows(self, table: Any, indices: str, axis: int = 0) -> str:
        picked = self.op("Gather", self.constant(table.astype(np.float16)), indices, axis=axis)
        return self.op("Cast", picked, to=TensorProto.FLOAT)

    def embed(self, indices: str, name: str) -> str:
        return self.rows(self._weights[f"{name}.weight"], indices)

    def first(self, x: str) -> str:
        return self.op("Gather", x, self.constant([0]))

    def dense(self, x: str, name: str) -> str:
        matrix = self.weight(f"{name}.weight").T
        # Seven bits: with eight, the 16-bit sums of processors without VNNI overflow.
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / 63
        packed = [np.round(matrix / scale).astype(np.int8), scale.astype(np.float32)]
        inputs = [*map(self.constant, packed), "", self.constant(self.weight(f"{name}.bias"))]
        return self.op("DynamicQuantizeMatMul", x, *inputs, domain="com.microsoft")

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain="com.microsoft")

    def normalise(self, x: str, name: str) -> str:
        gain, bias = (self.constant(self.weight(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        return self.op("LayerNormalization", x, gain, bias, epsilon=self._epsilon)

    def by_head(self, x: str, order: tuple[int, int, int] = (1, 0, 2)) -> str:
        shape = self.constant([-1, self._heads, self._width // self._heads])
        return self.op("Transpose", self.op("Reshape", x, shape), perm=order)

    def attend(self, scores: str, values: str) -> str:
        mixed = self.op("Transpose", self.op("MatMul", self.op("Softmax", scores), values), perm=[1, 0, 2])
        return self.op("Reshape", mixed, self.constant([-1, self._width]))

    def finish_layer(self, x: str, attended: str, layer: str) -> str:
        attended = self.dense(attended, f"{layer}.attention.output.dense")
        x = self.normalise(self.op("Add", attended, x), f"{layer}.attention.output")
        inner = self.gelu(self.dense(x, f"{layer}.intermediate.dense"))
        return self.normalise(
            self.op("Add", self.dense(inner, f"{layer}.output.dense"), x), f"{layer}.output"
        )

    def save(self, target: Path, inputs: dict[str, int], output: str) -> None:
        """`inputs` gives each input's rank. The weights get a file of their own, which is mapped, not read."""
        given = [
            helper.make_tensor_value_info(n, TensorProto.INT64, [None] * rank) for n, rank in inputs.items()
        ]
        result = helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, None])
        graph = helper.make_graph(self._nodes, "encoder", given, [result], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=9)
        onnx.save(model, str(target), save_as_external_data=True, location=f"{target.name}.weights")


class BlockGraph(Graph):
    """Rounds each block of a token's values by itself: half as slow again, and true to the original.

    A base-sized DeBERTa has a few huge values, and with one scale for all of them its logits are off by 1.6 on average.
    """

    def dense(self, x: str, name: str) -> str:
        matrix = self.weight(f"{name}.weight")
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, _BLOCK)
        scale = np.maximum(np.abs(blocks).max(axis=-1, keepdims=True), 1e-8) / 127
        packed = [(np.round(blocks / scale) + 128).astype(np.uint8), scale.ravel().astype(np.float32)]
        form = {"K": columns, "N": rows, "bits": 8, "block_size": _BLOCK, "accuracy_level": 4}
        product = self.op("MatMulNBits", x, *map(self.constant, packed), domain="com.microsoft", **form)
        return self.op("Add", product, self.constant(self.weight(f"{name}.bias")))
