"""CSV and its kin, with whatever separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator

from retrieval.read.formats import MAX_CHARACTERS, MAX_LINES, check
from retrieval.read.spreadsheets.cells import Row

_SEPARATORS = "\t;|,"
"""Where two fit equally well the earlier wins: a comma is the likeliest to be part of a value."""
_RARE_SEPARATORS = "^~¦:"
_DECLARED = re.compile(rb'"?sep=([^\w\n"])"?\n', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(rb'=(?<![^\n\t;|,]=)("[^"\n]*")(?![^\n\t;|,])')
"""Exports write ="00735", so that Excel keeps the zeros."""
_SAMPLE = 64_000

csv.field_size_limit(MAX_CHARACTERS)


def rows(utf8: bytes) -> Iterator[Row]:
    """Numbered as a spreadsheet would number them."""
    check(utf8.count(b"\n"), MAX_LINES, "lines")
    file = io.BytesIO(_KEPT_AS_TEXT.sub(rb"\1", utf8))
    if declared := _DECLARED.match(utf8):
        separator = declared[1].decode()
        file.seek(declared.end())
    else:
        separator = _separator(utf8[:_SAMPLE].decode(errors="ignore"))
    for number, values in enumerate(_parsed(io.TextIOWrapper(file, "utf-8"), separator), 1):
        yield Row(number, values)


def _parsed(file: io.TextIOBase, separator: str) -> Iterator[list[str]]:
    return csv.reader(file, delimiter=separator, skipinitialspace=True)


def _separator(sample: str) -> str:
    """The one that gives the most rows of one width. `csv.Sniffer` is misled by a title and by decimal commas."""

    def fit(separator: str) -> tuple[int, int]:
        widths = Counter(len(row) for row in _parsed(io.StringIO(sample), separator) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    # A rare one has to stand between the words of a heading, or a column of times would be cut at its colons.
    rare = [one for one in _RARE_SEPARATORS if re.match(rf"[^\d\n]+{re.escape(one)}[^\d\s/]", sample)]
    return max([*_SEPARATORS, *rare], key=fit)
