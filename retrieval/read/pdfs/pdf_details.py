"""What a PDF says beside its pages: its author, date and keywords, and the contents of an XFA form."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pymupdf
from pymupdf import mupdf

from retrieval.read import titles

_NOBODY = re.compile(
    r"anonymous|unknown|unspecified|admin(istrator)?|(microsoft office |windows )?user|owner|\W*", re.I
)
_SERVICE = re.compile(r" - [\w-]+\.[a-z]{2,4}$")
_UNSET_CLOCK = re.compile(r"(?:D:)?(?:19[78]0|2000)0101000000")
_DATE = re.compile(r"(?:D:)?(\d{4})(?:-?(\d\d))?(?:-?(\d\d))?")
_MOST_KEYWORDS, _MOST_XML, _MOST_FORM_TEXT = 100, 20_000_000, 200_000
_PAYLOAD = re.compile(r"[A-Za-z0-9+/=]{60}")


class Details(NamedTuple):
    author: str
    date: str
    keywords: tuple[str, ...]
    subject: str


def details(file: pymupdf.Document) -> Details:
    """From its information dictionary, or from its XMP where that is silent."""
    given = {key: _whole(value or "").strip() for key, value in file.metadata.items()}
    xmp = _parsed(_stream(_in_catalog(file, "Metadata")))
    authors = [given.get("author", ""), "; ".join(_property(xmp, "creator"))]
    keywords = given.get("keywords") or ",".join(_property(xmp, "Keywords") or _property(xmp, "subject"))
    stamp = given.get("creationDate") or "".join(_property(xmp, "CreateDate"))
    date = None if _UNSET_CLOCK.match(stamp) else _DATE.match(stamp)
    programs = {name for key in ("creator", "producer") for name in given.get(key, "").lower().split()[:1]}
    subject = given.get("subject") or " ".join(_property(xmp, "description")[:1])
    return Details(
        next((author for author in authors if _is_somebody(author, programs)), ""),
        "-".join(filter(None, date.groups())) if date else "",
        tuple(dict.fromkeys(filter(None, map(titles.tidy, re.split("[,;\n，；、]", keywords)))))[
            :_MOST_KEYWORDS
        ],
        "" if _NOBODY.fullmatch(subject) else titles.trusted(subject),
    )


def _is_somebody(author: str, programs: set[str]) -> bool:
    """Scanners and converters sign as the author, who would then be cited."""
    return not (_NOBODY.fullmatch(author) or _SERVICE.search(author) or author.lower().split()[0] in programs)


def form_text(file: pymupdf.Document) -> list[str]:
    """What was filled into an XFA form. One that has no ordinary fields shows only a notice, so its wording too."""
    packets = _in_catalog(file, "AcroForm/XFA")
    parts = [packets.pdf_array_get(index) for index in range(packets.pdf_array_len())] or [packets]
    whole = _parsed(b"".join(map(_stream, parts))[:_MOST_XML])
    is_wrapped = whole is not None and str(whole.tag).endswith("xdp")
    roots = (
        [whole] if is_wrapped else [root for part in parts if (root := _parsed(_stream(part))) is not None]
    )
    sets = (one for root in roots for one in root.iter("{*}datasets"))
    lines = [line for one in sets for data in one.iterchildren("{*}data") for line in _values(data)]
    if not _in_catalog(file, "AcroForm/Fields").pdf_array_len():
        templates = (one for root in roots for one in root.iter("{*}template"))
        for value in (value for template in templates for value in template.iter("{*}value")):
            lines += (line for shown in value.iterchildren("{*}text", "{*}exData") for line in _values(shown))
    kept = (line for line in dict.fromkeys(lines) if len(line) > 1 and not _PAYLOAD.search(line))
    return "\n".join(kept)[:_MOST_FORM_TEXT].splitlines()


def _values(element: Any) -> Iterator[str]:
    """Rich text is one value, however many elements it has."""
    if len(element) and not any("xhtml" in str(child.tag) for child in element):
        for child in element:
            yield from _values(child)
    else:
        for paragraph in element.findall(".//{*}p") or [element]:
            yield " ".join("".join(paragraph.itertext()).split())


def _property(xmp: Any, name: str) -> list[str]:
    """XMP writes one as an attribute, as an element, or as a list in an element."""
    for description in () if xmp is None else xmp.iter("{*}Description"):
        values = [value for key, value in description.items() if key.endswith(f"}}{name}")]
        values += (
            text for element in description.iterchildren(f"{{*}}{name}") for text in element.itertext()
        )
        if values := [value.strip() for value in values if value.strip()]:
            return values
    return []


def _in_catalog(file: pymupdf.Document, path: str) -> mupdf.PdfObj:
    return mupdf.pdf_dict_getp(mupdf.pdf_trailer(mupdf.pdf_specifics(file.this)), f"Root/{path}")


def _stream(entry: mupdf.PdfObj) -> bytes:
    try:
        return mupdf.pdf_load_stream(entry).fz_buffer_extract()[:_MOST_XML] if entry.pdf_is_stream() else b""
    except mupdf.FzErrorBase:
        return b""


def _parsed(xml: bytes) -> Any:
    """As much as can be made of it, or None."""
    if not xml.strip():
        return None
    from lxml import etree

    parser = etree.XMLParser(
        recover=True, resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True
    )
    try:
        root = etree.fromstring(xml.strip(), parser)
    except etree.XMLSyntaxError:
        return None
    if root is not None:
        etree.strip_elements(root, etree.Entity, with_tail=False)
    return root


def _whole(text: str) -> str:
    return text.encode(errors="ignore").decode().replace("\0", "")
