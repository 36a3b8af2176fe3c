"""Word documents, through mammoth's HTML. Pages are not Word's, which exist only in its layout."""

import copy
import io
import logging
import re
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import mammoth
from lxml import etree

from retrieval.read import archive
from retrieval.read.decoding import as_utf8, markup_as_utf8
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Block, Blocks, Content
from retrieval.read.flowing.flow import Flow
from retrieval.read.formats import MEGABYTE, check
from retrieval.read.office import ooxml, word_markup

log = logging.getLogger(__name__)
_STYLES = """
p[style-name='Title'] => h1:fresh
p[style-name='Quote'] => blockquote:fresh
comment-reference => sup
"""
_MOST_NODES = 500_000
"""Elements and attributes that mammoth is given at once. It takes about a kilobyte for each."""
_BODY = re.compile(r"word/document\d*\.xml")
_MOST_BESIDE_BODY = 10 * MEGABYTE
_BESIDE_BODY = ("word/footnotes", "word/endnotes", "word/comments", "word/styles", "word/numbering")
_NOTES = ("word/footnotes.xml", "word/endnotes.xml", "word/comments.xml")
_DEEPEST_CHUNK = 2
FLAT = re.compile(rb"<(?:w:wordDocument|w:document|pkg:package)\b")
_MOST_FLAT = 32 * MEGABYTE
_MARGINS = ("word/header", "word/footer")


class Docx(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        return content(path, legacy_encoding)


def content(file: Path | io.BytesIO, legacy_encoding: str) -> Content:
    blocks = Blocks()
    about = _add(file, blocks, legacy_encoding, _DEEPEST_CHUNK)
    return Content(blocks.all, about.title, author=about.author, date=about.date)


def _add(file: Path | io.BytesIO, blocks: Blocks, legacy_encoding: str, depth: int) -> ooxml.About:
    with archive.checked(file, "a Word document", holding="word/") as package:
        members = set(package.namelist())

        def find(name: str) -> Callable[[], bytes] | None:
            return partial(archive.picture, file, name) if name in members else None

        for portion in _portions(package):
            try:
                first, *rest = word_markup.CHUNK.split(_html(portion))
            except (AttributeError, LookupError, TypeError, ValueError):
                log.info("The document is read without its styles", exc_info=True)
                _add_plainly(portion, blocks)
                continue
            markup.parse(first, blocks, find)
            for name, after in zip(map(bytes.decode, rest[::2]), rest[1::2], strict=True):
                if depth and name in members:
                    members.remove(name)
                    _add_chunk(archive.read(package, name), name, blocks, legacy_encoding, depth - 1)
                markup.parse(after, blocks, find)
        for text in dict.fromkeys(_margins(package)):
            if not text.isdigit():
                blocks.add(Block("property", text))
        return ooxml.about(package)


def _add_chunk(data: bytes, name: str, blocks: Blocks, legacy_encoding: str, depth: int) -> None:
    """A whole file that Word takes in on opening. Programs that export HTML as .docx write nothing else."""
    from retrieval.read.containers import mime
    from retrieval.read.office import rtf

    if data.startswith(b"PK"):
        _add(io.BytesIO(data), blocks, legacy_encoding, depth)
    elif rtf.START.match(data):
        rtf.add(data, blocks)
    elif mime.is_archive(data) and (message := mime.parse(data)) is not None:
        for part in message.walk():
            if part.get_content_subtype() == "html":
                markup.parse(mime.text(part, legacy_encoding), blocks)
    elif FLAT.search(data[:4096]):
        add_flat(data, blocks)
    elif name.lower().endswith(".txt"):
        for line in as_utf8(data, legacy_encoding).decode().splitlines():
            blocks.add(Block("text", line.strip()))
    else:
        markup.parse(markup_as_utf8(data, legacy_encoding), blocks)


def _add_plainly(portion: io.BytesIO, blocks: Blocks) -> None:
    """mammoth gives up at one reference to a comment, note or link that is missing."""
    with zipfile.ZipFile(portion) as package:
        for name in [*filter(_BODY.fullmatch, package.namelist()), *_NOTES]:
            add_flat(archive.read(package, name), blocks)


def add_flat(xml: bytes, blocks: Blocks) -> None:
    """The words of a document that Word, or a report generator, saved as one XML file."""
    archive.check_size(len(xml), _MOST_FLAT, "of XML")
    for paragraph in archive.parsed(xml.lstrip()).iter("{*}p"):
        pieces = paragraph.iter("{*}t", "{*}tab", "{*}br")
        own = (one for one in pieces if next(one.iterancestors("{*}p")) is paragraph)  # Not a text box's.
        blocks.add(Block("text", "".join(piece.text or " " for piece in own).strip()))


def _html(document: io.BytesIO) -> bytes:
    html: str = mammoth.convert_to_html(
        document,
        style_map=_STYLES,
        convert_image=mammoth.images.img_element(_member_name),
        include_embedded_style_map=False,
        external_file_access=False,
    ).value
    return html.encode()


def _margins(package: zipfile.ZipFile) -> Iterator[str]:
    """mammoth leaves out headers and footers, where letters keep addresses and reference numbers."""
    for name in sorted(package.namelist()):
        if name.startswith(_MARGINS):
            for paragraph in archive.xml(package, name).iter("{*}p"):
                yield "".join(run.text or " " for run in paragraph.iter("{*}t", "{*}tab")).strip()


def _portions(package: zipfile.ZipFile) -> Iterator[io.BytesIO]:
    """The document, or a long one as several documents that each hold a stretch of its body."""
    sizes = archive.markup_sizes(package)
    beside = sum(size for name, size in sizes.items() if name.startswith(_BESIDE_BODY))
    archive.check_size(beside, _MOST_BESIDE_BODY, "of footnotes, comments and styles")
    body = max(filter(_BODY.fullmatch, sizes), key=sizes.__getitem__, default="")
    whole = [name for name in _NOTES if sizes.get(name)]
    is_long = body and _nodes(package, body) > _MOST_NODES
    if body and not is_long:
        whole.append(body)
    parts = {name: word_markup.simplified(package.read(name), package, name) for name in whole}
    if not is_long:
        yield archive.lightened(package, parts)
        return
    with package.open(body) as file:
        for stretch in _stretches(file):
            yield archive.lightened(package, parts | {body: word_markup.simplified(stretch, package, body)})


def _nodes(package: zipfile.ZipFile, name: str) -> int:
    """A quick estimate of the elements and attributes in a member."""
    xml = package.read(name)
    return xml.count(b"<") - xml.count(b"</") + xml.count(b'="')


def _stretches(file: IO[bytes]) -> Iterator[bytes]:
    """Cuts a body between paragraphs, or between the rows of a table."""
    body, nodes = None, 0
    for _, element in etree.iterparse(file, resolve_entities=False, no_network=True, huge_tree=True):
        nodes += 1 + len(element.attrib)
        check(nodes, _MOST_NODES, "XML nodes in a paragraph or table row")
        if (
            not element.tag.endswith(("}p", "}tr", "}altChunk"))
            or next(element.iterancestors("{*}p", "{*}tr"), None) is not None
        ):
            continue
        if body is None:
            body = _empty_body(element.getroottree().getroot())
        _move(element, body)
        if nodes > _MOST_NODES // 4:
            yield etree.tostring(body.getparent(), encoding="utf-8")
            body, nodes = None, 0
    if body is not None:
        yield etree.tostring(body.getparent(), encoding="utf-8")


def _empty_body(root: etree._Element) -> etree._Element:
    return etree.SubElement(etree.Element(root.tag, nsmap=root.nsmap), _named_like(root, "body"))


def _move(element: etree._Element, body: etree._Element) -> None:
    target = body
    if element.tag.endswith("}tr"):
        table = _named_like(element, "tbl")
        last = next(body.iterchildren(reversed=True), None)
        target = last if last is not None and last.tag == table else etree.SubElement(body, table)
    # The parser may still be writing beside the element, so it is copied and emptied, and goes later.
    target.append(copy.deepcopy(element))
    element.clear()
    while (earlier := element.getprevious()) is not None:
        element.getparent().remove(earlier)


def _named_like(element: etree._Element, name: str) -> str:
    return etree.QName(etree.QName(element).namespace, name).text


def _member_name(image: Any) -> dict[str, str]:
    """Names the picture's place in the archive, so that it is unpacked only when its page is drawn."""
    try:
        with image.open() as member:
            return {"src": member.name}
    except KeyError:
        return {}
