"""Photos and scans. Each frame of a TIFF is a page; other images are one page."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pymupdf
from PIL import ExifTags, Image, UnidentifiedImageError

from retrieval.read import drawing, pictures, titles
from retrieval.read.formats import LONGEST, MAX_RENDER
from retrieval.read.source import Source, mistaken
from retrieval.records import Box, Clipping, Document, Page, Pixels, Word

_EXPORTED_POINTS = 842


def _taken(image: Image.Image) -> str:
    with suppress(Exception):  # Cameras write all kinds of EXIF, and none is worth losing the picture for.
        if "exif" in image.info or image.format == "TIFF":  # Else asking a PNG would decode it.
            stamp = image.getexif().get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal]
            return titles.day(stamp[:10].replace(":", "-"))
    return ""


class Photo(Source):
    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._path = path
        with path.open("rb") as file:
            try:
                image = pictures.opened(file)
            except UnidentifiedImageError:
                raise mistaken(path, "an image") from None
            self.page_count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
            self._date = _taken(image)

    def describe(self) -> Document:
        return Document(self.page_count, date=self._date)

    def page(self, number: int) -> Page:
        return Page(number, "", needs_ocr=True, pictorial=True)

    def words(self, number: int) -> tuple[Word, ...]:
        return ()

    def clippings(self, number: int) -> list[Clipping]:
        return self.as_scan(number)

    def render(self, number: int, longest: int, region: Box, as_printed: bool = False) -> Pixels:
        """Scaled directly: going through a drawing would compress the picture again."""
        left, top, right, bottom = region
        image = self._frame(number, min(round(longest / min(right - left, bottom - top)), 2 * MAX_RENDER))
        box = (left * image.width, top * image.height, right * image.width, bottom * image.height)
        size = drawing.fitted(box[2] - box[0], box[3] - box[1], longest)
        return np.array(image.resize(size, Image.Resampling.BICUBIC, box))

    def draw(self, number: int) -> pymupdf.DisplayList:
        image = self._frame(number, LONGEST)
        with pymupdf.open() as document:
            page = document.new_page(-1, *drawing.fitted(*image.size, _EXPORTED_POINTS))
            page.insert_image(page.rect, stream=pictures.as_jpeg(image))
            return page.get_displaylist()

    def _frame(self, number: int, longest: int) -> Image.Image:
        with self._path.open("rb") as file:
            image = pictures.opened(file)
            if number > 1:  # A HEIC file opens at its main picture, which need not be its first.
                image.seek(number - 1)
            return pictures.decoded(pictures.checked(image), longest)
