"""A whole format in one file: subtitles, whose cues each have a number, their times and then their words."""

from retrieval.read.decoding import note_text
from retrieval.read.flowing.blocks import Block, Content
from retrieval.read.flowing.flow import Flow

ROW = 'Format(".srt", "film", 10, "subtitles:Subtitles", "srt"),'
"""Its line in `read/formats.py`, once this file is `read/subtitles.py`."""


class Subtitles(Flow):
    def parse(self, path, legacy_encoding):
        cues = note_text(path, legacy_encoding).split("\n\n")
        return Content([Block("text", " ".join(cue.splitlines()[2:])) for cue in cues])
