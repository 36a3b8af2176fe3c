"""Plain text: paragraphs part at blank lines, and line breaks are kept."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from retrieval.read.decoding import note_text
from retrieval.read.flowing.blocks import Block, Blocks, Content
from retrieval.read.flowing.flow import Flow

_LONGEST_TITLE = 80


class Plain(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        blocks = Blocks(paragraphs(note_text(path, legacy_encoding))).all
        opening = blocks[0].text if blocks else ""
        is_title = len(opening) <= _LONGEST_TITLE and "\n" not in opening and len(blocks) > 1
        return Content(blocks, opening if is_title else "")


def paragraphs(text: str) -> Iterator[Block]:
    number = 1
    for filled, group in groupby(map(str.rstrip, text.split("\n")), key=bool):
        lines = list(group)
        if filled:
            yield Block("plain", "\n".join(lines), number)
        number += len(lines)
