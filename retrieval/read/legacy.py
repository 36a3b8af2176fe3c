"""Word and PowerPoint 97-2003, converted to the present formats and read as those."""

import io
import logging
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Literal

from retrieval.errors import Unreadable
from retrieval.read import archive
from retrieval.read.blocks import Blocks, Content
from retrieval.read.flow import Flow
from retrieval.read.source import Source, head, mistaken

log = logging.getLogger(__name__)


def document(path: Path, legacy_encoding: str) -> Source:
    """Programs save RTF, web pages and plain text as .doc, since Word opens them all."""
    from retrieval.read import docx, mime, plain, rtf, web, web_archive

    start = head(path)
    if rtf.START.match(start):
        return rtf.Rtf(path, legacy_encoding)
    if start.startswith(archive.COMPOUND_FILE):
        return _Doc(path, legacy_encoding)
    if start.startswith(b"PK"):
        return docx.Docx(path, legacy_encoding)
    if mime.is_archive(start):
        return web_archive.WebArchive(path, legacy_encoding)
    if b"<html" in start.lower().replace(b"\0", b""):
        return web.Web(path, legacy_encoding)
    if b"\0" in start or start.startswith((b"%PDF", b"<?xml")):
        raise mistaken(path, "a Word or RTF document")
    return plain.Plain(path, legacy_encoding)


class _Doc(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        import doc2docx

        from retrieval.read import docx

        if converted := _converted(path, doc2docx.convert, ".docx"):
            return docx.content(converted, legacy_encoding)
        lost = "read without its headers, comments and text boxes: save it as .docx"
        return replace(_text(path, "doc"), damage=lost)


def _converted(path: Path, convert: Callable[[Path, Path], object], suffix: str) -> io.BytesIO | None:
    """None if the converter gives up, which it does at any irregularity. It writes only to a named file."""
    with tempfile.TemporaryDirectory(prefix="pinleaf-") as folder:
        target = Path(folder, f"converted{suffix}")
        try:
            convert(path, target)
        except (OSError, MemoryError):
            raise
        except Exception as error:
            if type(error).__name__.startswith("Encrypted"):
                raise Unreadable("locked with a password") from None
            log.info("Converting failed", exc_info=True)
            return None
        return io.BytesIO(target.read_bytes())


def _text(path: Path, form: Literal["doc", "ppt"]) -> Content:
    """anydoc is more tolerant, and reads less."""
    import anydoc

    from retrieval.read import prose

    blocks = Blocks()
    try:
        prose.parse(path.read_bytes(), form, blocks)
    except anydoc.ConvertError as error:
        raise Unreadable(f"damaged, or older than Office 97: open it and save it as .{form}x") from error
    return Content(blocks.all)
