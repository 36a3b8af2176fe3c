"""An answer's checks in words, and the answer as Markdown for other programs."""

import re
from collections import Counter
from collections.abc import Sequence

from retrieval.records import Answer, Check, Citation, Fact
from retrieval.text.citing import escaped, link
from retrieval.text.display import plain

_WORST_FIRST = (Check.NOT_FOUND, Check.UNCHECKED, Check.FOUND)


def facts(answer: Answer) -> list[Fact]:
    """Each once, in the order of the text."""
    cited = [fact for citation in answer.citations for fact in citation.facts]
    best = {
        fact.span: fact
        for fact in sorted((*cited, *answer.uncited), key=lambda one: _WORST_FIRST.index(one.check))
    }
    return [best[span] for span in sorted(best)]


def flag(fact: Fact) -> str:
    """What a reader must not miss about it, if anything."""
    flags = [fact.check.value] if fact.check is not Check.FOUND else []
    return ", ".join(flags if fact.cited else [*flags, "no citation"])


def redirection(answer: Answer, citation: Citation) -> str:
    return f"on [{answer.pages.index(citation.place) + 1}]" if citation.named and citation.place else ""


def verdict(answer: Answer, fact: Fact) -> str:
    if fact.computed:
        return f"Computed as {plain(fact.computed)}."
    if fact.check is not Check.FOUND:
        return f"{fact.check.value.capitalize()}. {plain(fact.reason)}"
    where = f"[{answer.pages.index(fact.printed[0].place) + 1}]"
    return f"Found on {where}." if fact.cited else f"No citation was given. It is on {where}."


def remarks(answer: Answer) -> list[tuple[Fact, str]]:
    """The facts that are not simply found where they are cited, the worst first."""
    return [
        (fact, f"{plain(answer.text[slice(*fact.span)].replace('*', ''))}: {verdict(answer, fact)}")
        for fact in sorted(facts(answer), key=lambda one: _WORST_FIRST.index(one.check))
        if fact.computed or flag(fact)
    ]


def tally(answer: Answer) -> str:
    counts = Counter(fact.check for fact in facts(answer))
    told = [f"{counts[check]} {check.value}" for check in _WORST_FIRST if counts[check]]
    return (
        f"Checked against the pages: {', '.join(told)}" if told else "No figure, date or quotation to check"
    )


def cited_numbers(answer: Answer) -> list[int]:
    places = {place for citation in answer.citations for place in (citation.place, citation.named)}
    places |= {printed.place for fact in facts(answer) for printed in fact.printed}
    return [number for number, place in enumerate(answer.pages, 1) if place in places]


def as_markdown(answers: Sequence[Answer]) -> str:
    """With the flags in place. Pictures, links and HTML that a model wrote stay text."""
    return "\n".join(map(_markdown, answers))


def _markdown(answer: Answer) -> str:
    notes = {fact.span[1]: flag(fact) for fact in facts(answer)}
    for citation in answer.citations:
        notes[citation.span[1]] = redirection(answer, citation) if citation.place else "unsupported"
    text = answer.text
    for end in sorted(filter(notes.get, notes), reverse=True):
        text = f"{text[:end]} ({notes[end]}){text[end:]}"
    text = re.sub(r"(\\*)(<|(?<=\])[(:])", lambda found: f"{found[1] * 2}\\{found[2]}", text)
    lines = [
        f"## {escaped(answer.question)}",
        "",
        *map(plain, text.split("\n")),
        "",
        f"*{tally(answer)}.*",
        "",
    ]
    lines += [f"- {escaped(told)}" for told in (*(remark for _, remark in remarks(answer)), *answer.notices)]
    for number in cited_numbers(answer):
        place = answer.pages[number - 1]
        lines.append(f"- \\[{number}\\] [{escaped(place.path.name)}, page {place.page}](<{link(place)}>)")
        passages = dict.fromkeys(
            one.passage for one in answer.citations if one.place == place and one.passage
        )
        lines += [f"  > {escaped(' '.join(passage.split()))}\n" for passage in passages]
    return "\n".join(lines).rstrip() + "\n"
