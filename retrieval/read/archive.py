"""Opens the ZIP files that office documents and books are, refusing bombs before anything is unpacked."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read.formats import MAX_MARKUP, MAX_UNPACKED, MEGABYTE
from retrieval.read.source import head, mistaken

_MARKUP = (".xml", ".rels", ".html", ".htm", ".xhtml", ".opf")
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_ENCRYPTED_FLAG = 0x1
_KNOWN_METHODS = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA}
_OTHER_METHODS = {9: "Deflate64", 93: "Zstandard", 95: "XZ", 98: "PPMd"}


def checked(
    path: Path | io.BytesIO, expected: str, *, holding: str | tuple[str, ...], markup: int = MAX_MARKUP
) -> zipfile.ZipFile:
    """`holding` starts the name of a member that every such document has."""
    start = head(path)
    if start.startswith(COMPOUND_FILE):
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
        check_size(sum(member.file_size for member in members), MAX_UNPACKED, "once unpacked")
        check_size(sum(markup_sizes(archive).values()), markup, "of markup")
        if not any(member.filename.startswith(holding) for member in members):
            raise mistaken(path, expected)
        for member in members:
            _check_packing(member)
    except Unreadable:
        archive.close()
        raise
    return archive


def _check_packing(member: zipfile.ZipInfo) -> None:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise Unreadable("locked with a password: its ZIP archive is encrypted")
    if member.compress_type not in _KNOWN_METHODS:
        method = _OTHER_METHODS.get(member.compress_type, f"ZIP method {member.compress_type}")
        raise Unreadable(f"compressed with {method}, which Pinleaf cannot unpack: open it and save it again")


def markup_sizes(archive: zipfile.ZipFile) -> dict[str, int]:
    """The unpacked size of each XML or HTML member."""
    members = archive.infolist()
    return {
        member.filename: member.file_size for member in members if member.filename.lower().endswith(_MARKUP)
    }


def lightened(archive: zipfile.ZipFile, replaced: Mapping[str, bytes]) -> io.BytesIO:
    """A copy for a library that loads all it is given, with pictures and videos empty and some members replaced."""
    markup = markup_sizes(archive)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name in dict.fromkeys(archive.namelist()):
            if name in replaced:
                copy.writestr(name, replaced[name])
            else:
                copy.writestr(name, archive.read(name) if name in markup else b"")
    return buffer


def read(archive: zipfile.ZipFile, name: str) -> bytes:
    """A member's bytes, or none if it is missing."""
    try:
        entry = archive.getinfo(name)
    except KeyError:
        return b""
    check_size(entry.file_size, MAX_MARKUP, "in one part")
    return archive.read(entry)


def picture(path: Path | io.BytesIO, name: str) -> bytes:
    """For a picture, which is left out if it is too large to hold."""
    with zipfile.ZipFile(path) as archive:
        return archive.read(name) if archive.getinfo(name).file_size <= MAX_MARKUP else b""


def xml(archive: zipfile.ZipFile, name: str) -> etree._Element:
    return parsed(read(archive, name))


def parsed(markup: bytes) -> etree._Element:
    """As much of it as is sound."""
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True)
    root = etree.fromstring(markup or b"<missing/>", parser)
    return etree.Element("missing") if root is None else root


def check_size(size: int, limit: int, what: str) -> None:
    if size > limit:
        raise Unreadable(
            f"too large: {-(-size // MEGABYTE):,} MB {what}, and the limit is {limit // MEGABYTE:,} MB"
        )
