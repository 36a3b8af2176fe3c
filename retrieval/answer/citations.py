"""Finds an answer's citations, and for each the passage that best supports it."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from retrieval.records import Citation, Place, Span

_BRACKETS = re.compile(r"```.*?```|`[^`\n]*`|[\[【]([^\[\]【】\n]{1,200})[\]】]", re.DOTALL)
_NUMBERS = re.compile(r"(?:sources? )?\d{1,2}(?: ?(?:[,;–-]|and) ?(?:source )?\d{1,2})*", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")
_PAGE = re.compile(r"(?:(.+?),? )?(?:page|p\.) ?(\d{1,6})", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n")
# Scripts without spaces are compared by the character, and a figure stays whole.
_TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|\d+(?:[.,]\d+)*|[^\W\d\u3040-\u30ff\u3400-\u9fff]+")
_PASSAGE_LENGTH = 300


def find_citations(answer: str, texts: Mapping[Place, str]) -> tuple[Citation, ...]:
    """`texts` holds the pages that were sent, in the order of their numbers."""
    citations = []
    claim, claim_start = "", 0
    for brackets in _BRACKETS.finditer(answer):
        if not brackets[1] or not (cited := list(_cited(brackets, list(texts)))):
            continue
        before = _SENTENCE_END.split(answer[claim_start : brackets.start()])
        # In "[1][2]" both stand for the same sentence.
        claim = next((sentence for sentence in reversed(before) if _terms(sentence)), claim)
        claim_start = brackets.end()
        about = claim or _SENTENCE_END.split(answer[claim_start:])[0]
        citations += [
            Citation(span, place, _support(about, texts[place]) if place else "") for span, place in cited
        ]
    return tuple(citations)


def _cited(brackets: re.Match[str], places: Sequence[Place]) -> Iterator[tuple[Span, Place | None]]:
    if _NUMBERS.fullmatch(brackets[1]):
        numbers = list(_NUMBER.finditer(brackets.string, *brackets.span()))
        for number in numbers:
            place = dict(enumerate(places, 1)).get(int(number[0]))
            yield (number if len(numbers) > 1 else brackets).span(), place
    elif spelt := _PAGE.fullmatch(brackets[1]):
        # Small models often copy a page's heading in place of its number.
        name, page = (spelt[1] or "").casefold(), int(spelt[2])
        meant = [place for place in places if place.page == page and name in place.path.name.casefold()]
        yield brackets.span(), meant[0] if len(meant) == 1 else None


def _terms(text: str) -> set[str]:
    return {term.replace(",", "") for term in _TERM.findall(text.casefold())}


def _support(claim: str, text: str) -> str:
    """The sentence, or line of a table, that shares the rarest words and figures with the claim."""
    passages = [
        passage.strip()
        for sentence in _SENTENCE_END.split(text)
        for passage in (sentence.splitlines() if len(sentence) > _PASSAGE_LENGTH else [sentence])
    ]
    wanted = _terms(claim)
    shared = [_terms(passage) & wanted for passage in passages]
    counts = Counter(term for terms in shared for term in terms)
    scores = [
        sum(math.log1p(len(passages) / counts[term]) * (2 if term[0].isdigit() else 1) for term in terms)
        for terms in shared
    ]
    return passages[scores.index(max(scores))] if any(scores) else ""
