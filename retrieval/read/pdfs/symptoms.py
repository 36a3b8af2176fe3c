"""Quick signs in a PDF page's plain text that typesetting took words apart. Every page pays for them.

A search that starts with a literal skips from one to the next, and is many times quicker than one that starts with
a set. So sets are first sought among the page's few characters beyond ASCII.
"""

import re
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from typing import Any

import pymupdf

from retrieval.read import text_layer

CAPITAL = "[A-ZÀ-ÞĀ-ſΆ-ΫЀ-Я]"
LARGE_CAPITAL, SMALL_MARK = 1.7, 0.85
"""Their sizes, beside that of the text."""
ACCENTS = "`´ˆ^˜~¯˘˙¨˚˝ˇ¸˛"
NOTE = re.compile(r"\n([a-f]|i{1,3}|iv)[ \n]*[A-Z][a-z]")
MARKED_WORD = re.compile(r"[^\W\d_]{3}\W?$")
_LETTER = "[A-Za-zÀ-ɏΆ-ӿ]"
_ARABIC = re.compile("[\u0621-\u064a]")
_ACCENT = re.compile(f"[{ACCENTS}]")
_DETACHED = re.compile(rf"[{ACCENTS}](?:(?<={_LETTER}.)|(?<![`\s]`){_LETTER})")
_TRACKED = re.compile(rf" {_LETTER} (?:{_LETTER} |{CAPITAL}\n|{CAPITAL}{{2}} {CAPITAL}\s)")
_STACKED = re.compile(rf"\n{_LETTER}(?: ?\n{_LETTER}){{3}}")
_STRAY = re.compile(f"[{text_layer.UNMAPPED}ƟƩƫƞŌĮŇĸ](?<![\uf020-\uf0ff])")
"""The bullets and signs of symbol fonts are none."""
_STRAY_IN_WORD = re.compile(rf"{_STRAY.pattern}(?:[a-z]|(?<=[a-z][ƩŌ]))")
_TI_AS_SIGN = re.compile(r"n(?<=[a-z]{2}[!-&(-,.0-Z\[-`]on)(?:s|al)?\b|ng(?<=[a-z]{2}[!-&(-,.0-Z\[-`]ng)\b")
_TI_AS_LESS = re.compile(r"on(?<=[a-z]{3}[ac][t ]on)(?:s|al)?\b")
_LONE_CAPITAL = re.compile(rf"\n[\"“‘«„]?{CAPITAL}(?:['’]? ?\n|(?<![AIА-Я]) (?:[a-z]{{2}}|[A-Z]{{2}}))")


class Symptoms:
    def __init__(self, plain: str, text: Callable[[], pymupdf.TextPage]) -> None:
        self._plain, self._text = f"\n\n{plain}\n", text
        self._rare = text_layer.rare(plain)

    def of_arabic(self) -> bool:
        return bool(_ARABIC.search(self._rare))

    def of_accents(self) -> bool:
        return bool(_ACCENT.search(self._rare) and _DETACHED.search(self._plain))

    def of_tracking(self) -> bool:
        return bool(_TRACKED.search(self._plain) or _STACKED.search(self._plain))

    def of_ligatures(self) -> bool:
        """A font that gives "ti" as another sign, as "t" or as a space never spells "tion"."""
        if _STRAY.search(self._rare) and _STRAY_IN_WORD.search(self._plain):
            return True
        if "tion" in self._plain:
            return False
        return bool(
            _TI_AS_SIGN.search(self._plain)
            or (self._plain.count("ti") < 3 and _TI_AS_LESS.search(self._plain))
        )

    def of_drop_caps(self) -> bool:
        if not _LONE_CAPITAL.search(self._plain):
            return False
        spans = [span for line in self._lines for span in line if span["text"].strip()]
        usual = max(spans, key=lambda span: len(span["text"]))["size"]
        return any(len(span["text"].strip()) <= 3 and span["size"] > LARGE_CAPITAL * usual for span in spans)

    def of_letter_marks(self) -> bool:
        notes = NOTE.findall(self._plain)
        return bool(notes) and any(
            mark["text"].strip() in notes
            and mark["size"] < SMALL_MARK * before["size"]
            and MARKED_WORD.search(before["text"])
            for line in self._lines
            for before, mark in pairwise(line)
        )

    @cached_property
    def _lines(self) -> list[list[dict[str, Any]]]:
        """Their spans give the sizes of print, for a tenth of the cost of the glyphs."""
        return [line["spans"] for block in self._text().extractDICT()["blocks"] for line in block["lines"]]
