"""PDF: a page is a page, with its comments and filled form fields."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import pymupdf
from pymupdf import mupdf

from retrieval.errors import Locked, Unreadable
from retrieval.read import drawing, text_layer, titles
from retrieval.read.formats import MEGABYTE
from retrieval.read.hyphens import SOFT, join_text
from retrieval.read.members import Member
from retrieval.read.pdfs import pdf_details, pdf_files, pdf_links, pdf_text
from retrieval.read.pdfs.decks import is_deck
from retrieval.read.source import Source, head, mistaken
from retrieval.records import Box, Clipping, Document, Heading, Link, Page, Word
from retrieval.text.terms import STOP_WORDS, fold, tokens

_SMALL_PRINT = 8
_LABEL_BYTES = 100
_SIGNPOST = re.compile(
    r"\b(?:page|slide|sheet|chapter|section|part|seite|folie|diapositiv[ae]|p[aá]gina) [\divx]+\b"
    r"|^(?:(?:front |back )?cover|title|blank|(?:table of )?contents)(?: page)?$",
    re.IGNORECASE,
)
"""In a bookmark, it says nothing of the page."""
_TYPED_FIELDS = (
    pymupdf.PDF_WIDGET_TYPE_TEXT,
    pymupdf.PDF_WIDGET_TYPE_COMBOBOX,
    pymupdf.PDF_WIDGET_TYPE_LISTBOX,
)


class Pdf(Source):
    def __init__(self, path: Path, legacy_encoding: str, password: str = "") -> None:
        if b"%PDF-" not in head(path):
            raise mistaken(path, "a PDF")
        self._path = path
        try:
            self._file = _open(path)
        except pymupdf.FileDataError as error:
            raise Unreadable("damaged or incomplete: the PDF cannot be opened") from error
        self.lock = _lock(self._file) if self._file.needs_pass else ""
        if self.lock and not self._file.authenticate(password):
            self._file.close()
            raise Locked(self.lock)
        self.page_count = self._file.page_count
        self._ornaments: set[tuple[int, ...]] = set()
        self._first_text: pymupdf.TextPage | None = None
        """Kept from looking for the title."""
        self._labelled = self._file.xref_get_key(self._file.pdf_catalog(), "PageLabels")[0] != "null"

    def describe(self) -> Document:
        title = titles.trusted(self._file.metadata.get("title")) or self._largest_text()
        author, date, keywords, subject = pdf_details.details(self._file)
        aliases = (subject,) if subject else ()
        return Document(
            self.page_count, title, keywords, aliases, self._damage(), author, date, deck=is_deck(self._file)
        )

    def page(self, number: int) -> Page:
        pymupdf.TOOLS.reset_mupdf_warnings()  # They pile up for the life of the process.
        page = self._file.load_page(number - 1)
        known = self._first_text if number == 1 else None
        text, is_scan, illustrated, pictorial = pdf_text.judged(page, self._ornaments, known)
        text = "\n\n".join(filter(None, [join_text(text), *(remark for remark, _ in _remarks(page))]))
        if asides := [line for line in self._asides.get(number, ()) if _adds_to(text, line)]:
            text = "\n\n".join(filter(None, [text, "\n".join(asides)]))
        return Page(number, text, self._label(page), is_scan or illustrated, pictorial)

    def clippings(self, number: int) -> list[Clipping]:
        return (
            self.as_scan(number)
            if pdf_text.judged(self._file[number - 1], self._ornaments).is_scan
            else super().clippings(number)
        )

    def draw(self, number: int) -> pymupdf.DisplayList:
        pymupdf.TOOLS.reset_mupdf_warnings()
        return self._file[number - 1].get_displaylist()

    def words(self, number: int) -> tuple[Word, ...]:
        page = self._file[number - 1]
        return pdf_text.words(page) + tuple(
            Word(word, (drawing.fractions(box, page.rect),))
            for remark, box in _remarks(page)
            for word in remark.split()
        )

    def outline(self) -> tuple[Heading, ...]:
        return pdf_links.outline(self._file)

    def links(self, number: int) -> tuple[Link, ...]:
        return pdf_links.links(self._file, number)

    def export(self, number: int, target: pymupdf.Document) -> None:
        # Copying fails on an annotation that is written inline rather than as an object of its own.
        if "<<" in self._file.xref_get_key(self._file.page_xref(number - 1), "Annots")[1]:
            super().export(number, target)
        else:
            target.insert_pdf(self._file, from_page=number - 1, to_page=number - 1)

    def members(self) -> Iterator[Member]:
        return pdf_files.attached(self._file)

    def close(self) -> None:
        super().close()
        self._first_text = None
        self._file.close()

    @cached_property
    def _asides(self) -> dict[int, list[str]]:
        """What belongs to each page and is not drawn on it: its bookmarks, and for the first an XFA form."""
        asides = defaultdict(list)
        with suppress(Exception):  # Neither is worth losing a page for.
            if form := pdf_details.form_text(self._file):
                filled = {" ".join(remark.split()) for page in self._file for remark, _ in _remarks(page)}
                asides[1] = [line for line in form if line not in filled]
        with suppress(Exception):
            for number, title in pdf_links.bookmarks(self._file):
                asides[number].append(title)
        return {number: [*dict.fromkeys(lines)] for number, lines in asides.items()}

    def _label(self, page: pymupdf.Page) -> str:
        # `get_label` parses every rule for every page, and leaves a Unicode prefix undecoded.
        # This call writes into the string it is given, which must therefore be a new one each time.
        label = mupdf.fz_page_label(page.this, " " * _LABEL_BYTES, _LABEL_BYTES) if self._labelled else ""
        label = label.encode(errors="ignore").decode()
        return "" if label == str(page.number + 1) else label

    def _largest_text(self) -> str:
        try:
            self._first_text = pdf_text.text_page(self._file[0])
            lines = [
                (size, text)
                for size, text in pdf_text.sized_lines(self._first_text)
                if sum(map(str.isalpha, text)) > 1 and not titles.is_boilerplate(text)
            ]
        except Exception:  # A bad first page must not lose the others.
            return ""
        least = 0.95 * max((size for size, _ in lines), default=0)
        if least < _SMALL_PRINT:  # The real title is a picture.
            return ""
        largest = [text for size, text in lines if size >= least]
        # Where everything is set in one size, only the first line can stand for the rest.
        kept = 1 if len(largest) == len(lines) or len(largest) > 5 else 5
        title = join_text("\n".join(largest[:kept])).replace(SOFT, "")
        if text_layer.is_garbage(title) or (kept == 1 and titles.is_prose(title)):
            return ""
        return titles.tidy(text_layer.without_unmapped(title)[0])

    def _damage(self) -> str:
        if not self._file.is_repaired:
            return ""
        with self._path.open("rb") as file:
            file.seek(max(file.seek(0, os.SEEK_END) - 4096, 0))
            tail = file.read()
        if b"%%EOF" in tail or b"startxref" in tail:
            return ""
        return "incomplete: the end of the file is missing, and pages may be too"


def _open(path: Path) -> pymupdf.Document:
    # MuPDF takes only UTF-8 names. A small file is read whole, so that Windows lets its owner replace it.
    if path.stat().st_size < 4 * MEGABYTE or not str(path).isprintable():
        return pymupdf.open("pdf", path.read_bytes())
    return pymupdf.open(path, filetype="pdf")


def _lock(file: pymupdf.Document) -> str:
    """Its encryption record stays the same through a move, a copy or an added comment."""
    kind, record = file.xref_get_key(-1, "Encrypt")
    if kind == "xref":
        record = file.xref_object(int(record.split()[0]))
    return hashlib.sha256(record.encode(errors="replace")).hexdigest()[:32]


def _adds_to(text: str, line: str) -> bool:
    """Most bookmarks repeat a heading, and their pages stay as they are."""
    words = [token.word for token in tokens(_SIGNPOST.sub("", line))]
    telling = [word for word in words if word not in STOP_WORDS and not (word.isdigit() and len(word) < 3)]
    lowered = text.lower()
    lacking = [word for word in telling if word not in lowered]
    folded = fold(text).replace(SOFT, "").replace(",", "") if lacking else ""
    return any(word not in folded for word in lacking)


def _remarks(page: pymupdf.Page) -> Iterator[tuple[str, Box]]:
    """Comments and filled fields, each with its rectangle on the page as shown."""
    bare = mupdf.ll_pdf_page_from_fz_page(page.this.m_internal)
    if not (
        mupdf.ll_pdf_first_annot(bare) or mupdf.ll_pdf_first_widget(bare)
    ):  # Far quicker than wrapping them.
        return
    sheet = mupdf.pdf_page_from_fz_page(page.this)
    comment = mupdf.pdf_first_annot(sheet)
    while comment.m_internal:
        if text := mupdf.pdf_annot_contents(comment).strip():
            yield _remark(text, comment)
        comment = mupdf.pdf_next_annot(comment)
    field = mupdf.pdf_first_widget(sheet)
    while field.m_internal:
        if mupdf.pdf_widget_type(field) in _TYPED_FIELDS and (
            text := mupdf.pdf_annot_field_value(field).strip()
        ):
            yield _remark(text, field)
        field = mupdf.pdf_next_widget(field)


def _remark(text: str, annotation: mupdf.PdfAnnot) -> tuple[str, Box]:
    box = mupdf.pdf_bound_annot(annotation)
    return "\n".join(text.encode(errors="replace").decode().splitlines()), (box.x0, box.y0, box.x1, box.y1)
