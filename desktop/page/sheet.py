"""What has been fetched of one page that is in sight, or nearly."""

from dataclasses import dataclass, field

import numpy as np
from PySide6.QtGui import QImage

from desktop.page.view import Cited
from desktop.pictures import to_image
from retrieval.colours import layers
from retrieval.records import Box, Heatmap, Link, Pixels, Word

_SAMPLES = 256


@dataclass(frozen=True)
class Drawn:
    image: QImage
    sample: Pixels
    """Enough of its pixels to tell dark paper from light."""
    is_dark: bool

    @classmethod
    def of(cls, pixels: Pixels) -> "Drawn":
        step = max(min(pixels.shape[:2]) // _SAMPLES, 1)
        sample = pixels[::step, ::step].copy()
        return cls(to_image(pixels), sample, bool(np.mean(sample[::4, ::4]) < 110))


@dataclass(frozen=True)
class Tint:
    """A heatmap as it is painted."""

    over: QImage | None
    glow: QImage | None
    """For where the paper is dark."""
    is_ink: bool
    """It lies on words, and is blended like a highlighter so that they stay black."""

    @classmethod
    def of(cls, heatmap: Heatmap, drawn: Drawn, word: str) -> "Tint":
        if word and heatmap.by_word and word not in heatmap.by_word:
            return cls(None, None, heatmap.on_words)
        over, glow = (
            to_image(one) if one[..., 3].any() else None for one in layers(heatmap, drawn.sample, word)
        )
        return cls(over, glow, heatmap.on_words)


@dataclass(eq=False)
class Sheet:
    drawn: Drawn | None = None
    detail: tuple[Box, QImage] | None = None
    """Sharper pixels of the part in sight."""
    heatmap: Heatmap | None = None
    heat: Tint | None = None
    words: tuple[Word, ...] = ()
    links: tuple[Link, ...] = ()
    matches: tuple[Box, ...] = ()
    """Of the query."""
    found: tuple[tuple[Box, ...], ...] = ()
    """Of the text that is sought in the document."""
    passage: tuple[Box, ...] = ()
    region: Box | None = None
    cited: Cited | None = None
    made: dict[str, object] = field(default_factory=dict)
    """For each layer, what it was last fetched for."""
    failures: dict[str, str] = field(default_factory=dict)
    """By layer."""
