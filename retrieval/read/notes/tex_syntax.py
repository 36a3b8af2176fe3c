"""What pylatexenc must be told of LaTeX's commands, and what each does to the text."""

import re
from typing import Any

from pylatexenc import latexwalker
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec, MacroStandardArgsParser, ParsedVerbatimArgs

HEADINGS = {"part": 1, "chapter": 1, "section": 2, "frametitle": 2, "subsection": 3, "framesubtitle": 3}
HEADINGS |= {"subsubsection": 4, "paragraph": 5, "subparagraph": 5}
STYLES = {"textbf": "b", "alert": "b", "emph": "i", "textit": "i", "textsl": "i", "texttt": "code"}
STYLES |= {"underline": "u", "sout": "s", "hl": "mark", "textsuperscript": "sup", "textsubscript": "sub"}
FRONT = ("title", "subtitle", "author", "date", "institute", "address", "signature", "email", "keywords")
"""These are printed though they stand in the preamble."""
ASIDES = ("footnote", "footnotetext", "thanks", "marginpar", "todo")
REFERENCES = (
    "cite",
    "citep",
    "citet",
    "parencite",
    "textcite",
    "autocite",
    "footcite",
    "bibitem",
    "ref",
    "eqref",
    "pageref",
    "autoref",
    "cref",
    "Cref",
    "input",
    "include",
)
DEFINITIONS = ("newcommand", "renewcommand", "providecommand")
UNSEEN = {
    **dict.fromkeys(("label", "index", "pagestyle", "thispagestyle", "bibliographystyle", "hypersetup"), "{"),
    **dict.fromkeys(("cline", "bibliography", "pagenumbering", "graphicspath", "lstset", "tikzset"), "{"),
    **dict.fromkeys(
        ("usepackage", "documentclass", "color", "rowcolor", "cellcolor", "vspace", "hspace"), "*[{"
    ),
    **dict.fromkeys(("setlength", "addtolength", "setcounter", "rule", "fontsize"), "[{{"),
    **dict.fromkeys(("addcontentsline", "definecolor"), "{{{"),
    "DeclareMathOperator": "*{{",
    "newtheorem": "*{[{[",
    **dict.fromkeys(("newenvironment", "renewenvironment"), "*{[[{{"),
}
"""With their arguments."""
WRAPPERS = {
    **dict.fromkeys(("multicolumn", "multirow", "resizebox"), "{{{"),
    **dict.fromkeys(("textcolor", "colorbox", "parbox", "scalebox", "foreignlanguage"), "[{{"),
    **dict.fromkeys(("hypertarget", "hyperlink"), "{{"),
    "hyperref": "[{",
    "caption": "*[{",
}
"""Only the last argument is text."""
LISTS = {"itemize", "enumerate", "description", "thebibliography"}
TABLES = {"tabular": "[{", "longtable": "[{", "tabular*": "{[{", "tabularx": "{[{", "tabulary": "{[{"}
FORMULAS = {"equation", "align", "gather", "multline", "eqnarray", "displaymath", "alignat", "flalign"}
QUOTES = {"quote", "quotation", "verse", "abstract"}
CODE = ("verbatim", "verbatim*", "Verbatim", "lstlisting", "minted", "comment")
_SETTINGS = {"minipage": "[[[{", "multicols": "{", "subfigure": "[{", "wrapfigure": "[{{", "column": "[{"}
_SETTINGS |= {
    **dict.fromkeys(("frame", "Highlighting"), "["),
    "tikzpicture": "[",
    "columns": "[",
    **dict.fromkeys(LISTS, "["),
    "thebibliography": "{",
}
_ADDRESS = re.compile(r"\s*(?:\[[^\]\n]*\])?\{([^{}\n]*)\}")
_INLINE_CODE = re.compile(r"(?:\[[^\]\n]*\])?(?:\{|[^\w\s])((?<=\{)[^{}\n]*|(?<=([^{]))(?:(?!\2).)*).")
_UNPRINTED = re.compile(
    r"(\\(?:begin\{\w+\}|item|only|uncover|visible|onslide|alert|footnote|textbf|emph))<[\d+.,|@ -]+>"
    r"|(\\cmidrule)(?:\(\w+\))?\{\d+-\d+\}"
)
_PLAIN_DEFINITION = re.compile(r"\\def(?=\\[A-Za-z]+\{)")
_END = re.compile(r"^[ \t]*\\end\{document\}", re.MULTILINE)
_GERMAN = re.compile(r"^[^%\n]*\\(?:usepackage|documentclass)\b.*\bn?(?:german|austrian)\b", re.MULTILINE)
_SHORTHAND = re.compile(r"(?<!\\)\"([aouAOUsz`'=~|-])")
_SHORTHANDS = dict(zip("aouAOUsz`'=~|-", [*"äöüÄÖÜßß„“--", "", ""], strict=True))


def simplified(text: str) -> str:
    """Without what pylatexenc cannot be told of: beamer's <2->, \\def, and German's "a. Each line keeps its number."""
    if ends := list(_END.finditer(text)):
        text = text[: ends[-1].end()]
    if _GERMAN.search(text, 0, 20_000):
        text = _SHORTHAND.sub(lambda found: _SHORTHANDS[found[1]], text)
    return _PLAIN_DEFINITION.sub(r"\\newcommand", _UNPRINTED.sub(r"\1\2", text))


class _AsTyped(MacroStandardArgsParser):
    """Takes the group that a pattern finds. In code and in addresses, % and $ mean nothing."""

    def __init__(self, pattern: re.Pattern[str]) -> None:
        super().__init__("{")
        self._pattern = pattern

    def parse_args(self, w: Any, pos: int, parsing_state: Any = None) -> tuple[Any, int, int]:
        found = self._pattern.match(w.s, pos)
        text, end = (found[1], found.end()) if found else ("", pos)
        node = w.make_node(
            latexwalker.LatexCharsNode, parsing_state=parsing_state, chars=text, pos=pos, len=end - pos
        )
        return ParsedVerbatimArgs(verbatim_chars_node=node), pos, end - pos


def _code(name: str) -> EnvironmentSpec:
    options = r"(?:\[[^\]\n]*\])?(?:\{\w+\})?"
    return EnvironmentSpec(
        name, _AsTyped(re.compile(rf"(?s){options}(.*?)(?=\\end\{{{re.escape(name)}\}}|\Z)"))
    )


_ARGUMENTS = {
    **dict.fromkeys((*HEADINGS, *FRONT, *ASIDES), "*[{"),
    **dict.fromkeys(REFERENCES, "*[[{"),
    **dict.fromkeys(STYLES, "{"),
    **UNSEEN,
    **WRAPPERS,
}
CONTEXT = latexwalker.get_default_latex_context_db()
CONTEXT.add_context_category(
    "document",
    prepend=True,
    macros=[
        *(MacroSpec(name, given) for name, given in _ARGUMENTS.items()),
        *(MacroSpec(name, _AsTyped(_ADDRESS)) for name in ("url", "href", "includegraphics")),
        MacroSpec("lstinline", _AsTyped(_INLINE_CODE)),
    ],
    environments=[*map(_code, CODE), *(EnvironmentSpec(*pair) for pair in (TABLES | _SETTINGS).items())],
)
