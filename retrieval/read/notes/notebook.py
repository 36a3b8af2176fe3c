"""Jupyter notebooks: the prose, the code, and the output that was saved with it. Nothing is run."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from retrieval.read.decoding import json_object, tidied
from retrieval.read.flowing import markup
from retrieval.read.flowing.blocks import Block, Content
from retrieval.read.flowing.flow import Note
from retrieval.read.notes.markdown import Builder
from retrieval.read.source import mistaken

_EXPECTED = "a Jupyter notebook"
_SHORT_NAMES = {"png": "image/png", "jpeg": "image/jpeg", "html": "text/html", "text": "text/plain"}
"""As notebooks from before 2015 have them."""
_OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\r\n])", re.MULTILINE)
"""The earlier states of a progress bar."""


class Notebook(Note):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        book = json_object(path, legacy_encoding, _EXPECTED)
        if "cells" not in book and "worksheets" not in book:
            raise mistaken(path, _EXPECTED)
        builder = Builder()
        for sheet in book.get("worksheets") or [book]:
            for cell in sheet.get("cells", ()):
                _add_cell(cell, builder)
        about = book.get("metadata") or {}
        names = (one.get("name", "") if isinstance(one, dict) else one for one in about.get("authors") or ())
        # A line of a cell is no line of the file.
        blocks = [replace(block, line=0) for block in builder.blocks.all]
        return Content(blocks, _text(about.get("title")), builder.tags(), author=", ".join(map(_text, names)))


def _add_cell(cell: Mapping[str, Any], builder: Builder) -> None:
    source = _text(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "markdown":
        builder.add(source)
    elif cell.get("cell_type") == "heading":
        builder.blocks.add(Block("heading", source, level=cell.get("level", 1)))
    else:
        builder.blocks.add(Block("code", source))
    for attached in (cell.get("attachments") or {}).values():
        _add_output(attached, builder)
    for output in cell.get("outputs") or ():
        if "traceback" in output:
            trace = output["traceback"] or [f"{output.get('ename')}: {output.get('evalue')}"]
            builder.blocks.add(Block("output", _text("\n".join(trace))))
        else:
            _add_output(
                output.get("data") or {_SHORT_NAMES.get(key, key): output[key] for key in output}, builder
            )


def _add_output(forms: Mapping[str, Any], builder: Builder) -> None:
    """It comes in several forms, of which Jupyter shows the richest."""
    blocks, before = builder.blocks, len(builder.blocks.all)
    if data := next(filter(None, map(forms.get, ("image/png", "image/jpeg", "image/gif"))), None):
        blocks.add(Block("picture", "", picture=lambda: _decoded(data)))
        return
    for html in filter(None, map(forms.get, ("text/html", "image/svg+xml"))):
        markup.parse("".join(html).encode(errors="replace"), blocks)
    for markdown in filter(None, map(forms.get, ("text/markdown", "text/latex"))):
        if len(blocks.all) == before:
            builder.add(_text(markdown))
    for text in _chart_words(forms.get("application/vnd.plotly.v1+json")):
        blocks.add(Block("text", text))
    if len(blocks.all) == before and (tree := forms.get("application/json")):
        blocks.add(Block("output", _text(json.dumps(tree, ensure_ascii=False, indent=1))))
    if len(blocks.all) == before:
        blocks.add(Block("output", _text(forms.get("text/plain"))))


def _chart_words(chart: Any, name: str = "") -> Iterator[str]:
    """The titles and legend of a chart that only a script can draw."""
    if isinstance(chart, str) and name in ("title", "text", "name"):
        yield _text(chart)
    elif isinstance(chart, dict) and name != "template":
        for key, part in chart.items():
            yield from _chart_words(part, key)
    elif isinstance(chart, list):
        for part in chart:
            yield from _chart_words(part)


def _decoded(data: str | list[str]) -> bytes:
    try:
        return base64.b64decode("".join(data))
    except ValueError:
        return b""


def _text(lines: str | list[str] | None) -> str:
    return tidied(_OVERWRITTEN.sub("", "".join(lines or ""))).strip("\n").rstrip()
