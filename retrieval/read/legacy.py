"""Word and PowerPoint 97-2003, converted to the present formats and read as those."""

import io
import logging
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from retrieval.errors import Unreadable
from retrieval.read import archive, titles
from retrieval.read.flowing.blocks import Block, Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.formats import check
from retrieval.read.office.ooxml import About
from retrieval.read.source import Source, head, mistaken

log = logging.getLogger(__name__)
_INSTRUCTION = re.compile("\x13[^\x13\x14\x15\r]*[\x14\x15]?")
"""Of a field, which its result follows."""
_CONTROL = re.compile("[\x00-\x1f\ud800-\udfff]")
_HTML = re.compile(rb"<html|\A\W*<(?:!doctype|head|meta|style|body|div|table|h1|h2|p)\b", re.IGNORECASE)
_MOST_BESIDE = 2_000_000
_MOST_CONVERTED = 200_000
"""Characters. The converter takes most of a second for each 100,000, and anydoc a twentieth of that."""


class _Converted(NamedTuple):
    file: io.BytesIO
    result: Any


def document(path: Path, legacy_encoding: str) -> Source:
    """Programs save RTF, web pages and plain text as .doc, since Word opens them all."""
    from retrieval.read.containers import mime, web_archive
    from retrieval.read.notes import plain, web
    from retrieval.read.office import docx, rtf

    start = head(path)
    if rtf.START.match(start):
        return rtf.Rtf(path, legacy_encoding)
    if start.startswith(archive.COMPOUND_FILE):
        return _Doc(path, legacy_encoding)
    if start.startswith(b"PK"):
        return docx.Docx(path, legacy_encoding)
    if mime.is_archive(start):
        return web_archive.WebArchive(path, legacy_encoding)
    if docx.FLAT.search(start):
        return _WordXml(path, legacy_encoding)
    if _HTML.search(start.replace(b"\0", b"")):
        return web.Web(path, legacy_encoding)
    if b"\0" in start or start.startswith((b"%PDF", b"<?xml")):
        raise mistaken(path, "a Word or RTF document")
    return plain.Plain(path, legacy_encoding)


def presentation(path: Path, legacy_encoding: str) -> Source:
    import ppt2pptx

    from retrieval.read.presentations.slides import Slides

    start = head(path)
    if start.startswith(b"PK"):
        return Slides(path, legacy_encoding)
    if not start.startswith(archive.COMPOUND_FILE):
        raise mistaken(path, "a PowerPoint presentation")
    if not (converted := _converted(path, ppt2pptx.convert, ".pptx")):
        return _PptText(path, legacy_encoding)
    slides = Slides(converted.file, legacy_encoding)
    if not converted.result.presentation.core_properties.created:  # The converter has put today's.
        slides.about = slides.about._replace(date="")
    return slides


class _WordXml(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        from retrieval.read.office import docx

        docx.add_flat(path.read_bytes(), blocks := Blocks())
        return Content(blocks.all)


class _Doc(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        import doc2docx

        from retrieval.read.office import docx

        try:
            about, characters, beside = _survey(path)
        except doc2docx.errors.EncryptedDocumentError:
            raise Unreadable("locked with a password") from None
        except doc2docx.errors.Doc2DocxError:
            lacking = "read without its headers, comments and text boxes: save it as .docx"
            return replace(_text(path, "doc"), damage=lacking)
        converted = _converted(path, doc2docx.convert, ".docx") if characters <= _MOST_CONVERTED else None
        body = (docx.content(converted.file, legacy_encoding) if converted else _text(path, "doc")).blocks
        # The converter leaves out a text box that it finds irregular, and anydoc all but the footnotes.
        read = _letters("".join(block.text for block in body))
        lost = (Block("property", text) for text in beside if _letters(text) not in read)
        return Content(Blocks([*body, *lost]).all, about.title, author=about.author, date=about.date)


def _survey(path: Path) -> tuple[About, int, list[str]]:
    """Its metadata, its length, and the paragraphs of its footnotes, headers, comments and text boxes."""
    from doc2docx import converter, errors

    report, about = converter.ConversionReport(str(path), ""), About()
    file, stream, header, table, _ = converter._load_word_parts(path, limits=None, password=None)
    with suppress(errors.Doc2DocxError):
        said = converter.read_summary_information(file.open_stream("\x05SummaryInformation"), report=report)
        about = About(titles.trusted(said.title), said.creator or "", (said.created or "")[:10])
    pieces = converter.read_piece_table(
        table, stream, fc_clx=header.clx.fc, lcb_clx=header.clx.lcb, report=report
    )
    check(pieces.cp_end - header.ccp_text, _MOST_BESIDE, "characters in footnotes, comments and text boxes")
    text = _INSTRUCTION.sub("", pieces.extract(header.ccp_text, pieces.cp_end, report, story="others"))
    paragraphs = (" ".join(_CONTROL.sub(" ", one).split()) for one in re.split("[\r\x07]", text))
    return about, pieces.cp_end, list(dict.fromkeys(paragraphs))


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]+", "", text)


class _PptText(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        return replace(_text(path, "ppt"), damage="read as running text, not as slides: save it as .pptx")


def _converted(path: Path, convert: Callable[[Path, Path], object], suffix: str) -> _Converted | None:
    """None if the converter gives up, which it does at any irregularity. It writes only to a named file."""
    with tempfile.TemporaryDirectory(prefix="pinleaf-") as folder:
        target = Path(folder, f"converted{suffix}")
        try:
            result = convert(path, target)
        except (OSError, MemoryError):
            raise
        except Exception as error:
            if type(error).__name__.startswith("Encrypted"):
                raise Unreadable("locked with a password") from None
            log.info("Converting failed", exc_info=True)
            return None
        return _Converted(io.BytesIO(target.read_bytes()), result)


def _text(path: Path, form: Literal["doc", "ppt"]) -> Content:
    """anydoc is more tolerant, and reads less."""
    import anydoc

    from retrieval.read.office import prose

    blocks = Blocks()
    try:
        prose.parse(path.read_bytes(), form, blocks)
    except anydoc.ConvertError as error:
        raise Unreadable(f"damaged, or older than Office 97: open it and save it as .{form}x") from error
    return Content(blocks.all)
