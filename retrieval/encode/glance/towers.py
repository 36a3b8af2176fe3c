"""SigLIP's two towers as graphs for one picture or one text, written from a loaded model's weights.

The page models that see tiles have such a vision tower too.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from retrieval.arrays import unit
from retrieval.encode.graph import FUSED, Graph
from retrieval.records import Floats


def is_known(tower: Any) -> bool:
    return tower.config.hidden_act == "gelu_pytorch_tanh" and tower.config.intermediate_size % 2 == 0


def write_vision(tower: Any, path: Path, precision: str, samples: Floats) -> None:
    """The graph takes `pixels` and `groups`, as `original.pictures` does. `samples` is some pages' pixels."""
    graph = Graph(precision)
    states = graph.op("Squeeze", _patch_states(graph, tower, tower.embeddings, samples), [0])
    groups = graph.input("groups", np.int64, "groups", "members")
    graph.save(path, _pooled(graph, states, groups, tower.head))


def write_patches(
    tower: Any, embed: Callable[[Any], Any], path: Path, precision: str, samples: Floats
) -> None:
    """The graph takes `pixels`, and gives each patch's state. `embed` runs the tower's embeddings."""
    graph = Graph(precision)
    graph.save(path, _patch_states(graph, tower, embed, samples))


def write_text(tower: Any, path: Path, precision: str, samples: list[list[int]]) -> None:
    """The graph takes `tokens`, the rows of the token table, since the table is too large to be part of it."""
    graph, positions = Graph(precision), tower.embeddings.position_embedding.weight.numpy()
    x = graph.op("Add", graph.input("tokens", np.float32, 1, *positions.shape), positions)
    x = _layers(graph, x, tower.encoder, tower.embeddings(torch.tensor(samples)))
    last = _layer_norm(graph, graph.op("Gather", x, -1, axis=1), tower.final_layer_norm)
    graph.save(path, _exact(graph, last, tower.head))


@dataclass(frozen=True)
class _Levelling:
    """A linear layer is given `(x - centre) / scale`, which survives 8 bits far better than `x` does.

    Its weights undo both, so nothing changes but the rounding (arXiv 2304.09145).
    """

    centre: Floats
    scale: Floats

    def folded(self, layer: Any) -> tuple[Floats, Floats]:
        """A weight and a bias with which `layer`, a norm or a linear one, levels its own output for free."""
        return layer.weight.numpy().T / self.scale, (layer.bias.numpy() - self.centre) / self.scale

    def undone(self, weight: Floats, bias: Floats) -> tuple[Floats, Floats]:
        """`weight` is inputs x outputs."""
        return weight * self.scale[:, None], bias + self.centre @ weight


def _patch_states(graph: Graph, tower: Any, embed: Callable[[Any], Any], samples: Floats) -> str:
    config, pictures = tower.config, torch.from_numpy(samples)
    x = graph.input("pixels", np.float32, 1, 3, config.image_size, config.image_size)
    x = graph.op("Conv", x, tower.embeddings.patch_embedding.weight.numpy(), strides=[config.patch_size] * 2)
    x = graph.op("Transpose", graph.op("Reshape", x, [1, config.hidden_size, -1]), perm=[0, 2, 1])
    x = graph.op("Add", x, embed(torch.zeros_like(pictures[:1])).numpy())  # The bias and the positions.
    return _layer_norm(graph, _layers(graph, x, tower.encoder, embed(pictures)), tower.post_layernorm)


def _layers(graph: Graph, x: str, encoder: Any, samples: Any) -> str:
    """Runs `samples` through the original alongside, to see what each linear layer is given."""
    for layer in encoder.layers:
        with _recording(layer) as seen:
            samples = layer(samples, attention_mask=None)
        x = graph.op("Add", x, _attention(graph, x, layer, seen))
        x = graph.op("Add", x, _mlp(graph, x, layer, seen))
    return x


def _attention(graph: Graph, x: str, layer: Any, seen: dict[Any, Floats]) -> str:
    own, norm = layer.self_attn, layer.layer_norm1
    before = _levelling(seen[own.q_proj], own.q_proj, own.k_proj, own.v_proj)
    # Attention averages the values, so levelling them levels its result.
    after = _levelling(seen[own.out_proj], own.out_proj)
    x = graph.op("LayerNormalization", x, *before.folded(norm), epsilon=norm.eps)
    parts = _dense(graph, x, before, _linear(own.q_proj), _linear(own.k_proj), after.folded(own.v_proj))
    attended = graph.op("MultiHeadAttention", *parts, num_heads=own.num_heads, domain=FUSED)
    return _dense(graph, attended, after, _linear(own.out_proj))[0]


def _mlp(graph: Graph, x: str, layer: Any, seen: dict[Any, Floats]) -> str:
    first, second, norm = layer.mlp.fc1, layer.mlp.fc2, layer.layer_norm2
    before = _levelling(seen[first], first)
    # No layer can absorb a centre after the activation, and subtracting one would take time.
    between = _levelling(seen[second], second, centred=False)
    x = graph.op("LayerNormalization", x, *before.folded(norm), epsilon=norm.eps)
    wide = graph.op("FastGelu", *_dense(graph, x, before, _linear(first)), domain=FUSED)
    return _dense(graph, graph.op("Mul", wide, 1 / between.scale), between, _linear(second))[0]


def _dense(graph: Graph, x: str, levelling: _Levelling, *layers: tuple[Floats, Floats]) -> list[str]:
    """Applies each of `layers`, a weight and a bias, to an `x` that has been levelled."""
    weights, biases = zip(*(levelling.undone(*layer) for layer in layers), strict=True)
    products = graph.linear(x, *weights, spiky=True)
    return [graph.op("Add", product, bias) for product, bias in zip(products, biases, strict=True)]


def _levelling(tokens: Floats, *layers: Any, centred: bool = True) -> _Levelling:
    """Shrinks large channels and so enlarges their weights, until rounding costs both alike."""
    centre = tokens.mean(axis=0) if centred else np.zeros_like(tokens[0])
    squares = np.square(unit(tokens - centre))
    # A channel that the samples leave idle may be busy on another page, so none counts as near zero.
    sizes = np.sqrt(squares.mean(axis=0)) + 0.2 * np.sqrt(squares.mean())
    reach = np.linalg.norm(np.concatenate([layer.weight.numpy() for layer in layers]), axis=0)
    return _Levelling(centre, np.sqrt((sizes + 1e-6) / (reach + 1e-6)))


@contextmanager
def _recording(block: Any) -> Iterator[dict[Any, Floats]]:
    """Gathers the tokens that each linear layer of `block` is given."""
    seen: dict[Any, Floats] = {}

    def note(layer: Any, inputs: tuple[Any]) -> None:
        seen[layer] = inputs[0].flatten(0, 1).numpy()

    with ExitStack() as hooks:
        for layer in block.modules():
            if isinstance(layer, torch.nn.Linear):
                hooks.enter_context(layer.register_forward_pre_hook(note))
        yield seen


def _pooled(graph: Graph, states: str, groups: str, head: Any) -> str:
    """One vector for each group of patches: a learnt probe attends to the group, and an MLP follows.

    The probe is fixed and an average is linear, so no patch needs a key or a value of its own.
    """
    attention = head.attention
    heads, size = attention.num_heads, attention.head_dim
    to_query, to_key, to_value = attention.in_proj_weight.numpy().reshape(3, heads, size, -1)
    query_bias, _, value_bias = attention.in_proj_bias.numpy().reshape(3, heads, size)
    probe = to_query @ head.probe.numpy().ravel() + query_bias
    scoring = np.einsum("hs,hsw->wh", probe, to_key) / size**0.5
    members = graph.op("Gather", states, groups)
    shares = graph.op("Softmax", graph.op("MatMul", members, scoring), axis=1)
    averages = graph.op("MatMul", graph.op("Transpose", shares, perm=[0, 2, 1]), members)
    values = graph.op("MatMul", graph.op("Transpose", averages, perm=[1, 0, 2]), to_value.transpose(0, 2, 1))
    values = graph.op("Add", graph.op("Transpose", values, perm=[1, 0, 2]), value_bias)
    x = _exact(graph, graph.op("Flatten", values), attention.out_proj)
    wide = _exact(graph, _layer_norm(graph, x, head.layernorm), head.mlp.fc1)
    return graph.op("Add", x, _exact(graph, graph.op("FastGelu", wide, domain=FUSED), head.mlp.fc2))


def _linear(layer: Any) -> tuple[Floats, Floats]:
    """The weight as inputs x outputs, and the bias."""
    return layer.weight.numpy().T, layer.bias.numpy()


def _exact(graph: Graph, x: str, layer: Any) -> str:
    """A linear layer in 32 bits, for the few that work on a pooled vector and so cost little."""
    return graph.op("Gemm", x, *_parameters(layer), transB=1)


def _layer_norm(graph: Graph, x: str, norm: Any) -> str:
    return graph.op("LayerNormalization", x, *_parameters(norm), epsilon=norm.eps)


def _parameters(layer: Any) -> tuple[Floats, Floats]:
    return layer.weight.numpy(), layer.bias.numpy()
