"""Reads a page model's weights, merges its adapter, and refuses whatever would leave a part untrained."""

from collections.abc import Collection
from pathlib import Path

import torch
from safetensors.torch import load_file

from retrieval.encode import files
from retrieval.errors import ModelUnavailable
from retrieval.records import Model

# Versions of transformers and PEFT nest the same tensors under these in different ways.
_WRAPPERS = {"base_model", "base_layer", "model", "language_model", "vision_model"}


def fill(network: torch.nn.Module, model: Model, dtype: torch.dtype) -> None:
    """Tensors already of `dtype` stay mapped from their file, so a part that never runs costs no memory."""
    folder = model.base or model.folder
    shards = files.read_config(folder / "model.safetensors.index.json").get("weight_map", {}).values()
    stored = _read(*(folder / shard for shard in set(shards) or ["model.safetensors"]))
    wanted = network.state_dict()
    names = {_plain(name): name for name in wanted}
    weights = {name: stored[name] for name in stored.keys() & names.keys()}
    if model.base:
        _merge_adapter(weights, names.keys(), model)
    if missing := [name for plain, name in names.items() if plain not in weights]:
        raise ModelUnavailable(f"{model.name} is not a trained page model: it lacks {_some(missing)}.")
    if unfit := [name for plain, name in names.items() if weights[plain].shape != wanted[name].shape]:
        raise ModelUnavailable(f"{model.name} does not match its config in the shape of {_some(unfit)}.")
    network.load_state_dict({name: weights[plain].to(dtype) for plain, name in names.items()}, assign=True)


def _merge_adapter(weights: dict[str, torch.Tensor], wanted: Collection[str], model: Model) -> None:
    config = files.read_config(model.folder / files.ADAPTER)
    if config.get("peft_type") != "LORA" or config.get("alpha_pattern"):
        raise ModelUnavailable(f"{model.name} is not a plain LoRA adapter. Merge it into its base first.")
    unused = _read(model.folder / files.ADAPTER_WEIGHTS)
    if not unused:
        raise ModelUnavailable(f"{model.name} is an adapter with no tensors.")
    weights.update({name: unused.pop(name) for name in wanted if name in unused})
    for name, weight in weights.items():
        pair = [name.removesuffix("weight") + f"lora_{half}.weight" for half in "AB"]
        down, up = map(unused.get, pair)
        if down is None or up is None or (len(up), down.shape[1]) != weight.shape:
            continue
        scale = config["lora_alpha"] / len(down) ** (0.5 if config.get("use_rslora") else 1)
        weights[name] = torch.addmm(weight.float(), up.float(), down.float(), alpha=scale)
        del unused[pair[0]], unused[pair[1]]
    if unused:
        raise ModelUnavailable(f"{model.name} does not fit its base, which has no use for {_some(unused)}.")


def _read(*paths: Path) -> dict[str, torch.Tensor]:
    return {_plain(name): tensor for path in paths for name, tensor in load_file(path).items()}


def _plain(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)


def _some(names: Collection[str]) -> str:
    return min(names) + (f" and {len(names) - 1} more" if len(names) > 1 else "")
