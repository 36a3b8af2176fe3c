"""The arithmetic of a text heatmap. Reading a whole page again takes a model a second, so most of it is a guess."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from retrieval.records import Floats

_REACH = 5
"""Words on either side that count as near."""
_UNREAD = 0.5
"""The most heat for a word that the model has not read, where it has read others."""
_NEIGHBOURHOOD = np.array([0.2, 0.6, 0.2], np.float32)


def guessed(likeness: Floats, topical: Floats) -> Floats:
    """From 0 to 1 for each word of a page: it is like a word of the query, near others that are, and on the topic.

    `likeness` is query words x page words. `topical` is how well each word's passage matches the query.
    """
    around = sliding_window_view(np.pad(likeness, ((0, 0), (_REACH, _REACH))), 2 * _REACH + 1, axis=1)
    near = (around * _bell(2 * _REACH + 1)).max(axis=2).mean(axis=0)
    total = _standard(likeness.max(axis=0)) / 2 + _standard(near) + _standard(topical)
    return _to_unit(total.astype(np.float32))


def hottest(heat: Floats, tokens: NDArray[np.int64], room: int) -> slice:
    """The run of words, of about `room` tokens, that is most worth reading. `tokens` has each word's count."""
    count = int(np.clip(room * len(heat) // max(tokens.sum(), 1), 1, len(heat)))
    first = int(np.convolve(heat, _bell(count), "same").argmax()) - count // 2
    first = min(max(first, 0), len(heat) - count)
    fitting = int(np.searchsorted(np.cumsum(tokens[first:]), room, "right"))
    return slice(first, first + max(fitting, 1))


def in_context(words: Floats, query: Floats, query_words: Floats) -> Floats:
    """From the model's states, each of unit length, to a heat from 0 to 1 for each of `words`.

    The query's one vector alone favours filler words and numbers on the right topic. So a word also counts
    its best match among the query's words, and its neighbours, which favours phrases.
    """
    topical = words @ query
    blend = topical + np.max([topical, *(query_words @ words.T)], axis=0)
    return _to_unit(np.convolve(np.pad(blend, 1, "edge"), _NEIGHBOURHOOD, "valid"))


def merged(guess: Floats, read: slice, found: Floats) -> Floats:
    heat = _UNREAD * guess
    heat[read] = np.maximum(heat[read], found)
    return heat


def _bell(width: int) -> Floats:
    return np.sqrt(np.hanning(width + 2)[1:-1]).astype(np.float32)


def _standard(values: Floats) -> Floats:
    return (values - values.mean()) / (values.std() + 1e-4)


def _to_unit(values: Floats) -> Floats:
    return (values - values.min() + 1e-6) / (np.ptp(values) + 1e-6)
