"""Markdown, with front matter, tables, wikilinks and #tags. HTML in a note is text like any other."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.token import Token

from retrieval.errors import Unreadable
from retrieval.read import front_matter
from retrieval.read.blocks import Block, Content, Kind, Runs
from retrieval.read.decoding import decode, without_payloads
from retrieval.read.flow import Flow
from retrieval.read.formats import MAX_NESTING

# Inline syntax is parsed only for the blocks that have any. Reference definitions stay text, as the rule for
# them would swallow short footnotes.
_BLOCKS = MarkdownIt("js-default", {"maxNesting": MAX_NESTING}).disable(["inline", "text_join", "reference"])
_INLINE = MarkdownIt("js-default", {"maxNesting": 20})
_INLINE.normalizeLink = str  # type: ignore[method-assign, assignment]
_INLINE.validateLink = bool  # type: ignore[method-assign, assignment]
_SYNTAX = re.compile(r"[*_`\[<&~\\]|  \n")
_LONGEST_STYLED = 20_000
"""Some inline syntax takes quadratic time, so a longer paragraph is shown as it was typed."""
_STYLES = {"strong": "b", "em": "i", "s": "s", "a": "a"}
_WIKILINK = re.compile(r"!?\[\[([^\[\]\n|]{1,300})(?:\|([^\[\]\n]{1,300}))?\]\]")
_TAG = re.compile(r"#(?<!\S#)([\w/-]*[^\W\d][\w/-]*)")


class Markdown(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        front, body = front_matter.split(without_payloads(decode(path.read_bytes(), legacy_encoding)))
        blocks = list(_blocks(_BLOCKS.parse(body)))
        tags = tuple(tag for block in blocks for tag in _tags(block))
        repeated = blocks[0].text if blocks and blocks[0].kind == "heading" else None
        opening = [block for block in front.blocks if block.text != repeated]
        return replace(front, blocks=opening + blocks, tags=front.tags + tags)


def _blocks(tokens: list[Token]) -> Iterator[Block]:
    depth = quotes = heading = line = 0
    marker = ""
    row: Runs | None = None
    for token in tokens:
        if token.level >= MAX_NESTING - 1:
            raise Unreadable(f"nested too deeply: the limit is {MAX_NESTING} levels")
        line = token.map[0] + 1 if token.map else line
        match token.type:
            case "inline" if row is not None:
                _inline(token.content.replace("\t", " "), row)
            case "inline":
                runs = Runs()
                _inline(token.content, runs)
                kind: Kind = "heading" if heading else "quote" if quotes else "text"
                yield runs.block(kind, line, heading or depth, marker)
                marker = ""
            case "fence" | "code_block":
                yield Block("code", token.content.rstrip(), line + (token.type == "fence"), depth)
            case "heading_open" | "heading_close":
                heading = int(token.tag[1]) if token.nesting > 0 else 0
            case "list_item_open":
                depth, marker = depth + 1, f"{token.info}." if token.info else "•"
            case "list_item_close":
                depth, marker = depth - 1, ""
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "tr_open":
                row = Runs()
            case "td_close" | "th_close" if row is not None:
                if token.tag == "th":
                    row.mark(0, "b")
                row.add("\t")
            case "tr_close" if row is not None:
                yield row.block("row", line)
                row = None


def _inline(source: str, runs: Runs) -> None:
    if len(source) > _LONGEST_STYLED or not _SYNTAX.search(source):
        runs.add(source)
        return
    starts = []
    for token in _INLINE.parseInline(source)[0].children or ():
        if token.nesting > 0:
            starts.append(runs.length)
        elif token.nesting < 0:
            runs.mark(starts.pop(), _STYLES[token.tag])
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
    for link in _WIKILINK.finditer(text):
        runs.add(text[end : link.start()])
        # Programs disagree on which side of the bar is the label, and both are worth finding.
        runs.add(f"{link[2]} ({link[1]})" if link[2] else link[1], "a")
        end = link.end()
    runs.add(text[end:])


def _tags(block: Block) -> list[str]:
    if block.kind == "code" or "#" not in block.text:
        return []
    code = {at for start, end, style in block.styles if style == "code" for at in range(start, end)}
    return [tag[1] for tag in _TAG.finditer(block.text) if tag.start() not in code]
