"""PDF: a page is a page, with its comments and filled form fields."""

import hashlib
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import pymupdf
from pymupdf import mupdf

from retrieval.errors import Locked, Unreadable
from retrieval.read import drawing, illustrations, pdf_files, pdf_links, text_layer, titles
from retrieval.read.decks import is_deck
from retrieval.read.formats import MEGABYTE
from retrieval.read.hyphens import SOFT, join_text
from retrieval.read.members import Member
from retrieval.read.source import Source, head, mistaken
from retrieval.reading import Heading, Link
from retrieval.records import Box, Clipping, Document, Page, Word

_SMALL_PRINT = 8
_LABEL_BYTES = 100
_LARGE_IMAGE, _WORDY_IMAGE = 400 * 400, 300 * 40
_MOST_LISTED, _DEEPEST_FORM = 40, 3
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
        self._labelled = self._file.xref_get_key(self._file.pdf_catalog(), "PageLabels")[0] != "null"

    def describe(self) -> Document:
        title = titles.trusted(self._file.metadata.get("title")) or self._largest_text()
        return Document(self.page_count, title, damage=self._damage(), deck=is_deck(self._file))

    def page(self, number: int) -> Page:
        pymupdf.TOOLS.reset_mupdf_warnings()  # They pile up for the life of the process.
        page = self._file.load_page(number - 1)
        text, is_scan, illustrated, pictorial = _judged(page)
        text = "\n\n".join(filter(None, [join_text(text), *(remark for remark, _ in _remarks(page))]))
        return Page(number, text, self._label(page), is_scan or illustrated, pictorial)

    def clippings(self, number: int) -> list[Clipping]:
        return self.as_scan(number) if _judged(self._file[number - 1]).is_scan else super().clippings(number)

    def draw(self, number: int) -> pymupdf.DisplayList:
        pymupdf.TOOLS.reset_mupdf_warnings()
        return self._file[number - 1].get_displaylist()

    def words(self, number: int) -> tuple[Word, ...]:
        page = self._file[number - 1]
        text = _text_page(page)
        own = () if text_layer.is_garbage(_plain(text.this)) else drawing.words(text)
        return own + tuple(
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
        self._file.close()

    def _label(self, page: pymupdf.Page) -> str:
        # `get_label` parses every rule for every page, and leaves a Unicode prefix undecoded.
        # This call writes into the string it is given, which must therefore be a new one each time.
        label = mupdf.fz_page_label(page.this, " " * _LABEL_BYTES, _LABEL_BYTES) if self._labelled else ""
        label = label.encode(errors="ignore").decode()
        return "" if label == str(page.number + 1) else label

    def _largest_text(self) -> str:
        try:
            blocks = _text_page(self._file[0]).extractDICT()["blocks"]
        except Exception:  # A bad first page must not lose the others.
            return ""
        lines = [
            (max(line["spans"], key=lambda span: len(span["text"].strip()))["size"], text)
            for block in blocks
            for line in block["lines"]
            if line["dir"][0] > 0.9  # Stamps run up the margin in large print.
            if sum(map(str.isalpha, text := "".join(span["text"] for span in line["spans"]))) > 1
        ]
        least = 0.95 * max((size for size, _ in lines), default=0)
        if least < _SMALL_PRINT:  # The real title is a picture.
            return ""
        largest = [text for size, text in lines if size >= least]
        # Where everything is set in one size, only the first line can stand for the rest.
        kept = 1 if len(largest) == len(lines) or len(largest) > 5 else 5
        title = join_text("\n".join(largest[:kept])).replace(SOFT, "")
        return "" if text_layer.is_garbage(title) else titles.tidy(text_layer.without_unmapped(title)[0])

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


def _text_page(page: pymupdf.Page) -> pymupdf.TextPage:
    """Unlike `get_textpage`, this leaves out annotations and has the page's rotation applied."""
    return pymupdf.TextPage(mupdf.FzStextPage(page.this, drawing.TEXT_OPTIONS))


def _plain(text: mupdf.FzStextPage) -> str:
    """A fifth of the cost of `extractText`, and with a blank line between paragraphs."""
    buffer = mupdf.fz_new_buffer(4096)
    output = mupdf.FzOutput(buffer)
    mupdf.fz_print_stext_page_as_text(output, text)
    output.fz_close_output()
    return buffer.fz_buffer_extract().decode(errors="replace").strip()


class _Judged(NamedTuple):
    text: str
    is_scan: bool
    """OCR has to read all of it."""
    illustrated: bool
    """OCR has to read its pictures."""
    pictorial: bool


def _judged(page: pymupdf.Page) -> _Judged:
    large, any_picture = _listed_images(page)
    extracted = mupdf.FzStextPage(page.this, drawing.WITH_IMAGES if large else drawing.TEXT_OPTIONS)
    text = _plain(extracted)
    if text_layer.is_garbage(text):
        return _Judged("", True, False, True)
    text, lossy = text_layer.without_unmapped(text)
    if len(text) < text_layer.LITTLE_TEXT:  # Only these pages are worth a second pass.
        marks, sheet = page.get_bboxlog(), page.rect * page.derotation_matrix
        any_picture = any(kind in text_layer.PICTURES for kind, _ in marks)
    else:
        images = pymupdf.TextPage(extracted).extractIMGINFO() if large else []
        marks, sheet = [("fill-image", image["bbox"]) for image in images], page.rect
    hidden, pictorial = text_layer.judge(text, marks, sheet)
    if lossy or hidden or not any_picture:
        return _Judged(text, lossy or hidden, False, pictorial)
    with_images = extracted if large else mupdf.FzStextPage(page.this, drawing.WITH_IMAGES)
    pictures = drawing.pictures_in(pymupdf.TextPage(with_images))
    return _Judged(text, False, illustrations.any_to_read(pictures, tuple(page.rect)), pictorial)


def _listed_images(page: pymupdf.Page) -> tuple[bool, bool]:
    """Whether its resources name a large image, and enough pixels for a few words. Far cheaper than drawing."""
    objects = mupdf.pdf_dict_gets(mupdf.pdf_page_resources(mupdf.pdf_page_from_fz_page(page.this)), "XObject")
    sizes = list(islice(_image_sizes(objects, 0), _MOST_LISTED))
    own = [pixels for pixels, depth in sizes if not depth][:20]
    wordy = len(sizes) == _MOST_LISTED or sum(pixels for pixels, _ in sizes) >= _WORDY_IMAGE
    return max(own, default=0) >= _LARGE_IMAGE, wordy


def _image_sizes(objects: mupdf.PdfObj, depth: int) -> Iterator[tuple[int, int]]:
    """The pixels of each entry, none for a form, and how deep in forms it lies. A level comes before the next."""
    forms = []
    for index in range(objects.pdf_dict_len()):
        entry = objects.pdf_dict_get_val(index)
        if width := mupdf.pdf_dict_gets(entry, "Width").pdf_to_int():
            yield width * mupdf.pdf_dict_gets(entry, "Height").pdf_to_int(), depth
        else:
            yield 0, depth
            forms.append(entry)
    for form in forms if depth < _DEEPEST_FORM else ():
        yield from _image_sizes(mupdf.pdf_dict_getp(form, "Resources/XObject"), depth + 1)


def _remarks(page: pymupdf.Page) -> Iterator[tuple[str, Box]]:
    """Comments and filled fields, each with its rectangle on the page as shown."""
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
