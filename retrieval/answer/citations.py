"""Finds an answer's citations, and checks the claim of each against its page."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from retrieval.answer.checking.checker import Checker
from retrieval.answer.checking.claims import Claim, claims
from retrieval.answer.checking.printout import Printout
from retrieval.records import Check, Citation, Fact, Place, Span

_BRACKETS = re.compile(
    r"```.*?```|`[^`\n]*`|[\[【]([^\[\]【】\n]{1,200})[\]】]|(?<!\])\(([^()\[\]【】`\n]{1,200})\)", re.DOTALL
)
_NUMBERS = re.compile(r"(?:sources? |\^)?\d{1,4}(?: ?(?:[,;–-]|and) ?(?:source )?\d{1,4})*", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_PAGE = re.compile(r"(?:see |source: )?(?:(.+?),? )?(?:page|p\.) ?(\d{1,6})", re.IGNORECASE)
_ALL_SEARCHED = 20
"""Of more pages than this, as in a summary, a figure is looked for only on those that are cited somewhere."""


def cited_places(answer: str, pages: Sequence[Place]) -> dict[Span, Place | None]:
    """`pages` are those that were sent, in the order of their numbers."""
    return dict(cited for brackets in _BRACKETS.finditer(answer) for cited in _cited(brackets, pages))


def check(
    question: str, answer: str, pages: Sequence[Place], read: Callable[[Place], Printout]
) -> tuple[tuple[Citation, ...], tuple[Fact, ...]]:
    """The citations, and the facts that have none."""
    places, read = cited_places(answer, pages), cache(read)
    searched = (
        pages if len(pages) <= _ALL_SEARCHED else [place for place in pages if place in places.values()]
    )
    stated = claims(answer, list(places))
    checker = Checker(question, stated, searched, read)

    def cited(group: Sequence[Span]) -> list[Place]:
        return [place for span in group if (place := places[span])]

    for claim in stated:
        for figure in claim.figures:
            checker.gather(claim, figure, cited(claim.citing(figure.span)))
    # A model often gives its result first, and then works out the figures that it follows from.
    for claim in stated:
        for figure in claim.figures[:0:-1]:
            checker.work_out(claim, figure, cited(claim.citing(figure.span)))
    facts: dict[Span | None, list[Fact]] = {span: [] for span in (None, *places)}
    for claim in stated:
        for span in sorted([*(figure.span for figure in claim.figures), *claim.quotations]):
            group = claim.citing(span)
            citing: Sequence[Span | None] = group or _bearing_out(checker, claim, span, places)
            for citation in citing or [None]:
                fact = checker.fact(claim, span, cited([citation, *group]) if citation else [])
                facts[citation] += [fact] if fact else []
    citations = [_citation(span, place, facts[span], stated, read) for span, place in places.items()]
    return tuple(citations), tuple(facts[None])


def _bearing_out(checker: Checker, claim: Claim, span: Span, places: dict[Span, Place | None]) -> list[Span]:
    """A citation further on in a paragraph or a list stands for an earlier figure only if its page has that."""
    return [
        citation
        for citation in claim.closing
        if (place := places[citation]) and (fact := checker.fact(claim, span, [place]))
        if fact.check is Check.FOUND and any(one.place == place for one in fact.printed)
    ]


def _citation(
    span: Span,
    place: Place | None,
    facts: Sequence[Fact],
    stated: Sequence[Claim],
    read: Callable[[Place], Printout],
) -> Citation:
    checks = {fact.check for fact in facts}
    if place is None:
        return Citation(span, None, "", Check.NOT_FOUND if facts else Check.UNCHECKED, tuple(facts))
    verdict = next(
        (one for one in (Check.NOT_FOUND, Check.UNCHECKED, Check.FOUND) if one in checks), Check.UNCHECKED
    )
    own = max((claim.start for claim in stated if claim.start <= span[0]), default=0)
    telling = [fact for fact in facts if fact.check is verdict]
    telling.sort(key=lambda fact: (bool(fact.computed), fact.span[0] < own))
    printed = [one for fact in telling for one in fact.printed]
    # A quotation is mostly the name of the row, so a figure says more.
    printed.sort(key=lambda one: (one.place != place, not _NUMBER.search(one.text)))
    if printed and printed[0].place == place:
        return Citation(span, place, printed[0].passage, verdict, tuple(facts))
    if printed and verdict is Check.FOUND:
        return Citation(span, printed[0].place, printed[0].passage, verdict, tuple(facts), place)
    if verdict is Check.NOT_FOUND:
        return Citation(span, place, "", verdict, tuple(facts))
    before = [claim.subject for claim in stated if claim.start <= span[0] and claim.subject]
    return Citation(span, place, read(place).closest(before[-1]) if before else "", verdict, tuple(facts))


def _cited(brackets: re.Match[str], places: Sequence[Place]) -> Iterator[tuple[Span, Place | None]]:
    """Round brackets hold many things, so they are a citation only where they name a page that was sent."""
    numbered = dict(enumerate(places, 1))
    if _NUMBERS.fullmatch(brackets[1] or ""):
        numbers = list(_NUMBER.finditer(brackets.string, *brackets.span()))
        if any(int(number[0]) > max(len(places), 99) for number in numbers):
            return  # A year or an amount.
        for number in numbers:
            place = numbered.get(int(number[0]))
            yield (number if len(numbers) > 1 else brackets).span(), place
    elif spelt := _PAGE.fullmatch(brackets[1] or brackets[2] or ""):
        # Small models often copy a page's heading in place of its number.
        name, page = (spelt[1] or "").casefold(), int(spelt[2])
        meant = [place for place in places if place.page == page and name in place.path.name.casefold()]
        place = meant[0] if len(meant) == 1 else None if name or meant else numbered.get(page)
        if place or brackets[1]:
            yield brackets.span(), place
