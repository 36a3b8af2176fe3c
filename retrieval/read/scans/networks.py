"""Loads the two models in RapidOCR's wheel, and refits the one that reads lines to run faster."""

from importlib.resources import files
from math import prod
from typing import TYPE_CHECKING

import cv2
import onnx
from onnx import helper, numpy_helper

from retrieval.arrays import in_8_bits
from retrieval.inference import session
from retrieval.records import Floats

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_FUSED = "com.microsoft"
_LARGE = 70_000
"""Weights. A smaller layer gains less from 8 bits than the conversions cost."""


def detector(threads: int) -> "InferenceSession":
    return session(_published("det"), threads)


def recogniser() -> "InferenceSession":
    """Takes lines of any height that 16 divides, and runs its large layers in 8 bits."""
    model = onnx.load_from_string(_published("rec"))
    _free_height(model.graph)
    _quantise(model.graph)
    model.opset_import.append(helper.make_opsetid(_FUSED, 1))
    return session(model.SerializeToString(), 1)


def run(network: "InferenceSession", image: cv2.typing.MatLike) -> Floats:
    return network.run(None, {"x": cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5, 127.5, 127.5))})[0]


def _published(part: str) -> bytes:
    return (files("rapidocr") / "models" / f"PP-OCRv6_{part}_small.onnx").read_bytes()


def _free_height(graph: onnx.GraphProto) -> None:
    """The export averages three rows of features, which is what 48 pixels leave. This averages all there are."""
    graph.input[0].type.tensor_type.shape.dim[2].dim_param = "height"
    del graph.value_info[:]
    ((place, pool),) = ((at, node) for at, node in enumerate(graph.node) if node.op_type == "AveragePool")
    rows = helper.make_node("ReduceMean", pool.input, ["row"], axes=[2])
    pool.CopyFrom(helper.make_node("AveragePool", ["row"], pool.output, kernel_shape=[1, 2], strides=[1, 2]))
    graph.node.insert(place, rows)


def _quantise(graph: onnx.GraphProto) -> None:
    """Each large layer is a product, and then an Add of its bias. One 8-bit product takes the place of both."""
    constants = {tensor.name: tensor for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    published = iter(graph.node)
    for node in published:
        if node.op_type in ("Conv", "MatMul") and _is_large(constants.get(node.input[1])):
            add = next(published)
            weight, bias = (numpy_helper.to_array(constants.pop(one.input[1])) for one in (node, add))
            codes, step = in_8_bits(weight.squeeze((2, 3)).T if node.op_type == "Conv" else weight)
            names = [f"{node.input[1]} {part}" for part in ("codes", "step", "bias")]
            for name, array in zip(names, (codes, step, bias.ravel()), strict=True):
                constants[name] = numpy_helper.from_array(array, name)
            nodes += _product(node.input[0], add.output[0], names, planes=node.op_type == "Conv")
        else:
            nodes.append(node)
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, list(constants.values())))


def _is_large(weight: onnx.TensorProto | None) -> bool:
    return weight is not None and prod(weight.dims) >= _LARGE


def _product(x: str, y: str, constants: list[str], planes: bool) -> list[onnx.NodeProto]:
    """A picture in `planes` has its channels moved last and back. The runtime drops the moves that cancel."""
    codes, step, bias = constants
    source, result = (f"{codes} in", f"{codes} out") if planes else (x, y)
    product = helper.make_node(
        "DynamicQuantizeMatMul", [source, codes, step, "", bias], [result], domain=_FUSED
    )
    if not planes:
        return [product]
    return [
        helper.make_node("Transpose", [x], [source], perm=[0, 2, 3, 1]),
        product,
        helper.make_node("Transpose", [result], [y], perm=[0, 3, 1, 2]),
    ]
