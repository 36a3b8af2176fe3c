"""RTF, through anydoc. What that passes over is first rewritten as RTF that it reads."""

import re
import struct
from functools import partial
from html import unescape
from pathlib import Path
from urllib.parse import unquote_to_bytes

from retrieval.read import titles
from retrieval.read.flowing.blocks import Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.formats import check
from retrieval.read.office import prose
from retrieval.read.office.ooxml import RUBY_FIELD

START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?=\{\\rtf)")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Headers, footers, comments and text boxes become footnotes.
        (rb"\{\\(?:(?:header|footer)[lrf]?|\*\\annotation|dptxbxtext|shptxt)\b", rb"{\\footnote"),
        (rb"\{\\\*\\do(?=\\dob)", rb"{"),
        # A drop cap is a paragraph of its own.
        (rb"(?s)(\\dropcapt[12].{0,600}?)\\par\b ?", rb"\1{}"),
        # Ruby is the instruction of a field that has no result, so the instruction is shown.
        (rb"\{\\field\s*\{\\\*\\fldinst(?=[^}]{0,400}\bEQ \\\\\* jc)", rb"{{"),
    )
]
_CODE_PAGE = re.compile(rb"\\ansicpg\d+")
_CHARSETS = {932: 128, 936: 134, 949: 129, 950: 136, 1250: 238, 1251: 204, 1253: 161, 1254: 162, 1255: 177}
_CHARSETS |= {874: 222, 1256: 178, 1257: 186, 1258: 163}
_MAC = re.compile(rb"\{\\rtf1?\\mac\b")
_HIGH_BYTES = re.compile(rb"\\u-?\d+ ?\\'..|\\\\|((?:\\'[89a-fA-F][0-9a-fA-F]|[\x80-\xff])+)")
_CREATED = re.compile(rb"\\creatim\\yr(\d{4})\\mo(\d\d?)\\dy(\d\d?)")
_MOST_GROUPS = 1_000_000
_HEADER = 2**20
_TAG = re.compile("<[^>]*>")


class Rtf(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        data, blocks = path.read_bytes(), Blocks()
        add(data, blocks)
        header = data[:_HEADER]
        created = _CREATED.search(header)
        return Content(
            blocks.all,
            titles.trusted(_property(header, b"title")),
            author=_property(header, b"author"),
            date="{}-{:02}-{:02}".format(*map(int, created.groups())) if created else "",
        )


def add(data: bytes, blocks: Blocks) -> None:
    check(data.count(b"{") + data.count(b"\\par"), _MOST_GROUPS, "groups and paragraphs")
    if start := START.match(data):
        data = data[start.end() :]
    for pattern, replacement in _REWRITES:
        data = pattern.sub(replacement, data)
    if rb"\ansicpg65001" in data[:100]:
        data = _HIGH_BYTES.sub(partial(_as_unicode, "utf-8"), data)
    elif _MAC.match(data):
        data = _HIGH_BYTES.sub(partial(_as_unicode, "mac_roman"), data)
    prose.parse(_with_western_default(data), "rtf", blocks, mend=_without_ruby)


def _as_unicode(encoding: str, match: re.Match[bytes]) -> bytes:
    """For an encoding that anydoc lacks. A byte that stands in for a Unicode character is left as it is."""
    if not match[1]:
        return match[0]
    text = unquote_to_bytes(match[1].replace(b"\\'", b"%")).decode(encoding, "replace")
    units = struct.iter_unpack("<h", text.encode("utf-16-le"))
    return rb"{\uc0%s}" % b"".join(rb"\u%d" % unit for (unit,) in units)


def _with_western_default(data: bytes) -> bytes:
    """anydoc reads a Western font in the file's code page. Where that page has a font of its own, it is wrong."""
    header = data[:_HEADER]
    page = re.search(rb"\\ansicpg(\d{3,4})\b", header)
    if page and (charset := _CHARSETS.get(int(page[1]))) and rb"\fcharset%d" % charset in header:
        return _CODE_PAGE.sub(rb"\\ansicpg1252", data, count=1)
    return data


def _without_ruby(html: str) -> str:
    """The readings go to the end, where they break no phrase."""
    readings = " ".join(dict.fromkeys(match[1] for match in RUBY_FIELD.finditer(html)))
    return RUBY_FIELD.sub(r"\2", html) + f"<p>{readings}</p>"


def _property(header: bytes, name: bytes) -> str:
    """Word writes one twice if the code page cannot hold it, and the second time in Unicode."""
    found = re.findall(rb"\{\\%s\b((?:[^\\{}]|\\.){0,4000})\}" % name, header)
    if not found:
        return ""
    page = _CODE_PAGE.search(header)
    fallbacks = rb"\uc0" if rb"\ud\uc0{\%s" % name in header else b""
    document = prose.model(rb"{\rtf1\ansi%s%s %s}" % (page[0] if page else b"", fallbacks, found[-1]), "rtf")
    return unescape(_TAG.sub("", prose.html(document.blocks))).strip()
