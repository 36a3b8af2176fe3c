"""A web page saved as one file (MHTML), with the pictures and frames that the file holds."""

from collections.abc import Callable
from contextlib import suppress
from email.message import Message
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from retrieval.read import titles
from retrieval.read.containers import mime
from retrieval.read.containers.letter import Letter
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.source import mistaken

_SMALLEST_PICTURE = 1000
"""In bytes, once encoded. The smaller ones are icons and spacers."""


class WebArchive(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        if (message := mime.parse(path.read_bytes())) is None:
            raise mistaken(path, "a saved web page (MHTML)")
        parts = [part for part in message.walk() if not part.is_multipart()]
        self._pictures = {
            address: part
            for part in parts
            if part.get_content_maintype() != "text" and len(part.get_payload()) >= _SMALLEST_PICTURE
            for address in (_location(part), f"cid:{part.get('Content-ID', '').strip(' <>')}")
        }
        blocks, found = Blocks(), []
        for page in (part for part in parts if part.get_content_subtype() in ("html", "xhtml+xml")):
            find = partial(self._picture, _location(page))
            found.append(markup.parse(mime.text(page, legacy_encoding), blocks, find))
        if not found:  # A browser saves a text file so, too.
            for page in (part for part in parts if part.get_content_type() == "text/plain"):
                Letter(body=blocks).add_text(mime.text(page, legacy_encoding))
        subject = titles.trusted(mime.header(message["Subject"], legacy_encoding))
        return Content(blocks.all, found[0] or subject if found else subject)

    def _picture(self, base: str, address: str) -> Callable[[], bytes] | None:
        part = self._pictures.get(address)
        with suppress(ValueError):
            part = part or self._pictures.get(urljoin(base, address))
        return partial(mime.content, part) if address and part else markup.inline_picture(address)


def _location(part: Message) -> str:
    return "".join(part.get("Content-Location", "").split())
