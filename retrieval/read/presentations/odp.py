"""OpenDocument presentations."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from retrieval.read.office import odf
from retrieval.read.office.odf import DRAW, TABLE
from retrieval.read.presentations.odf_styles import Styles, box_of, length
from retrieval.read.presentations.presentation import Presentation
from retrieval.read.presentations.shapes import Paragraph, Shape


class Odp(Presentation):
    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self.file = self._path = path
        with odf.opened(path, "an OpenDocument presentation") as package:
            self._content = odf.content(package)
            self._styles = Styles(package, self._content)
            self.about = odf.about(package)
        self._slides = list(self._content.iter(f"{DRAW}page"))
        self.page_count = len(self._slides)
        layout = self._styles.layout(self._slides[0]) if self._slides else {}
        width, height = (length(layout.get(f"page-{side}", "")) for side in ("width", "height"))
        self.sheet = (
            (0, 0, width, height)
            if 72 <= min(width, height) <= max(width, height) <= 4032
            else (0, 0, 794, 595)
        )

    def shapes(self, number: int) -> list[Shape]:
        with zipfile.ZipFile(self._path) as package:
            return list(self._walk(self._slides[number - 1], package))

    def remarks(self, number: int) -> list[str]:
        slide = self._slides[number - 1]
        used = {value for name, value in odf.attributes(slide).items() if name.startswith("use-")}
        margins = slide.getparent().iterchildren("{*}header-decl", "{*}footer-decl")
        return [
            *("\n".join(odf.lines(one)) for one in slide.iterchildren("{*}notes", "{*}annotation")),
            *(one.text or "" for one in margins if odf.attributes(one).get("name") in used),
        ]

    def alone(self, number: int) -> bytes:
        from retrieval.read.presentations import odp_shapes

        with zipfile.ZipFile(self._path) as package:
            return odp_shapes.as_pptx(self._slides[number - 1], self._styles, package, self.sheet)

    def _walk(self, group: etree._Element, package: zipfile.ZipFile) -> Iterator[Shape]:
        for element in group.iterchildren(f"{DRAW}*"):
            box = box_of(element, self.sheet)
            if element.tag in (f"{DRAW}g", f"{DRAW}a"):
                yield from self._walk(element, package)
            elif (inner := element.find(f"{DRAW}object")) is not None:
                found = odf.embedded(package, inner)
                yield (
                    Shape(box, (Paragraph(found),)) if isinstance(found, str) else Shape(box, rows=found.rows)
                )
            elif rows := element.findall(f".//{TABLE}table-row"):
                yield Shape(box, rows=tuple(tuple(" ".join(odf.lines(cell)) for cell in row) for row in rows))
            else:
                if picture := odf.picture_in(element, package):
                    yield Shape(box, picture=picture)
                is_title = odf.attributes(element).get("class") == "title"
                yield Shape(box, tuple(map(Paragraph, odf.lines(element))), is_title=is_title)
