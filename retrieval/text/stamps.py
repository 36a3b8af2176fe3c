"""Tells a page's number and date stamp from what the page says. In doubt, a number is what it says."""

import re

from retrieval.text.dates import around_date
from retrieval.text.keys import EDGE_LINES, printed_lines

_LONGEST_LINE = 160
_PAGE = r"(?:page|slide|p\.|seite|folie|p[aá]gina|p[aá]g\.|diapositiv[ae]|sida|side|strona|стр\.)"
_OF_ALL = r"(?: ?(?:/|of|von|sur|de|di|van|av|z|из) ?\d+)?"
_NAMED_PAGE = re.compile(rf"(?i)^\W*{_PAGE} ?\d+{_OF_ALL}\W*$|[-–—,] {_PAGE} ?\d+{_OF_ALL}$")
_DATE_LABEL = re.compile(
    r"\W*(?:(?:last )?(?:printed|updated|revised|saved|modified|edited|draft|stand|gedruckt|mis a jour|imprime"
    r"|actualizado)(?: on| of| am| le| el)?\W*)?(?:\w+day\W*)?"
)
_TIME = re.compile(r"\W*(?:(?:at )?\d\d?:[\d:]+(?: ?[ap]m)?\W*)?")
_BETWEEN_FIELDS = re.compile(rf"(?i)(?<=\S)\s*[|·•\t]\s*|(?<=\d)\W+(?={_PAGE} ?\d)")
_DIVIDER = re.compile(rf"[|·•\t\d](?:(?<=\D)|\W+(?i:{_PAGE}))")
"""A line without one has a single field. This is far quicker to search for."""
_DIGIT = re.compile(r"\d")


def without_stamps(text: str, number: int) -> str:
    """For the page at this place in its document. Stamps stand in its first and last lines, apart from other words."""
    lines = printed_lines(text)
    edges = {*range(len(lines))[:EDGE_LINES], *range(len(lines))[-EDGE_LINES:]}
    fields = [(field, at in edges) for at, line in enumerate(lines) for field in _fields(line)]
    own_number = re.compile(rf"(?i)0?{number}{_OF_ALL}|[-–] ?{number} ?[-–]")
    stamps = [at for at, (field, edge) in enumerate(fields) if edge and own_number.fullmatch(field)][-1:]
    dates = [at for at, (field, edge) in enumerate(fields) if edge and _is_date(field)]
    # Among other dates, it is a table's cell.
    if dates and sum(_is_date(field) for field, _ in fields) == 1:
        stamps += dates
    return "\n".join(
        _NAMED_PAGE.sub("", field) if edge else field
        for at, (field, edge) in enumerate(fields)
        if at not in stamps
    )


def _fields(line: str) -> list[str]:
    divided = len(line) <= _LONGEST_LINE and _DIVIDER.search(line)
    return _BETWEEN_FIELDS.split(line) if divided else [line]


def _is_date(field: str) -> bool:
    around = around_date(field) if len(field) <= _LONGEST_LINE and _DIGIT.search(field) else None
    return bool(around and _DATE_LABEL.fullmatch(around[0]) and _TIME.fullmatch(around[1]))
