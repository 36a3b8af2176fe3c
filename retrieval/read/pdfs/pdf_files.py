"""The files that a PDF holds: its attachments, a portfolio's contents, and those pinned to its pages."""

import io
from collections.abc import Iterator
from functools import partial
from typing import IO

import pymupdf
from pymupdf import mupdf

from retrieval.errors import Unreadable
from retrieval.read.formats import MAX_UNPACKED, MEGABYTE
from retrieval.read.members import Member, lacks_suffix, suffix_by_content


def attached(file: pymupdf.Document) -> Iterator[Member]:
    seen, room = set(), MAX_UNPACKED
    for description in _descriptions(mupdf.pdf_document_from_fz_document(file.this)):
        streams = mupdf.pdf_dict_gets(description, "EF")
        stream = next(
            (one for key in ("F", "UF") if (one := mupdf.pdf_dict_gets(streams, key)).m_internal), None
        )
        if stream is None or not stream.pdf_is_stream() or stream.pdf_to_num() in seen:
            continue
        seen.add(stream.pdf_to_num())
        names = (mupdf.pdf_dict_gets(description, key).pdf_to_text_string() for key in ("UF", "F"))
        name = next(filter(None, names), "attachment").replace("\\", "/").rpartition("/")[2]
        if not name.endswith(".joboptions"):  # Distiller's settings.
            room -= (size := _size(stream, room))
            if lacks_suffix(name):
                name += suffix_by_content(_content(stream).read(8))
            yield Member(name, size, partial(_content, stream))


def _descriptions(document: mupdf.PdfDocument) -> Iterator[mupdf.PdfObj]:
    listed = mupdf.pdf_load_name_tree(document, mupdf.pdf_new_name("EmbeddedFiles"))
    for index in range(listed.pdf_dict_len()):
        yield listed.pdf_dict_get_val(index)
    for number in range(mupdf.pdf_count_pages(document)):
        try:
            annotations = mupdf.pdf_dict_gets(mupdf.pdf_lookup_page_obj(document, number), "Annots")
        except mupdf.FzErrorBase:
            continue
        for index in range(annotations.pdf_array_len()):
            if (description := mupdf.pdf_dict_gets(annotations.pdf_array_get(index), "FS")).m_internal:
                yield description


def _size(stream: mupdf.PdfObj, room: int) -> int:
    """Counted, since what it declares may be missing or false."""
    size: int = mupdf.fz_skip(mupdf.pdf_open_stream(stream), room + 1)
    if size > room:
        raise Unreadable(f"too large: the limit for its attachments is {MAX_UNPACKED // MEGABYTE:,} MB")
    return size


def _content(stream: mupdf.PdfObj) -> IO[bytes]:
    return io.BytesIO(mupdf.pdf_load_stream(stream).fz_buffer_extract())
