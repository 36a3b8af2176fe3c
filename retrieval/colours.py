"""The colours of a heatmap, the same in the window and in a saved picture."""

from typing import TYPE_CHECKING

import numpy as np

from retrieval.records import Floats, Heatmap, Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

# Yellow through orange to violet: lightness falls steadily, so the order survives any colour blindness.
_STOPS = (0.0, 0.35, 0.7, 1.0)
_RGBA = ((255, 240, 120, 0), (253, 205, 60, 85), (240, 120, 60, 130), (150, 35, 150, 150))


def tint(grid: Floats) -> Pixels:
    """Heat from 0 to 1 -> RGBA, never so opaque that print beneath is lost."""
    channels = [np.interp(grid, _STOPS, channel) for channel in zip(*_RGBA, strict=True)]
    return np.stack(channels, axis=-1).round().astype(np.uint8)


def overlay(page: Pixels, heatmap: Heatmap) -> "Image":
    """The page under its heatmap, with exact matches boxed."""
    from PIL import Image, ImageDraw

    picture = Image.fromarray(page).convert("RGBA")
    picture.alpha_composite(
        Image.fromarray(tint(heatmap.heat)).resize(picture.size, Image.Resampling.BICUBIC)
    )
    pen = ImageDraw.Draw(picture)
    for box in heatmap.matches:
        pen.rectangle(np.multiply(box, picture.size * 2).tolist(), outline=(0, 90, 200), width=2)
    return picture.convert("RGB")
