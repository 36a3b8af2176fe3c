"""Late chunking: a stretch of text is encoded whole, and its token states are averaged passage by passage."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from retrieval.arrays import unit
from retrieval.encode import chunks, heat, runtime
from retrieval.encode.files import read_config
from retrieval.encode.network import Network
from retrieval.encode.prompts import prefixes
from retrieval.encode.table import Table
from retrieval.encode.tokens import Tokens
from retrieval.errors import ModelUnavailable
from retrieval.records import Floats, Model, Passages, Stretch
from retrieval.text.terms import STOP_WORDS, telling

_WINDOWS_AT_ONCE = 64
_HEAT_TOKENS, _HEAT_WINDOW = 52, 36
"""What a heatmap reads of a page, in windows that keep two cores busy."""
_QUERY_WORD = re.compile(r"\w+(?:[-'’.]\w+)*")
_NO_WORD = re.compile(r"^\W+|\W+$")


@dataclass(frozen=True)
class _Job:
    context: list[int]
    """Attended to in every window, and never pooled."""
    ids: list[int]
    groups: Sequence[int]
    """For each of `ids`, the group that it is pooled into."""
    count: int


class TextEncoder:
    def __init__(self, model: Model, device: str, cores: int) -> None:
        self._model, self._width = model, _mean_pooled_width(model)
        self._query_states = lru_cache(maxsize=8)(self._run_query)
        """A search's heatmaps ask for them again."""
        self._network = Network(model, device, cores)
        self._vocabulary = self._network.vocabulary
        self._room = self._vocabulary.window - len(self._vocabulary.row([]).ids)
        self._query_prefix, self._document_prefix = (
            self._vocabulary.split(prefix).ids for prefix in prefixes(model.name, model.folder)
        )

    def prepare(self) -> str:
        """Does any one-time conversion, and names the runtime, precision and device."""
        return self._network.prepare()

    def passages(self, stretches: Sequence[Stretch], size: int = 64) -> list[Passages]:
        """On a CPU each window goes to one core, so pass several stretches at a time."""
        jobs, places = [], []
        for stretch in stretches:
            lead_in = self._vocabulary.split(stretch.lead_in, follows=bool(self._document_prefix)).ids
            context = self._document_prefix + chunks.shortened(lead_in, self._room // 4)
            tokens = self._vocabulary.split(stretch.text, follows=bool(context))
            runs = chunks.chunks(stretch.text, tokens.spans, size)
            groups = [group for group, (start, end) in enumerate(runs) for _ in range(start, end)]
            jobs.append(_Job(context, tokens.ids, groups, len(runs)))
            places.append(tuple((tokens.spans[start][0], tokens.spans[end - 1][1]) for start, end in runs))
        sums = self._pool(jobs, self._room)
        return [Passages(spans, unit(vectors)) for spans, vectors in zip(places, sums, strict=True)]

    def query(self, text: str) -> Floats:
        """Reads as much of `text` as fits one window."""
        return unit(self._query_states(text)[1].mean(axis=0))

    def fixed_queries(self, texts: Sequence[str]) -> Floats:
        """For those that every search needs. They are kept with the conversions, which spares a cold start."""
        digest = hashlib.sha256(repr(texts).encode()).hexdigest()[:16]
        path = runtime.conversions() / f"{self._model.fingerprint}-fixed-{digest}" / "vectors.npy"
        with suppress(OSError, ValueError, EOFError):
            return np.load(path)
        vectors = np.array([self.query(text) for text in texts])
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, vectors)
        return vectors

    def heat(
        self, query: str, words: Sequence[str], topical: Floats, rough: bool = False
    ) -> tuple[Floats, dict[str, Floats]]:
        """Each of a page's `words` against the whole query, and against each telling word of the query.

        `topical` is how well each word's passage matches. That and the words' own vectors give a guess, and the
        model reads where the guess is hottest, unless a `rough` heat will do. That is for the whole query alone.
        """
        if not words:
            return np.zeros(0, np.float32), {}
        asked = telling([*dict.fromkeys(_QUERY_WORD.findall(query))])
        bare = [*map(_bare, words)]
        vectors, tokens = self._out_of_context([*bare, *map(_bare, asked or [query])])
        likeness = vectors[len(words) :] @ vectors[: len(words)].T
        likeness[:, [word in STOP_WORDS for word in bare]] = 0
        whole = heat.guessed(likeness, topical)
        if rough:
            return whole, {}
        read = heat.hottest(whole, tokens[: len(words)], _HEAT_TOKENS)
        return heat.merged(whole, read, self._read(query, words[read])), dict(
            zip(asked, likeness, strict=False)
        )

    def _out_of_context(self, words: Sequence[str]) -> tuple[Floats, NDArray[np.int64]]:
        """Each word's vector before the model's first layer, and its number of tokens."""
        places = {word: place for place, word in enumerate(dict.fromkeys(words))}
        ids, owners = self._split_words([*places], follows=True)
        sums = np.zeros((len(places), self._table.width), np.float32)
        for owner, vector in zip(owners, self._table.vectors(ids), strict=True):
            sums[owner] += vector
        slots = [places[word] for word in words]
        return unit(sums)[slots], np.bincount(np.array(owners, np.int64), minlength=len(places))[slots]

    def _read(self, query: str, words: Sequence[str]) -> Floats:
        ids, owners = self._split_words(words, follows=bool(self._document_prefix))
        most = 2 * _HEAT_TOKENS  # One word may be a whole line of a script without spaces.
        job = _Job(self._document_prefix, ids[:most], owners[:most], len(words))
        page = unit(self._pool([job], min(self._room, _HEAT_WINDOW + len(job.context)))[0])
        asked, states = self._query_states(query)
        own = states[len(self._vocabulary.opening) + len(self._query_prefix) : -len(self._vocabulary.closing)]
        sums = np.zeros((len(found := [*_QUERY_WORD.finditer(query)]), self._width), np.float32)
        for total, match in zip(sums, found, strict=True):
            inside = [start < match.end() and end > match.start() for start, end in asked.spans[: len(own)]]
            total += own[inside].sum(axis=0)
        return heat.in_context(page, unit(states.mean(axis=0)), unit(sums))

    def _split_words(self, words: Sequence[str], follows: bool) -> tuple[list[int], list[int]]:
        """Their tokens, and the word that each belongs to."""
        tokens = self._vocabulary.split(" ".join(words), follows)
        ends = np.cumsum([len(word) + 1 for word in words])
        return tokens.ids, np.searchsorted(ends, [start for start, _ in tokens.spans], "right").tolist()

    @cached_property
    def _table(self) -> Table:
        return Table(self._model)

    def _run_query(self, text: str) -> tuple[Tokens, Floats]:
        tokens = self._vocabulary.split(text, follows=bool(self._query_prefix))
        row = self._vocabulary.row((self._query_prefix + tokens.ids)[: self._room])
        return tokens, self._network.run([row])[0]

    def _pool(self, jobs: Sequence[_Job], room: int) -> list[Floats]:
        """For each job, the sum of each group's token states."""
        sums = [np.zeros((job.count, self._width), np.float32) for job in jobs]
        work = [
            (job, total, window)
            for job, total in zip(jobs, sums, strict=True)
            for window in chunks.windows(len(job.ids), room - len(job.context))
        ]
        for first in range(0, len(work), _WINDOWS_AT_ONCE):
            batch = work[first : first + _WINDOWS_AT_ONCE]
            rows = [self._vocabulary.row(job.context + job.ids[slice(*at.seen)]) for job, _, at in batch]
            for (job, total, window), states in zip(batch, self._network.run(rows), strict=True):
                shift = len(self._vocabulary.opening) + len(job.context) - window.seen[0]
                for token in range(*window.kept):
                    total[job.groups[token]] += states[token + shift]
        return sums


def _bare(word: str) -> str:
    return _NO_WORD.sub("", word).lower() or word


def _mean_pooled_width(model: Model) -> int:
    pooling = read_config(model.folder / "1_Pooling" / "config.json")
    modes = [key for key, chosen in pooling.items() if key.startswith("pooling_mode_") and chosen]
    if modes != ["pooling_mode_mean_tokens"] and pooling.get("pooling_mode") not in ("mean", ["mean"]):
        raise ModelUnavailable(
            f"{model.name} declares no mean pooling in 1_Pooling/config.json, and late chunking needs it."
        )
    for module in read_config(model.folder / "modules.json"):
        if (kind := module["type"].rpartition(".")[2]) not in ("Transformer", "Pooling", "Normalize"):
            raise ModelUnavailable(f"{model.name} has a {kind} module, which Pinleaf cannot run.")
    return int(pooling.get("word_embedding_dimension") or pooling["embedding_dimension"])
