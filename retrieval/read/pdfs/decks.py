"""Tells a PDF of slides from one of paper."""

import re
from statistics import median

import pymupdf

_SAMPLED = 5
_PRESENTING = re.compile(r"powerpoint|keynote|impress|beamer|slides|marp", re.IGNORECASE)
_SCREENS = (4 / 3, 3 / 2, 16 / 10, 16 / 9)
_ON_A_SCREEN, _ON_PAPER = 2500, 1000
"""The most characters that a deck's usual page has."""


def is_deck(file: pymupdf.Document) -> bool:
    """Its pages lie on their side, and come from a program for slides or hold little text."""
    try:
        numbers = {file.page_count * step // _SAMPLED for step in range(_SAMPLED)}
        wide = [page for page in map(file.load_page, numbers) if page.rect.width > 1.2 * page.rect.height]
        if 2 * len(wide) <= len(numbers):
            return False
        if _PRESENTING.search(f"{file.metadata.get('creator')} {file.metadata.get('producer')}"):
            return True
        characters = median(len(page.get_text()) for page in wide)
        shape = median(page.rect.width / page.rect.height for page in wide)
    except Exception:  # A bad page must not lose the others.
        return False
    if any(abs(shape - screen) < 0.015 for screen in _SCREENS):
        return characters < _ON_A_SCREEN and (characters > 0 or file.page_count > 1)  # Else it is a photo.
    return characters < _ON_PAPER and file.page_count >= (2 if characters else _SAMPLED)
