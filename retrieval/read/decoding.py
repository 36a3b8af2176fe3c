"""A text file's bytes into the text that a person wrote."""

import codecs
import locale
import re

import charset_normalizer
from charset_normalizer.utils import any_specified_encoding

from retrieval.errors import Unreadable
from retrieval.read.formats import MAX_CHARACTERS

_LEGACY_BY_LANGUAGE = {
    language: encoding
    for encoding, languages in {
        "cp1250": "bs cs hr hu pl ro sk sl sq",
        "cp1251": "be bg mk ru sr uk",
        "cp1253": "el",
        "cp1254": "az tr",
        "cp1255": "he",
        "cp1256": "ar fa ur",
        "cp1257": "et lt lv",
        "cp1258": "vi",
        "cp874": "th",
        "cp932": "ja",
        "cp949": "ko",
        "cp950": "zh_TW zh_HK",
        "gb18030": "zh",
    }.items()
    for language in languages.split()
}
# A web page that declares one of these was written in its superset, which is how browsers read it.
_SUPERSETS = {
    "latin_1": "cp1252",
    "iso8859_9": "cp1254",
    "iso8859_11": "cp874",
    "tis_620": "cp874",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "big5": "cp950",
    "gb2312": "gb18030",
    "gbk": "gb18030",
}
_BREAK_BETWEEN_WORDS = re.compile(r"[\x0b\x0c\x85](?<=\S.)(?=[\x0b\x0c\x85]*+\S)")
_CONTROLS = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufeff]")
_PAYLOADS = re.compile(
    r"""
    (?<![\w+/])[A-Za-z0-9+/]{60,}+={0,2}(?:\s*+[A-Za-z0-9+/]{60,}+={0,2})*+(?:\n[A-Za-z0-9+/]*+={1,2}$)?
    """,
    re.VERBOSE | re.MULTILINE | re.ASCII,
)
_DRAWINGS = re.compile(
    r"""
    ```(?:compressed-json|excalidraw|tldraw|handdrawn-ink|handwritten-ink|drawio)\b.*?(?:```|\Z)
    | ```json\s*+(?:\{\s*+"type":\s*+"excalidraw"|!!!_START_OF_TLDRAW).*?(?:\n```|\Z)
    | <svg\s(?:(?!<svg\s|</svg>).){2000,}+</svg>
    """,
    re.VERBOSE | re.DOTALL,
)
_LEAST_PAYLOAD = 300
_ANY_MESS = 100.0
"""Notes full of symbols look like a wrong guess to the detector, which by default rejects them."""


def decode(data: bytes, legacy_encoding: str) -> str:
    """Line ends become \\n. Left to choose among all encodings, the detector misreads short notes."""
    legacy = legacy_encoding or _legacy_by_locale()
    try:
        candidates = ["utf_8", "utf_16", "utf_32", codecs.lookup(legacy).name]
    except LookupError:
        raise Unreadable(f"the setting notes.encoding names an unknown encoding, {legacy}") from None
    # Any short text of even length would pass for UTF-16 without a byte-order mark.
    wide = data.count(0) > len(data) / 10
    candidates += ["utf_16_le", "utf_16_be"] if wide else []
    readings = charset_normalizer.from_bytes(data, cp_isolation=candidates, threshold=_ANY_MESS)
    # Valid UTF-8 is no accident, yet the detector ranks it second when it holds emoji or box drawing.
    best = min(readings, key=lambda reading: wide or reading.encoding != "utf_8", default=None)
    if best is None:
        raise Unreadable(
            f"not text in UTF-8, UTF-16 or {legacy}; the setting notes.encoding can name another"
        )
    text = str(best).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROLS.sub("", _BREAK_BETWEEN_WORDS.sub(" ", text))


def decode_markup(data: bytes, legacy_encoding: str) -> str:
    """As `decode`, but an encoding that the HTML or XML declares takes the legacy one's place."""
    declared = any_specified_encoding(data)
    # Templates declare these whatever is then typed into them, and both are tried anyway.
    if declared is None or declared in ("ascii", "utf_8"):
        return decode(data, legacy_encoding)
    return decode(data, _SUPERSETS.get(declared, declared))


def without_payloads(text: str) -> str:
    """Drops base64 data and embedded drawings. Their line breaks stay, to keep later lines' numbers."""
    text = _DRAWINGS.sub(_blank, _PAYLOADS.sub(_blank_if_long, text))
    check_length(len(text))
    return text


def check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise Unreadable(f"too long: {characters:,} characters of text, and the limit is {MAX_CHARACTERS:,}")


def _blank(match: re.Match[str]) -> str:
    return "\n" * match[0].count("\n")


def _blank_if_long(match: re.Match[str]) -> str:
    # A list of checksums is hexadecimal, and people do search for those.
    is_payload = len(match[0]) >= _LEAST_PAYLOAD and not re.fullmatch(
        r"(?:[0-9a-fA-F]{60,128}+(?:\s++|\Z))++", match[0]
    )
    return _blank(match) if is_payload else match[0]


def _legacy_by_locale() -> str:
    system = locale.getencoding()
    if system.startswith("cp") and system != "cp65001":
        return system
    language = locale.getlocale()[0] or ""
    return _LEGACY_BY_LANGUAGE.get(language) or _LEGACY_BY_LANGUAGE.get(language[:2], "cp1252")
