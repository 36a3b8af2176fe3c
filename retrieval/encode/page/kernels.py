"""Faster linear layers and attention for x86 CPUs. Norms and residual sums stay in fp32."""

from collections.abc import Callable
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from retrieval.encode.page import tiles

_SMALLEST = 256  # A narrower layer gains less than the conversions cost.
_BLOCK, _USUAL_ROWS = 32, 1024
_HADAMARD = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 5) / _BLOCK**0.5


class Bf16Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._packed = torch.ops.mkldnn._reorder_linear_weight(layer.weight.bfloat16(), _USUAL_ROWS)
        self._bias = None if layer.bias is None else layer.bias.bfloat16()

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x.bfloat16()).float()

    def product(self, x: Tensor, then: str = "none", variant: str = "") -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(x, self._packed, self._bias, then, [], variant)


class Bf16Mlp(nn.Module):
    """SigLIP's. Its wide middle stays in bf16, and gets its GELU while it is still in the cache."""

    def __init__(self, widen: Any, narrow: Any) -> None:
        super().__init__()
        self._widen, self._narrow = widen, narrow

    def forward(self, x: Tensor) -> Tensor:
        return self._narrow(self._widen.product(x.bfloat16(), "gelu", "tanh"))


class Int8Linear(nn.Module):
    """Each token has its own scale, after a rotation that spreads its few huge channels over the rest."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weight = _rotated(layer.weight)
        # Without VNNI, pairs of products are summed in 16 bits, which full 8-bit weights would overflow.
        largest = 127 if _has("avx_vnni", "avx512_vnni") else 63
        self._steps = weight.abs().amax(dim=1).clamp_min(1e-12) / largest
        codes = (weight / self._steps[:, None]).round().to(torch.int8)
        self._packed = torch.ops.onednn.qlinear_prepack(codes, None)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)
        self._bias = torch.zeros(len(weight)) if layer.bias is None else layer.bias

    def forward(self, x: Tensor) -> Tensor:
        rows = _rotated(x.flatten(0, -2))
        steps = torch.maximum(rows.amax(1, keepdim=True), -rows.amin(1, keepdim=True)).clamp_min(1e-12) / 127
        codes = rows.div_(steps).add_(128.5).to(torch.uint8)
        product = torch.ops.onednn.qlinear_pointwise(
            codes,
            1.0,
            128,
            self._packed,
            self._steps,
            self._zeros,
            None,
            1.0,
            0,
            torch.float32,
            "none",
            [],
            "",
        )
        return torch.addcmul(self._bias, product, steps, out=product).view(*x.shape[:-1], -1)


def _rotated(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, _BLOCK) @ _HADAMARD).view(rows.shape)


def _attend_by_head(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: None, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    """For tiles, which are never masked. One head's scores fit the cache: twice the speed of torch's own."""
    heads = zip(*(part.flatten(0, 1).bfloat16() for part in (query * scaling, key, value)), strict=True)
    mixed = torch.stack([(q @ k.T).softmax(dim=-1) @ v for q, k, v in heads])
    return mixed.view(query.shape).transpose(1, 2).float(), None


AttentionInterface.register("bf16_by_head", _attend_by_head)
_LINEAR: dict[str, tuple[type[nn.Module], type[nn.Module] | None]] = {
    "bf16": (Bf16Linear, Bf16Linear),
    "int8 vision, bf16 text": (Int8Linear, Bf16Linear),
    "int8": (Int8Linear, Int8Linear),
    "int8 vision": (Int8Linear, None),
}
"""For each precision, what the vision tower's layers become, and what the others do."""


def offered(network: nn.Module) -> list[str]:
    """The precisions that this CPU has instructions for."""
    if not (torch.backends.mkldnn.is_available() and _large_layers(network) and _has("avx2")):
        return []
    if _has("avx512_bf16", "amx_bf16"):
        return ["bf16", "int8 vision, bf16 text", "int8"]
    return ["int8", "int8 vision"]


def install(network: Any, precision: str, tiled: bool, fingerprint: str) -> Callable[[], None]:
    """Returns the way back. Raises RuntimeError, with nothing changed, if this machine cannot do it."""
    seeing, reading = _LINEAR[precision]
    vision, layers = network.config.vision_config, _large_layers(network)
    tower = {name: layer for name, layer in layers.items() if "vision" in name or "visual" in name}
    converted = {name: reading(layer) for name, layer in layers.items() if reading and name not in tower}
    if tiled and seeing is Int8Linear and tiles.is_known(network.model.vision_model):
        converted["model.vision_model"] = tiles.ConvertedTower(network.model.vision_model, fingerprint)
    else:
        converted |= {name: seeing(layer) for name, layer in tower.items()}
    if seeing is Bf16Linear and vision.hidden_act == "gelu_pytorch_tanh":
        for mlp in [name.removesuffix(".fc1") for name in tower if name.endswith(".mlp.fc1")]:
            converted[mlp] = Bf16Mlp(converted.pop(f"{mlp}.fc1"), converted.pop(f"{mlp}.fc2"))
    originals, attention = (
        {name: network.get_submodule(name) for name in converted},
        vision._attn_implementation,
    )

    def use(modules: dict[str, nn.Module], attending: str) -> None:
        vision._attn_implementation = attending
        for name, module in modules.items():
            network.set_submodule(name, module)

    use(converted, "bf16_by_head" if tiled and seeing is Bf16Linear else attention)
    return lambda: use(originals, attention)


def _has(*instructions: str) -> bool:
    return any(map(torch.cpu.get_capabilities().get, instructions))


def _large_layers(network: nn.Module) -> dict[str, nn.Linear]:
    return {
        name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, nn.Linear)
        and min(layer.weight.shape) >= _SMALLEST
        and not layer.in_features % _BLOCK
    }
