"""What all flowing formats share: blocks, then pages, then a layout only for the page that is shown."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from retrieval.read import titles
from retrieval.read.flowing import anchors, embeds
from retrieval.read.flowing.blocks import Block, Content
from retrieval.read.flowing.paging import paginate
from retrieval.read.formats import MAX_EMBEDDED
from retrieval.read.source import Source
from retrieval.records import Box, Document, Heading, Link, Page, Pixels

if TYPE_CHECKING:
    import pymupdf


class Flow(Source):
    finds_addresses = False
    """A link is found by its address too. A web page has too many that its reader never saw."""

    def __init__(self, path: Path, legacy_encoding: str) -> None:
        self._content = content = self.parse(path, legacy_encoding)
        self._pages = paginate(
            [one for one in content.blocks if one.text or one.picture or one.carried("img")]
        )
        self.page_count = len(self._pages)
        # For each page, the headings that it starts under.
        self._headings: list[list[Block]] = [[]]
        for blocks in self._pages:
            above = self._headings[-1]
            for block in blocks:
                above = _under(above, block)
            self._headings.append(above)

    @abstractmethod
    def parse(self, path: Path, legacy_encoding: str) -> Content: ...

    def describe(self) -> Document:
        content = self._content
        title = content.title or next((block.text for block in self._pages[0] if block.kind == "heading"), "")
        tags, aliases = (tuple(dict.fromkeys(names)) for names in (content.tags, content.aliases))
        return Document(
            self.page_count,
            titles.tidy(title),
            tags,
            aliases,
            content.damage,
            content.author,
            content.date,
            embedded=tuple(islice(dict.fromkeys(embeds.addresses(content.blocks)), MAX_EMBEDDED)),
        )

    def page(self, number: int) -> Page:
        blocks, above = self._pages[number - 1], self._headings[number - 1]
        parts: list[str] = []
        sections: list[tuple[int, str]] = []
        lines: list[tuple[int, int]] = []
        offset, before = 0, None
        for block in blocks:
            if not block.text:
                continue
            if before:
                close = block.kind == before.kind == "row" or (block.marker and before.marker)
                parts.append("\n" if close else "\n\n")
                offset += len(parts[-1])
            above = _under(above, block)
            if not before or block.kind == "heading":
                sections.append((offset, " > ".join(titles.tidy(heading.text) for heading in above)))
            if block.line:
                start = offset
                for line, text in enumerate(block.text.split("\n"), block.line):
                    lines.append((start, line))
                    start += len(text) + 1
            parts.append(block.text)
            offset, before = offset + len(block.text), block
        shown = offset
        for line, text in self._unseen(blocks):
            if line:
                lines.append((offset + 2, line))
            parts.append(f"\n\n{text}")
            offset += len(parts[-1])
        pictorial = any(block.picture for block in blocks) or any(
            address in self.supplied for address in embeds.addresses(blocks)
        )
        return Page(
            number,
            "".join(parts),
            needs_ocr=pictorial,
            pictorial=pictorial,
            sections=tuple(sections),
            lines=tuple(lines),
            unseen_from=shown if offset > shown else None,
        )

    def draw(self, number: int) -> "pymupdf.DisplayList":
        from retrieval.read.flowing.layout import lay_out

        return lay_out(self._pages[number - 1], self.supplied)

    def render_dark(self, number: int, longest: int, region: Box) -> Pixels:
        from retrieval.read.night import darkened

        return darkened(super().render_dark(number, longest, region), self._drawing(number), region)

    def outline(self) -> tuple[Heading, ...]:
        return anchors.outline(self._pages)

    def top_of(self, number: int, title: str) -> float:
        return anchors.top_of(title, self._pages[number - 1], self._drawing(number))

    def links(self, number: int) -> tuple[Link, ...]:
        return anchors.links(self._pages[number - 1], self._drawing(number))

    def mentions(self) -> list[tuple[int, str, str]]:
        return list(anchors.mentions(self._pages))

    def _unseen(self, blocks: Sequence[Block]) -> Iterator[tuple[int, str]]:
        """What is searched but not shown, each with its line."""
        seen = set()
        for block in blocks:
            links = block.carried("a") if self.finds_addresses else []
            addresses = [
                (start, unquote(one)) for start, one in links if not one.startswith(("#", "[[", "data:"))
            ]
            line, counted = block.line, 0
            for start, text in sorted(block.carried("typed") + addresses):
                line, counted = line and line + block.text.count("\n", counted, start), start
                if text not in seen and not block.text.startswith(text, start):
                    seen.add(text)
                    yield line, " ".join(text.split())


class Note(Flow):
    finds_addresses = True


def _under(headings: list[Block], block: Block) -> list[Block]:
    if block.kind != "heading":
        return headings
    return [*(heading for heading in headings if heading.level < block.level), block]
