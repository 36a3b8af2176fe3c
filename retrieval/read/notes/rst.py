"""reStructuredText, through docutils, with includes and raw markup turned off."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser

from retrieval.read import titles
from retrieval.read.decoding import note_text
from retrieval.read.flowing import embeds
from retrieval.read.flowing.blocks import Block, Blocks, Content, Kind, Runs, link_to
from retrieval.read.flowing.flow import Note
from retrieval.read.notes.plain import paragraphs

_SETTINGS = {
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "syntax_highlight": "none",
    "report_level": 5,
    "halt_level": 5,
    "line_length_limit": 10**8,
}
_WORD = re.compile(r"\w+")
_LOOK_AHEAD = 200
_LONGEST_PARSED = 1_000_000
_MOST_LINES_PARSED = 30_000
"""docutils takes up to half a kilobyte for each character, so a longer file is shown as it was typed."""
_STYLES = {"strong": "b", "emphasis": "i", "title_reference": "i", "literal": "code", "reference": "a"}


class Rst(Note):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        text = note_text(path, legacy_encoding)
        if len(text) > _LONGEST_PARSED or text.count("\n") > _MOST_LINES_PARSED:
            return Content(Blocks(paragraphs(text)).all)
        settings = frontend.get_default_settings(Parser)
        vars(settings).update(_SETTINGS)
        document = utils.new_document("note", settings)
        Parser().parse(text, document)
        fields = {field[0].astext().lower(): field[1].astext() for field in document.findall(nodes.field)}
        blocks = Blocks(_located(_blocks(document, 0, 0, "text"), text)).all
        return Content(blocks, author=fields.get("author", ""), date=titles.day(fields.get("date", "")))


def _blocks(node: nodes.Element, rank: int, depth: int, kind: Kind) -> Iterator[Block]:
    if isinstance(node, nodes.substitution_definition):
        return
    if isinstance(node, nodes.system_message):
        # What docutils does not know, such as Sphinx's directives, is shown as it was typed.
        for typed in node.findall(nodes.literal_block):
            yield Block("code", typed.astext(), level=depth)
    elif isinstance(node, nodes.row):
        yield Block(
            "row", "\t".join(" ".join(_runs(cell).block("row").text.split()) for cell in _elements(node))
        )
    elif isinstance(node, nodes.FixedTextElement):
        yield Block("code", node.astext(), level=depth)
    elif isinstance(node, nodes.title) and isinstance(node.parent, nodes.section):
        yield _runs(node).block("heading", level=rank)
    elif isinstance(node, nodes.TextElement | nodes.image):
        yield _runs(node).block(kind, level=depth)
    else:
        if isinstance(node, nodes.section):
            rank += 1
        elif isinstance(node, nodes.list_item | nodes.definition | nodes.field_body):
            depth += 1
        elif isinstance(node, nodes.block_quote | nodes.Admonition):
            kind = "quote"
        for number, child in enumerate(_elements(node), node.get("start", 1)):
            marker = {"bullet_list": "•", "enumerated_list": f"{number}."}.get(node.tagname)
            for block in _blocks(child, rank, depth, kind):
                yield replace(block, marker=marker) if marker else block
                marker = None


def _elements(node: nodes.Element) -> list[nodes.Element]:
    return [child for child in node.children if isinstance(child, nodes.Element)]


def _runs(node: nodes.Element, runs: Runs | None = None, within: tuple[str, ...] = ()) -> Runs:
    """`within` names the substitutions being filled in, since one may refer to itself."""
    runs = runs or Runs()
    if isinstance(node, nodes.substitution_reference) and node["refname"] not in within:
        within, node = (*within, node["refname"]), _definition(node)
    start = runs.length
    if isinstance(node, nodes.image):
        runs.add(node.get("alt", node["uri"]), "i")
        embeds.mark(runs, start, node["uri"])
    for child in node.children:
        if isinstance(child, nodes.Text):
            runs.add(child.astext())
        elif isinstance(child, nodes.Element) and not isinstance(child, nodes.system_message):
            _runs(child, runs, within)
            if not isinstance(child, nodes.Inline):
                runs.add(" ")
    if isinstance(node, nodes.reference) and (address := _address(node)):
        runs.mark(start, link_to(address))
    elif node.tagname in _STYLES:
        runs.mark(start, _STYLES[node.tagname])
    return runs


def _address(reference: nodes.reference) -> str:
    """Its own, or that of the target which it names."""
    document = reference.document
    assert document is not None
    target = document.ids.get(document.nameids.get(reference.get("refname", "")) or "", reference)
    return str(target.get("refuri", ""))


def _definition(reference: nodes.substitution_reference) -> nodes.Element:
    """What a substitution stands for. One that is defined elsewhere, as Sphinx allows, shows its name."""
    document, name = reference.document, reference["refname"]
    assert document is not None
    if name not in document.substitution_defs:
        name = document.substitution_names.get(name.lower())
    return document.substitution_defs.get(name, reference)


def _located(blocks: Iterator[Block], text: str) -> Iterator[Block]:
    """Gives blocks their lines by their opening words: docutils' own numbers are missing or off for many."""
    lines, start = text.split("\n"), 0
    for block in blocks:
        opening = _WORD.findall(block.text.partition("\n")[0])[: 1 if block.kind == "row" else 4]
        ahead = range(start, min(start + _LOOK_AHEAD, len(lines)))
        found = next((at for at in ahead if all(word in lines[at][:1000] for word in opening)), None)
        yield replace(block, line=min(start if found is None else found, len(lines) - 1) + 1)
        if found is not None and opening:
            start = found + block.text.count("\n") + 1
