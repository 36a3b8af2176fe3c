"""Words broken across lines. A soft hyphen keeps both readings, for "retrie-val" and "well-known"."""

import re
from collections.abc import Iterable, Sequence

from retrieval.records import Word

SOFT = "\xad"
# Starting with the line break lets the search skip from one to the next.
_BREAK = re.compile(r"\n(?<=[^\W\d_][-\u2010\xad]\n)\n?(?=[^\W\d_])")
# Chinese and Japanese lines break inside words, and vertical print comes out as one character a line.
_UNSPACED_BREAK = re.compile(r"\n(?<=[\u3001-\u9fff]\n)(?=[\u3001-\u9fff])")


def join_text(text: str) -> str:
    *broken, last = _BREAK.split(_UNSPACED_BREAK.sub("", text.replace("- \n", "-\n")))
    return "".join([part[:-1] + SOFT for part in broken]) + last


def join_words(lines: Iterable[Sequence[Word]]) -> tuple[Word, ...]:
    words: list[Word] = []
    for line in filter(None, lines):
        first, *rest = line
        if words and _BREAK.search(f"{words[-1].text}\n{first.text}"):
            start = words.pop()
            first = Word(start.text[:-1] + SOFT + first.text, start.boxes + first.boxes)
        words += [first, *rest]
    return tuple(words)
