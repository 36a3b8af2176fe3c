"""What the formats for slides share: a slide is a page."""

import io
import logging
from abc import abstractmethod
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from retrieval.read import archive, illustrations, titles
from retrieval.read.office.ooxml import About
from retrieval.read.presentations.shapes import Shape
from retrieval.read.source import Source
from retrieval.records import Box, Document, Heading, Page, Pixels, Word

if TYPE_CHECKING:
    import pymupdf

log = logging.getLogger(__name__)
_MOST_RENDERED = 40_000
"""Characters on one slide."""


class Presentation(Source):
    file: Path | io.BytesIO
    about: About
    sheet: Box
    """In points."""

    @abstractmethod
    def shapes(self, number: int) -> list[Shape]:
        """Back to front."""

    @abstractmethod
    def remarks(self, number: int) -> list[str]:
        """What is searched and not drawn, such as speaker notes and comments."""

    @abstractmethod
    def alone(self, number: int) -> bytes:
        """The slide as a PPTX of its own."""

    def describe(self) -> Document:
        # A deck's metadata mostly still names the template it was made from.
        title = self._title(1) or self.about.title
        return Document(self.page_count, title, author=self.about.author, date=self.about.date)

    def page(self, number: int) -> Page:
        found = sorted(
            self.shapes(number), key=lambda shape: (not shape.is_title, shape.box[1], shape.box[0])
        )
        needs_ocr = illustrations.any_to_read([shape.box for shape in found if shape.picture], self.sheet)
        text = "\n\n".join(filter(None, [*(shape.text for shape in found), *self.remarks(number)]))
        return Page(number, text, needs_ocr=needs_ocr, pictorial=True)

    def outline(self) -> tuple[Heading, ...]:
        return tuple(
            Heading(1, title, number, 0.0)
            for number in range(1, self.page_count + 1)
            if (title := self._title(number))
        )

    def draw(self, number: int) -> "pymupdf.DisplayList":
        from retrieval.read.presentations import slide_plain

        if rendered := self._rendered(number):
            with rendered:
                return rendered[0].get_displaylist()
        return slide_plain.drawn(self.shapes(number), self.sheet, partial(archive.picture, self.file))

    def render(self, number: int, longest: int, region: Box, as_printed: bool = False) -> Pixels:
        from retrieval.read import drawing

        return drawing.pixels(self._drawing(number), longest, region, as_printed=False)

    def export(self, number: int, target: "pymupdf.Document") -> None:
        if rendered := self._rendered(number):
            with rendered:
                target.insert_pdf(rendered, from_page=0, to_page=0)
        else:
            super().export(number, target)

    def words(self, number: int) -> tuple[Word, ...]:
        """The renderer's PDF has the letters of Arabic and Indic words in another order, and some twice."""
        typed = " ".join(shape.text for shape in self.shapes(number)).split()
        by_letters, known = {frozenset(word): word for word in typed if not word.isascii()}, set(typed)
        return tuple(
            word
            if word.text in known
            else replace(word, text=by_letters.get(frozenset(word.text), word.text))
            for word in super().words(number)
        )

    def _title(self, number: int) -> str:
        return titles.tidy(next((shape.text for shape in self.shapes(number) if shape.is_title), ""))

    def _rendered(self, number: int) -> "pymupdf.Document | None":
        from retrieval.read.presentations import slide_look

        text = "".join(shape.text for shape in self.shapes(number))
        try:
            return slide_look.as_pdf(self.alone(number), text) if len(text) <= _MOST_RENDERED else None
        except Exception:
            log.info("Slide %d is drawn without its design", number, exc_info=True)
            return None
