"""An mbox: it has no pages, and each message is a member, named by its date and subject.

The standard library's `mailbox` opens the file for writing, reads it a line at a time, and starts a message at any
line that begins with "From ", which Gmail and Apple Mail leave in bodies.
"""

import io
import mmap
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO

from retrieval.read.containers import mail, mime
from retrieval.read.formats import MAX_MESSAGES, check
from retrieval.read.members import Member, by_name, file_name
from retrieval.read.resaved import Cut, restored, searchable
from retrieval.read.source import Container, Source, head, mistaken

_FROM_LINE = (
    rb"From (?:(?=[^\n]{0,200}\d:\d\d)(?=[^\n]{0,200}\d{4})[^\n]{1,300}|\S{0,100} ?\r?)\n(?=[!-9;-~]{1,80}:)"
)
"""With a time and a year, or as bare as Thunderbird writes it, and a header after it."""
_FIRST = re.compile(rb"(?:\xef\xbb\xbf)?\s*From [^\n]*\n")
_NEXT = re.compile(rb"\n" + _FROM_LINE)
_END_OF_HEADERS = re.compile(rb"\n\r?\n")
_WANTED = re.compile(rb"(?i)\n(subject|date|x-mozilla-status):(.*(?:\n[ \t].*)*)")
_QUOTED_FROM = re.compile(rb"\n>(?=>*From )")
_EXPUNGED = re.compile(r"\s*[0-9a-fA-F]{3}[89a-fA-F]\s*")
"""Thunderbird's flag for a message that was deleted, and stays in the file until that is compacted."""
_LONGEST_HEADERS = 100_000
_LONGEST_SUBJECT = 80


def mailbox(path: Path, legacy_encoding: str) -> Source:
    """One that starts with a header is a single message."""
    if not (start := head(path)) or _FIRST.match(restored(start)):
        return _Mailbox(path, legacy_encoding)
    if (first := mime.parse(start)) is None or not {"from", "received"} & {*map(str.lower, first.keys())}:
        raise mistaken(path, "a mailbox")
    return mail.Mail(path, legacy_encoding)


class _Mailbox(Container):
    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._path, self._legacy_encoding = path, legacy_encoding

    def named_members(self) -> dict[str, Member]:
        found = self._path.stat()
        if not found.st_size:
            return {}
        return _listed(self._path, self._legacy_encoding, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


@lru_cache(maxsize=8)
def _listed(path: Path, legacy_encoding: str, *version: int) -> dict[str, Member]:
    """Kept, since finding one message takes a pass over the file. `version` is the cache's key."""
    with searchable(path) as (data, cut):
        return by_name(_messages(data, cut, legacy_encoding))


def _messages(data: mmap.mmap | bytes, cut: Cut, legacy_encoding: str) -> list[Member]:
    partings = [match.span() for match in chain(filter(None, [_FIRST.match(data)]), _NEXT.finditer(data))]
    check(len(partings), MAX_MESSAGES, "messages")
    messages = []
    for (_, start), (end, _) in pairwise([*partings, (len(data), 0)]):
        fields = dict(_fields(data, start, min(end, start + _LONGEST_HEADERS)))
        if not _EXPUNGED.fullmatch(fields.get("x-mozilla-status", "")):
            written = mime.moment(fields.get("date"))
            subject = mime.header(fields.get("subject"), legacy_encoding)[:_LONGEST_SUBJECT]
            name = file_name(f"{written.date() if written else ''} {subject}", ".eml")
            load = partial(_message, cut, start, end)
            messages.append(Member(name, end - start, load, written.timestamp() if written else None))
    return messages


def _fields(data: mmap.mmap | bytes, start: int, end: int) -> Iterator[tuple[str, str]]:
    blank = _END_OF_HEADERS.search(data, start, end)
    for name, value in reversed(_WANTED.findall(data, start - 1, blank.start() if blank else end)):
        yield name.decode().lower(), value.decode("ascii", "surrogateescape")


def _message(cut: Cut, start: int, end: int) -> IO[bytes]:
    """Without the blank line that parts it from the next, so that it stays the same when one is added."""
    return io.BytesIO(_QUOTED_FROM.sub(b"\n", cut(start, end).rstrip(b"\r\n")))
