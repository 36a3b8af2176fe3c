"""EPUB: the chapters in reading order, as one flowing text."""

import posixpath
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from retrieval.errors import Unreadable
from retrieval.read import archive, titles
from retrieval.read.decoding import markup_as_utf8
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Blocks, Content
from retrieval.read.flowing.flow import Flow


class Epub(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        self._path = path
        with archive.checked(path, "an EPUB book", holding="META-INF/container.xml") as book:
            self._members = set(book.namelist())
            root = archive.xml(book, "META-INF/container.xml").find(".//{*}rootfile")
            index = "" if root is None else root.get("full-path", "")
            package = archive.xml(book, index)
            items = {item.get("id"): _beside(index, item.get("href", "")) for item in package.iter("{*}item")}
            chapters = list(
                dict.fromkeys(items.get(entry.get("idref"), "") for entry in package.iter("{*}itemref"))
            )
            encrypted = archive.xml(book, "META-INF/encryption.xml").iter("{*}CipherReference")
            if {unquote(entry.get("URI", "")) for entry in encrypted} & set(chapters):
                raise Unreadable("locked with DRM")
            if not self._members & set(chapters):
                raise Unreadable("damaged: the book lists no chapters that it holds")
            blocks = Blocks()
            for chapter in chapters:
                html = markup_as_utf8(archive.read(book, chapter), legacy_encoding)
                markup.parse(html, blocks, partial(self._picture, chapter))
        missing = len(set(chapters) - self._members)
        damage = f"incomplete: {missing} of its {len(chapters)} chapters cannot be found" if missing else ""
        title, date = (package.findtext(f".//{{*}}{name}") or "" for name in ("title", "date"))
        authors = "; ".join(filter(None, (creator.text for creator in package.iter("{*}creator"))))
        return Content(
            blocks.all, titles.trusted(title), damage=damage, author=authors, date=titles.day(date)
        )

    def _picture(self, chapter: str, address: str) -> Callable[[], bytes] | None:
        name = _beside(chapter, address)
        return (
            partial(archive.picture, self._path, name)
            if name in self._members
            else markup.inline_picture(address)
        )


def _beside(member: str, address: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(member), unquote(address)))
