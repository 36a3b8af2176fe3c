"""The ocr stage: reads the words in scans and photos, which the other stages then treat as the page's own."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from retrieval.encode.models import Models, Role
from retrieval.read.text_layer import LITTLE_TEXT
from retrieval.records import Clipping, Model, Pixels, Recognised
from retrieval.stages.queries import QueryModels
from retrieval.stages.stage import Encoding
from retrieval.store import packing
from retrieval.store.stage import Round, Signs, Takes

if TYPE_CHECKING:
    from retrieval.read.scans import ocr

FINGERPRINT = "rapidocr PP-OCRv6 small 1"
"""Changes when OCR would read the same pixels differently enough to be worth redoing."""


def _recogniser(model: Model, device: str, cores: int) -> "ocr.Recogniser":
    from retrieval.read.scans import ocr

    return ocr.Recogniser(cores)


RECOGNISER = Role("ocr", Model(FINGERPRINT, Path(), FINGERPRINT), _recogniser, _recogniser)


class Ocr(Encoding[Sequence[Clipping]]):
    name = "ocr"
    label, purpose, activity = "Scans", "Text in scans and photos", "Reading scans"
    seconds, worth = 1.5, 1.0
    role = RECOGNISER
    takes = Takes.SCAN

    def priority(self, page: Signs) -> int:
        """A page that has text of its own can be found without the words in its pictures."""
        return page.priority(Round.EARLY if len(page.text) < LITTLE_TEXT else Round.LATE)

    def encode(self, models: Models, given: Sequence[Sequence[Clipping]]) -> list[bytes]:
        recogniser = models.for_indexing(RECOGNISER, timeout=600)
        return [packing.pack_recognised(recogniser.read_page(clippings)) for clippings in given]

    def check(self, data: bytes) -> None:
        packing.unpack_recognised(data)

    def text_in(self, models: QueryModels, picture: Pixels) -> Recognised:
        return models.call(RECOGNISER, lambda recogniser: recogniser.recognise(picture, sample=True))
