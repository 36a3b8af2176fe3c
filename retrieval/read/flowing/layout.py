"""Sets one page of blocks. The markup is made here from escaped text, so a document can ask for nothing."""

import base64
import re
import unicodedata
from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby, pairwise, zip_longest

import pymupdf
from pymupdf import mupdf

from retrieval.read import pictures
from retrieval.read.flowing import embeds
from retrieval.read.flowing.blocks import Block
from retrieval.records import Embedded

_WIDTH, _HEIGHT, _MARGIN = 595, 842, 50
_ENDLESS = 100_000
_PICTURE_HEIGHT = 420
_LONGEST_WORD = 20
_CSS = """
body {margin: 0; font-family: sans-serif; font-size: 11px; line-height: 1.35; color: #1c1e21}
p, pre, .long td, h1, h2, h3, h4 {overflow-wrap: break-word}
p {margin: 0 0 7px 0}
h1, h2, h3, h4 {margin: 12px 0 6px 0; line-height: 1.2; color: #10151c}
h1 {font-size: 21px} h2 {font-size: 16px} h3 {font-size: 13px} h4 {font-size: 11px}
a {color: #1a5fb4; text-decoration: none}
code {font-family: monospace; font-size: 10px; color: #7a2848}
pre {font-family: monospace; font-size: 9px; white-space: pre-wrap}
pre {background-color: #f2f3f5; padding: 6px; margin: 0 0 7px 0}
table {border-collapse: collapse; margin: 0 0 8px 0}
td {border: 0.5px solid #b8bec6; padding: 3px 5px; font-size: 10px}
.plain {white-space: pre-wrap}
.quote {border-left: 2px solid #b8bec6; padding-left: 9px; color: #474d55}
.property {font-size: 9px; color: #5c636b; margin-bottom: 3px}
.formula {text-align: center; font-family: serif; font-size: 13px; margin-top: 4px}
.output {background-color: #ffffff; border-left: 2px solid #d5d9de; color: #474d55}
mark {background-color: #fff176}
sub, sup {font-size: 75%}
"""
_ICON = 64
"""A picture in another file is left out if neither side is longer."""
_TINTS = {
    kind: colours
    for kinds, colours in {
        "abstract summary tldr tip hint important": ("#00a5a3", "#e3f6f6"),
        "success check done": ("#12a150", "#e5f6ec"),
        "question help faq": ("#c9a100", "#fcf6dc"),
        "warning caution attention": ("#e07000", "#fdf0e3"),
        "failure fail missing danger error bug": ("#dc3046", "#fce9eb"),
        "example": ("#7852ee", "#f0ecfd"),
        "quote cite": ("#9aa0a6", "#f3f4f5"),
    }.items()
    for kind in kinds.split()
}


def lay_out(blocks: Sequence[Block], supplied: Mapping[str, Embedded]) -> pymupdf.DisplayList:
    """An A4 page, which grows rather than cut anything off."""
    parts: list[str] = []
    width = _WIDTH
    for callout, inside in groupby(blocks, key=lambda block: block.callout):
        parts.append(_opening_of(callout) if callout else "")
        for is_table, run in groupby(inside, key=lambda block: block.kind == "row"):
            group = list(run)
            if is_table:
                parts += (_table(group), _pictures_of(group, supplied))
                width = max(width, _table_width(group) + 2 * _MARGIN)
            else:
                parts += (_element(block) + _pictures_of([block], supplied) for block in group)
        parts.append("</div>" if callout else "")
    return typeset("".join(parts), _CSS, width, _HEIGHT, _MARGIN)


def typeset(html: str, css: str, width: int, least_height: int, margin: int) -> pymupdf.DisplayList:
    story = pymupdf.Story(html, css)
    _, filled = story.place((margin, margin, width - margin, _ENDLESS))
    page = mupdf.FzRect(0, 0, width, max(least_height, round(filled[3]) + margin))
    drawing = mupdf.FzDisplayList(page)
    device = mupdf.fz_new_list_device(drawing)
    mupdf.fz_draw_story(story.this, device, mupdf.FzMatrix())
    mupdf.fz_close_device(device)
    return pymupdf.DisplayList(drawing)


def _opening_of(callout: str) -> str:
    edge, fill = _TINTS.get(callout.partition(" ")[0], ("#086ddd", "#e6f0fc"))
    box = "padding: 7px 9px; margin-bottom: 8px"
    return f'<div style="{box}; border-left: 3px solid {edge}; background-color: {fill}">'


def _pictures_of(blocks: Sequence[Block], supplied: Mapping[str, Embedded]) -> str:
    files = [supplied[address] for address in embeds.addresses(blocks) if address in supplied]
    return "".join(_picture(embeds.load(file), _ICON) for file in dict.fromkeys(files))


def _element(block: Block) -> str:
    if block.picture:
        return _picture(block.picture())
    if not block.text:
        return ""
    if block.kind in ("code", "output"):
        return f'<pre class="{block.kind}">{escape(block.text.expandtabs(4))}</pre>'
    direction = "rtl" if _reads_leftwards(block.text) else "ltr"
    if block.kind == "heading":
        tag = f"h{min(max(block.level, 1), 4)}"
        return f'<{tag} dir="{direction}">{_styled(block)}</{tag}>'
    side = "right" if direction == "rtl" else "left"
    style = f"margin-{side}: {16 * min(block.level, 12)}px"
    if block.marker:
        style += f"; margin-bottom: 4px; text-indent: -{2 + 5 * len(block.marker)}px"
    marker = f"{escape(block.marker)} " if block.marker else ""
    return f'<p class="{block.kind}" dir="{direction}" style="{style}">{marker}{_styled(block)}</p>'


def _table(rows: list[Block]) -> str:
    columns = max(row.text.count("\t") for row in rows)
    filled = (_styled(row) + "\t" * (columns - row.text.count("\t")) for row in rows)
    markup = "".join(f"<tr><td>{row}</td></tr>" for row in filled).replace("\t", "</td><td>")
    breakable = any(len(word) > _LONGEST_WORD for row in rows for word in row.text.split())
    return f'<table class="{"long" if breakable else ""}">{markup}</table>'


def _table_width(rows: list[Block]) -> int:
    """Enough that no ordinary word has to be broken."""
    columns = zip_longest(*(row.text.split("\t") for row in rows), fillvalue="")
    longest = (max(map(len, " ".join(column).split()), default=0) for column in columns)
    return sum(7 * min(letters, _LONGEST_WORD) + 12 for letters in longest)


def _reads_leftwards(text: str) -> bool:
    first = next(filter(str.isalpha, text), " ")
    return unicodedata.bidirectional(first) in ("R", "AL")


def _styled(block: Block) -> str:
    """Each stretch is wrapped by itself, so that no element spans two cells."""
    text = block.text
    edges = {0, len(text), *(edge for style in block.styles for edge in style[:2])}
    if block.kind == "row":
        edges.update(at + step for at, letter in enumerate(text) if letter == "\t" for step in (0, 1))
    parts = []
    for start, end in pairwise(sorted(edges)):
        part = escape(text[start:end])
        names = {style.partition(" ")[0] for left, right, style in block.styles if left <= start < right}
        for name in sorted(names - {"img", "typed"}) if part != "\t" else ():
            part = re.sub("[\n ]", "<br>", part) if name == "br" else f"<{name}>{part}</{name}>"
        parts.append(part)
    return "".join(parts)


def _picture(data: bytes, larger_than: int = 0) -> str:
    picture = pictures.embedded(data)
    if not picture or max(picture.size) <= larger_than:
        return ""
    scale = min(0.75, (_WIDTH - 2 * _MARGIN) / picture.width, _PICTURE_HEIGHT / picture.height)
    address = f"data:image/jpeg;base64,{base64.b64encode(pictures.as_jpeg(picture)).decode()}"
    size = f"width: {picture.width * scale}px; height: {picture.height * scale}px"
    return f'<p><img src="{address}" style="{size}"></p>'
