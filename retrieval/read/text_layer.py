"""Judges whether a PDF page's own text is all that the page says."""

import re
from collections.abc import Sequence

from retrieval.records import Box

LITTLE_TEXT = 600
"""Characters. A page with more is taken at its word."""
PICTURES = ("fill-image", "fill-imgmask")
_SAMPLE = 600
_UNMAPPED = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]+")
_FILLER = re.compile(r"[\s.·_\-–—…$%(),|=*]+")
_SIGNS = re.compile(r"[!-/:-@\[-`{-~¡-¿]+")
# Tells of a figure that is drawn, or lies in a form, without the cost of listing all that is on the page.
_CAPTION = re.compile(r"\n\n(?:Fig(?:ure|\.)|FIG(?:URE|\.)) ?\d[\d.-]*(?:[.:|] | [A-Z|–—-])")
_LARGE_PICTURES = 0.2
_OUTLINED_LETTERS = 150


def is_garbage(text: str) -> bool:
    """Whether the font's codes were mostly not mapped to characters, or were mapped to punctuation."""
    sample = _FILLER.sub("", text[:: len(text) // _SAMPLE + 1])
    unmapped = sum(map(len, _UNMAPPED.findall(sample)))
    signs = sum(map(len, _SIGNS.findall(sample))) if len(sample) > 20 else 0
    return unmapped > 0.3 * len(sample) or unmapped + signs > 0.45 * len(sample)


def without_unmapped(text: str) -> tuple[str, bool]:
    """The text less its unmapped codes, and whether whole words were lost with them."""
    if text.replace("\n", "").isprintable():  # Far quicker than the search.
        return text, False
    lost = sum(len(run) for run in _UNMAPPED.findall(text) if len(run) > 2)
    return _UNMAPPED.sub("", text), lost >= 20


def judge(text: str, marks: Sequence[tuple[str, Box]], page: Box) -> tuple[bool, bool]:
    """Whether a page needs OCR, and whether it is pictorial, from all that is drawn on it."""
    if not any(map(str.isalpha, text)):
        # A page that is blank but for its number has nothing to read. A few signs may be a badly mapped word.
        drawn = any(kind != "fill-text" for kind, _ in marks) or bool(
            text and not text.strip("-– ").isdigit()
        )
        return drawn, drawn
    pictures = sum(_share(box, page) for kind, box in marks if kind in PICTURES)
    paths = sum(kind == "fill-path" for kind, _ in marks)
    if len(text) >= LITTLE_TEXT:
        return False, pictures >= _LARGE_PICTURES or bool(_CAPTION.search(text))
    hidden = pictures >= _LARGE_PICTURES or paths >= _OUTLINED_LETTERS
    return hidden, hidden or page[2] > page[3]


def _share(box: Box, page: Box) -> float:
    width = min(box[2], page[2]) - max(box[0], page[0])
    height = min(box[3], page[3]) - max(box[1], page[1])
    return max(width, 0) * max(height, 0) / ((page[2] - page[0]) * (page[3] - page[1]))
