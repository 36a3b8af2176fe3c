"""Answers as rich text. Only emphasis, lists, tables, headings and code are rendered, so nothing is fetched or run."""

import html
import re
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from desktop import theme, wording
from desktop.messages import readable
from retrieval.records import Answer, Check, Citation, Fact, Place, Printed, Span
from retrieval.text import answers

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PRIVATE = re.compile("[\ue000-\uf8ff]")
_END, _FIRST, _MOST_MARKS = "\ue000", 0xE001, 6000
"""A mark goes through Markdown between two private characters: its own, and `_END`."""
_INKS = {Check.FOUND: "accent", Check.NOT_FOUND: "alarm", Check.UNCHECKED: "muted"}


@dataclass(frozen=True)
class Lead:
    """Where a link in an answer goes, and what is said of it."""

    place: Place | None
    check: Check = Check.UNCHECKED
    told: str = ""
    passage: str = ""
    printed: tuple[Printed, ...] = ()


@dataclass(frozen=True)
class Command:
    name: str
    turn: int


class Renderer:
    """The link `#n` stands for `links[n]`."""

    def __init__(self) -> None:
        self.links: list[Lead | Command] = []

    def draft(self, question: str, text: str, incomplete: bool) -> str:
        body = _markdown(_PRIVATE.sub("\ufffd", text))
        return (
            _question(question)
            + body
            + (_small("This answer is incomplete.", "warning") if incomplete else "")
        )

    def turn(self, answer: Answer, number: int, unfolded: bool) -> str:
        facts = {fact.span: self._fact(answer, fact) for fact in answers.facts(answer)}
        marks = facts | {one.span: self._citation(answer, one) for one in answer.citations}
        parts = [_question(answer.question), _marked(answer.text, marks), self._checks(answer)]
        parts += [_small(_text(notice), "warning") for notice in answer.notices]
        return "".join([*parts, self._sources(answer, number, unfolded)])

    def _link(self, target: Lead | Command, style: str) -> str:
        self.links.append(target)
        return f'<a href="#{len(self.links) - 1}" style="text-decoration: none; {style}">'

    def _fact(self, answer: Answer, fact: Fact) -> tuple[str, str]:
        """The tag that opens it, and what follows it."""
        style = {
            Check.FOUND: f"{_ink('text')} {_ground('chosen' if fact.cited else 'caution')}",
            Check.NOT_FOUND: f"{_ink('alarm')} {_ground('alarming')}",
            Check.UNCHECKED: f"{_ink('text')} {_ground('hover')}",
        }[fact.check]
        ink = "warning" if fact.check is Check.FOUND else _INKS[fact.check]
        return self._link(_lead(answer, fact), style), _badge(answers.flag(fact), ink)

    def _citation(self, answer: Answer, citation: Citation) -> tuple[str, str]:
        if not citation.place:
            lead = Lead(None, Check.NOT_FOUND, "The model cited a page that it was not given.")
            return self._link(lead, _ink("alarm")), _badge("unsupported", "alarm")
        telling = [fact for fact in citation.facts if fact.check is citation.check]
        told = " ".join(dict.fromkeys(answers.verdict(answer, fact) for fact in telling[:3]))
        printed = tuple(
            dict.fromkeys(one for fact in telling for one in fact.printed if one.place == citation.place)
        )
        told = told or "Unchecked. The claim has no figure, date or quotation."
        lead = Lead(citation.place, citation.check, told, citation.passage, printed)
        style = f"font-weight: 600; {_ink(_INKS[citation.check])}"
        return self._link(lead, style), _badge(answers.redirection(answer, citation), "warning")

    def _checks(self, answer: Answer) -> str:
        if not (checks := {fact.check for fact in answers.facts(answer)}):
            return ""
        lines = [f"<b>{_text(answers.tally(answer))}</b>"]
        for fact, remark in answers.remarks(answer):
            ink = "alarm" if fact.check is Check.NOT_FOUND else "muted"
            lines.append(f"{self._link(_lead(answer, fact), _ink(ink))}{_text(remark)}</a>")
        ink = "alarm" if Check.NOT_FOUND in checks else "accent" if checks == {Check.FOUND} else "muted"
        return "".join(_small(line, ink, 3 if at else 10) for at, line in enumerate(lines))

    def _sources(self, answer: Answer, number: int, unfolded: bool) -> str:
        listed = range(1, len(answer.pages) + 1) if unfolded else answers.cited_numbers(answer)
        lines = []
        for at in listed:
            place = answer.pages[at - 1]
            name = wording.place(place) if place.page else f"{place.path.name}, a page that is gone"
            link = self._link(Lead(place if place.page else None), _ink("accent"))
            lines.append(
                f"[{at}]&nbsp; {link}{_text(name)}</a>{' (text only)' if place in answer.text_only else ''}"
            )
        commands = {"copy": "Copy", "export": "Export…"}
        if len(listed) < len(answer.pages):
            commands["unfold"] = f"Show the {wording.count(len(answer.pages), 'page')} sent"
        links = (
            f"{self._link(Command(name, number), _ink('accent'))}{text}</a>"
            for name, text in commands.items()
        )
        return (_small("<br>".join(lines), "muted", 8) if lines else "") + _small(
            " &nbsp;·&nbsp; ".join(links), "faint"
        )


def style_sheet() -> str:
    line = theme.colour("line").name()
    return f"""
        p, li {{ line-height: 122%; }}
        p {{ margin-top: 5px; margin-bottom: 0; }}
        ul, ol {{ margin-top: 4px; margin-bottom: 0; }}
        table {{ border-collapse: collapse; margin-top: 8px; margin-bottom: 6px; }}
        th, td {{ border-bottom: 1px solid {line}; padding: 4px 10px 4px 0; }}
        th {{ text-align: left; font-weight: 600; }}
        pre {{ white-space: pre-wrap; }}
    """


def _lead(answer: Answer, fact: Fact) -> Lead:
    cited = next((one.place for one in answer.citations if fact in one.facts), None)
    first = fact.printed[0] if fact.printed else None
    told = answers.verdict(answer, fact)
    return Lead(
        first.place if first else cited, fact.check, told, first.passage if first else "", fact.printed
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    rules = [
        "emphasis",
        "backticks",
        "fence",
        "list",
        "table",
        "heading",
        "blockquote",
        "hr",
        "newline",
        "escape",
    ]
    return MarkdownIt("zero", {"breaks": True}).enable(rules)


def _markdown(text: str) -> str:
    rendered = _parser().render(readable(text))
    # A heading would be larger than the question.
    return re.sub(r"</h\d>", "</b></p>", re.sub(r"<h\d>", '<p style="margin-top: 10px"><b>', rendered))


def _marked(text: str, marks: dict[Span, tuple[str, str]]) -> str:
    text, parts, done = _PRIVATE.sub("\ufffd", text), [], 0
    used: list[tuple[str, str]] = []
    for start, end in sorted(marks)[:_MOST_MARKS]:
        if start >= done:  # A quotation holds its figures.
            parts += [text[done:start], chr(_FIRST + len(used)), text[start:end], _END]
            used.append(marks[start, end])
            done = end
    # Emphasis may begin or end within a mark, so each stretch of text between tags gets a link of its own.
    written, inside = [], None
    for piece in re.split(rf"(<[^>]*>|{_PRIVATE.pattern})", _markdown("".join(parts) + text[done:])):
        if piece == _END:
            written.append(inside[1] if inside else "")
            inside = None
        elif _PRIVATE.fullmatch(piece):
            inside = used[ord(piece) - _FIRST]
        elif piece.startswith("<"):
            written.append(_PRIVATE.sub("", piece))
        else:
            written.append(f"{inside[0]}{piece}</a>" if inside and piece else piece)
    return "".join(written)


def _question(text: str) -> str:
    return f'<p style="margin-top: 18px; font-weight: 600">{_text(text)}</p>'


def _small(markup: str, ink: str, above: int = 6) -> str:
    return f'<p style="margin-top: {above}px; line-height: 110%; {_size()} {_ink(ink)}">{markup}</p>'


def _badge(text: str, ink: str) -> str:
    words = text.replace(" ", "&nbsp;").replace(",&nbsp;", ", ")
    return text and f'<span style="font-weight: 600; {_size()} {_ink(ink)}"> ({words})</span>'


def _text(text: str) -> str:
    return html.escape(readable(text)).replace("\n", "<br>")


def _size() -> str:
    return f"font-size: {theme.font('small').pointSizeF():.1f}pt;"


def _ink(name: str) -> str:
    return f"color: {theme.colour(name).name()};"


def _ground(name: str) -> str:
    return f"background-color: {theme.colour(name).name()};"
