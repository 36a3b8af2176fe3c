"""What Word's and PowerPoint's files share: parts and their relations, metadata, equations and SmartArt."""

import posixpath
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from lxml import etree

from retrieval.read import archive, titles

RELATION = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
MATH = "{http://schemas.openxmlformats.org/officeDocument/2006/math}"
RUBY_FIELD = re.compile(r"\s?EQ \\\* jc.{0,200}?\\s\\(?:up|do) ?\d+\((.{0,200}?)\)[,;](.{0,200}?)\)")
"""How the older formats hold a reading and its base: in the instruction of a field that has no result."""
_STRICT = re.compile(rb"""(?<=["'])http://purl\.oclc\.org/ooxml/(\w+)/""")
_PERCENTAGE = re.compile(rb"""(?<!descr)(?<!name)(?<!formatCode)="(-?\d{1,9}(?:\.\d+)?)%\"""")
_SIGN_BEFORE = {"den": "/", "sup": "^", "sub": "_"}
_NAME = re.compile(r"[^\W\d_]{3}")
_LIBRARIES = ("python-docx", "python-pptx")
_TEMPLATE_DATES = ("2013-12-23T23:15:00Z", "2013-01-27T09:14:16Z")
"""They leave these in every file."""


class About(NamedTuple):
    title: str = ""
    author: str = ""
    date: str = ""


class Relation(NamedTuple):
    kind: str
    """The last word of its type, such as "image"."""
    member: str


def about(package: zipfile.ZipFile) -> About:
    core = archive.xml(package, "docProps/core.xml")
    title, author, date = (
        (core.findtext(f"{{*}}{name}") or "").strip() for name in ("title", "creator", "created")
    )
    if date in _TEMPLATE_DATES:
        date = ""
    return About(titles.trusted(title), "" if author in _LIBRARIES else author, date[:10])


def transitional(xml: bytes) -> bytes:
    """Strict OOXML has other names for the same namespaces, and percent signs in place of thousandths."""
    xml, is_strict = _STRICT.subn(rb"http://schemas.openxmlformats.org/\1/2006/", xml)
    return _PERCENTAGE.sub(lambda match: b'="%d"' % (1000 * float(match[1])), xml) if is_strict else xml


def part(package: zipfile.ZipFile, name: str) -> etree._Element:
    return archive.parsed(transitional(archive.read(package, name)))


def relations_of(member: str) -> str:
    folder, name = posixpath.split(member)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def relations(package: zipfile.ZipFile, member: str) -> dict[str, Relation]:
    """By id. Those that lead out of the file, or to nothing, are left out."""
    found = {}
    for relation in archive.xml(package, relations_of(member)).iter("{*}Relationship"):
        target = posixpath.join("/", posixpath.dirname(member), unquote(relation.get("Target", "")))
        target = posixpath.normpath(target).lstrip("/")
        if relation.get("TargetMode") != "External" and target in package.NameToInfo:
            found[relation.get("Id", "")] = Relation(relation.get("Type", "").rpartition("/")[2], target)
    return found


def paragraphs_in(root: etree._Element) -> Iterator[str]:
    """The text of SmartArt, or of comments."""
    for paragraph in root.iter("{*}p", "{*}text"):
        if text := "".join(run.text or "" for run in paragraph.iter("{*}t", "{*}text")).strip():
            yield text


def equation(math: etree._Element) -> str:
    """On one line, as it would be typed. PowerPoint stores italic letters as characters of their own."""
    return " ".join(unicodedata.normalize("NFKC", _linear(math)).split())


def _linear(element: etree._Element) -> str:
    name = etree.QName(element).localname
    if name == "t":
        return element.text or ""
    if name.endswith("Pr") or name == "del":
        return ""
    parts = [text for child in element.iterchildren(etree.Element) if (text := _linear(child))]
    text = "".join(parts)
    match name:
        case "d":
            inner = _setting(element, "sepChr", "|").join(parts)
            return _setting(element, "begChr", "(") + inner + _setting(element, "endChr", ")")
        case "nary":
            return f" {_setting(element, 'chr', '∫')}{text} "
        case "rad":
            return f"√({text})"
        case "num" | "den" | "sup" | "sub" if text.strip():
            text = text.strip() if text.strip().isalnum() else f"({text.strip()})"
            return f" {text}" if name == "num" else f"{_SIGN_BEFORE[name]}{text} "
        case "mr" | "eqArr" | "func" | "limLow" | "limUpp" | "m" | "oMathPara":
            return f" {' '.join(parts)} "
        case "sSub" | "sSup" | "sSubSup" | "sPre" | "acc" | "bar" | "box" | "borderBox" | "groupChr":
            return f" {text} " if _NAME.match(text) else text  # Or "speed" times "time" would be one word.
        case "r" if element.find(f"{MATH}rPr/{MATH}nor") is not None and _NAME.match(text):
            return f" {text} "
    return text


def _setting(element: etree._Element, name: str, default: str) -> str:
    found = element.find(f"{element.tag}Pr/{MATH}{name}")
    return default if found is None else found.get(f"{MATH}val", "")
