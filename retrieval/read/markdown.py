"""Markdown, with front matter, tables, wikilinks and #tags. HTML in a note is text like any other."""

import re
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from retrieval.errors import Unreadable
from retrieval.read import front_matter, markdown_syntax
from retrieval.read.blocks import Block, Blocks, Content, Kind, Runs, link_to
from retrieval.read.decoding import note_text
from retrieval.read.flow import Flow
from retrieval.read.formats import MAX_NESTING

_INLINE = MarkdownIt("js-default", {"maxNesting": 20})
_INLINE.inline.ruler.push("svg", markdown_syntax.inline_svg)
# A link is judged when it is followed, so its address is taken as it was typed.
_INLINE.normalizeLink = str  # type: ignore[method-assign, assignment]
_INLINE.validateLink = bool  # type: ignore[method-assign, assignment]
_SYNTAX = re.compile(r"[*_`\[<&~\\]|  \n")
_LONGEST_STYLED = 20_000
"""Some inline syntax takes quadratic time, so a longer paragraph is shown as it was typed."""
_STYLES = {"strong": "b", "em": "i", "s": "s"}
_TAG = re.compile(r"#(?<!\S#)([\w/-]*[^\W\d][\w/-]*)")


class Markdown(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        front, body = front_matter.split(note_text(path, legacy_encoding))
        builder = _Builder()
        markdown_syntax.parse_blocks(body, builder.take)
        blocks = builder.blocks.all
        tags = tuple(dict.fromkeys(tag for block in blocks for tag in _tags(block)))
        repeated = blocks[0].text if blocks and blocks[0].kind == "heading" else None
        opening = [block for block in front.blocks if block.text != repeated]
        return replace(front, blocks=opening + blocks, tags=front.tags + tags)


class _Builder:
    """Makes blocks of markdown-it's tokens, as they come."""

    def __init__(self) -> None:
        self.blocks = Blocks()
        self._lists = self._quotes = self._heading = 0
        self._marker = ""

    def take(self, token: Token) -> None:
        if token.level >= MAX_NESTING - 1:
            raise Unreadable(f"nested too deeply: the limit is {MAX_NESTING} levels")
        line = token.map[0] + 1 if token.map else 0
        match token.type:
            case "inline":
                self._paragraph(token.content, line)
            case "row":
                self._row(token.meta["cells"], line, is_header=token.tag == "th")
            case "fence":
                self.blocks.add(Block("code", token.content.rstrip(), line + 1, self._lists))
            case "code_block":
                self.blocks.add(Block("code", token.content.rstrip(), line, self._lists))
            case "heading_open":
                self._heading = int(token.tag[1])
            case "heading_close":
                self._heading = 0
            case "list_item_open":
                self._lists += 1
                self._marker = f"{token.info}." if token.info else "•"
            case "list_item_close":
                self._lists -= 1
                self._marker = ""
            case "blockquote_open" | "blockquote_close":
                self._quotes += token.nesting

    def _paragraph(self, typed: str, line: int) -> None:
        runs = Runs()
        _inline(typed, runs)
        kind: Kind = "heading" if self._heading else "quote" if self._quotes else "text"
        self.blocks.add(runs.block(kind, line, self._heading or self._lists, self._marker))
        self._marker = ""

    def _row(self, cells: list[str], line: int, *, is_header: bool) -> None:
        runs = Runs()
        for cell in cells:
            start = runs.length
            _inline(cell.replace("\t", " "), runs)
            if is_header:
                runs.mark(start, "b")
            runs.add("\t")
        self.blocks.add(runs.block("row", line))


def _inline(typed: str, runs: Runs) -> None:
    if len(typed) > _LONGEST_STYLED or not _SYNTAX.search(typed):
        runs.add(typed)
        return
    starts = []
    for token in _INLINE.parseInline(typed)[0].children or ():
        if token.nesting > 0:
            starts.append((runs.length, _STYLES.get(token.tag) or link_to(str(token.attrs["href"]))))
        elif token.nesting < 0:
            runs.mark(*starts.pop())
        elif token.type in ("softbreak", "hardbreak"):
            runs.add("\n", "br" if token.type == "hardbreak" else "")
        elif token.type == "code_inline":
            runs.add(token.content, "code")
        elif token.type == "image":
            address = str(token.attrs["src"])
            runs.add(token.content or ("" if address.startswith("data:") else address), "i")
        else:
            _wikilinks(token.content, runs)


def _wikilinks(text: str, runs: Runs) -> None:
    end = 0
    for link in markdown_syntax.WIKILINK.finditer(text):
        runs.add(text[end : link.start()])
        # Programs disagree on which side of the bar is the label, and both are worth finding.
        runs.add(f"{link[2]} ({link[1]})" if link[2] else link[1], link_to(link[0].lstrip("!")))
        end = link.end()
    runs.add(text[end:])


def _tags(block: Block) -> list[str]:
    if block.kind == "code" or "#" not in block.text:
        return []
    code = {at for start, end, style in block.styles if style == "code" for at in range(start, end)}
    return [tag[1] for tag in _TAG.finditer(block.text) if tag.start() not in code]
