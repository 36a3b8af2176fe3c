"""OCR beside RapidOCR's defaults, on pages that are made to look scanned. Their text layer is the truth."""

import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
import pymupdf
from rapidocr import RapidOCR

from benchmarks.clock import Clock
from retrieval.read.formats import LONGEST
from retrieval.read.scans.ocr import Recogniser
from retrieval.records import Clipping, Pixels

_FEWEST_WORDS = 20


def run(folders: list[Path], pages: int, cores: int, seed: int = 0) -> dict[str, float]:
    recogniser = Recogniser(cores)
    peer = RapidOCR(params={"EngineConfig.onnxruntime.intra_op_num_threads": cores or -1})
    ours, theirs = Clock(), Clock()
    right, peer_right, total = 0, 0, 0
    for pixels, text in scans(folders, pages, seed):
        with ours:
            read = recogniser.read_page([Clipping(pixels)]).text
        with theirs:
            peer_read = " ".join(peer(cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)).txts or ())
        printed = words(text)
        right += (words(read) & printed).total()
        peer_right += (words(peer_read) & printed).total()
        total += printed.total()
    return {
        "words": total,
        "share_right": right / total,
        "rapidocr_share_right": peer_right / total,
        **ours.beside(theirs, "rapidocr", pages),
    }


def words(text: str) -> Counter[str]:
    """Pinleaf joins a word that a hyphen broke across lines. Here it counts as two, as it does for the peer."""
    return Counter(re.findall(r"\w+", text.casefold()))


def scans(folders: list[Path], pages: int, seed: int) -> Iterator[tuple[Pixels, str]]:
    """Seeded pages from each folder in turn, with their text."""
    dice = random.Random(seed)
    for count in range(pages):
        paths = sorted(folders[count % len(folders)].rglob("*.pdf"))
        for path in dice.sample(paths, len(paths)):
            with pymupdf.open(path) as document:
                page = document[dice.randrange(len(document))]
                if words(text := page.get_text()).total() >= _FEWEST_WORDS:
                    yield _scanned(page, dice), text
                    break
        else:
            raise SystemExit(f"{folders[count % len(folders)]} has too few PDF pages with text.")


def _scanned(page: pymupdf.Page, dice: random.Random) -> Pixels:
    """Askew, soft, grey and grainy, saved as a JPEG, and then drawn at the size that OCR is given."""
    zoom = (
        dice.uniform(0.7, 1.2) * LONGEST / max(page.rect.width, page.rect.height)
    )  # Letter: 130 to 220 dpi.
    image = np.asarray(page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).pil_image())
    height, width = image.shape[:2]
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), dice.uniform(-1.5, 1.5), 1)
    image = cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    image = cv2.GaussianBlur(image, (0, 0), dice.uniform(0.4, 1.0))
    grain = np.random.default_rng(dice.getrandbits(32)).normal(0, dice.uniform(2, 8), (height, width, 1))
    image = (image * dice.uniform(0.75, 0.9) + 20 + grain).clip(0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, dice.randint(40, 80)])
    scale = LONGEST / max(height, width)
    return cv2.resize(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), None, fx=scale, fy=scale)
