"""Which images a PDF page may show, told without drawing it.

Every page pays for this, so it uses MuPDF's bare pointers: wrapping each object costs several times the lookup.
They are borrowed from the page, and none is kept.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import pymupdf
from pymupdf import mupdf

_LARGE, _WORDY = 400 * 400, 200 * 30
_MOST_LISTED, _DEEPEST_FORM = 40, 3
_INLINE, _DRAWN = re.compile(rb"BI\s*/"), re.compile(rb"Do(?<=\sDo)\b")


class Listed(NamedTuple):
    large: bool = False
    wordy: bool = False
    """They have enough pixels for a few words."""
    objects: tuple[int, ...] = ()
    """The number of each, unless there are too many."""


class _Entry(NamedTuple):
    number: int
    pixels: int
    """0 for a form."""
    depth: int


def listed(page: pymupdf.Page) -> Listed:
    """Those that its resources name."""
    objects = mupdf.ll_pdf_dict_gets(mupdf.ll_pdf_page_resources(_bare(page)), "XObject")
    if not (entries := list(islice(_entries(objects, 0), _MOST_LISTED))):
        return Listed()
    large = max([entry.pixels for entry in entries if not entry.depth][:20]) >= _LARGE
    if len(entries) == _MOST_LISTED:
        return Listed(large, True)
    images = {entry.number: entry.pixels for entry in entries if entry.pixels}
    return Listed(large, sum(images.values()) >= _WORDY, tuple(images))


def any_drawn(page: pymupdf.Page) -> bool:
    """Some programs name all of a file's images on every page."""
    return bool(_DRAWN.search(page.read_contents()))


def any_inline(page: pymupdf.Page, characters: int) -> bool:
    """No resource names one. It is sought only where the page's contents are far longer than its text needs."""
    contents = mupdf.ll_pdf_page_contents(_bare(page))
    streams = [mupdf.ll_pdf_array_get(contents, index) for index in range(mupdf.ll_pdf_array_len(contents))]
    length = sum(_number(stream, "Length") for stream in streams or [contents])
    return length > 3 * characters and bool(_INLINE.search(page.read_contents()))


def _entries(objects: Any, depth: int) -> Iterator[_Entry]:
    """A level of forms comes before the next."""
    forms = []
    for index in range(mupdf.ll_pdf_dict_len(objects)):
        entry = mupdf.ll_pdf_dict_get_val(objects, index)
        pixels = _number(entry, "Width") * _number(entry, "Height")
        yield _Entry(mupdf.ll_pdf_to_num(entry), pixels, depth)
        if not pixels and depth < _DEEPEST_FORM:
            forms.append(entry)
    for form in forms:
        yield from _entries(mupdf.ll_pdf_dict_getp(form, "Resources/XObject"), depth + 1)


def _number(entry: Any, key: str) -> int:
    return mupdf.ll_pdf_to_int(mupdf.ll_pdf_dict_gets(entry, key))


def _bare(page: pymupdf.Page) -> Any:
    return mupdf.ll_pdf_page_from_fz_page(page.this.m_internal)
