"""A ZIP archive: it has no pages, and each file in it is a member."""

import bz2
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any

from retrieval.errors import Unreadable
from retrieval.read import code_pages
from retrieval.read.formats import MAX_MEMBERS, check
from retrieval.read.members import Member
from retrieval.read.source import Container, head, mistaken

_ENCRYPTED, _UTF8 = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_UNICODE_NAME = 0x7075
_SYMBOLIC_LINK = 0o12
_CODE_PAGES = {
    "utf-8": ".*",
    "cp850": "(?:[ -~]|(?<![^ -~]{2})[À-ÿ°§ºª])*",
    "cp932": "[ -~\u3000-\u30ff\u4e00-\u9fff\uff01-\uff5e]*",
    "euc_kr": "[ -~가-힣]*",
    "cp866": "(?:[ -~]|[А-яЁё№](?![A-Za-z]))*",
    "gb2312": ".*",
    "cp950": ".*",
}
"""What a ZIP's names may be in when it does not say, each with what real names look like in it.

macOS writes UTF-8, and Windows its language's DOS code page. The first that fits every name is taken.
"""
_DOS = {"cp1250": "cp852", "cp1251": "cp866", "cp1252": "cp850", "cp1253": "cp737", "cp1254": "cp857"}


class Zip(Container):
    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._legacy_encoding = legacy_encoding
        try:
            with path.open("rb") as file:
                # Opening it reads the whole directory, so its declared length is checked first.
                end = zipfile._EndRecData(file)  # type: ignore[attr-defined]
            check(end[zipfile._ECD_ENTRIES_TOTAL] if end else 0, MAX_MEMBERS, "files inside it")  # type: ignore[attr-defined]
            self._archive = zipfile.ZipFile(path)
        except zipfile.BadZipFile:
            if head(path).startswith(b"PK"):
                raise Unreadable("damaged or incomplete: the end of the file is missing") from None
            raise mistaken(path, "a ZIP archive") from None

    def members(self) -> Iterator[Member]:
        entries = self._archive.infolist()
        encoding = _encoding([*filter(None, map(_undeclared, entries))], self._legacy_encoding)
        for entry in entries:
            name = _unicode_name(entry) or _undeclared(entry).decode(encoding, "replace") or entry.filename
            if not (name.endswith(("/", "\\")) or _is_debris(name, entry)):
                yield Member(name, entry.file_size, partial(self._open, entry), _modified(entry))

    def close(self) -> None:
        self._archive.close()

    def _open(self, entry: zipfile.ZipInfo) -> IO[bytes]:
        if entry.flag_bits & _ENCRYPTED:
            raise Unreadable("locked with a password: its ZIP archive is encrypted")
        if entry.compress_type not in _METHODS:
            method = zipfile.compressor_names.get(entry.compress_type, f"method {entry.compress_type}")  # type: ignore[attr-defined]
            raise Unreadable(f"compressed with {method}, which Pinleaf cannot unpack")
        stream: Any = self._archive.open(entry)
        if entry.compress_type == zipfile.ZIP_BZIP2:
            stream._decompressor = _Bounded(entry.file_size)
        elif entry.compress_type == zipfile.ZIP_LZMA:  # It has no bound either, but grows far less.
            read = stream._read2
            stream._read2 = lambda wanted: read(stream.MIN_READ_SIZE)
        return stream


class _Bounded:
    """zipfile gives bzip2 no bound, and a few kilobytes of it can come to gigabytes whatever size is declared."""

    eof = False

    def __init__(self, size: int) -> None:
        self._inner, self._left = bz2.BZ2Decompressor(), size

    def decompress(self, data: bytes) -> bytes:
        data = self._inner.decompress(data, self._left)
        self._left -= len(data)
        self.eof = self._inner.eof
        return data


def _undeclared(entry: zipfile.ZipInfo) -> bytes:
    """The bytes of a name whose encoding has to be guessed."""
    if entry.flag_bits & _UTF8 or entry.orig_filename.isascii():
        return b""
    return entry.orig_filename.encode("cp437")


def _encoding(names: Sequence[bytes], chosen: str) -> str:
    """`chosen` is the setting notes.encoding."""
    own = chosen or code_pages.by_locale()
    # Western letters fit any bytes, and so do most others that take one: only the locale can tell those apart.
    first = [("utf-8", ".*"), (_DOS.get(own, own), ".*")] if chosen or own != "cp1252" else []
    for encoding, likely in (*first, *_CODE_PAGES.items()):
        with suppress(UnicodeError, LookupError):
            if all(re.fullmatch(likely, name.decode(encoding)) for name in names):
                return encoding
    return "cp850"


def _unicode_name(entry: zipfile.ZipInfo) -> str:
    """WinZip, WinRAR and Info-ZIP add one, with the checksum of the name that it stands for."""
    extra, name = entry.extra, _undeclared(entry)
    while len(extra) >= 4:
        kind, length = struct.unpack_from("<HH", extra)
        if kind == _UNICODE_NAME and extra[5:9] == struct.pack("<I", zlib.crc32(name)):
            return extra[9 : 4 + length].decode(errors="replace")
        extra = extra[4 + length :]
    return ""


def _is_debris(name: str, entry: zipfile.ZipInfo) -> bool:
    return name.startswith("__MACOSX/") or entry.external_attr >> 28 == _SYMBOLIC_LINK


def _modified(entry: zipfile.ZipInfo) -> float | None:
    with suppress(ValueError, OverflowError, OSError):
        return datetime(*entry.date_time).timestamp()
    return None
