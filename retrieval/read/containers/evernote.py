"""An Evernote export. One note is read as a letter. In an export of several, each is a member: an export of one."""

import binascii
import html
import io
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import IO

from lxml import etree

from retrieval.errors import Unreadable
from retrieval.read.containers.letter import Letter, Letters
from retrieval.read.formats import MAX_LETTER, MAX_MEMBERS, MEGABYTE, check
from retrieval.read.members import Member, by_name, file_name
from retrieval.read.resaved import Cut, restored, searchable
from retrieval.read.source import Container, Source, head, mistaken
from retrieval.records import Document

# Notes are told apart by their tags, and parsed one by one: a fault in one then costs no other, and any can be
# reached without parsing gigabytes before it.
_EDGE = re.compile(rb"<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|(note(?=[\s>])|/note>))", re.DOTALL)
_TITLE = re.compile(rb"<title>(?:<!\[CDATA\[)?([^<]{0,1000}?)(?:\]\]>)?</title>")
_NOT_TEXT = re.compile(r"<en-crypt\b[^<>]*>[^<]*</en-crypt>|<\?xml[^<>]*>")
_OPENING = b'<?xml version="1.0" encoding="UTF-8"?>\n<en-export>\n'
_CLOSING = b"\n</en-export>\n"


def export(path: Path, legacy_encoding: str) -> Source:
    if b"<en-export" not in restored(head(path)):
        raise mistaken(path, "an Evernote export")
    found = path.stat()
    notes, damage = _listed(path, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    return _Note(path, legacy_encoding) if len(notes) == 1 else _Notebook(notes, damage)


class _Notebook(Container):
    def __init__(self, notes: dict[str, Member], damage: str) -> None:
        self._notes, self._damage = notes, damage

    def describe(self) -> Document:
        return Document(0, damage=self._damage)

    def named_members(self) -> dict[str, Member]:
        return self._notes


class _Note(Letters):
    def letter(self, path: Path, legacy_encoding: str) -> Letter:
        if path.stat().st_size > MAX_LETTER:
            raise Unreadable(f"too large: the limit for one note is {MAX_LETTER // MEGABYTE:,} MB")
        parser = etree.XMLParser(
            encoding="utf-8", resolve_entities=False, no_network=True, recover=True, huge_tree=True
        )
        root = etree.fromstring(restored(path.read_bytes()), parser)
        if root is None or (note := root.find("note")) is None:
            raise Unreadable("damaged: the note cannot be parsed")
        letter = Letter(
            note.findtext("title", ""),
            {"From": note.findtext("*/author", ""), "Source": note.findtext("*/source-url", "")},
            _moment(note.findtext("created", "")),
            tags=tuple(tag.text for tag in note.findall("tag") if tag.text),
        )
        letter.add_html(_NOT_TEXT.sub("", note.findtext("content", "")).encode())
        for task in note.findall("task"):
            letter.add_text(task.findtext("title", "").encode())
        for resource in note.findall("resource"):
            kind, name = resource.findtext("mime", ""), resource.findtext("*/file-name", "")
            try:
                data = binascii.a2b_base64(resource.findtext("data", ""))
                letter.attach(name, kind, data, in_body=kind.startswith("image/"))
            except ValueError:
                letter.damage = "damaged: an attachment cannot be taken out of it"
        return letter


@lru_cache(maxsize=8)
def _listed(path: Path, *version: int) -> tuple[dict[str, Member], str]:
    """With its damage. Kept, since finding one note takes a pass over the file. `version` is the cache's key."""
    spans: list[list[int]] = []
    notes = []
    with searchable(path) as (data, cut):
        for edge in _EDGE.finditer(data):
            is_open = bool(spans) and len(spans[-1]) == 1
            if edge.lastindex and edge[1] == b"note" and not is_open:
                spans.append([edge.start()])
                check(len(spans), MAX_MEMBERS, "notes")
            elif edge.lastindex and edge[1] == b"/note>" and is_open:
                spans[-1].append(edge.end())
        cut_off = bool(spans) and len(spans[-1]) == 1
        if cut_off:
            spans[-1].append(len(data))
        for start, end in spans:
            title = _TITLE.search(data, start, end)
            name = file_name(html.unescape(title[1].decode(errors="replace")) if title else "", ".enex")
            size = len(_OPENING) + end - start + len(_CLOSING)
            notes.append(Member(name, size, partial(_note, cut, start, end)))
    return by_name(notes), "incomplete: the end of the file is missing" if cut_off else ""


def _note(cut: Cut, start: int, end: int) -> IO[bytes]:
    return io.BytesIO(_OPENING + cut(start, end) + _CLOSING)


def _moment(text: str) -> datetime | None:
    with suppress(ValueError):
        return datetime.strptime(text.strip(), "%Y%m%dT%H%M%SZ").replace(tzinfo=UTC)
    return None
