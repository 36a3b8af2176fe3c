"""The keyword stage: a page's words are searchable as soon as its file has been read. `bm25.py` ranks by them."""

import numpy as np

from retrieval.stages import grids
from retrieval.stages.ranker import Ranker
from retrieval.stages.stage import Asked, Example, Heat, Ranking, Shown


class Keyword(Ranking):
    name = "keyword"
    label, purpose, activity = "Words", "Exact words, right away", "Reading files"
    reason, heat_label = "its words", "Exact words"
    invitation = "a word you remember"
    seconds = 0.003
    weight = 0.6

    def ranker(self, asked: Asked) -> Ranker:
        return asked.words

    def ranker_like(self, asked: Asked, example: Example) -> Ranker | None:
        return asked.words if asked.words.terms else None

    def claim(self, shown: Shown) -> float:
        """Exact matches are boxed whichever stage heats the page."""
        return -np.inf

    def heat(self, shown: Shown) -> Heat:
        """The hottest match is the one with most other words of the query near it."""
        count = len(shown.words)
        marks = {
            label: np.isin(np.arange(count), found).astype(np.float32)
            for label, found in shown.matches.items()
        }
        marked = [at for found in shown.matches.values() for at in found]
        near = sum((np.convolve(mark, np.ones(21))[10:-10] > 0 for mark in marks.values()), np.zeros(count))
        whole = np.isin(np.arange(count), marked) * near / max(near.max(initial=0), 1)
        cells = grids.WordCells(shown.words)
        by_word = {label: cells.grid(mark) for label, mark in marks.items()}
        return Heat(cells.grid(whole.astype(np.float32)), by_word, on_words=True)
