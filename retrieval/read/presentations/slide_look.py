"""Draws a slide as PowerPoint would, with rpptx. It brings its own fonts, so every machine gets the same pixels."""

import io

import pymupdf
import rpptx
from pymupdf import mupdf

from retrieval.errors import Unreadable
from retrieval.read import pictures
from retrieval.read.formats import LONGEST
from retrieval.read.metafiles import as_raster

_MOST_AS_IT_IS = 9_000_000
_MOST_WITH_ALPHA = 30_000_000
_MOST_ON_A_SLIDE = 60_000_000
"""Pixels, like the two above."""
_LAST_CYRILLIC = "\u052f"
_STYLE_NAME, _POSTSCRIPT_NAME = (bytes.fromhex(f"0003 0001 0409 {id} 000e 0026") for id in ("0002", "0006"))
"""A record in MuPDF's CJK font, and what it becomes: rpptx ignores a font that has no PostScript name."""


def as_pdf(presentation: bytes, text: str) -> pymupdf.Document:
    """Of one slide, which says `text`."""
    try:
        pdf = rpptx.Presentation.from_bytes(presentation).to_pdf(fonts=_fonts(text))
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which no `except Exception` would catch.
            raise RuntimeError(str(error)) from error
        raise
    document = pymupdf.open("pdf", pdf)
    # rpptx gives a whole line's text to its first word, which would leave the others no place to light.
    for stream in [*document[0].get_contents(), *(form[0] for form in document[0].get_xobjects())]:
        document.update_stream(stream, document.xref_stream(stream).replace(b"/ActualText", b"/Unused"))
    return document


def _fonts(text: str) -> list[tuple[str, bytes]]:
    """MuPDF's fonts for the scripts in the text. rpptx has few beyond Latin, Greek and Cyrillic."""
    plain = pymupdf.Font("helv")
    fonts: dict[str, bytes] = {}
    for letter in sorted(letter for letter in set(text) if letter > _LAST_CYRILLIC):
        glyph, font = mupdf.fz_encode_character_with_fallback(plain.this, ord(letter), 0, 0)
        if glyph and (name := mupdf.fz_font_name(font)) not in (plain.name, *fonts):
            data = mupdf.FzBuffer(mupdf.ll_fz_keep_buffer(font.m_internal.buffer)).fz_buffer_extract_copy()
            fonts[name] = data.replace(_STYLE_NAME, _POSTSCRIPT_NAME, 1)
    return list(fonts.items())


class Pictures:
    """Those of one slide."""

    def __init__(self) -> None:
        self._room = _MOST_ON_A_SLIDE

    def fit(self, data: bytes) -> bytes:
        """As a PNG or JPEG of a bounded size. Empty if it cannot be shown, or if the slide is full."""
        try:
            image = pictures.opened(io.BytesIO(data := as_raster(data)))
            pixels = image.width * image.height
            is_plain = image.format == "PNG" or (image.format == "JPEG" and image.mode in ("L", "RGB"))
            if is_plain and pixels <= min(_MOST_AS_IT_IS, self._room // 2):
                self._room -= pixels
                return data
            # Each takes at most an eighth of what is left, so that a wall of photos is drawn whole.
            longest = min(LONGEST, int((self._room / 8) ** 0.5))
            keeps_alpha = image.has_transparency_data and pixels <= _MOST_WITH_ALPHA
            image = image.convert("RGBA") if keeps_alpha else pictures.decoded(image, longest)
            image.thumbnail((longest, longest))
        except (OSError, EOFError, ValueError, SyntaxError, RuntimeError, ZeroDivisionError, Unreadable):
            return b""
        self._room -= image.width * image.height
        if not keeps_alpha:
            return pictures.as_jpeg(image)
        image.save(buffer := io.BytesIO(), "PNG", compress_level=1)
        return buffer.getvalue()
