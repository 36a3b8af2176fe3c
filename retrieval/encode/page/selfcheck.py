"""A few pages so unlike each other that any working page model tells them apart."""

from collections.abc import Sequence
from dataclasses import dataclass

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
_MISSES_ALLOWED = 1  # Chance then passes once in 1,500 times.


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
    missed = []
    for place, query in enumerate(queries):
        scores = [(query @ page.T).max(axis=1).sum() for page in pages]
        if scores.pop(place) <= max(scores):
            missed.append(TOPICS[place].query)
    if len(missed) <= _MISSES_ALLOWED:
        return ""
    return (
        f'it put the wrong page first for {len(missed)} of {len(queries)} easy queries, such as "{missed[0]}"'
    )
