"""Times page encoding beside colpali-engine's defaults on the CPU, on pages drawn from a folder of PDFs."""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import numpy as np
import pymupdf
import torch
from colpali_engine.models import ColIdefics3, ColIdefics3Processor, ColModernVBert, ColModernVBertProcessor
from PIL import Image

from benchmarks import stand_in
from benchmarks.clock import Clock
from retrieval.encode import hub
from retrieval.encode.page.checkpoint import Checkpoint
from retrieval.encode.page.encoder import PageEncoder
from retrieval.encode.page.margins import MIN_SCALE

_PEERS = {
    "colsmol": (ColIdefics3, ColIdefics3Processor),
    "modernvbert": (ColModernVBert, ColModernVBertProcessor),
}


def run(folder: Path, pages: int, shape: str, cores: int) -> dict[str, float]:
    """The cosine is to fp32 on the same tiles. A page's print scale is the least along either axis."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        model = hub.locate(str(stand_in.BUILDERS[shape](Path(scratch))))
        assert model
        network, processor = (kind.from_pretrained(scratch) for kind in _PEERS[shape])
        encoder, checkpoint = PageEncoder(model, "cpu", cores), Checkpoint(model)
        print(encoder.prepare(), flush=True)
        ours, theirs, cosines, scales, unshrunk = Clock(), Clock(), [], [], []
        for image in _sample(folder, pages):
            before = np.array([theirs.cpu_seconds, ours.cpu_seconds])
            with ours:
                (page,) = encoder.pages([np.asarray(image)])
            with torch.inference_mode():
                with theirs:
                    inputs = processor.process_images([image])
                    exact = network(**inputs)[0].numpy()
                sheet = checkpoint.sheet(image)
                if not torch.equal(sheet.inputs["input_ids"], inputs["input_ids"]):
                    exact = network(**sheet.inputs)[0].numpy()
            cosines.append(float((sheet.patches_first(exact) * page.vectors).sum(axis=1).mean()))
            rows, columns = checkpoint.sheet(Image.effect_noise(image.size, 64).convert("RGB")).patches.shape
            left, top, right, bottom = page.area
            scales.append(min(page.columns / (right - left) / columns, page.rows / (bottom - top) / rows))
            if round(scales[-1], 3) >= MIN_SCALE:
                unshrunk.append((theirs.cpu_seconds, ours.cpu_seconds) - before)
    return {
        **ours.beside(theirs, "colpali_engine", pages),
        "mean_cosine": fmean(cosines),
        "worst_page_cosine": min(cosines),
        "least_print_scale": min(scales),
        "pages_shrunk_for_large_print": pages - len(unshrunk),
        "cpu_ratio_on_the_others": float(np.divide(*np.reshape(unshrunk, (-1, 2)).sum(axis=0))),
    }


def _sample(folder: Path, pages: int) -> Iterator[Image.Image]:
    """A seeded page from each document in turn, which gives the tile cache little to reuse."""
    dice, paths = random.Random(0), sorted(folder.rglob("*.pdf"))
    if not paths:
        raise SystemExit(f"There is no PDF in {folder}.")
    dice.shuffle(paths)
    for count in range(pages):
        with pymupdf.open(paths[count % len(paths)]) as document:
            page = document[dice.randrange(len(document))]
            zoom = 2048 / max(page.rect.width, page.rect.height)
            yield page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).pil_image()
