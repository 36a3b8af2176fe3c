"""Plain text: paragraphs part at blank lines, and line breaks are kept."""

from itertools import groupby
from pathlib import Path

from retrieval.read.blocks import Block, Content
from retrieval.read.decoding import decode, without_payloads
from retrieval.read.flow import Flow

_LONGEST_TITLE = 80


class Plain(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        lines = without_payloads(decode(path.read_bytes(), legacy_encoding)).split("\n")
        blocks, number = [], 1
        for filled, group in groupby(map(str.rstrip, lines), key=bool):
            paragraph = list(group)
            if filled:
                blocks.append(Block("plain", "\n".join(paragraph), number))
            number += len(paragraph)
        opening = blocks[0].text if blocks else ""
        is_title = len(opening) <= _LONGEST_TITLE and "\n" not in opening and len(blocks) > 1
        return Content(blocks, opening if is_title else "")
