"""LaTeX as the text that it would print. TeX is never run, and no other file is included."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pylatexenc import latexwalker as parsed

from retrieval.read import titles
from retrieval.read.decoding import note_text
from retrieval.read.flowing import embeds, maths
from retrieval.read.flowing.blocks import Block, Blocks, Content, Kind, Runs, link_to
from retrieval.read.flowing.flow import Note
from retrieval.read.flowing.maths import SYMBOLS, arguments
from retrieval.read.notes import tex_syntax as syntax
from retrieval.read.notes.plain import paragraphs

_LONGEST_PARSED = 2_000_000
"""pylatexenc takes some seconds a megabyte, so a longer file is shown as it was typed."""
_MOST_EXPANDED = 200_000
"""Characters that the author's own commands may stand for, in all."""
_BODY = re.compile(r"^[^%\n]*?\\begin\s*\{document\}", re.MULTILINE)
_PREAMBLE = re.compile(rf"(?<!\\)%.*|\\(?:{'|'.join(syntax.FRONT + syntax.DEFINITIONS)})\b")
"""Finds comments too, so as to pass over what is in them."""
_PARAGRAPH = re.compile(r"\n[ \t]*\n\s*")


class Tex(Note):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        text = note_text(path, legacy_encoding)
        if len(text) <= _LONGEST_PARSED:
            try:
                return _Builder(syntax.simplified(text)).content()
            except (
                parsed.LatexWalkerError,
                AttributeError,
                LookupError,
                RecursionError,
                TypeError,
                ValueError,
            ):
                pass  # pylatexenc raises any of these for TeX that it cannot follow.
        return Content(Blocks(paragraphs(text)).all)


@dataclass(frozen=True)
class _Context:
    kind: Kind = "text"
    level: int = 0
    numbers: Iterator[int] | None = None
    """Of the items in a numbered list."""
    is_drawing: bool = False


class _Builder:
    def __init__(self, text: str) -> None:
        self._text = text
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._blocks, self._runs, self._context = Blocks(), Runs(), _Context()
        self._line, self._marker = 0, ""
        self._asides: list[Any] = []
        self._front: dict[str, str] = {}
        self._own: dict[str, Any] = {}
        self._expanded = 0

    def content(self) -> Content:
        start = body.end() if (body := _BODY.search(self._text)) else 0
        # A preamble is full of half-open groups, so only the commands that matter are parsed, one by one.
        preamble = parsed.LatexWalker(self._text[:start], syntax.CONTEXT)
        end = 0
        while command := _PREAMBLE.search(preamble.s, end):
            nodes, _, length = preamble.get_latex_nodes(command.start(), read_max_nodes=1)
            self._nodes(nodes)
            end = max(command.start() + length, command.end())
        self._nodes(parsed.LatexWalker(self._text, syntax.CONTEXT).get_latex_nodes(start)[0])
        self._end_block()
        title, author, date = (self._front.get(name, "") for name in ("title", "author", "date"))
        return Content(self._blocks.all, title, author=author.replace(" ,", ","), date=titles.day(date))

    def _nodes(self, nodes: Iterable[Any]) -> None:
        before = None
        for node in nodes:
            if not self._runs.length:
                self._line = bisect_right(self._line_starts, node.pos)
            match node:
                case parsed.LatexCharsNode() if not self._context.is_drawing:
                    self._chars(node)
                case parsed.LatexCommentNode():
                    self._words("\n")
                case parsed.LatexGroupNode():
                    # The arguments of an unknown command are words apart.
                    self._words(
                        " " if isinstance(before, parsed.LatexGroupNode) or self._context.is_drawing else ""
                    )
                    outer, self._context = self._context, replace(self._context, is_drawing=False)
                    self._nodes(node.nodelist)
                    self._context = outer
                case parsed.LatexMathNode():
                    self._maths(node, is_apart=node.displaytype == "display")
                case parsed.LatexSpecialsNode(specials_chars="&") if self._context.kind == "row":
                    self._runs.add("\t")
                case parsed.LatexSpecialsNode() if not self._context.is_drawing:
                    self._words(SYMBOLS.node_to_text(node).replace("\xa0", " "))
                case parsed.LatexEnvironmentNode():
                    self._environment(node)
                case parsed.LatexMacroNode():
                    self._macro(node, node.macroname, arguments(node))
            before = node

    def _chars(self, node: Any) -> None:
        start = 0
        for gap in [*_PARAGRAPH.finditer(node.chars), None]:
            text = node.chars[start : gap.start() if gap else None]
            if not self._runs.length:
                self._line = bisect_right(
                    self._line_starts, node.pos + start + len(text) - len(text.lstrip())
                )
            self._words(text)
            if gap:
                self._break()
                start = gap.end()

    def _words(self, text: str) -> None:
        text = re.sub(r"\s+" if self._context.kind == "row" else r"[ \t]+", " ", text)
        text = re.sub(r" ?\n ?", "\n", text)
        if not self._runs.length or self._runs.last == "\t":
            text = text.lstrip()
        self._runs.add(text.lstrip(" ") if self._runs.last.isspace() else text)

    def _maths(self, node: Any, is_apart: bool) -> None:
        typed = "".join(one.latex_verbatim() for one in node.nodelist if one)
        if _PARAGRAPH.search(typed):  # A dollar sign was left open.
            self._nodes(filter(None, node.nodelist))
        elif is_apart and self._context.kind != "row":
            with self._apart(kind="formula"):
                maths.add(typed, self._runs)
        else:
            maths.add(typed.replace("\n", " ") if self._context.kind == "row" else typed, self._runs)

    def _environment(self, node: Any) -> None:
        name, level = node.environmentname, self._context.level
        if name in syntax.CODE:
            self._end_block()
            if name != "comment":
                code = node.nodeargd.verbatim_text
                line = bisect_right(self._line_starts, node.pos) + code.startswith("\n")
                self._blocks.add(Block("code", code.removeprefix("\n").rstrip(), line, level))
        elif name.rstrip("*") in syntax.FORMULAS:
            self._maths(node, is_apart=True)
        elif name in syntax.LISTS:
            with self._apart(level=level + 1, numbers=iter(range(1, 10**9)) if name == "enumerate" else None):
                self._nodes(node.nodelist)
        else:
            kind = (
                "row" if name in syntax.TABLES else "quote" if name in syntax.QUOTES else self._context.kind
            )
            with self._apart(kind=kind, is_drawing=name == "tikzpicture" or self._context.is_drawing):
                inside = node.nodelist
                if name in ("frame", "block") and inside and isinstance(inside[0], parsed.LatexGroupNode):
                    with self._apart(kind="heading", level=2 if name == "frame" else 4):
                        self._nodes(inside[:1])
                    inside = inside[1:]
                if name not in syntax.TABLES and re.match(r"theorem|lemma|def|prop|cor|proof|remark", name):
                    self._nodes([*arguments(node)])
                    self._words(" ")
                self._nodes(inside)

    def _macro(self, node: Any, name: str, given: list[Any]) -> None:
        start, runs = self._runs.length, self._runs
        if name in syntax.DEFINITIONS:
            given = [one for one in given if one.latex_verbatim() != "*"]
            if len(given) == 2:  # One with arguments stands for those.
                self._own[given[0].latex_verbatim().strip("{} \\")] = given[1]
        elif name in syntax.HEADINGS:
            with self._apart(kind="heading", level=syntax.HEADINGS[name]):
                self._nodes(given[-1:])
        elif name in syntax.FRONT:
            count = len(self._blocks.all)
            with self._apart(kind="heading" if name == "title" else "text", level=0):
                self._nodes(given[-1:])
            self._front[name] = " ".join(
                "".join(one.text for one in self._blocks.all[count : count + 1]).split()
            )
        elif name in syntax.ASIDES:
            self._asides += given[-1:]
        elif name in syntax.REFERENCES:
            if name == "bibitem":
                self._end_block()
            self._words(f"[{given[-1].latex_verbatim().strip('{}')}]" if given else "")
        elif name in syntax.STYLES or name in syntax.WRAPPERS:
            self._nodes(given[-1:])
            if name in syntax.STYLES and runs is self._runs:
                runs.mark(start, syntax.STYLES[name])
        elif name in ("url", "href", "verb", "lstinline", "includegraphics"):
            self._as_typed(name, node.nodeargd.verbatim_text)
        elif name == "item":
            self._end_block()
            numbers = self._context.numbers
            self._marker = f"{next(numbers)}." if numbers else "•"
            self._nodes(given)
            self._words(" ")
        elif name in ("\\", "newline", "tabularnewline", "par"):
            if self._context.kind == "row" or name == "par":
                self._end_block()
            elif start:
                runs.add(" ", "br")
        elif name in self._own and self._expanded < _MOST_EXPANDED:
            meaning = self._own.pop(name)  # It may refer to itself.
            self._expanded += meaning.len
            self._nodes([meaning])
            self._own[name] = meaning
            self._words(node.macro_post_space)
        elif name not in syntax.UNSEEN:
            self._other(node, name, given)

    def _as_typed(self, name: str, typed: str) -> None:
        runs, start = self._runs, self._runs.length
        if name == "href":  # Its label is the group that follows.
            runs.mark(start, link_to(typed))
        elif name == "includegraphics":
            runs.add(typed, "i")
            for suffix in ("",) if Path(typed).suffix else (".png", ".jpg"):
                embeds.mark(runs, start, typed + suffix)
            self._words(" ")
        else:
            runs.add(typed, link_to(typed) if name == "url" else "code")

    def _other(self, node: Any, name: str, given: list[Any]) -> None:
        """A symbol, a letter with an accent, or a command that is known only by the words that it is given."""
        if any(one.len > 3 for one in given) and len(name) > 1:
            self._nodes(given)
            return
        # \today would give other text on each day.
        text = {"today": "", "maketitle": "", "and": ", ", "LaTeX": "LaTeX", "TeX": "TeX", "-": ""}.get(name)
        if text is None:
            text = SYMBOLS.node_to_text(node) or SYMBOLS.nodelist_to_text(given)
        is_letter = len(text) == 1 and text.isalpha()
        self._words(text if is_letter else text + node.macro_post_space)

    @contextmanager
    def _apart(self, **changes: Any) -> Iterator[None]:
        self._end_block()
        outer, self._context = self._context, replace(self._context, **changes)
        yield
        self._end_block()
        self._context = outer

    def _break(self) -> None:
        if self._context.kind == "row":
            self._words(" ")
        else:
            self._end_block()

    def _end_block(self) -> None:
        block = self._runs.block(self._context.kind, self._line, self._context.level, self._marker)
        self._runs = Runs()
        if block.text:
            self._blocks.add(block)
            self._marker = ""
        asides, self._asides = self._asides, []
        for aside in asides:
            with self._apart(kind="property", level=0):
                self._nodes([aside])
