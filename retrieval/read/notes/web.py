"""A saved web page. Nothing is fetched: its pictures are those that it holds, or that were saved beside it."""

import re
from pathlib import Path

from retrieval.read import titles
from retrieval.read.decoding import markup_as_utf8
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.flowing.html_events import Events, StartTag

_META = re.compile(rb"<meta\s[^<>]{1,2000}>", re.IGNORECASE)
_HEAD = 500_000
_AUTHOR = ("citation_author", "author", "dc.creator", "dcterms.creator", "article:author")
_DATE = (
    "citation_publication_date",
    "citation_date",
    "article:published_time",
    "datepublished",
    "date",
    "dc.date",
    "dcterms.date",
    "dcterms.issued",
    "dcterms.created",
    "created",
)


class Web(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        blocks, html = Blocks(), markup_as_utf8(path.read_bytes(), legacy_encoding)
        title = markup.parse(html, blocks, beside=True)
        author, date = byline(html)
        return Content(blocks.all, title, author=author, date=date)


def byline(html: bytes) -> tuple[str, str]:
    """The author and the date that its meta tags give."""
    said: dict[str, list[str]] = {}
    for event in Events(b"".join(_META.findall(html, 0, _HEAD))):
        if isinstance(event, StartTag):
            name = next(filter(None, map(event.attributes.get, ("name", "property", "itemprop"))), "")
            if (value := event.attributes.get("content", "").strip()) and "://" not in value:
                said.setdefault(name.lower(), []).append(value)
    authors = next(filter(None, map(said.get, _AUTHOR)), [])
    days = (titles.day(value) for name in _DATE for value in said.get(name, ()))
    return "; ".join(authors), next(filter(None, days), "")
