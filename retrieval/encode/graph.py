"""Writes ONNX graphs whose linear layers run in 8 bits."""

from math import gcd
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike
from onnx import TensorProto, helper, numpy_helper

from retrieval.arrays import in_8_bits
from retrieval.records import Floats

FUSED = "com.microsoft"
_BLOCK = 32


class Graph:
    """A value is the name of a tensor. Anything else given as an input becomes a constant."""

    def __init__(self, precision: str) -> None:
        """One of float32, int8, which is quickest, and int8-blocks, which keeps each single token faithful."""
        self._precision = precision
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def op(self, kind: str, *inputs: ArrayLike, **attributes: Any) -> str:
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(self, kind: str, count: int, *inputs: ArrayLike, **attributes: Any) -> list[str]:
        outputs = [f"{kind}_{len(self._nodes)}_{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, list(map(self._value, inputs)), outputs, **attributes))
        return outputs

    def lookup(self, table: Floats, rows: str) -> str:
        return self.op("Cast", self.op("Gather", table.astype(np.float16), rows), to=TensorProto.FLOAT)

    def linear(
        self, x: str, *weights: Floats, spiky: bool = False, typical: Floats | None = None
    ) -> list[str]:
        """Multiplies `x` (1 x tokens x inputs) by each of `weights` (inputs x outputs).

        One 8-bit scale serves all of `x`, so a few huge values would leave the rest at zero. For such a
        `spiky` input, each token is scaled to one length and its channels are mixed by a Hadamard matrix,
        which the weights undo. Rounding the weights shifts all tokens alike by what they have in common,
        and pooling cannot average that away. Given a `typical` token, a bias cancels the shift.
        """
        if self._precision == "float32":
            return [self.op("MatMul", x, weight) for weight in weights]
        if self._precision == "int8-blocks":
            return [self._in_blocks(x, weight) for weight in weights]
        width = len(weights[0])
        if spiky:
            ones = np.ones(width, np.float32)
            x, shrink = self.ops("SimplifiedLayerNormalization", 2, x, ones, epsilon=1e-12)
            mixer = _hadamard(block := gcd(width, _BLOCK))
            mixed = self.op("MatMul", self.op("Reshape", x, [-1, block]), mixer)
            undoing = [(mixer @ w.reshape(-1, block, w.shape[1])).reshape(w.shape) for w in weights]
            products = self.linear(self.op("Reshape", mixed, [1, -1, width]), *undoing)
            return [self.op("Div", product, shrink) for product in products]
        codes, scale, zero = self.ops("DynamicQuantizeLinear", 3, x)
        products = []
        for weight in weights:
            rounded, step = in_8_bits(weight)
            bias = "" if typical is None else typical @ (weight - rounded * step)
            inputs = (codes, rounded, scale, step, zero, "", bias)
            products.append(self.op("MatMulIntegerToFloat", *inputs, domain=FUSED))
        return products

    def input(self, name: str, kind: DTypeLike, *shape: int | str) -> str:
        """A name in `shape` stands for a length that varies."""
        code = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, code, shape))
        return name

    def save(self, path: Path, output: str) -> None:
        """Weights go in a file beside `path`, which the runtime maps."""
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            self._inputs,
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 20), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=versions, ir_version=10)
        onnx.save(model, path, save_as_external_data=True, location=f"{path.stem}.weights")

    def _in_blocks(self, x: str, weight: Floats) -> str:
        """Each run of a token's channels has a scale of its own, and so has each run of weights."""
        inputs, outputs = weight.shape
        blocks = weight.T.reshape(outputs, -1, size := gcd(inputs, 128))
        steps = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        codes = (np.rint(blocks / steps) + 128).astype(np.uint8)
        layout = {"K": inputs, "N": outputs, "bits": 8, "block_size": size, "accuracy_level": 4}
        return self.op("MatMulNBits", x, codes, steps.ravel(), domain=FUSED, **layout)

    def _value(self, value: ArrayLike) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        name = f"constant_{len(self._constants)}"
        self._constants.append(
            numpy_helper.from_array(array.astype(np.float32) if array.dtype == float else array, name)
        )
        return name


def _hadamard(size: int) -> Floats:
    """Spreads each channel evenly over `size` of them, a power of two, and is its own inverse."""
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return (matrix / np.sqrt(size)).astype(np.float32)
