"""Text encoding beside transformers (fp32, batched), on pages drawn from a folder of PDFs.

Both sides get the same tokens and the same cores.
"""

import os
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pymupdf
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.clock import Clock
from retrieval.encode import hub
from retrieval.encode.prompts import prefixes
from retrieval.encode.runtime import cosines
from retrieval.encode.text import TextEncoder
from retrieval.records import Floats, Model, Passages, Stretch
from retrieval.stages.semantic import PRESETS

PAGES = 12
BATCH = 4
# A longer page is cut, so that both sides read each page in one window.
TOKENS = 1000
COLD_QUERY = """
import sys
from retrieval.encode import hub, text
text.TextEncoder(hub.locate(sys.argv[1]), "cpu", 0).query("how did revenue change?")
"""


def run(folder: Path, cores: int) -> dict[str, float]:
    name = PRESETS["english"]
    list(hub.download(name))
    model = hub.locate(name)
    assert model
    tokenizer = AutoTokenizer.from_pretrained(model.folder)
    texts = [
        text[: tokenizer(text, return_offsets_mapping=True).offset_mapping[:-1][:TOKENS][-1][1]].strip()
        for text in _pages(folder)
    ]
    encoder, ours, theirs = TextEncoder(model, "cpu", cores), Clock(), Clock()
    encoder.prepare()
    with ours:
        found = encoder.passages([Stretch(text) for text in texts])
    torch.set_num_threads(cores or os.cpu_count() or 1)
    expected, tokens = _reference(model, texts, found, theirs)
    agreement = cosines(np.concatenate([passages.vectors for passages in found]), expected)
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", COLD_QUERY, name], check=True)
    return {
        "cold_query_seconds": time.perf_counter() - started,
        "tokens": tokens,
        "tokens_per_second": tokens / ours.seconds,
        "transformers_tokens_per_second": tokens / theirs.seconds,
        **ours.beside(theirs, "transformers", PAGES),
        "mean_cosine": float(agreement.mean()),
        "worst_cosine": float(agreement.min()),
    }


def _pages(folder: Path) -> list[str]:
    """Shortest first, which spares the reference most of its padding."""
    chance, paths, texts = random.Random(0), sorted(folder.rglob("*.pdf")), []
    for path in chance.choices(paths, k=PAGES * 20) if paths else []:
        with pymupdf.open(path) as document:
            words = document[chance.randrange(len(document))].get_text().split()
        if len(words) >= 30:
            texts.append(" ".join(words))
        if len(texts) == PAGES:
            return sorted(texts, key=len)
    raise SystemExit(f"{folder} has too few PDF pages with text.")


def _reference(model: Model, texts: list[str], found: list[Passages], clock: Clock) -> tuple[Floats, int]:
    """The same passages pooled from transformers' states, with the tokens read."""
    tokenizer = AutoTokenizer.from_pretrained(model.folder)
    network = AutoModel.from_pretrained(model.folder, dtype=torch.float32).eval()
    prefix = prefixes(model.name, model.folder)[1]
    vectors, tokens = [], 0
    with torch.inference_mode():
        network(**tokenizer(texts[0], return_tensors="pt"))
    with torch.inference_mode(), clock:
        for first in range(0, len(texts), BATCH):
            batch = [prefix + text for text in texts[first : first + BATCH]]
            inputs = tokenizer(batch, padding=True, return_offsets_mapping=True, return_tensors="pt")
            ends = inputs.pop("offset_mapping")[..., 1] - len(prefix)
            tokens += int(inputs.attention_mask.sum())
            for row, states in enumerate(network(**inputs).last_hidden_state):
                for start, end in found[first + row].spans:
                    vectors.append(states[(ends[row] > start) & (ends[row] <= end)].mean(0).numpy())
    return np.stack(vectors), tokens
