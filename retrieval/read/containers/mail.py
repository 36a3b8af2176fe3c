"""One message: .eml, and Apple Mail's .emlx."""

import re
from contextlib import suppress
from email.message import Message
from pathlib import Path

from retrieval.errors import Unreadable
from retrieval.read.containers import mime
from retrieval.read.containers.letter import Letter, Letters
from retrieval.read.decoding import as_utf8
from retrieval.read.flowing.blocks import Blocks
from retrieval.read.members import file_name, suffix_by_content
from retrieval.read.source import mistaken

_LENGTH_LINE = re.compile(rb"(\d{1,12})[ \r]*\n")
_FLOWED_BREAK = re.compile(rb"(?m)(?<!^--) \n(?=[^\n>])")
_NOT_WORDS = re.compile(r"https?:\S+|\s+")
_DEBRIS = ("application/applefile", "message/external-body", "text/x-moz-deleted")
_BODIES = ("text/plain", "text/html", "text/rfc822-headers", "message/delivery-status")
_SAME_AGAIN = ("text/x-amp-html", "text/watch-html")
_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_MESSAGES = ("message/rfc822", "message/global")


class Mail(Letters):
    def letter(self, path: Path, legacy_encoding: str) -> Letter:
        data = path.read_bytes()
        if length := _LENGTH_LINE.match(data):  # Apple Mail's own notes follow the message.
            data = data[length.end() : length.end() + int(length[1])]
        if (message := mime.parse(data)) is None:
            raise mistaken(path, "an e-mail message")
        # Raw bytes in a header are most likely in the body's encoding.
        encoding = next(filter(None, map(mime.charset, message.walk())), legacy_encoding)
        letter = Letter(
            mime.header(message["Subject"], encoding),
            {name: mime.header(message[name], encoding) for name in ("From", "To", "Cc", "Bcc")},
            mime.moment(message["Date"]),
        )
        add_part(letter, message, legacy_encoding, encoding)
        return letter


def add_part(letter: Letter, part: Message, legacy_encoding: str, of_headers: str = "") -> None:
    """`of_headers` is the encoding of raw bytes in them."""
    kind, name = part.get_content_type(), mime.name(part, of_headers or legacy_encoding)
    if kind in _ENCRYPTED and name.lower() in ("", "smime.p7m"):
        letter.damage = "its body is encrypted or sealed, so only its headers are read"
    elif part.is_multipart() and kind.startswith("multipart/"):
        parts = [inner for inner in part.get_payload() if isinstance(inner, Message)]
        if kind == "multipart/alternative":
            _add_best(letter, parts, legacy_encoding, of_headers)
        else:
            for inner in parts:
                add_part(letter, inner, legacy_encoding, of_headers)
    elif not _is_debris(part):
        # A multipart whose boundary never comes is left as text.
        is_text = kind in _BODIES or kind.startswith("multipart/")
        if name or not is_text or part.get_content_disposition() == "attachment":
            _attach(letter, part, name, legacy_encoding)
        elif kind == "text/html":
            letter.add_html(mime.text(part, legacy_encoding))
        else:
            letter.add_text(_unflowed(part, mime.text(part, legacy_encoding)))


def _is_debris(part: Message) -> bool:
    """Thunderbird leaves a stub of an attachment that was saved apart."""
    kind = part.get_content_type()
    return kind in _DEBRIS + _SAME_AGAIN or kind.endswith("-signature") or "X-Mozilla-Altered" in part


def _add_best(letter: Letter, alternatives: list[Message], legacy_encoding: str, of_headers: str) -> None:
    """The attachments of all, and the body of the last, which is the richest, unless it says far less than another."""
    body, versions = letter.body, []
    for part in alternatives:
        letter.body = Blocks()
        add_part(letter, part, legacy_encoding, of_headers)
        blocks = letter.body.all
        versions.append((sum(len(_NOT_WORDS.sub("", block.text)) for block in blocks), blocks))
    letter.body, most = body, max((length for length, _ in versions), default=0)
    for block in next((blocks for length, blocks in reversed(versions) if 2 * length >= most), []):
        body.add(block)


def _attach(letter: Letter, part: Message, name: str, legacy_encoding: str) -> None:
    kind, data = part.get_content_type(), mime.content(part)
    if kind in _MESSAGES:
        inner = mime.parse(data)
        subject = "" if inner is None else mime.header(inner["Subject"], legacy_encoding)
        name = file_name(name.removesuffix(".eml") or subject, ".eml")
    elif kind.startswith("text/") and mime.charset(part) and _needs_its_charset(part, data, legacy_encoding):
        data = mime.text(part, legacy_encoding)
    in_body = kind.startswith("image/") and "Content-ID" in part
    letter.attach(name, kind, data, in_body and part.get_content_disposition() != "attachment")


def _needs_its_charset(part: Message, data: bytes, legacy_encoding: str) -> bool:
    """Only the message knows its encoding. Any other file keeps its bytes, so that its copies are known."""
    if suffix_by_content(data) or data.startswith(b"PK\x03\x04"):  # It is called text by mistake.
        return False
    with suppress(Unreadable):
        return as_utf8(data, legacy_encoding) != mime.text(part, legacy_encoding)
    return True


def _unflowed(part: Message, text: bytes) -> bytes:
    """In format=flowed a line that ends in a space goes on. With delsp=yes it may break inside a word."""
    if str(part.get_param("format", "")).lower() != "flowed":
        return text
    return _FLOWED_BREAK.sub(b"" if str(part.get_param("delsp", "")).lower() == "yes" else b" ", text)
