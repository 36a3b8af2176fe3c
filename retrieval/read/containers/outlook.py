"""Outlook's .msg."""

import logging
from contextlib import closing, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import extract_msg
from extract_msg.encoding import lookupCodePage
from extract_msg.enums import AttachmentType, ErrorBehavior
from extract_msg.exceptions import ExMsgBaseException

from retrieval.errors import Unreadable
from retrieval.read.containers import mail, mime
from retrieval.read.containers.letter import Letter, Letters
from retrieval.read.decoding import as_utf8, markup_as_utf8
from retrieval.read.members import file_name
from retrieval.read.source import mistaken

log = logging.getLogger(__name__)
_HTML, _SENDER_ADDRESS, _SHOWN_TO = "__substg1.0_1013", "__substg1.0_0C1F", "__substg1.0_0E04"
_TIMES = ("00390040", "0E060040", "30070040")
"""Sent, received, made."""


_OWN_CODE_PAGE, _CODE_PAGE_AS_SENT = "3FFD0003", "3FDE0003"
_WINDOWS_CODE_PAGES = range(874, 1259)


class _Message(extract_msg.Message):
    """extract-msg raises where text is not in the declared code page, and knows only one of the two declarations."""

    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._legacy_encoding = legacy_encoding
        super().__init__(str(path), errorBehavior=ErrorBehavior.SUPPRESS_ALL)

    def getStringStream(self, filename: Any, prefix: bool = True) -> str | None:
        name = self.fixPath(filename, prefix)
        if (wide := self.getStream(f"{name}001F", prefix=False)) is not None:
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        if (narrow := self.getStream(f"{name}001E", prefix=False)) is None:
            return None
        declared = map(self.getPropertyVal, (_OWN_CODE_PAGE, _CODE_PAGE_AS_SENT))
        page = next((one for one in declared if one in _WINDOWS_CODE_PAGES), 0)
        return mime.decoded(narrow, _charset(page), self._legacy_encoding).rstrip("\0")


class Outlook(Letters):
    def letter(self, path: Path, legacy_encoding: str) -> Letter:
        with closing(_Message(path, legacy_encoding)) as message:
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


def _charset(code_page: Any) -> str:
    with suppress(ExMsgBaseException):
        return lookupCodePage(code_page)
    return ""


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
    text = _tidy(message.body)
    html = message.getStream(f"{_HTML}0102") or _tidy(message.getStringStream(_HTML)).encode()
    if html and (charset := _charset(message.getPropertyVal(_CODE_PAGE_AS_SENT))):
        letter.add_html(as_utf8(mime.decoded(html, charset, legacy_encoding).encode(), legacy_encoding))
    elif text.strip() and not (html and (html.isascii() or b"charset" in html)):
        letter.add_text(as_utf8(text.encode(), legacy_encoding))
    elif html := html or message.htmlBody or b"":
        letter.add_html(markup_as_utf8(html, legacy_encoding))
    elif message.rtfBody:
        letter.attach("message.rtf", "", message.rtfBody)


def _attach(letter: Letter, attachment: extract_msg.attachments.AttachmentABC, legacy_encoding: str) -> None:
    if attachment.type is AttachmentType.WEB:  # A link to a file in the cloud.
        return
    if attachment.type is AttachmentType.BROKEN:
        raise Unreadable("a broken attachment")
    data, kind = attachment.data, _tidy(attachment.mimetype)
    if isinstance(data, extract_msg.MSGFile):
        subject = _tidy(data.getStringStream("__substg1.0_0037"))
        letter.attach(file_name(subject, ".msg"), "", data.exportBytes(allowBadEmbed=True))
    elif isinstance(data, bytes):
        if kind == "multipart/signed" and (signed := mime.parse(data)) is not None:
            mail.add_part(letter, signed, legacy_encoding)
        else:
            letter.attach(_tidy(attachment.name), kind, data, in_body=attachment.hidden)
