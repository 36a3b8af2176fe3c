"""MIME's parts and headers as text. The standard library parses them; programs' usual faults are mended here."""

import binascii
import email
import email.header
import email.utils
import mimetypes
import quopri
import re
from contextlib import suppress
from datetime import datetime
from email.errors import HeaderParseError
from email.message import Message
from email.policy import Compat32
from functools import cache

import webencodings

from retrieval.read import code_pages
from retrieval.read.decoding import as_utf8, markup_as_utf8
from retrieval.read.formats import MAX_MEMBERS, check
from retrieval.read.resaved import restored

_LONGEST_HEADER = 20_000
_OFFICE = "application/vnd.openxmlformats-officedocument"
_NEWER_TYPES = {
    "image/webp": ".webp",
    "text/calendar": ".ics",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
}
_HEADER_LINE = re.compile(rb"[!-9;-~]+:")
_BEFORE_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From .*\n)?")
_ESCAPE = re.compile(r"\\(?:u(?!d[89a-f])[0-9a-f]{4}|U000[0-9a-f]{5})")
_RAW_BYTE = re.compile("[\udc80-\udcff]")


class _AsWritten(Compat32):
    """The newer policies take ten times as long, and raise on some malformed addresses."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value

    def fold_binary(self, name: str, value: str) -> bytes:
        return f"{name}: {value}\n".encode("utf-8", "surrogateescape")


def parse(data: bytes) -> Message | None:
    """None if it does not start with a header."""
    data = restored(data)
    start = _BEFORE_HEADERS.match(data).end()  # type: ignore[union-attr]
    if not _HEADER_LINE.match(data, start):
        return None
    check(data.count(b"\nContent-Type:"), MAX_MEMBERS, "parts")
    return email.message_from_bytes(data[start:], policy=_AsWritten(mangle_from_=False))


def is_archive(data: bytes) -> bool:
    """Whether it is MIME, where it might as well be HTML or plain text."""
    return parse(data[:2000]) is not None and b"mime-version:" in data[:2000].lower()


def header(value: str | None, legacy_encoding: str) -> str:
    """Takes it as the parser gives it: folded, with encoded words or with raw bytes."""
    text = " ".join((value or "")[:_LONGEST_HEADER].split())
    if not text.isascii():
        text = decoded(text.encode("utf-8", "surrogateescape"), "", legacy_encoding)
    if "=?" not in text:
        return text
    with suppress(HeaderParseError, UnicodeError):
        text = "".join(_word(*piece, legacy_encoding) for piece in email.header.decode_header(text))
    return " ".join(text.split())


def moment(value: str | None) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError, IndexError):
        found = email.utils.parsedate_to_datetime(value or "")
        found.timestamp()
        return found
    return None


def content(part: Message) -> bytes:
    """Without its transfer encoding. An attached message is written out again."""
    if part.get_content_maintype() != "message" or not part.is_multipart():
        data = part.get_payload(decode=True)
        return data if isinstance(data, bytes) else b""
    data = b"".join(inner.as_bytes() for inner in part.get_payload() if isinstance(inner, Message))
    transfer = part.get("Content-Transfer-Encoding", "").strip().lower()  # Both are forbidden, and common.
    with suppress(binascii.Error):
        if transfer == "base64":
            return binascii.a2b_base64(data)
    return quopri.decodestring(data) if transfer == "quoted-printable" else data


def text(part: Message, legacy_encoding: str) -> bytes:
    """In UTF-8."""
    data = content(part)
    if declared := charset(part):
        return as_utf8(decoded(data, declared, legacy_encoding).encode(), legacy_encoding)
    if part.get_content_subtype() == "html":
        return markup_as_utf8(data, legacy_encoding)
    return as_utf8(data, legacy_encoding)


def charset(part: Message) -> str:
    """Python's name for the encoding that it declares, if that says anything."""
    return _known(part.get_content_charset() or "")


def name(part: Message, legacy_encoding: str) -> str:
    """The name that the sender gave it, or ""."""
    for key, field in (("filename", "content-disposition"), ("name", "content-type")):
        if isinstance(value := part.get_param(key, "", field), tuple):
            declared, _, written = value
            raw = _RAW_BYTE.sub(lambda byte: chr(ord(byte[0]) & 0xFF), written).encode("latin-1", "replace")
            return decoded(raw, declared or "", legacy_encoding)
        if value:
            return header(value, legacy_encoding)
    return ""


def suffix(content_type: str) -> str:
    return "" if content_type.endswith("/octet-stream") else _types().guess_extension(content_type) or ""


@cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, and not the system's, so that members have the same names everywhere."""
    types = mimetypes.MimeTypes()
    for content_type, ending in _NEWER_TYPES.items():
        types.add_type(content_type, ending)
    return types


def _word(piece: bytes | str, charset: str | None, legacy_encoding: str) -> str:
    if isinstance(piece, str):
        return piece
    if charset:
        return decoded(piece, charset.partition("*")[0], legacy_encoding)
    # Text beside encoded words comes back escaped, but its own backslashes are not.
    return _ESCAPE.sub(lambda escape: escape[0].encode().decode("unicode-escape"), piece.decode("latin-1"))


def _known(charset: str) -> str:
    """Python's name for it. Empty for the two that programs declare whatever they send."""
    if charset in ("", "us-ascii", "ascii", "utf-8", "utf8"):
        return ""
    if (encoding := webencodings.lookup(charset)) and encoding.name != "replacement":
        return {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}.get(
            encoding.name, encoding.codec_info.name
        )
    with suppress(LookupError, ValueError):
        b"mail\xff".decode(charset, "replace")
        return charset
    return ""


def decoded(data: bytes, charset: str, legacy_encoding: str) -> str:
    """Sound UTF-8 is hardly ever anything else, whatever is declared."""
    known = _known(charset.lower())
    if not (known and data.isascii()):
        with suppress(UnicodeError):
            return data.decode()
    if not known:
        known = "utf-8" if charset.lower() == "utf-8" else legacy_encoding or code_pages.likeliest(data)
    return data.decode(known, "replace").encode(errors="replace").decode()
