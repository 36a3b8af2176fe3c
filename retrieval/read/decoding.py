"""A text file's bytes into the text that a person wrote.

webencodings decodes as a browser does. It has to be told the encoding of a file without a byte-order mark, and
`_encoding` chooses that. A detector is asked last, since they misread short notes, and UTF-8 with a stray byte.
"""

import codecs
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import webencodings

from retrieval.errors import Unreadable
from retrieval.read import code_pages
from retrieval.read.formats import MAX_LINES, MEGABYTE, check
from retrieval.read.payloads import without_payloads
from retrieval.read.source import mistaken

_DECLARATION = re.compile(
    rb"""<(?:meta|\?xml)\b[^<>]*?(?:charset|encoding)\s*=\s*["']?([\w:.-]+)""", re.IGNORECASE
)
_DECLARED_WITHIN = 8192
# Templates declare these whatever is then typed into them.
_EMPTY_DECLARATIONS = {"ascii", "us-ascii", "utf-8", "utf8", "utf-16", "utf-16le", "utf-16be", "unicode"}
_COMMON_IN_UTF8 = re.compile("[\xa0-\u017f\u0391-\u03c9\u2010-\u27bf\U0001f300-\U0001faff]")
"""Accented Latin and Greek letters, punctuation and emoji, which other encodings hardly ever spell by chance."""
_SOUND_BYTES_A_STRAY = 6
"""Text in a double-byte encoding such as GBK spells some UTF-8 by chance, but far less than this."""
_BREAK_BETWEEN_WORDS = re.compile(r"[\x0b\x0c\x85](?<=\S.)(?=[\x0b\x0c\x85]*+\S)")
_CONTROLS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]")
_PRINTED = bytes([9, 10, *range(32, 127)])


def note_text(path: Path, legacy_encoding: str) -> str:
    return written(as_utf8(path.read_bytes(), legacy_encoding))


def written(utf8: bytes) -> str:
    text = without_payloads(utf8)
    check(text.count("\n"), MAX_LINES, "lines")
    return text


def json_object(path: Path, legacy_encoding: str, expected: str) -> dict[str, Any]:
    try:
        found = json.loads(as_utf8(path.read_bytes(), legacy_encoding), strict=False)
    except json.JSONDecodeError:
        found = None
    if not isinstance(found, dict):
        raise mistaken(path, expected)
    return found


def tidied(text: str) -> str:
    """A string from JSON, where escapes can spell what `note_text` takes out."""
    return without_payloads(_CONTROLS.sub("", re.sub(r"\r\n?", "\n", text)).encode(errors="replace"))


def markup_as_utf8(data: bytes, legacy_encoding: str) -> bytes:
    """As `as_utf8`, but an encoding that the HTML or XML declares takes the legacy one's place."""
    declaration = _DECLARATION.search(data, 0, _DECLARED_WITHIN)
    label = declaration[1].decode().lower() if declaration else ""
    declared = webencodings.lookup(label)
    if declared and label not in _EMPTY_DECLARATIONS:
        legacy_encoding = declared.codec_info.name
    return as_utf8(data, legacy_encoding)


def as_utf8(data: bytes, legacy_encoding: str) -> bytes:
    """Line ends become \\n, and control characters go. Large files are why this is not a string: see `_pieces`."""
    if data.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):  # Browsers know no UTF-32.
        data = data.decode("utf-32", "replace").encode()
    if len(data) <= MEGABYTE and _is_tidy(data):
        return data
    pieces, encoding = webencodings.iter_decode(_pieces(data), _encoding(data, legacy_encoding))
    line_ends = io.IncrementalNewlineDecoder(None, translate=True)
    utf8, characters, undecodable = io.BytesIO(), 0, 0
    for piece in pieces:
        characters += len(piece)
        undecodable += piece.count("\ufffd")
        utf8.write(_CONTROLS.sub("", _BREAK_BETWEEN_WORDS.sub(" ", line_ends.decode(piece))).encode())
    if not encoding.name.startswith("utf-") and undecodable > 2 + characters / 100:
        raise Unreadable(
            f"not text in UTF-8, UTF-16 or {encoding.name}; the setting notes.encoding can name another"
        )
    return utf8.getvalue()


def _is_tidy(data: bytes) -> bool:
    """Sound UTF-8 with nothing to take out, as most notes are."""
    try:
        return not _CONTROLS.search(data.translate(None, _PRINTED).decode()) and "\r" not in data.decode()
    except UnicodeDecodeError:
        return False


def _pieces(data: bytes) -> Iterator[bytes]:
    """Whole lines where possible. As one string, a file with a single emoji would take four times its size."""
    file = io.BytesIO(data)
    while piece := file.read(MEGABYTE) + file.readline(MEGABYTE):
        yield piece


def _encoding(data: bytes, legacy: str) -> webencodings.Encoding:
    # In UTF-16, every other byte of Latin letters, digits and spaces is zero.
    even, odd = data[0::2].count(0), data[1::2].count(0)
    if abs(even - odd) > max(len(data) / 10, 1):
        return webencodings.lookup("utf-16be" if even > odd else "utf-16le")
    return webencodings.UTF8 if _is_utf8(data) else _named(legacy or code_pages.likeliest(data))


def _is_utf8(data: bytes) -> bool:
    """True also of UTF-8 with some stray bytes, as long as the sound characters outweigh them."""
    sound_bytes = common = replaced = 0
    for piece in codecs.iterdecode(_pieces(data), "utf-8", "replace"):
        sound_bytes += len(piece.replace("\ufffd", "").encode()) - len(piece.encode("ascii", "ignore"))
        common += len(_COMMON_IN_UTF8.findall(piece))
        replaced += piece.count("\ufffd")
    stray = replaced - data.count("\ufffd".encode())
    return stray <= common or stray * _SOUND_BYTES_A_STRAY <= sound_bytes


def _named(name: str) -> webencodings.Encoding:
    try:
        codec = codecs.lookup(name)
    except LookupError:
        raise Unreadable(f"the setting notes.encoding names an unknown encoding, {name}") from None
    # What goes by the name of GBK may hold any of GB 18030, which contains it.
    return webencodings.Encoding(name, codecs.lookup("gb18030") if codec.name == "gbk" else codec)
