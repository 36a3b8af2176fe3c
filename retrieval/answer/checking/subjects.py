"""What a sentence or a row is about, as a set of stems that survives the usual rewordings."""

import re
from collections.abc import Iterable
from functools import lru_cache

from retrieval.answer.checking.figures import SCALES
from retrieval.text.terms import STOP_WORDS, stem, tokens

Subject = frozenset[str]

UP = (
    r"increas\w+|ris(?:e[sn]?|ing)|rose|gr[eo]w(?:s|n|th|ing)?|(?<!ma[dk]e )(?<!makes )up"
    r"|(?:climb|jump|soar|widen|expand)(?:ed|s)?|surged?"
)
DOWN = (
    r"decreas\w+|declin\w+|f[ae]ll(?:s|en|ing)?|down|(?:drop|slip|dip)(?:ped|s)?|shr[aiu]nk|slid|plunged?"
    r"|narrowed|contracted|compressed"
)
ACRONYM = re.compile(r"\b([A-Z]{3,6})s?\b")
_ALIKE = {
    "revenue": r"(?:net )?(?<!for )sales|turnover|top[- ]line",
    "income": r"earnings|profit(?:s|able)?|earn(?:ed|ing)|los(?:t|ing)"
    r"|(?:(?<=net )|(?<=operating ))loss|loss(?= per| from op| before)",
    "operating income": r"ebit",
    "share based compensation": r"sbc",
    "operating cash provided": r"cfo|ocf",
    "free cash provided": r"fcf",
    "accumulated other comprehensive income": r"aoci",
    "receivable": r"a/?r|(?:customers|clients) owed?|owed by",
    "accounts payable": r"a/?p|owe[ds]? (?:to |its )*(?:suppliers|vendors)",
    "adjusted": r"non-gaap|underlying|(?:excluding|before) (?:one-off|one-time|special|non-recurring) \w+",
    "noncontrolling": r"non-controlling|minority(?= interest)",
    "nonvested": r"(?:un|non-)vested",
    "international": r"overseas|abroad|foreign(?! exchange| currenc)|non-u\.?s\.?",
    "online": r"e-?commerce|digital",
    "members": r"subscribers?|memberships?",
    "allowance": r"reserves?",
    "credit loss": r"loan[- ]loss(?:es)?|bad[- ]debts?|doubtful accounts",
    "shareholders equity": r"(?<!net )book value(?! per)|net worth",
    "net income": r"bottom[- ]line",
    "gross income": r"gross margin",
    "income per share": r"eps",
    "interest rate": r"cost of (?:debt|borrowing)",
    "expense": r"costs?|spen[dt](?:ing)?|expenditures?|charges?|outlays?",
    "expense of revenue": r"cogs|costs? of (?:goods|products|merchandise) sold",
    "capital expense purchases property equipment": r"capex|capital (?:expenditures?|spending)",
    "property plant equipment": r"pp&e|ppe|ppne|fixed assets|land, buildings,? and equipment",
    "selling general administrative": r"sg&a",
    "general administrative": r"g&a",
    "research development": r"r&d",
    "depreciation amortization": r"d&a",
    "operating expense": r"opex",
    "shareholders": r"stockholders?|shareowners?",
    "share": r"stock",
    "employees": r"employ(?:s|ed)?|staff|workforce|headcount|labou?r|workers|personnel|associates",
    "compensation": r"salar(?:y|ies)|wages?|payroll",
    "male": r"men",
    "female": r"women",
    "comparable revenue": r"comps|(?:same-store|like-for-like) sales",
    "debt": r"borrowings?|bonds",
    "issuance": r"issued",
    "current portion": r"current maturities|(?:due|maturing) within (?:one|a) year",
    "maximum": r"peak(?:ed)?",
    "repurchase": r"buy-?backs?|bought back",
    "payment": r"(?:re)?paid|pays?|repayments?",
    "tax": r"taxation",
    "noncurrent": r"non-current|long-term|long term",
    "before income tax": r"pre-?tax",
    "acquisitions": r"acquired",
    "currency": r"currency-neutral|constant[- ]currency|fx|foreign exchange",
    "us": r"u\.s\.|united states|domestic",
    "cash provided": r"cash (?:in|out)?flows?(?: from)?|cash (?:generated|from)",
}
_REWORDED = re.compile("|".join(rf"(\b(?:{pattern})(?!\w))" for pattern in _ALIKE.values()))
_RATIOS = {
    "margin": "profit revenue",
    "effective (?:income )?(?:tax )?rate": "provision expense for income taxes, income before",
    "current ratio": "total current assets liabilities",
}
_SOURCE = re.compile(
    r"(?:consolidated )?(?:statements? of [a-z]+(?: flows?| position| income)?|(?:income|cash flow) statements?"
    r"|balance sheets?)|(?:annual|quarterly) report|(?:earnings|press) release|year[- ](?:over|on)[- ]year"
    r"|(?:for|in) total|compared"
)
_FILLER = frozenset(
    map(
        stem,
        """according amount amounted answer approximately around roughly nearly almost based came come company
        firm inc corp ltd business versus vs document dollar usd eur end ended figure filing fiscal fy year
        given indicate list listed note page period posted provided recorded report reported respectively said
        say show shown state stated stood stand table totaled totalled value reach reached took take went go
        made make held hold got saw brought incurred generated booked disclosed line item row source earlier
        prior previous last per percent percentage point rose rise grew grow growth fell fall increase decrease
        decline drop dropped change down higher lower less more most same number level therefore thus overall
        however only million billion thousand equal result calculated approx text frac times used use ended
        climb jump slip dip surge widen narrow negative whereas against just well one data information""".split(),  # noqa: SIM905
    )
) - {"total"}
_STOP_WORDS = STOP_WORDS - {"other"}
_SLIGHT = frozenset(
    map(
        stem,
        """total net other common consolidated activities loss attributable balance january february march april may
        june july august september october november december""".split(),  # noqa: SIM905
    )
)


@lru_cache(maxsize=4096)
def subject(text: str) -> Subject:
    spaced = " ".join(ACRONYM.sub(r"\1", text).casefold().split())
    plain = _SOURCE.sub(" ", re.sub(r"\btotal(?:l?ed|l?ing|s)\b|\b(?:a|in) total\b", " ", spaced))
    meanings = list(_ALIKE)
    plain = _REWORDED.sub(lambda found: meanings[(found.lastindex or 1) - 1], plain)
    return frozenset(
        token.stem
        for token in tokens(plain)
        if not token.word[0].isdigit() and (len(token.word) > 1 or not token.word.isascii())
        if token.word not in _STOP_WORDS and token.word not in SCALES and token.stem not in _FILLER
    )


def spelt_out(acronym: str, names: Iterable[str]) -> Subject:
    """The words in a page's labels and headings that have these initials, as "effective tax rate" has ETR."""
    gap = r"[\s,&/-]+(?:(?:and|of|on|to|for)\s+)?"
    initials = re.compile(r"\b" + gap.join(f"{letter}[a-z]+" for letter in acronym), re.IGNORECASE)
    return next((subject(found[0]) for name in names if (found := initials.search(name))), frozenset())


def implied(text: str) -> Subject:
    """The rows that a well-known ratio is worked out from."""
    return subject(" ".join(rows for name, rows in _RATIOS.items() if re.search(name, text.casefold())))


def named_in(files: Iterable[str], text: str) -> Subject:
    """The words of the files' names, and those that a name runs together, as BESTBUY does."""
    names = " ".join(re.sub(r"[\W_]", " ", name) for name in files)
    pairs = re.findall(r"(?=\b([A-Z]\w+) ([A-Z]\w+))", text)
    return subject(
        " ".join([names, *(" ".join(pair) for pair in pairs if "".join(pair).lower() in names.lower())])
    )


def weight(stems: Iterable[str]) -> float:
    """Words such as "total" and "net" tell rows apart, but say little by themselves."""
    return sum(0.4 if one in _SLIGHT else 1 for one in stems)


def share(label: Subject, claim: Subject) -> float:
    """How much of a row's label the claim repeats."""
    return weight(label & claim) / weight(label) if label else 0
