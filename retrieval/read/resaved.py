"""Mail and XML that an editor or a script has saved again, in another encoding or with other line ends."""

import codecs
import mmap
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import webencodings

from retrieval.errors import Unreadable
from retrieval.read.formats import MAX_LETTER, MEGABYTE
from retrieval.read.source import head

Cut = Callable[[int, int], bytes]
"""Gives the bytes from one offset to another."""
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_DECLARATION = re.compile(rb"""<\?xml[^<>]*encoding=["'](?!(?i:utf))([\w:.-]+)""")
_FIRST_LINE_END = re.compile(rb"\r\r\n|\r\n?|\n")


def restored(data: bytes) -> bytes:
    """With ASCII as itself and lines that end in \\n or \\r\\n. Most files are so already, and stay as they are."""
    if encoding := next((name for mark, name in _MARKS.items() if data.startswith(mark)), ""):
        data = data.decode(encoding, "replace").encode()
    elif (label := _DECLARATION.match(data)) and (declared := webencodings.lookup(label[1].decode())):
        data = b'<?xml version="1.0" encoding="UTF-8' + declared.codec_info.decode(
            data[label.end() :], "replace"
        )[0].encode(errors="replace")
    first = _FIRST_LINE_END.search(data)
    return data.replace(first[0], b"\n") if first and first[0] in (b"\r", b"\r\r\n") else data


@contextmanager
def searchable(path: Path) -> Iterator[tuple[mmap.mmap | bytes, Cut]]:
    """A file that may not fit in memory, as `restored` gives it. The `Cut` can be kept for later."""
    if restored(start := head(path)) == start:
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
            yield mapped, partial(_cut, path)
    elif path.stat().st_size <= MAX_LETTER:
        data = restored(path.read_bytes())
        yield data, lambda start, end: data[start:end]
    else:
        raise Unreadable(
            f"too large: the limit is {MAX_LETTER // MEGABYTE} MB unless it is UTF-8 with the usual line ends"
        )


def _cut(path: Path, start: int, end: int) -> bytes:
    with path.open("rb") as file:
        file.seek(start)
        return file.read(end - start)
