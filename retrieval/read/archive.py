"""Opens the ZIP files that DOCX, PPTX and EPUB are, refusing bombs before anything is unpacked."""

import zipfile
from pathlib import Path

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read.formats import MAX_MARKUP, MAX_UNPACKED, MEGABYTE
from retrieval.read.source import head, mistaken

_MARKUP = (".xml", ".rels", ".html", ".htm", ".xhtml", ".opf")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def checked(path: Path, expected: str, *, holding: str) -> zipfile.ZipFile:
    """`holding` starts the name of a member that every such document has."""
    start = head(path)
    if start.startswith(_COMPOUND_FILE):
        raise Unreadable("locked with a password, or an Office file in the old format")
    if not start.startswith(b"PK"):
        raise mistaken(path, expected)
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile:
        raise Unreadable("damaged or incomplete: the end of the file is missing") from None
    try:
        # zipfile never unpacks more than a member declares, so the declared sizes can be trusted.
        members = archive.infolist()
        _limit(sum(member.file_size for member in members), MAX_UNPACKED, "once unpacked")
        _limit(
            sum(m.file_size for m in members if m.filename.lower().endswith(_MARKUP)), MAX_MARKUP, "of markup"
        )
        if not any(member.filename.startswith(holding) for member in members):
            raise mistaken(path, expected)
    except Unreadable:
        archive.close()
        raise
    return archive


def read(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, or none if it is missing."""
    try:
        entry = archive.getinfo(name)
    except KeyError:
        return b""
    _limit(entry.file_size, MAX_MARKUP, "in one part")
    return archive.read(entry)


def member(path: Path, name: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        return read(archive, name)


def xml(archive: zipfile.ZipFile, name: str) -> etree._Element:
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(read(archive, name) or b"<missing/>", parser)
    return etree.Element("missing") if root is None else root


def _limit(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Unreadable(
            f"too large: {size // MEGABYTE:,} MB {what}, and the limit is {limit // MEGABYTE:,} MB"
        )
