"""Outlook's .msg."""

import logging
from contextlib import closing
from datetime import datetime
from pathlib import Path

import extract_msg
from extract_msg.enums import ErrorBehavior

from retrieval.read import mail, mime
from retrieval.read.decoding import as_utf8, markup_as_utf8
from retrieval.read.letter import Letter, Letters
from retrieval.read.members import file_name
from retrieval.read.source import head, mistaken

log = logging.getLogger(__name__)
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_HTML, _SENDER_ADDRESS, _SHOWN_TO = "__substg1.0_10130102", "__substg1.0_0C1F", "__substg1.0_0E04"
_TIMES = ("00390040", "0E060040", "30070040")
"""Sent, received, made."""


class Outlook(Letters):
    def letter(self, path: Path, legacy_encoding: str) -> Letter:
        if not head(path).startswith(_COMPOUND_FILE):
            raise mistaken(path, "an Outlook message")
        with closing(extract_msg.Message(str(path), errorBehavior=ErrorBehavior.SUPPRESS_ALL)) as message:
            if not (message.classType or message.subject or message.body):
                raise mistaken(path, "an Outlook message")
            fields = {
                "From": _sender(message),
                "To": message.to or message.getStringStream(_SHOWN_TO),
                "Cc": message.cc,
                "Bcc": message.bcc,
            }
            shown = {label: _tidy(value) for label, value in fields.items()}
            letter = Letter(_tidy(message.subject), shown, _written(message))
            _add_body(letter, message, legacy_encoding)
            for attachment in message.attachments:
                try:
                    _attach(letter, attachment, legacy_encoding)
                except Exception:
                    log.info("An attachment could not be taken out", exc_info=True)
                    letter.damage = "damaged: an attachment cannot be taken out of it"
        return letter


def _tidy(value: str | None) -> str:
    return (value or "").replace("\0", "").encode(errors="replace").decode()


def _sender(message: extract_msg.Message) -> str:
    """An Exchange server's own addresses are no use to anyone."""
    sender, address = _tidy(message.sender), _tidy(message.getStringStream(_SENDER_ADDRESS))
    return f"{sender} <{address}>" if "@" in address and "@" not in sender else sender


def _written(message: extract_msg.Message) -> datetime | None:
    times = (message.getPropertyVal(name) for name in _TIMES)
    return next((time for time in times if isinstance(time, datetime) and 1970 < time.year < 3000), None)


def _add_body(letter: Letter, message: extract_msg.Message, legacy_encoding: str) -> None:
    """HTML that is wrapped in RTF takes seconds to get out, so the plain text is preferred to that."""
    text, html = _tidy(message.body), message.getStream(_HTML)
    if text.strip() and not (html and (html.isascii() or b"charset" in html)):
        letter.add_text(as_utf8(text.encode(), legacy_encoding))
    elif html := html or message.htmlBody:
        letter.add_html(markup_as_utf8(html, legacy_encoding))
    elif message.rtfBody:
        letter.attach("message.rtf", "", message.rtfBody)


def _attach(letter: Letter, attachment: extract_msg.attachments.AttachmentABC, legacy_encoding: str) -> None:
    data, kind = attachment.data, _tidy(attachment.mimetype)
    if isinstance(data, extract_msg.MSGFile):
        subject = _tidy(data.getStringStream("__substg1.0_0037"))
        letter.attach(file_name(subject, ".msg"), "", data.exportBytes(allowBadEmbed=True))
    elif isinstance(data, bytes):
        if kind == "multipart/signed" and (signed := mime.parse(data)) is not None:
            mail.add_part(letter, signed, legacy_encoding)
        else:
            letter.attach(_tidy(attachment.name), kind, data, in_body=attachment.hidden)
