"""ModernBERT and BERT as graphs for one unpadded sequence, written from a loaded model's weights.

A traced export takes most of a minute, computes local attention in full, and breaks in 8 bits.
"""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto

from retrieval.encode.graph import FUSED, Graph
from retrieval.records import Floats


def is_known(model: Any) -> bool:
    config, kind = model.config, type(model).__name__
    if kind == "ModernBertModel":
        biased = config.attention_bias or config.mlp_bias or config.norm_bias
        plain = config.hidden_activation == "gelu" and not biased
    else:
        plain = kind == "BertModel" and config.hidden_act == "gelu"
    return plain and config.hidden_size % 32 == config.intermediate_size % 32 == 0


def write(model: Any, path: Path, precision: str, sample: list[int]) -> None:
    """`sample` is the tokens of some ordinary text."""
    graph = Graph(precision)
    modern = model.config.model_type == "modernbert"
    for name in ("ids", "types"):
        graph.input(name, np.int64, 1, "tokens")
    graph.save(path, _modernbert(graph, model, sample) if modern else _bert(graph, model))


def _array(parameter: Any) -> Floats:
    return parameter.detach().numpy()


def _layer_norm(graph: Graph, x: str, norm: Any) -> str:
    parameters = map(_array, norm.parameters())
    return graph.op("LayerNormalization", x, *parameters, epsilon=norm.eps)


def _length(graph: Graph) -> str:
    return graph.op("Gather", graph.op("Shape", "ids"), 1)


def _bert(graph: Graph, model: Any) -> str:
    def dense(x: str, *layers: Any) -> list[str]:
        products = graph.linear(x, *(_array(layer.weight).T for layer in layers), spiky=True)
        return [graph.op("Add", y, _array(layer.bias)) for y, layer in zip(products, layers, strict=True)]

    def joined(x: str, update: str, output: Any) -> str:
        return _layer_norm(graph, graph.op("Add", x, *dense(update, output.dense)), output.LayerNorm)

    tables = model.embeddings
    x = graph.op(
        "Sum",
        graph.lookup(_array(tables.word_embeddings.weight), "ids"),
        graph.lookup(_array(tables.token_type_embeddings.weight), "types"),
        graph.lookup(_array(tables.position_embeddings.weight), graph.op("Range", 0, _length(graph), 1)),
    )
    x = _layer_norm(graph, x, tables.LayerNorm)
    for layer in model.encoder.layer:
        own = layer.attention.self
        parts = dense(x, own.query, own.key, own.value)
        attended = graph.op("MultiHeadAttention", *parts, num_heads=own.num_attention_heads, domain=FUSED)
        x = joined(x, attended, layer.attention.output)
        x = joined(x, graph.op("Gelu", *dense(x, layer.intermediate.dense)), layer.output)
    return x


def _modernbert(graph: Graph, model: Any, sample: list[int]) -> str:
    """Keeps the states centred and turned by a fixed rotation, which the weights absorb (arXiv 2404.00456).

    That costs nothing to run, and spreads the few huge channels that 8 bits cannot hold.
    """
    config = model.config
    width, heads = config.hidden_size, config.num_attention_heads
    turn = np.linalg.qr(np.random.default_rng(0).standard_normal((width, width)))[0].astype(np.float32)
    centre_and_turn = turn - turn.mean(axis=0)

    def normed(x: str) -> str:
        ones = np.ones(width, np.float32)
        return graph.op("SimplifiedLayerNormalization", x, ones, epsilon=config.norm_eps)

    def reading(layer: Any, gain: Floats, parts: int) -> list[Floats]:
        return np.split((turn.T * gain) @ _array(layer.weight).T, parts, axis=1)

    def added(x: str, update: str, layer: Any, spiky: bool) -> str:
        weight = _array(layer.weight).T @ centre_and_turn
        return graph.op("Add", x, *graph.linear(update, weight, spiky=spiky))

    embedded = graph.lookup(_array(model.embeddings.tok_embeddings.weight), "ids")
    embedded = _layer_norm(graph, embedded, model.embeddings.norm)
    x = graph.op("MatMul", embedded, centre_and_turn)
    angles = {kind: _angles(graph, config, kind) for kind in set(config.layer_types)}
    band = _Band(graph, config.sliding_window, width, heads)
    with torch.inference_mode():
        seen = model(torch.tensor([sample]), output_hidden_states=True).hidden_states[:-1]
    for layer, kind, states in zip(model.layers, config.layer_types, seen, strict=True):
        typical = _array(torch.layer_norm(states[0], [width]).mean(0)) @ turn
        if hasattr(layer.attn_norm, "weight"):
            source, gain = normed(x), _array(layer.attn_norm.weight)
        else:
            source, gain = graph.op("MatMul", embedded, turn), np.ones(width, np.float32)
        query, key, value = graph.linear(source, *reading(layer.attn.Wqkv, gain, 3), typical=typical)
        query, key = (
            graph.op("RotaryEmbedding", part, [0], *angles[kind], num_heads=heads, domain=FUSED)
            for part in (query, key)
        )
        if kind == "sliding_attention":
            attended = band.attend(query, key, value)
        else:
            attended = graph.op("MultiHeadAttention", query, key, value, num_heads=heads, domain=FUSED)
        x = added(x, attended, layer.attn.Wo, spiky=False)
        halves = reading(layer.mlp.Wi, _array(layer.mlp_norm.weight), 2)
        signal, gate = graph.linear(normed(x), *halves, typical=typical)
        x = added(x, graph.op("Mul", graph.op("Gelu", signal), gate), layer.mlp.Wo, spiky=True)
    return graph.op("MatMul", normed(x), turn.T * _array(model.final_norm.weight))


def _angles(graph: Graph, config: Any, kind: str) -> tuple[str, str]:
    size = config.hidden_size // config.num_attention_heads
    rates = config.rope_parameters[kind]["rope_theta"] ** -(np.arange(0, size, 2) / size)
    positions = graph.op("Cast", graph.op("Range", 0, _length(graph), 1), to=TensorProto.FLOAT)
    angles = graph.op("Mul", graph.op("Unsqueeze", positions, [1]), rates)
    return graph.op("Cos", angles), graph.op("Sin", angles)


class _Band:
    """Attention to `reach` tokens on either side, in blocks, so that its cost grows with length alone."""

    def __init__(self, graph: Graph, reach: int, width: int, heads: int) -> None:
        self._graph, self._width, self._heads = graph, width, heads
        length = _length(graph)
        self._all = graph.op("Range", 0, length, 1)
        short = graph.op("LessOrEqual", length, 3 * reach)  # Then one block of all tokens is less work.
        size, margin = graph.op("Where", short, length, reach), graph.op("Where", short, 0, reach)
        starts = graph.op("Unsqueeze", graph.op("Range", 0, length, size), [1])
        own = graph.op("Range", 0, size, 1)
        around = graph.op("Range", graph.op("Neg", margin), graph.op("Add", size, margin), 1)
        last = graph.op("Sub", length, 1)
        wanted = graph.op("Add", starts, around)
        self._queries = graph.op("Min", graph.op("Add", starts, own), last)
        self._keys = graph.op("Clip", wanted, 0, last)
        exists = graph.op("Unsqueeze", graph.op("Equal", wanted, self._keys), [1, 2])
        apart = graph.op("Abs", graph.op("Sub", graph.op("Unsqueeze", own, [1]), around))
        near = graph.op("LessOrEqual", apart, reach)
        self._bias = graph.op("Where", graph.op("And", exists, near), 0.0, -1e9)

    def attend(self, query: str, key: str, value: str) -> str:
        graph = self._graph
        blocks = [
            graph.op("Gather", graph.op("Squeeze", part, [0]), rows)
            for part, rows in ((query, self._queries), (key, self._keys), (value, self._keys))
        ]
        attended = graph.op(
            "MultiHeadAttention", *blocks, "", "", self._bias, num_heads=self._heads, domain=FUSED
        )
        return graph.op("Gather", graph.op("Reshape", attended, [1, -1, self._width]), self._all, axis=1)
