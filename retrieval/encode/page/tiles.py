"""Runs the vision tower of a model that sees tiles in ONNX Runtime, in 8 bits."""

from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers.modeling_outputs import BaseModelOutput

from retrieval.encode import runtime
from retrieval.encode.glance import samples, towers

_CONVERSION = 1
"""Rises when `towers.write_patches` changes what it writes."""

is_known = towers.is_known


class ConvertedTower(torch.nn.Module):
    """Takes the place of `tower`. It is for the caller to check that the two agree."""

    def __init__(self, tower: Any, fingerprint: str) -> None:
        super().__init__()
        key = f"{fingerprint}-tiles-{_CONVERSION}"
        converted = runtime.convert(
            key, ["int8"], partial(_write, tower), lambda _: True, torch.get_num_threads()
        )
        if not converted:
            raise RuntimeError("The vision tower could not be converted.")
        self._converted = converted

    def forward(self, tiles: torch.Tensor) -> Any:
        states = [self._converted.output(pixels=tile[None].contiguous().numpy()) for tile in tiles]
        return BaseModelOutput(last_hidden_state=torch.from_numpy(np.concatenate(states)))


def _write(tower: Any, precision: str, path: Path) -> bool:
    side, across = tower.config.image_size, tower.config.image_size // tower.config.patch_size

    def embed(pixels: torch.Tensor) -> torch.Tensor:
        if "patch_attention_mask" in signature(tower.embeddings.forward).parameters:
            return tower.embeddings(pixels, torch.ones(len(pixels), across, across, dtype=torch.bool))
        return tower.embeddings(pixels)

    drawn = [np.asarray(Image.fromarray(page).resize((side, side))) for page in samples.fitting_pages()]
    # Much of a tile is often bare paper, where rounding harms most.
    pages = np.array([*drawn, np.full_like(drawn[0], 255)], np.float32)
    towers.write_patches(tower, embed, path, precision, pages.transpose(0, 3, 1, 2) / 127.5 - 1)
    return True
