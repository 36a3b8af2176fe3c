"""Markdown, with front matter, tables, wikilinks and #tags, and what Obsidian and Logseq add to it."""

import re
from bisect import bisect_right
from dataclasses import replace
from pathlib import Path

from retrieval.read.decoding import as_utf8, written
from retrieval.read.flowing import data_addresses
from retrieval.read.flowing.blocks import Block, Blocks, Content, Kind, Runs
from retrieval.read.flowing.flow import Note
from retrieval.read.notes import front_matter, markdown_blocks, markdown_inline

_TAG = re.compile(r"#(?<!\S#)([\w/-]*[^\W\d][\w/-]*)")
_LONG_TAG = re.compile(r"#(?<!\S#)\[\[([^\[\]\n]{1,100})\]\]")
_PROPERTY = re.compile(r"^[ \t]*+([\w-]{1,40}):: (.{1,2000})$", re.MULTILINE)
_ITEM = re.compile(r"\[\[([^\[\]]+)\]\]|#([^\s,\[]+)|([^\s,#\[][^,#\[]*)")
_CHECK_BOX = re.compile(r"\[([ xX])\][ \t]+")
_CALLOUT = re.compile(r"\[!([\w-]{1,40})\][+-]?[ \t]*+(.*)")
_FORMULA = re.compile(r"\$\$(?:[^$]|\$(?!\$))++\$\$")


class Markdown(Note):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        utf8 = as_utf8(path.read_bytes(), legacy_encoding)
        pictures = list(data_addresses.pasted(utf8))
        front, body = front_matter.split(written(utf8))
        del utf8
        builder = Builder()
        builder.add(body)
        blocks = builder.blocks.all
        repeated = blocks[0].text if blocks and blocks[0].kind == "heading" else None
        opening = [block for block in front.blocks if block.text != repeated]
        for line, picture in sorted(pictures, key=lambda pair: pair[0], reverse=True):
            after = bisect_right(blocks, line, key=lambda block: block.line)
            if not after or blocks[after - 1].kind != "code":
                blocks.insert(after, Block("picture", "", line, picture=picture))
        inner = front_matter.described(builder.properties, []) if builder.properties else Content([])
        return Content(
            opening + blocks,
            front.title or inner.title,
            front.tags + builder.tags(),
            front.aliases + inner.aliases,
            author=front.author or inner.author,
            date=front.date or inner.date,
        )


class Builder:
    """Makes blocks of a text's parts, as they come."""

    def __init__(self) -> None:
        self.blocks = Blocks()
        self.properties: dict[str, list[str]] = {}
        """Logseq's and Dataview's `name:: value` at the top of the note."""
        self._tags: list[str] = []
        self._lists = self._columns = 0
        self._quotes: list[str] = []
        """For each open quotation, the kind of callout that it is in."""
        self._marker = ""
        self._opens_quote = False
        self._references: markdown_inline.References = {}

    def add(self, markdown: str) -> None:
        self._references = markdown_inline.references_in(markdown)
        for part in markdown_blocks.Parts(markdown):
            self._take(part)

    def tags(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys([*self._tags, *(tag for block in self.blocks.all for tag in _tags(block))])
        )

    def _take(self, part: markdown_blocks.Part) -> None:
        kind, typed, line, rank = part
        match kind:
            case "text" | "heading":
                self._paragraph(typed, line, rank)
            case "item":
                self._lists += 1
                self._marker = f"{typed}." if typed else "•"
            case "end of item":
                self._lists -= 1
                self._marker = ""
            case "code":
                self._add(Block("code", typed.rstrip(), line, self._lists))
            case "maths":
                self._paragraph(f"$${typed}$$", line)
            case "header":
                self._columns = len(cells := markdown_blocks.cells(typed))
                self._row(cells, line, is_header=True)
            case "row":
                self._row(markdown_blocks.cells(typed, self._columns), line, is_header=False)
            case "quote":
                self._quotes.append(self._quotes[-1] if self._quotes else "")
                self._opens_quote = True
            case "end of quote":
                self._quotes.pop()
                self._opens_quote = False

    def _add(self, block: Block) -> None:
        self.blocks.add(replace(block, callout=self._quotes[-1]) if any(self._quotes) else block)
        self._opens_quote = False

    def _paragraph(self, typed: str, line: int, rank: int = 0) -> None:
        """A heading has a `rank`."""
        runs = Runs()
        if self._opens_quote and (callout := _CALLOUT.match(typed)):
            self._quotes[-1] = f"{callout[1].lower()} {line}"
            markdown_inline.add(callout[2] or callout[1].capitalize(), runs, self._references)
            runs.mark(0, "b")
            if callout[2]:
                runs.mark(0, f"typed {callout[1]}")
            self._add(runs.block("text", line, self._lists))
            if rest := typed[callout.end() + 1 :]:
                self._paragraph(rest, line + 1, rank)
            return
        if self._marker and (box := _CHECK_BOX.match(typed)):
            self._marker, typed = "☐" if box[1] == " " else "☑", typed[box.end() :]
        self._note_properties(typed)
        markdown_inline.add(typed, runs, self._references)
        kind: Kind = "text"
        if rank:
            kind = "heading"
        elif _FORMULA.fullmatch(typed):
            kind = "formula"
        elif self._quotes and not self._quotes[-1]:
            kind = "quote"
        self._add(runs.block(kind, line, rank or self._lists, self._marker))
        self._marker = ""

    def _note_properties(self, typed: str) -> None:
        if "#[[" in typed:
            self._tags += _LONG_TAG.findall(typed)
        for name, value in _PROPERTY.findall(typed) if "::" in typed else ():
            items = ["".join(item).strip() for item in _ITEM.findall(value)]
            if name.lower() in ("tag", "tags"):
                self._tags += items
            elif len(self.blocks.all) < 2:
                self.properties[name.lower()] = [value] if name.lower() == "title" else items

    def _row(self, cells: list[str], line: int, *, is_header: bool) -> None:
        runs = Runs()
        for cell in cells:
            start = runs.length
            markdown_inline.add(cell.replace("\t", " "), runs, self._references)
            if is_header:
                runs.mark(start, "b")
            runs.add("\t")
        self._add(runs.block("row", line))


def _tags(block: Block) -> list[str]:
    if block.kind == "code" or "#" not in block.text:
        return []
    code = {at for start, end, style in block.styles if style == "code" for at in range(start, end)}
    linked = {start - 1 for start, _ in block.carried("a")}  # As in #[[two words]], which is taken whole.
    return [
        tag[1] for tag in _TAG.finditer(block.text) if tag.start() not in code and tag.start() not in linked
    ]
