"""What a claim can get wrong about a figure that the page has: its sign, direction, currency or column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retrieval.answer.checking.claims import Claim
from retrieval.answer.checking.figures import Figure, Kind
from retrieval.answer.checking.printout import Entry
from retrieval.answer.checking.subjects import DOWN, UP, subject

_MOVED = re.compile(rf"(?i)\b(?:({UP}|improved)|{DOWN})\b")
_NOUN = re.compile(r"(?i) +(?:increase|decrease|rise|fall|drop|decline|jump|growth)\b")
_COMPARATIVE = re.compile(r"(?i) +(?:(higher|more)|lower|less)(?= than| in\b| *[\0,.;)]|$)")
_TURN = re.compile(r"(?i)[;|]|\b(?:and|but|while|after|before|compared|versus|vs|against|than|not|or)\b")
_ROLE = re.compile(
    r"(?i)\b(to|at|from)(?: +(?:the|an?|about|around|approximately|roughly|nearly|just|only))* *$"
)
_RESULT = re.compile(
    r"(?i)\b(?:income|earn(?:ings|ed)|profits?|eps|margin|provided(?= by| +\W*\d)|generated|inflows?|cash flows?)\b"
)
_LOSS = re.compile(r"(?i)\b(?:loss|lost|negative|deficit|used(?= in| for| by| +\W*\d)|outflows?)\b")
_OUTGOING = re.compile(
    r"(?i)\b(?:loss|lost|negative|deficit|use|outflow|expens|cost|tax|less|paid|pay|purchas|spen|charge|provision"
    r"|depreci|amorti|dividend|repurchas|repay|capex|expenditure|chang|adjustm|impair|reduc|noncontrol|unfavo)"
)
_INVERTED = re.compile(r"(?i)\((?:income|gains?|earnings|benefit|profit)\)")
_CURRENCIES = {
    "$": r"\$|usd|dollar",
    "€": r"€|eur",
    "£": r"£|gbp|pound|sterling",
    "¥": r"¥|￥|yen|yuan|rmb|jpy|cny|円|元",
}


@dataclass(frozen=True)
class Movement:
    up: bool
    role: str
    """Whether the figure is what it moved "to", "from" or "by"."""


def objection(claim: Claim, figure: Figure, entry: Entry, others: Mapping[Figure, Entry]) -> str:
    """Why a figure that is printed does not bear its claim out. `others` are the claim's other figures."""
    return (
        _sign(claim, figure, entry)
        or _direction(claim, figure, entry, others)
        or _currency(claim, figure, entry)
        or _column(claim, entry)
    )


def objection_to_change(claim: Claim, figure: Figure, ends: Sequence[Entry]) -> str:
    """As `objection`, for a difference or a rate that was worked out from `ends`."""
    said = _movement(claim.text, figure)
    if not said or said.role != "by" or len(ends) != 2 or ends[0].name != ends[1].name:
        return ""
    old, new = sorted(ends, key=lambda entry: max(entry.years, default=0))
    return _course(claim, said, old, new) if old.years and old.years != new.years else ""


def _movement(text: str, figure: Figure) -> Movement | None:
    """Only a word that leads straight to the figure counts, as in "rose 5% in 2023 to"."""
    start, end = figure.span
    role = _ROLE.search(text, max(start - 40, 0), start)
    if not role and figure.kind is Kind.PERCENT and _has_minus(text, figure):
        return Movement(False, "by")
    if not role and figure.kind is Kind.PERCENT and re.search(r"[|(] *\+$", text[:start]):
        return Movement(True, "by")
    word = _MOVED.search(text, end) if _NOUN.match(text, end) else _COMPARATIVE.match(text, end)
    if word:
        return Movement(bool(word[1]), "by")
    word = next(reversed(list(_MOVED.finditer(text, max(start - 100, 0), start))), None)
    between = text[word.end() : start] if word else ""
    if (
        not word
        or subject(between)
        or _TURN.search(between)
        or re.search(r"(?:not|n't) $", text[: word.start()])
    ):
        return None
    if word[0] == "improved" and (_OUTGOING.search(text) or not _RESULT.search(text)):
        return None  # A cost improves as it falls.
    if role:
        if re.fullmatch(r"(?i)up to ", text[word.start() : start]):
            return None
        return Movement(bool(word[1]), "from" if role[1].lower() == "from" else "to")
    return None if "," in re.sub(r"\d,\d", "", between) else Movement(bool(word[1]), "by")


def _has_minus(text: str, figure: Figure) -> bool:
    """Brackets may be an aside, and a dash after another figure a range or a subtraction."""
    before = text[: figure.span[0]].rstrip()
    written = figure.negative and "(" not in text[slice(*figure.span)]
    return (written and not before[-1:].isdigit()) or before.endswith("negative")


def _sign(claim: Claim, figure: Figure, entry: Entry) -> str:
    if claim.is_operand(figure) or _INVERTED.search(entry.name):
        return ""
    clause, said = claim.wording(figure), claim.text + (claim.lead.text if claim.lead else "")
    name = re.sub(r"\([^()]*\)", " ", entry.name)
    if entry.row and entry.figure.negative:
        excused = (
            figure.negative
            or _OUTGOING.search(said + name.lower().replace("loss", ""))
            or _MOVED.search(said)
        )
        if _RESULT.search(clause) and not excused:
            return f"The page has this figure as a negative one: {entry.printed.text}."
    elif not (entry.figure.negative or _OUTGOING.search(name) or _MOVED.search(name)):
        lost = _LOSS.search(clause) and not _RESULT.search(clause) and entry.row and _RESULT.search(name)
        headed = any(_OUTGOING.search(run.text) for run in entry.column)
        if (
            (lost or _has_minus(claim.text, figure))
            and (_RESULT.search(name) or "revenu" in entry.label)
            and not headed
        ):
            return f"The page has this figure as a positive one: {entry.printed.text}."
    return ""


def _direction(claim: Claim, figure: Figure, entry: Entry, others: Mapping[Figure, Entry]) -> str:
    if not (said := _movement(claim.text, figure)):
        return ""
    opposite = Movement(said.up, {"to": "from", "from": "to"}.get(said.role, ""))
    ends = [
        one
        for other, one in others.items()
        if one.name == entry.name and other.kind is figure.kind and _movement(claim.text, other) == opposite
    ]
    if not entry.row and not ends:
        start, end = entry.printout.sentence_at(entry.figure.span[0])
        text = " " * start + entry.printout.layout.text[start:end].replace("\n", " ")
        told = _movement(text, entry.figure)
        return _told(told.up) if told and told.role == said.role and told.up != said.up else ""
    row = [cell for cell in entry.printout.cells if cell.row == entry.row]
    if said.role == "by":
        change = any(re.search(r"(?i)change|growth|increase", run.text) for run in entry.column[:2])
        fell = entry.figure.negative
        signed = any(cell.figure.negative for cell in row if cell.figure.value > entry.figure.value)
        return _told(not fell) if change and fell == said.up and not signed else ""
    row = [cell for cell in row if cell.figure.kind is entry.figure.kind]
    ends = ends or [other for other in others.values() if other in row and other is not entry and other.years]
    if (
        not ends
        and said.role == "to"
        and entry.years
        and not re.search(r"(?i)from|since|quarter|\bq\d", claim.text)
    ):
        year = max(entry.years)
        if {one.year for one in claim.figures if one.year} <= {year, year - 1}:
            ends = [cell for cell in row if max(cell.years, default=0) == year - 1]
    if len(ends) != 1:
        return ""
    return _course(claim, said, *((ends[0], entry) if said.role == "to" else (entry, ends[0])))


def _course(claim: Claim, said: Movement, old: Entry, new: Entry) -> str:
    """Objects if the page's two figures move the other way. A loss or a cost rises when its size does."""
    before, after = (-one.figure.value if one.figure.negative else one.figure.value for one in (old, new))
    by_size = _OUTGOING.search(claim.text) or not _RESULT.search(claim.text)
    if by_size and before * after < 0:
        return ""
    up = abs(after) > abs(before) if by_size else after > before
    if before == after or up == said.up or old.figure.scale != new.figure.scale:
        return ""
    return f"It went the other way: from {old.printed.text} to {new.printed.text}."


def _told(up: bool) -> str:
    return f"The page has this figure for a {'rise' if up else 'fall'}."


def _currency(claim: Claim, figure: Figure, entry: Entry) -> str:
    written = claim.text[slice(*figure.span)].casefold()
    claimed = {sign for sign, names in _CURRENCIES.items() if re.search(names, written)}
    text = entry.printout.layout.text.casefold()
    if not claimed or any(re.search(_CURRENCIES[sign], text) for sign in claimed):
        return ""
    return next((f"The page’s amounts are in {sign}." for sign in _CURRENCIES if sign in text), "")


def _column(claim: Claim, entry: Entry) -> str:
    """A claim of one figure that spells out the heading of another column, and not its own."""
    if not (entry.row and entry.column) or entry.years or sum(not one.is_time for one in claim.figures) > 1:
        return ""
    said, own = set(_words(claim.text)), set(_words(" ".join(run.text for run in entry.column[:2])))
    for cell in entry.printout.cells:
        if cell.row == entry.row and cell.column and cell.figure.value != entry.figure.value:
            heading = _words(cell.column[0].text)
            spelt = f" {' '.join(heading)} " in f" {' '.join(_words(claim.text))} "
            apart = set(heading) - own - set(_words(entry.name)) - {"total"}
            if spelt and apart and not (own - set(heading)) & said and subject(cell.column[0].text):
                named, other = cell.column[0].text, entry.column[0].text
                return f"The page has {cell.printed.text} under “{named}”. This figure is under “{other}”."
    return ""


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d]+", text.casefold())
