"""A few pages so unlike each other that any working page model tells them apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from retrieval.records import Floats


@dataclass(frozen=True)
class Topic:
    query: str
    title: str
    text: str
    colour: str


TOPICS = (
    Topic(
        "volcano eruptions of red lava",
        "Volcano eruptions",
        "Red lava flows\nfrom the crater\nof the volcano.",
        "red",
    ),
    Topic(
        "blue whales in the ocean",
        "Blue whales",
        "Whales swim\nacross the ocean\nand eat krill.",
        "blue",
    ),
    Topic(
        "how to brew green tea",
        "Brewing green tea",
        "Brew tea leaves\nin hot water for\ntwo minutes.",
        "green",
    ),
    Topic(
        "yellow taxi fares to the airport",
        "Yellow taxi fares",
        "A taxi ride to\nthe airport costs\nforty dollars.",
        "yellow",
    ),
    Topic(
        "purple robes of Roman emperors",
        "Roman emperors",
        "The emperors of\nRome wore\npurple robes.",
        "purple",
    ),
    Topic(
        "vitamins in orange juice",
        "Orange juice",
        "A glass of juice\nis rich in\nvitamins.",
        "orange",
    ),
)
_MISSES_ALLOWED = 1
# A random head over a trained backbone often ranks these pages right, but leads by under 0.09. Published
# models lead by 0.3 or more on the harder pages of Sentence Transformers' tests.
_MIN_LEAD = 0.12


def draw(topic: Topic) -> Image.Image:
    """The ink fits two tiles, which keeps the check cheap."""
    page = Image.new("RGB", (2048, 2048), "white")
    pen = ImageDraw.Draw(page)
    pen.text((200, 200), topic.title, "black", ImageFont.load_default(96))
    pen.text((200, 350), topic.text, "black", ImageFont.load_default(72), spacing=24)
    pen.circle((1000, 500), 150, topic.colour)
    return page


def verdict(pages: Sequence[Floats], queries: Sequence[Floats]) -> str:
    """Takes the vectors of `TOPICS`, in order. Gives "" for a pass, else the reason."""
    scores = np.array([[(query @ page.T).max(axis=1).sum() for page in pages] for query in queries])
    right = scores.diagonal()
    wrong = scores[~np.eye(len(scores), dtype=bool)].reshape(len(scores), -1)
    if (missed := (right <= wrong.max(axis=1)).sum()) > _MISSES_ALLOWED:
        return f"it put the wrong page first for {missed} of {len(queries)} easy queries"
    if wrong.mean() > (1 - _MIN_LEAD) * right.mean():
        return "it scores unrelated pages almost as high as the right ones, as an untrained model does"
    return ""
