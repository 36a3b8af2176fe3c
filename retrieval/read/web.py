"""A saved web page. Only pictures held in the file itself are shown."""

from pathlib import Path

from retrieval.read import markup
from retrieval.read.blocks import Content
from retrieval.read.decoding import decode_markup
from retrieval.read.flow import Flow


class Web(Flow):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        return markup.parse(decode_markup(path.read_bytes(), legacy_encoding))
