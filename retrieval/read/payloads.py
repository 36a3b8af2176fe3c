"""Takes base64 data and embedded drawings out of text, and leaves whatever a person might read."""

import io
import re
from collections.abc import Callable
from string import ascii_letters, digits

from retrieval.read.formats import MAX_CHARACTERS, check

# Prose may mention <svg> and later </svg>. In a drawing a tag follows the one and precedes the other, and no
# code span or new paragraph lies between them.
_SVG_START = r"<svg(?:\s[^<>]*+)?(?<!/)>"
_SVG_PART = r"[^<`\n]++|\n(?!\n\w)|<(?!/?svg\b)"
_INNER_SVG = rf"{_SVG_START}(?:{_SVG_PART})*+</svg>"
SVG = rf"{_SVG_START}(?=\s*+<)(?:{_SVG_PART}|{_INNER_SVG})*+(?<=[>\s])</svg>"

_SVG = re.compile(SVG.encode())
_FENCED_DRAWING = re.compile(
    rb"""
    ^[ \t>*+-]*+ `{3,}+
    (?: (?:compressed-json|excalidraw|tldraw|handdrawn-ink|handwritten-ink|drawio) [ \t]*+ (?=\n)
      | json \s*+ (?:\{\s*+"type":\s*+"excalidraw"|!!!_START_OF_TLDRAW) [^\n]*+ )
    (?: \n (?![ \t>]*+```) [^\n]*+ )*+
    \n [ \t>]*+ `{3,}+ [ \t]*+ $
    """,
    re.VERBOSE | re.MULTILINE,
)
_BASE64 = re.compile(
    rb"""
    (?<![\w+/]) [A-Za-z0-9+/]{60,}+ ={0,2}
    (?: [ \t]*+ \n? [ \t]*+ [A-Za-z0-9+/]{60,}+ ={0,2} )*+  # Further lines of the same paragraph
    (?: \n [A-Za-z0-9+/]*+ ={1,2} $ )?                      # A short last line, known by its padding
    """,
    re.VERBOSE | re.MULTILINE,
)
_LINE = 60
"""The fewest letters that `_BASE64` starts with."""
_AS_ONE_LETTER = bytes.maketrans(f"{ascii_letters}{digits}+/".encode(), b"a" * 64)
_CHECKSUMS = re.compile(rb"(?:[0-9a-fA-F]{60,128}+(?:\s++|\Z))++")
_NAMES = re.compile(
    rb"[A-Z/][a-z]{3,30}+(?![a-z])|/(?:[A-Z0-9]{2,30}|[0-9a-f]{2,128}|[a-z0-9]{1,12})(?![^/\s])"
)
"""A word in a CamelCaseName, or a part of a path. By chance they make up about an eighth of base64."""
_MOST_NAMES = 0.4
_SAMPLE = 4000
_LEAST_BASE64 = 300
_LEAST_SVG = 2000
"""A shorter one may be an example in a text about SVG."""
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))


def without_payloads(utf8: bytes) -> str:
    """The payloads' line breaks stay, to keep later lines' numbers."""
    if b"a" * _LINE in utf8.translate(_AS_ONE_LETTER):  # These looks are far quicker than the searches.
        utf8 = _without(utf8, _BASE64, _is_base64)
    if b"```" in utf8:
        utf8 = _without(utf8, _FENCED_DRAWING, lambda drawing: True)
    utf8 = _without(utf8, _SVG, lambda drawing: len(drawing) >= _LEAST_SVG)
    # Counted before the string is made, which takes four bytes a character if it holds a single emoji.
    check(len(utf8.translate(None, _CONTINUATION_BYTES)), MAX_CHARACTERS, "characters of text")
    return utf8.decode()


def _without(utf8: bytes, pattern: re.Pattern[bytes], is_payload: Callable[[bytes], bool]) -> bytes:
    kept, end = io.BytesIO(), 0
    for match in pattern.finditer(utf8):
        if is_payload(match[0]):
            kept.write(utf8[end : match.start()])
            kept.write(b"\n" * utf8.count(b"\n", *match.span()))
            end = match.end()
    if not end:
        return utf8
    kept.write(utf8[end:])
    return kept.getvalue()


def _is_base64(run: bytes) -> bool:
    """Checksums, paths and long names are written in the same letters, and people do search for those."""
    if len(run) < _LEAST_BASE64 or _CHECKSUMS.fullmatch(run):
        return False
    sample = run[:_SAMPLE]
    return sum(map(len, _NAMES.findall(sample))) < _MOST_NAMES * len(sample)
