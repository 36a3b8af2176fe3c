"""Splits an answer into claims, and says which citations stand for each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from retrieval.answer.checking.figures import Figure, figures, years_of
from retrieval.answer.checking.layout import SENTENCE_END
from retrieval.answer.checking.subjects import Subject, subject
from retrieval.records import Span

_MARKUP = re.compile(
    r"(?m)^[ \t>]*(?:#+ )?(?:\**\d{1,2}[.)]|[-+*•])(?= )|[*`]|(?<!\w)_+|_+(?!\w)|\]\([^()\s]*\)|https?://\S+"
)
_CONSTANT = re.compile(
    r"(?:[×x]|(?<!\*)\*|\\times|\\cdot|multipl\w+ by) ?100\b(?![.,]\d) ?\\?%?|\b100 ?(?:×|\*(?= ?[\d($])|\\times)"
    r"|(?<=\)) ?(?:[/÷] ?[2-5]|[-−] ?1)\b(?![.,]\d)"
)
"""The constants of a formula claim nothing. Nor does "(2)", if there is a "(1)" too."""
_ENUMERATED = re.compile(r"(?<!\$)\(\d\)(?= (?![mb]illion|thousand)[^\W\d])")
_QUOTATION = re.compile(r"“([^“”\n]{3,})”|(?<![\w=])\"([^\"\n]{3,})\"|«([^«»\n]{3,})»|「([^「」\n]{2,})」")
_OPERATOR = re.compile(r"[\s()]*(?:[-–−+/÷×]|\}\{)[\s()]*")
_ITEM = re.compile(r"\s*(?:[-+*•|]|\d{1,2}[.)] )")
_BACK = re.compile(r"(?i)\W*(?:it|its|this|that|these|those|they|their)\b")
_CLAUSE_END = re.compile(
    r"(?i)[,;(]|\b(?:and|while|but|whereas|with|on|versus|compared|minus|plus|less(?! than)|divided)\b"
)


@dataclass(eq=False)
class Claim:
    """A sentence, an item of a list or a row of a table."""

    start: int
    text: str
    """With the markup blanked, and NULs for citations. Spans in a claim are into this."""
    paragraph: int
    lead: "Claim | None"
    """What introduces it: a table's header, or a heading or a line that ends in a colon."""
    previous: "Claim | None"
    groups: list[list[Span]] = field(default_factory=list)
    """Its citations by their spans in the answer, with adjacent ones together."""
    borrowed: list[Span] = field(default_factory=list)
    """Citations elsewhere that stand for it, if it has none."""
    closing: list[Span] = field(default_factory=list)
    """The next citations in its paragraph or list."""

    def __post_init__(self) -> None:
        self.figures = list(figures(self.text))
        self.quotations = [found.span(found.lastindex or 0) for found in _QUOTATION.finditer(self.text)]
        self.subject = subject(self.text)
        self._years = years_of(self.text, self.figures)

    @property
    def refers_back(self) -> bool:
        """Whether an earlier sentence says what it is about: it starts with "it" or "this", or with its figure."""
        opening = self.text[: self.figures[0].span[0]] if self.figures else self.text
        return bool(_BACK.match(self.text)) or (not subject(opening) and len(self.subject) < 3)

    def citing(self, span: Span) -> list[Span]:
        """The next citations in the claim, or else its last."""
        later = [group for group in self.groups if group[0][0] >= self.start + span[1]]
        return (later or self.groups[-1:] or [self.borrowed])[0]

    def is_operand(self, figure: Figure) -> bool:
        """Whether the figure is a term of a formula. The words around it then name the result, and not it."""
        gaps = [
            self.text[one.span[1] : other.span[0]]
            for one, other in pairwise(self.figures)
            if figure in (one, other)
        ]
        formula = re.search(r"[=≈÷]|\\(?:frac|approx)|\([^()]*\d\w? [/+−] ", self.text)
        return bool(formula) and any(map(_OPERATOR.fullmatch, gaps))

    def clause(self, figure: Figure) -> Subject:
        return subject(self.wording(figure))

    def wording(self, figure: Figure) -> str:
        """The words that go with this figure and no other."""
        if "respectively" in self.text or "|" in self.text:
            return self.text
        amounts = [one for one in self.figures if not (one.is_time or one.spelt)]
        start = max((one.span[1] for one in amounts if one.span < figure.span), default=0)
        end = min((one.span[0] for one in amounts if one.span > figure.span), default=len(self.text))
        if start and (parted := _CLAUSE_END.search(self.text, start, figure.span[0])):
            start = parted.start()
        if parted := _CLAUSE_END.search(self.text, figure.span[1], end):
            end = parted.start()
        return self.text[start:end]

    def introduction(self, figure: Figure) -> Subject:
        if not self.lead:
            return frozenset()
        if heading := self._heading(figure):
            return subject(heading) | (self.lead.lead.subject if self.lead.lead else frozenset())
        return self.lead.subject

    def year(self, figure: Figure) -> int:
        if "|" not in self.text:
            return self._years.get(figure, 0)
        first = self.text.strip(" |").split("|")[0]
        years = [one.year for one in figures(f"{self._heading(figure)} | {first}") if one.year]
        return years[0] if len(years) == 1 else 0

    def _heading(self, figure: Figure) -> str:
        column = self.text.count("|", 0, figure.span[0])
        cells = self.lead.text.split("|") if self.lead and "|" in self.text and "|" in self.lead.text else []
        return cells[column] if column < len(cells) else ""


def claims(answer: str, citations: Sequence[Span]) -> list[Claim]:
    found = list(_split(answer, _masked(answer, citations)))
    for claim in found:
        for span in citations:
            if claim.start <= span[0] < claim.start + len(claim.text):
                if claim.groups and not re.search(r"\w{4}|\d", answer[claim.groups[-1][-1][1] : span[0]]):
                    claim.groups[-1].append(span)
                else:
                    claim.groups.append([span])
    for at, claim in enumerate(found):
        lead = claim.lead
        while lead and not lead.groups:
            lead = lead.lead
        if lead:
            claim.borrowed = lead.groups[-1]
        if claim.groups and not claim.figures and not claim.quotations:
            _lend(claim, found[:at])
    for later, claim in pairwise(reversed(found)):
        if claim.paragraph == later.paragraph:
            claim.closing = later.groups[0] if later.groups else later.closing
    return found


def _lend(claim: Claim, earlier: Sequence[Claim]) -> None:
    """A citation that says nothing new, as in "Source: [1]", stands for the paragraph before it."""
    if earlier and (
        not claim.subject or (earlier[-1].paragraph == claim.paragraph and _BACK.match(claim.text))
    ):
        for other in reversed(earlier):
            if other.groups or other.borrowed or other.paragraph != earlier[-1].paragraph:
                break
            other.borrowed = claim.groups[-1]


def _masked(answer: str, citations: Sequence[Span]) -> str:
    text = answer.replace("\0", " ")
    for start, end in citations:
        if answer[start] != "(":
            start = max(text.rfind(mark, 0, start + 1) for mark in "[【")
            end = min(at for mark in "]】" if (at := answer.find(mark, end - 1)) >= 0) + 1
        if start >= 0 and text[end - 1] != "\0":
            text = text[:start] + "\0" * (end - start) + text[end:]
    enumerates = {"(1)", "(2)"} <= {*_ENUMERATED.findall(text)}
    for pattern in (_ENUMERATED, _CONSTANT, _MARKUP) if enumerates else (_CONSTANT, _MARKUP):
        text = pattern.sub(lambda found: " " * len(found[0]), text)
    return text


def _split(answer: str, masked: str) -> Iterator[Claim]:
    paragraph, end = 0, 0
    lead = previous = header = None
    fresh = listing = False
    for line in re.finditer(r"[^\n]*[^\s|:-][^\n]*", masked):
        written = answer[line.start() : line.end()].strip()
        if re.search(r"\n\s*\n", masked[end : line.start()]):
            paragraph += not (listing and _ITEM.match(written))
            lead = lead if fresh or _ITEM.match(written) else None
        listing = bool(_ITEM.match(written)) and not written.startswith("**")
        is_row = written.count("|") > 1
        header, end = header if is_row else None, line.end()
        cuts = [] if is_row else [found.end() for found in SENTENCE_END.finditer(line[0])]
        for start, stop in zip([0, *cuts], [*cuts, len(line[0])], strict=True):
            previous = Claim(line.start() + start, line[0][start:stop], paragraph, header or lead, previous)
            yield previous
        if is_row:
            header = header or previous
        fresh = line[0].rstrip(" \0").endswith(":") or bool(re.fullmatch(r"#.*|\*\*[^*]*\*\*", written))
        if fresh and previous:
            # Each title of a list is under the list's own introduction, and not under the title before it.
            if lead and not _ITEM.match(written):
                previous.lead = None
            elif lead and lead.lead and _ITEM.match(answer[answer.rfind("\n", 0, lead.start) + 1 :]):
                previous.lead = lead.lead
            lead = previous
