"""Sorts the words of a region into the rows and columns of a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retrieval.records import Box, Pixels, Word
from retrieval.text.terms import SOFT_HYPHEN

PIXELS = 1600
"""On the longest side of the page in which ruled lines are sought."""
_GAP = 1.3
"""In letters: words that are further apart are in different cells."""
_THIN, _FAINT, _MOST_OF_IT = 4, 20, 0.8
"""Of a ruled line: its width in pixels, its contrast out of 255, and the share of the table that it runs along."""
_LINES_A_ROW = 4
"""With more on average, the rules part groups of rows and not single ones."""
_LEADER = re.compile(r"[.·…_]{3,}$")
_CURRENCY, _CLOSING = re.compile(r"[$€£¥(]+"), re.compile(r"[)%]+")


@dataclass
class _Phrase:
    text: str
    left: float
    right: float


def table(words: Sequence[Word], region: Box, page: Pixels) -> list[list[str]]:
    """By its ruled lines where they form a grid, and else by the gaps between words."""
    lines = _lines([word for word in words if _is_in(word, region)])
    if not lines:
        return []
    ruled = _by_rules(lines, page)
    if len(ruled) > 1 and len(ruled[0]) > 1 and len(lines) <= _LINES_A_ROW * len(ruled):
        return ruled
    return _by_gaps([phrases for line in lines if (phrases := _phrases(line))])


def _by_rules(lines: Sequence[Sequence[Word]], page: Pixels) -> list[list[str]]:
    """They are sought in the pixels, so a straight scan has them too."""
    words = [word for line in lines for word in line]
    grey = page[..., 1].astype(np.int16)
    boxes = np.array([word.boxes[0] for word in words]) * np.tile(grey.shape[::-1], 2)
    (left, top), (right, bottom) = boxes[:, :2].min(axis=0).astype(int), boxes[:, 2:].max(axis=0).astype(int)
    across, down = (boxes[:, :2] + boxes[:, 2:]).T / 2
    rows = np.unique(np.searchsorted(_rules(grey[:, left : right + 1]), down), return_inverse=True)[1]
    columns = np.unique(np.searchsorted(_rules(grey[top : bottom + 1].T), across), return_inverse=True)[1]
    cells = [[""] * (columns.max() + 1) for _ in range(rows.max() + 1)]
    for word, row, column in zip(words, rows, columns, strict=True):
        cells[row][column] = f"{cells[row][column]} {_text(word)}".strip()
    return cells


def _rules(grey: NDArray[np.int16]) -> NDArray[np.intp]:
    """The rows of pixels that are, for most of their length, darker than those a little above and below."""
    around = np.minimum(np.roll(grey, _THIN, axis=0), np.roll(grey, -_THIN, axis=0))
    return np.flatnonzero((around - grey > _FAINT).mean(axis=1) > _MOST_OF_IT)


def _text(word: Word) -> str:
    return word.text.replace(SOFT_HYPHEN, "")


def _middle(word: Word) -> float:
    return (word.boxes[0][1] + word.boxes[0][3]) / 2


def _is_in(word: Word, box: Box) -> bool:
    left, _, right, _ = word.boxes[0]
    return box[0] <= (left + right) / 2 < box[2] and box[1] <= _middle(word) < box[3]


def _lines(words: Sequence[Word]) -> list[list[Word]]:
    lines: list[list[Word]] = []
    for word in sorted(words, key=_middle):
        if lines and _middle(word) < lines[-1][0].boxes[0][3]:
            lines[-1].append(word)
        else:
            lines.append([word])
    return [sorted(line, key=lambda word: word.boxes[0][0]) for line in lines]


def _phrases(line: Sequence[Word]) -> list[_Phrase]:
    """Accounts set a currency sign at the far left of its figure's column, and a closing bracket beyond it."""
    phrases: list[_Phrase] = []
    for word in line:
        left, _, right, _ = word.boxes[0]
        if not (text := _LEADER.sub("", whole := _text(word))):
            continue
        letter, last = (right - left) / len(whole), phrases[-1] if phrases else None
        right = left + letter * len(text)
        if last and _CURRENCY.fullmatch(last.text):
            phrases[-1] = _Phrase(last.text + text, left, right)
        elif last and _CLOSING.fullmatch(text):
            last.text += text
        elif last and left - last.right < _GAP * letter and not _CURRENCY.fullmatch(text):
            last.text, last.right = f"{last.text} {text}", right
        else:
            phrases.append(_Phrase(text, left, right))
    return phrases


def _by_gaps(lines: Sequence[Sequence[_Phrase]]) -> list[list[str]]:
    """The fullest lines set the columns. A phrase over several of them, such as a title, goes in the first."""
    columns: list[_Phrase] = []
    for line in sorted(lines, key=len, reverse=True):
        for phrase in line:
            under = _under(phrase, columns) or _beside(phrase, line, columns)
            if not under:
                columns.append(_Phrase("", phrase.left, phrase.right))
            elif len(under) == 1:
                column = columns[under[0]]
                column.left, column.right = min(column.left, phrase.left), max(column.right, phrase.right)
    columns.sort(key=lambda column: column.left)
    rows = [[""] * len(columns) for _ in lines]
    for row, line in zip(rows, lines, strict=True):
        for phrase in line:
            at = _under(phrase, columns)[0]
            row[at] = f"{row[at]} {phrase.text}".strip()
    return rows


def _beside(phrase: _Phrase, line: Sequence[_Phrase], columns: Sequence[_Phrase]) -> list[int]:
    """A centred heading may just miss the figures that are set flush right under it."""
    reach = _GAP * (phrase.right - phrase.left) / len(phrase.text)
    taken = {at for other in line for at in _under(other, columns)}
    near = _under(_Phrase("", phrase.left - reach, phrase.right + reach), columns)
    return [at for at in near if at not in taken][:1]


def _under(phrase: _Phrase, columns: Sequence[_Phrase]) -> list[int]:
    return [
        at for at, column in enumerate(columns) if phrase.left <= column.right and column.left <= phrase.right
    ]
