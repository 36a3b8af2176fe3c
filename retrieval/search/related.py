"""Related words, from Word2Vec trained on the user's own pages."""

import base64
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from retrieval.arrays import unit
from retrieval.errors import ChildFailed
from retrieval.process.child import Child, Recipe
from retrieval.records import Floats
from retrieval.store.catalog import Catalog
from retrieval.text.terms import SOFT_HYPHEN, STOP_WORDS, stem, tokens

_DIMENSIONS = 64
_FEWEST_PAGES, _MOST_PAGES = 20, 8000
_LEAST_SIMILARITY = 0.5
_FEWEST_USES, _FEWEST_PLACES = 10, 3
"""Of a word, in all and on different pages. A rarer one is near whatever happened to stand beside it."""


class Related:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._trainer = Child(Recipe(Trainer), background=True, idle=1)
        self._decoded = lru_cache(maxsize=1)(self._decode)

    def due(self) -> bool:
        """When the library has grown or shrunk by a quarter."""
        pages, trained_on = self._catalog.counts.pages(), self._catalog.meta.recall("related.pages", 0)
        return pages >= _FEWEST_PAGES and abs(pages - trained_on) > trained_on / 4

    def train(self) -> None:
        meta, pages = self._catalog.meta, self._catalog.counts.pages()
        meta.remember("related.training", True)
        try:
            words, vectors = self._trainer.remote(3600).train(self._catalog.fulltext.sample(_MOST_PAGES))
        except ChildFailed:
            words, vectors = [], np.zeros(0, np.float32)
        with self._catalog.transaction():
            # A purge clears this, and must not be undone by what it overtook.
            if meta.recall("related.training"):
                meta.remember("related.words", words)
                meta.remember("related.vectors", base64.b64encode(vectors.astype("<f2").tobytes()).decode())
                meta.remember("related.pages", pages)
        self._decoded.cache_clear()

    def words(self, asked: Iterable[str], count: int = 6) -> list[str]:
        words, vectors = self._decoded(self._catalog.meta.recall("related.pages"))
        stems = {stem(word) for word in asked}
        # A stem starts as its word does, which spares stemming the whole vocabulary.
        starts = tuple(one[:2] for one in stems)
        rows = [row for row, word in enumerate(words) if word.startswith(starts) and stem(word) in stems]
        if not rows:
            return []
        scores = vectors @ unit(vectors[rows].mean(axis=0))
        near = [words[row] for row in np.argsort(-scores)[: 3 * count] if scores[row] >= _LEAST_SIMILARITY]
        return [word for word in near if stem(word) not in stems and self._catalog.fulltext.has(stem(word))][
            :count
        ]

    def close(self) -> None:
        self._trainer.close()

    def _decode(self, trained_on: int | None) -> tuple[list[str], Floats]:
        meta = self._catalog.meta
        with self._catalog.transaction():  # So that both are of one training.
            words, encoded = meta.recall("related.words", []), meta.recall_text("related.vectors")
        # The pieces are small, so that the GIL is never held for long.
        stored = b"".join(base64.b64decode(encoded[at : at + 2**18]) for at in range(0, len(encoded), 2**18))
        return words, np.frombuffer(stored, "<f2").reshape(-1, _DIMENSIONS).astype(np.float32)


class Trainer:
    """Runs in a child process."""

    def train(self, texts: Sequence[str]) -> tuple[list[str], Floats]:
        from gensim.models import Word2Vec

        spellings: Counter[tuple[str, str]] = Counter()
        sentences = []
        for text in texts:
            found = [
                (token.stem, token.word)
                for token in tokens(text.replace(SOFT_HYPHEN, ""))
                if len(token.word) > 1 and token.word not in STOP_WORDS and not re.match(r"\d", token.word)
            ]
            spellings.update(found)
            sentences.append([stemmed for stemmed, _ in found])
        # A small library needs more passes to learn as much.
        epochs = min(40, max(5, 3_000_000 // max(spellings.total(), 1)))
        model = Word2Vec(
            vector_size=_DIMENSIONS, min_count=4, max_final_vocab=30_000, sg=1, workers=1, seed=0
        )
        model.build_vocab(sentences)
        if not len(model.wv):
            return [], np.zeros((0, _DIMENSIONS), np.float32)
        model.train(sentences, total_examples=len(sentences), epochs=epochs)
        commonest = dict(pair for pair, _ in reversed(spellings.most_common()))
        places = Counter(stemmed for sentence in sentences for stemmed in set(sentence))
        keys = [
            key
            for key in model.wv.index_to_key
            if places[key] >= _FEWEST_PLACES and model.wv.get_vecattr(key, "count") >= _FEWEST_USES
        ]
        vectors = model.wv.vectors[[model.wv.key_to_index[key] for key in keys]]
        return [commonest[key] for key in keys], unit(vectors - model.wv.vectors.mean(axis=0))
