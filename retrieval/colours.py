"""The colours of a heatmap, the same in the window and in a saved picture."""

from typing import TYPE_CHECKING

import numpy as np

from retrieval.records import Floats, Heatmap, Pixels

if TYPE_CHECKING:
    from PIL.Image import Image

# Yellow through orange to violet: lightness falls steadily, so the order survives any colour blindness.
_STOPS = (0.0, 0.35, 0.7, 1.0)
_RGBA = ((255, 240, 120, 0), (253, 205, 60, 85), (240, 120, 60, 130), (150, 35, 150, 150))
# On dark paper the same hues grow brighter, and stop where white print still has a contrast of 4.5.
_RGBA_ON_DARK = ((255, 240, 120, 0), (225, 175, 40, 80), (235, 110, 50, 140), (215, 45, 225, 200))
NIGHT_PAPER, NIGHT_INK = (34, 38, 37), (238, 241, 238)
SHADE = (20, 30, 40, 46)
"""Lies over what is not meant."""
_LIGHT_GAIN = 12
_LUMA, _DARK = (0.3, 0.59, 0.11), 110
_DARK_PAGE = (0.15, 0.35)
"""The share of a page that is dark, from where it starts to count as paper to where it fully does."""


def tint(grid: Floats, on_dark: bool = False) -> Pixels:
    """Heat from 0 to 1 -> RGBA, never so opaque that print beneath is lost."""
    ramp = zip(*(_RGBA_ON_DARK if on_dark else _RGBA), strict=True)
    shades = np.stack([np.interp(np.linspace(0, 1, 256), _STOPS, channel) for channel in ramp], axis=-1)
    return shades.round().astype(np.uint8).take((np.clip(grid, 0, 1) * 255).round().astype(np.uint8), axis=0)


def layer(heatmap: Heatmap, word: str = "") -> Pixels:
    """RGBA. A tint alone is lost on a coloured drawing, so heat on regions also shades what is cold."""
    from PIL import Image

    grid = heatmap.by_word.get(word, heatmap.heat)
    if heatmap.on_words or not grid.any():
        return tint(grid)
    shade = np.full((*grid.shape, 4), SHADE, np.uint8)
    shade[..., 3] = SHADE[3] * (1 - np.clip(_LIGHT_GAIN * _blurred(_blurred(grid)), 0, 1))
    return np.asarray(Image.alpha_composite(Image.fromarray(shade), Image.fromarray(tint(grid))))


def layers(heatmap: Heatmap, page: Pixels, word: str = "") -> tuple[Pixels, Pixels]:
    """RGBA: `layer` where the paper is light, and a glow to screen over it where the paper is dark.

    A tint on light print would darken the very word that it points at. `page` may be of any size.
    """
    grid = heatmap.by_word.get(word, heatmap.heat)
    rows, columns = (
        ((np.arange(cells) + 0.5) * side / cells).astype(int)
        for cells, side in zip(grid.shape, page.shape[:2], strict=True)
    )
    luma = page.take(rows, axis=0).take(columns, axis=1)[..., :3] @ np.array(_LUMA, np.float32)
    dark = (luma < _DARK).astype(np.float32)
    if heatmap.on_words:  # Most of a word's box is its paper.
        share = _along_runs(_along_runs(dark, grid).T, grid.T).T.round()
    else:  # What is dark on a light page is a drawing, and no paper.
        share = _blurred(dark) * float(np.interp(dark.mean(), _DARK_PAGE, (0, 1)))
    over, glow = layer(heatmap, word).copy(), tint(grid, on_dark=True)
    over[..., 3] = over[..., 3] * (1 - share * (grid > 0)).clip(0, 1)
    # Paper that is only fairly dark has less room to grow brighter under light print.
    room = min(1.15 - np.median(luma[luma < _DARK]) / 135, 1) if dark.any() else 0
    glow[..., 3] = glow[..., 3] * share.clip(0, 1) * room
    return over, glow


def _along_runs(values: Floats, grid: Floats) -> Floats:
    """Each value becomes the mean over the stretch of its row that has the same heat."""
    runs = np.cumsum(np.diff(grid, axis=1, prepend=-1) != 0) - 1
    means = np.bincount(runs, values.ravel()) / np.bincount(runs)
    return means[runs].reshape(grid.shape).astype(np.float32)


def _blurred(grid: Floats) -> Floats:
    def window(cells: int) -> Floats:
        reach, at = cells // 16, np.arange(cells)
        return ((np.abs(at[:, None] - at) <= reach) / (2 * reach + 1)).astype(np.float32)

    return window(grid.shape[0]) @ grid @ window(grid.shape[1])


def overlay(page: Pixels, heatmap: Heatmap) -> "Image":
    """The page under its heatmap, with exact matches boxed."""
    from PIL import Image, ImageChops, ImageDraw

    picture = Image.fromarray(page).convert("RGBA")
    over, glow = (
        Image.fromarray(one).resize(picture.size, Image.Resampling.BICUBIC) for one in layers(heatmap, page)
    )
    picture.alpha_composite(over)
    picture = ImageChops.screen(
        picture, Image.alpha_composite(Image.new("RGBA", picture.size, "black"), glow)
    )
    pen = ImageDraw.Draw(picture)
    for box in heatmap.matches:
        pen.rectangle(np.multiply(box, picture.size * 2).tolist(), outline=(0, 90, 200), width=2)
    return picture.convert("RGB")
