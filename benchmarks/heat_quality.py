"""How often a text heatmap points at the sentences that SciFact's annotators gave as a claim's evidence."""

import json
import random
import re
from pathlib import Path

import numpy as np

from benchmarks.labelled import abstracts
from retrieval.encode import hub
from retrieval.encode.text import TextEncoder
from retrieval.records import Stretch
from retrieval.stages.semantic import PRESETS
from retrieval.text.terms import STOP_WORDS

_CLAIMS = 50
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!])\s+(?=[A-Z(])")


def cases(folder: Path) -> list[tuple[str, list[str], list[bool]]]:
    """A claim, the words of its abstract, and whether each is evidence. The set does not say where sentences end."""
    texts, found = abstracts(folder), []
    for claim in map(json.loads, (folder / "queries.jsonl").read_text(encoding="utf-8").splitlines()):
        for name, evidence in list(claim["metadata"].items())[:1]:
            sentences = _BETWEEN_SENTENCES.split(texts[name].partition("\n\n")[2].strip())
            chosen = {number for one in evidence for number in one["sentences"]}
            if max(chosen) < len(sentences):
                marked = [(word, n in chosen) for n, one in enumerate(sentences) for word in one.split()]
                found.append((claim["text"], [word for word, _ in marked], [mark for _, mark in marked]))
    return random.Random(0).sample(found, _CLAIMS)


def run(folder: Path) -> dict[str, float]:
    list(hub.download(PRESETS["english"]))
    model = hub.locate(PRESETS["english"])
    assert model
    encoder, rows = TextEncoder(model, "cpu", 0), []
    for claim, words, evidence in cases(folder):
        (passages,) = encoder.passages([Stretch(" ".join(words))])
        ends = np.cumsum([len(word) + 1 for word in words]) - 1
        owners = np.searchsorted([start for start, _ in passages.spans[1:]], ends)
        topical = (passages.vectors @ encoder.query(claim))[owners]
        shown = [word.lower() not in STOP_WORDS for word in words]
        row = [np.mean(evidence)]
        for rough in (False, True):
            hottest = np.take(evidence, np.argsort(-encoder.heat(claim, words, topical, rough)[0] * shown))
            row += [hottest[0], hottest[: len(words) // 10].mean()]
        rows.append(row)
    names = ("by chance", "peak", "hottest tenth", "rough: peak", "rough: hottest tenth")
    return dict(zip(names, np.mean(rows, axis=0).tolist(), strict=True))
