import base64
import json
import random
import re
from itertools import count

import pytest

from retrieval.errors import Unreadable
from retrieval.indexing.extract import stretches
from tests.support.documents import picture_of

TEX = r"""\documentclass{article}
\newcommand{\project}{Kestrel}
\newenvironment{box}{\begin{center}}{\end{center}}
\title{On Schr\"odinger's Stra\ss e} \author{Ice Group \and Snow Group}
\date{2024-02-03}
\begin{document}
\section{Method}\label{sec:hidden}
The \project{} team measured \emph{glacier} ablation\footnote{With bamboo.} at 5\% % hidden
where $a = \frac{\alpha+b}{2}$, see \href{https://example.org/a%20b}{the site}.

\begin{tabular}{l|r}
Rh\^one & 3.5 \\ \hline
\end{tabular}
\begin{lstlisting}[language=Python]
print("100% $x")
\end{lstlisting}
\input{secret}
\end{document}
"""


def shown(page):
    return page.text[: page.unseen_from]


def line_of(page, word):
    return max(pair for pair in page.lines if pair[0] <= page.text.index(word))[1]


def has_colour(pixels, colour):
    return (abs(pixels.astype(int) - colour) < 6).all(axis=2).sum() > 50


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("a.md", "Tides\n\nSee [this guide](https://example.org/ebb) first"),
        ("b.md", 'Tides\n\nSee <a href="https://example.org/ebb">this guide</a> first'),
        ("a.org", "Tides\n\nSee [[https://example.org/ebb][this guide]] first"),
        ("a.rst", "Tides\n\nSee `this guide`_ first\n\n.. _this guide: https://example.org/ebb"),
    ],
)
def test_an_address_is_searched_but_breaks_no_phrase_and_reaches_no_model(reader, write, name, note):
    (page,) = reader.pages(write(name, note), 1, 9)
    assert page.text == "Tides\n\nSee this guide first\n\nhttps://example.org/ebb"
    assert line_of(page, "ebb") == 3
    assert [page.text[start:end] for start, end, _ in stretches(page, None)] == [
        "Tides\n\nSee this guide first"
    ]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ('use <u>warm</u> <span style="color: red">butter</span>milk', "use warm buttermilk"),
        ("use ==very **warm**== ^^milk^^<br>now", "use very warm milk now"),
        ("<ruby>図<rp>(</rp><rt>と</rt></ruby>書館 <label>butter<wbr>milk</label>", "図書館 buttermilk"),
        (
            "a [tide table][T] and [[Port]]\n\n[t]: a.pdf\n[Port]: b.md",
            "a tide table and Port\n\nt: a.pdf\n[Port]: b.md",
        ),
        ("a <b> tag, List<String> and <script>x()</script>", None),
        ("if a==b and c==d it costs $5 or $10", None),
        (r"at $t_0 \le \frac{\pi}{2\omega}$ sharp", "at t0 ≤ π/(2ω) sharp"),
        (r"broken $\frac{$ maths", r"broken \frac{ maths"),
        ("- [ ] rope\n- [x] net", "rope\nnet"),
        ("> [!warning]- Mind the tide\n> It turns.", "Mind the tide\n\nIt turns."),
    ],
)
def test_a_note_reads_as_it_is_shown(reader, write, typed, read):
    assert shown(*reader.pages(write("a.md", typed), 1, 9)) == (read or typed)


def test_callouts_boxes_and_highlights_are_drawn(reader, write):
    note = "> [!warning] Tide\n> ==turns==\n\n$$\n\\alpha\n$$\n\n- [ ] rope\n- [x] net"
    pixels = reader.render(path := write("a.md", note), 1, 1400)
    assert has_colour(pixels, (0xFD, 0xF0, 0xE3)) and has_colour(pixels, (0xFF, 0xF1, 0x76))
    assert [word.text for word in reader.words(path, 1)] == ["Tide", "turns", "α", "☐", "rope", "☑", "net"]
    (page,) = reader.pages(path, 1, 9)
    assert [line_of(page, word) for word in ("turns", "alpha", "net")] == [2, 4, 9]


@pytest.mark.parametrize(
    ("note", "is_shown"),
    [
        ("Above\n\n![]({})\n\nBelow", True),
        ("Above\n\n![][one]\n\nBelow\n\n[one]: <{}>", True),
        ("Above\n```\n{}\n```\nBelow", False),
    ],
)
def test_a_pasted_picture_is_shown_in_its_place(reader, write, note, is_shown):
    address = f"data:image/png;base64,{base64.b64encode(picture_of('Spooler')).decode()}"
    path = write("a.md", note.format(address))
    (page,) = reader.pages(path, 1, 9)
    assert page.needs_ocr == is_shown and len(page.text) < 99
    tops = {word.text: word.boxes[0][1] for word in reader.words(path, 1)}
    between = [tops["Above"] < one.box[1] < tops["Below"] for one in reader.clippings(path, 1)]
    assert between == [True] * is_shown


def test_logseq_properties(reader, write):
    note = "title:: Hives\nalias:: Bees, [[The apiary]]\ntags:: honey, [[wild flowers]] #wax\n\n- a #[[queen cell]]"
    document = reader.describe(write("a.md", note))
    assert (document.title, document.aliases) == ("Hives", ("Bees", "The apiary"))
    assert set(document.tags) == {"honey", "wild flowers", "wax", "queen cell"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "---\nauthors: ['[[Town Archive]]']\ncreated: 2025-3-4T10:00\n---\nx"),
        ("a.org", "#+AUTHOR: Town Archive\n#+DATE: <2025-03-04 Tue>\nx"),
        ("a.rst", ":Author: Town Archive\n:Date: 2025/03/04\n\nx"),
        ("a.html", '<meta name=Author content="Town Archive"><meta name=citation_date content="2025/3/4">x'),
    ],
)
def test_author_and_date(reader, write, name, content):
    document = reader.describe(write(name, content))
    assert (document.author, document.date) == ("Town Archive", "2025-03-04")


@pytest.mark.parametrize(
    ("html", "read"),
    [
        (
            "<math><mi>speed</mi><mi>time</mi><mo>=</mo><mfrac><mi>a</mi><mn>2</mn></mfrac>"
            '<annotation>hidden</annotation></math><span class="katex-html">hidden</span>',
            "speed time = a/2",
        ),
        (r'<p><script type="math/tex">\beta</script> decay', "β decay\n\n\\beta"),
        (
            "<ruby>図<rp>(</rp><rt>と</rt><rp>)</rp>書館<rt>しょかん</rt></ruby>です",
            "図書館です\n\nとしょかん",
        ),
        (
            "<input value=Ann><input type=password value=x><select><option>a<option selected>Dover</select>",
            "Ann Dover",
        ),
        (
            '<iframe srcdoc="<p>framed"></iframe><template shadowrootmode=open>shown</template>',
            "framed\n\nshown",
        ),
        ("<svg><text><tspan x=0>Plum</tspan><tspan x=0>yield</tspan></text></svg>", "Plum yield"),
        ('<img src="data:image/svg+xml,%3Csvg%3E%3Ctext%3EPlums%3C/text%3E%3C/svg%3E">', "Plums"),
    ],
)
def test_a_web_page_keeps_equations_ruby_and_charts(text_of, write, html, read):
    assert text_of(write("a.html", html)) == read


def test_tex_reads_as_it_would_print(reader, write):
    write("secret.tex", "classified")
    path = write("a.tex", TEX.replace("\n", "\r\n").encode("utf-16"))
    (page,), document = reader.pages(path, 1, 9), reader.describe(path)
    assert (document.title, document.author) == ("On Schrödinger's Straße", "Ice Group, Snow Group")
    assert "The Kestrel team measured glacier ablation at 5% where a = (α+b)/2, see the site." in " ".join(
        page.text.split()
    )
    assert 'With bamboo.\n\nRhône \t3.5\n\nprint("100% $x")' in page.text
    assert not re.search("hidden|classified|center|l\\|r", page.text)
    assert [line_of(page, word) for word in ("Method", "glacier", "site", "Rhône", "print")] == [
        7,
        8,
        9,
        12,
        15,
    ]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ('\\usepackage[ngerman]{babel} Gr"o"se', "Größe"),
        ('say "also"', 'say "also"'),
        (r"\def\proj{Moraine} the \proj{} team", "the Moraine team"),
        (r"\begin{frame}<2->[fragile]{Ice} flats\footnote<.->{noted}\end{frame}", "Ice\n\nflats\n\nnoted"),
        (r"\hypertarget{id}{Ice} \lstinline|5% a| \lstinline{b} end", "Ice 5% a b end"),
        ("\\begin{document}\nIce\n\\end{document}\ndraft", "Ice"),
    ],
)
def test_tex_shows_no_markup(text_of, write, typed, read):
    assert text_of(write("a.tex", typed)) == read


def test_commands_that_stand_for_each_other_end(text_of, write):
    names = ["\\" + "a" * length for length in range(1, 40)]
    commands = "".join(f"\\newcommand{{{one}}}{{{one} {one}a {one}a}}\n" for one in names)
    assert text_of(write("a.tex", f"{commands}\\a the end")).endswith("the end")


def test_a_notebook_shows_prose_code_and_output(reader, write):
    plot = base64.b64encode(picture_of("Plot")).decode()
    outputs = [
        {"output_type": "stream", "text": ["10%\r", "\x1b[1mdone\x1b[0m\n"]},
        {
            "data": {
                "text/html": ["<style>hidden</style><table><tr><td>Jan<td>41</table>"],
                "text/plain": "hidden",
            }
        },
        {"data": {"text/html": "<script>hidden()</script>", "text/plain": ["6"]}},
        {"data": {"image/png": plot, "text/plain": "hidden"}},
        {"ename": "KeyError", "evalue": "x", "traceback": ["\x1b[31mKeyError\x1b[0m: \ud800"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Rain\n", "We drop *outliers*."]},
        {"cell_type": "code", "source": "sum(x)", "outputs": outputs},
    ]
    for name, book in {"a": {"cells": cells}, "old": {"worksheets": [{"cells": cells}]}}.items():
        (page,) = reader.pages(path := write(f"{name}.ipynb", json.dumps(book)), 1, 9)
        assert page.text == "Rain\n\nWe drop outliers.\n\nsum(x)\n\ndone\n\nJan\t41\n\n6\n\nKeyError: ?"
        assert page.needs_ocr and not page.lines and reader.describe(path).title == "Rain"


def test_a_canvas_reads_by_groups(reader, text_of, write):
    def card(x, y, size=50, **rest):
        return {"x": x, "y": y, "width": size, "height": size, **rest}

    nodes = [
        card(10, 90, type="file", file="Plans/Timber.md"),
        card(0, 0, 200, type="group", label="Garden"),
        card(0, 500, type="link", url="https://example.org"),
        card(10, 10, type="text", text="A **pergola** #build"),
    ]
    path = write("a.canvas", json.dumps({"nodes": nodes, "edges": [{"label": "needs"}, {}]}))
    assert text_of(path) == "https://example.org\n\nGarden\n\nA pergola #build\n\nPlans/Timber.md\n\nneeds"
    assert reader.describe(path).tags == ("build",)


@pytest.mark.parametrize(
    ("name", "content"), [("a.ipynb", "{}"), ("a.ipynb", '{"cells": ['), ("a.canvas", "[]")]
)
def test_other_json_is_refused(reader, write, name, content):
    with pytest.raises(Unreadable, match=r"not an? (Jupyter|Obsidian)"):
        reader.describe(write(name, content))


PIECES = {
    ".tex": r"""{ } $ $$ & \\ \[ \] ~ ^ _ \item \emph{@} \section{@} \footnote{@} \odd{@}{@}
        \begin{itemize} \end{itemize}
        \begin{tabular}{ll} \end{tabular} \begin{equation} \end{equation} \begin{verbatim} \end{verbatim} \frac{@}{@}
        \textcolor{red}{@} \url{@} \lstinline|@| \item<2-> \hypertarget{a}{@} \"o \caption{@} \text{@} \hat{@}""",
    ".md": r"""== ^^ $ $$ ** * ` <u> </u> <b> </b> <br> <div> </div> [ ] ![[@.png]] [@](@) \frac{@}{@} ^{@} | - #[[@]]
        [!note] [x] tags:: <rt>@</rt> <wbr> [@][r]""",
    ".html": """<math> </math> <mi> </mi> <mfrac> <msubsup> </msubsup> <ruby> </ruby> @<rt>@</rt> <svg> <text> </svg>
        <p> <tr> <td> <img/src=a.png>""",
}


@pytest.mark.parametrize("suffix", PIECES)
def test_jumbled_markup_loses_no_word_and_can_be_drawn(reader, text_of, write, suffix):
    for seed in range(120):
        dice, numbers = random.Random(seed), count()
        pieces = dice.choices(
            [*PIECES[suffix].split(), *"@" * 8, "\n", "\n\n", "\n> "], k=dice.randint(1, 25)
        )
        note = re.sub("@", lambda _: f"word{next(numbers)}x", " ".join(pieces))  # noqa: B023
        text = text_of(path := write(f"{seed}{suffix}", f"Start {note}"))
        assert all(word in text for word in re.findall(r"word\d+x", note)), note
        if seed % 10 == 0:
            assert reader.words(path, 1)[0].text.startswith("Start")
