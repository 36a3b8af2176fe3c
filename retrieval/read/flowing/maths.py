"""TeX's maths as a line of symbols, with raised and lowered parts. pylatexenc parses it and names the symbols."""

import logging
import re
from collections.abc import Iterable
from typing import Any

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import MacroSpec, MacroStandardArgsParser, SpecialsSpec

from retrieval.read.flowing.blocks import Runs

SYMBOLS = latex2text.LatexNodes2Text(strict_latex_spaces=True)
_LONGEST = 5000
_FRACTIONS = ("frac", "dfrac", "tfrac", "cfrac", "nicefrac")
_WORDS = ("text", "textrm", "textit", "textbf", "mbox", "mathrm", "operatorname")
_UNSEEN = {
    "left",
    "right",
    "big",
    "Big",
    "bigg",
    "Bigg",
    "bigl",
    "bigr",
    "Bigl",
    "Bigr",
    "limits",
    "nolimits",
}
_UNSEEN |= {"label", "nonumber", "notag", "displaystyle", "textstyle", "boldsymbol", "bm", "!"}
_PLAIN = {"mathbf", "mathit", "mathsf", "mathtt", "overline", "underline", "underbrace", "overbrace"}
_BRACKETS = {"pmatrix": ("(", ")"), "bmatrix": ("[", "]"), "vmatrix": ("|", "|"), "cases": ("{", "")}
_SUM = re.compile(r".[-+/]|\\frac")
_PRODUCT = re.compile(rf"{_SUM.pattern}|[\w}}] *\\|\w \w|\d[a-zA-Z]|^[a-zA-Z]\w")
_RELATION = re.compile(r"\s*([=<>≤≥≈≠≡∼∝∈→⇒⇔×±])\s*")
_CONTEXT = latexwalker.get_default_latex_context_db()
_CONTEXT.add_context_category(
    "maths",
    prepend=True,
    macros=[*(MacroSpec(name, "{{") for name in _FRACTIONS), MacroSpec("operatorname", "*{")],
    specials=[SpecialsSpec(sign, MacroStandardArgsParser("{")) for sign in "^_"],
)

logging.getLogger("pylatexenc").setLevel(logging.ERROR)


def add(typed: str, runs: Runs) -> None:
    """It is also found as it was typed: people search for "alpha", and not for α."""
    start, formula = runs.length, Runs()
    try:
        if len(typed) <= _LONGEST:
            _nodes(latexwalker.LatexWalker(typed.strip(), _CONTEXT).get_latex_nodes()[0], formula)
    except Exception:  # pylatexenc raises errors of many types for arguments that are missing.
        formula = Runs()
    shown = formula.block("text")
    runs.add(shown.text or " ".join(typed.split()))
    for left, right, style in shown.styles:
        runs.style(start + left, start + min(right, len(shown.text)), style)
    if re.findall(r"\w\w+", typed) != re.findall(r"\w\w+", shown.text or typed):
        runs.mark(start, f"typed {' '.join(typed.split())}")
    runs.add("\n" * typed.count("\n"))  # To keep later lines' numbers.


def _nodes(nodes: Iterable[Any], runs: Runs) -> None:
    for node in nodes:
        match node:
            case latexwalker.LatexCharsNode():
                _spaced(node.chars, runs)
            case latexwalker.LatexGroupNode() | latexwalker.LatexMathNode():
                _nodes(node.nodelist, runs)
            case latexwalker.LatexEnvironmentNode():
                opening, closing = _BRACKETS.get(node.environmentname, ("", ""))
                runs.add(opening)
                _nodes(node.nodelist, runs)
                _spaced(closing, runs)
            case latexwalker.LatexSpecialsNode(specials_chars="^" | "_"):
                start = runs.length
                _nodes(arguments(node), runs)
                runs.mark(start, "sup" if node.specials_chars == "^" else "sub")
            case latexwalker.LatexSpecialsNode():
                _spaced(" " if node.specials_chars in "&~" else node.specials_chars, runs)
            case latexwalker.LatexMacroNode():
                _macro(node, runs)


def _macro(node: Any, runs: Runs) -> None:
    name, given = node.macroname, arguments(node)
    if name in _FRACTIONS:
        above, below = given
        _term(above, runs, _SUM)
        runs.add("/")
        _term(below, runs, _PRODUCT)
        _spaced(" ", runs)
    elif name == "sqrt" and len(given) == 1:
        runs.add("√")
        _term(given[0], runs, _PRODUCT)
    elif name in _WORDS:
        _spaced(f" {SYMBOLS.nodelist_to_text(given[-1:])} ", runs)
    elif name in _PLAIN:
        _nodes(given, runs)
    elif name not in _UNSEEN:
        symbol = "; " if name == "\\" else SYMBOLS.node_to_text(node) or name
        _spaced(f" {symbol} " if len(symbol) > 1 and symbol.isascii() and symbol.isalpha() else symbol, runs)


def _term(node: Any, runs: Runs, several: re.Pattern[str]) -> None:
    """In brackets, unless it is one thing."""
    is_bracketed = several.search(node.latex_verbatim().strip("{ }"))
    runs.add("(" if is_bracketed else "")
    _nodes([node], runs)
    runs.add(")" if is_bracketed else "")


def _spaced(text: str, runs: Runs) -> None:
    text = re.sub(r"\s+", " ", _RELATION.sub(r" \1 ", text))
    runs.add(text.lstrip() if runs.last in ("", " ") else text)


def arguments(node: Any) -> list[Any]:
    return [one for one in node.nodeargd.argnlist if one is not None] if node.nodeargd else []
