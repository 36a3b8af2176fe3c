"""Builds a library of any size for timing, with only a few dozen pages going through a model.

Its PDFs hold real text from random places. Every page gets text and glance vectors from `blends`, and a fifth
of the pages get visual vectors from `token_pages`.
"""

import random
import subprocess
import sys
from copy import copy
from functools import cache
from pathlib import Path

import numpy as np
import pymupdf

from benchmarks import blends, token_pages
from benchmarks.labelled import abstracts, page_texts
from retrieval import Library
from retrieval.encode import hub
from retrieval.records import Floats, Model, PageVectors, Passages
from retrieval.stages import STAGES
from retrieval.store import packing, shards
from retrieval.store.catalog import Catalog
from retrieval.store.ids import page_id

PAGES_A_FILE, _WORDS, _BATCH = 5, 420, 500


def build(data: Path, work: Path, pages: int) -> Path:
    """Returns its home, which is kept in `work` for the next run. A build that was stopped goes on."""
    root = work / f"library-{pages}"
    home = root / "home"
    if (root / "built").exists():
        return home
    if not (root / "documents").exists():
        write_documents(data, root / "draft", pages // PAGES_A_FILE)
        (root / "draft").rename(root / "documents")
    with Library(home) as library:
        library.index(root / "documents", until="keyword")
        if not (work / "stand-in").exists():
            # It imports torch, which would count towards this process's memory.
            command = [sys.executable, "-m", "benchmarks.stand_in", "modernvbert", work / "stand-in"]
            subprocess.run(command, check=True)
        library.configure("visual.model", work / "stand-in")
        names = {stage: library.settings().model(stage) for stage in ("semantic", "glance", "visual")}
    catalog = Catalog(home, "", STAGES)
    models = {stage: _model(name) for stage, name in names.items()}
    for stage, model in models.items():
        catalog.use_model(stage, model.fingerprint)
    _add_text_vectors(catalog, blends.Blender(blends.passages(data, models["semantic"])))
    _add_glances(catalog, blends.Blender(blends.views(data, models["glance"])))
    _add_token_vectors(catalog, token_pages.load(data, work / "tokens.npy", pages // 5))
    catalog.close()
    _fill_chroma(home, pages)
    with Library(home) as library:
        library.index(until="glance")
    (root / "built").touch()
    return home


def every_page(catalog: Catalog) -> list[int]:
    files, _ = catalog.filters.passing([], {})
    return [page_id(file.document, number) for file in files for number in range(1, file.pages + 1)]


def visual_ids(catalog: Catalog) -> list[int]:
    """The pages that stand for those of `token_pages`, in its order."""
    return sorted(every_page(catalog))[::5]


def write_documents(data: Path, folder: Path, files: int) -> None:
    texts = [*page_texts(data / "reports" / "docs").values(), *page_texts(data / "filings" / "docs").values()]
    texts += abstracts(data / "scifact").values()
    words, dice = " ".join(texts).encode("ascii", "ignore").translate(None, b"()\\").split(), random.Random(0)
    blank = _blank_document()
    for number in range(files):
        start = dice.randrange(len(words) - PAGES_A_FILE * _WORDS)
        name = "-".join(word.decode() for word in words[start : start + 3] if word.isalpha())
        path = folder / f"{number // 100}" / f"{name} {number}.pdf"
        path.parent.mkdir(parents=True, exist_ok=True)
        with pymupdf.open(stream=blank) as document:
            for page in document:
                first = start + page.number * _WORDS
                lines = [b"(%s)'" % b" ".join(words[at : at + 12]) for at in range(first, first + _WORDS, 12)]
                stream = b"BT /helv 10 Tf 20 TL 50 800 Td %s ET" % b" ".join(lines)
                document.update_stream(page.get_contents()[0], stream)
            document.save(path)


def add_page_vectors(catalog: Catalog, page: int, vectors: Floats) -> None:
    packed = packing.pack_page(PageVectors(vectors, len(vectors) // 32, 32))
    _add_by_look(catalog, "visual", {page: packed})


def _blank_document() -> bytes:
    """Each of its pages has a font and one stream."""
    with pymupdf.open() as document:
        for _ in range(PAGES_A_FILE):
            document.new_page().insert_text((0, 0), " ", fontname="helv")
        return document.tobytes()


def _model(name: str) -> Model:
    if not hub.locate(name):
        list(hub.download(name))
    model = hub.locate(name)
    assert model
    return model


def _add_text_vectors(catalog: Catalog, blender: blends.Blender) -> None:
    while waiting := catalog.backlog.next("semantic", _BATCH):
        results = {}
        for one in waiting:
            size = (one.end - one.start) // blends.PASSAGES
            spans = tuple((n * size, (n + 1) * size) for n in range(blends.PASSAGES))
            results[one.key] = packing.pack_passages(Passages(spans, blender.page()))
        catalog.documents.save_results("semantic", catalog.results.model("semantic"), results)


def _add_glances(catalog: Catalog, blender: blends.Blender) -> None:
    while waiting := catalog.backlog.next("glance", _BATCH):
        _add_by_look(catalog, "glance", {one.page: packing.pack_views(blender.page()) for one in waiting})


def _add_token_vectors(catalog: Catalog, seen: token_pages.TokenPages) -> None:
    """Pages share their blocks of tokens, so each block is packed once."""
    ids = visual_ids(catalog)
    waiting = catalog.backlog.waiting_pages("visual", ids)
    block = cache(lambda n: packing.PackedPage.of(packing.pack_page(PageVectors(seen.blocks[n], 1, 1))))
    left = [(page, blocks) for page, blocks in zip(ids, seen.pages, strict=True) if page in waiting]
    for at in range(0, len(left), _BATCH):
        packed = {page: _joined([*map(block, blocks)]) for page, blocks in left[at : at + _BATCH]}
        _add_by_look(catalog, "visual", packed)


def _joined(blocks: list[packing.PackedPage]) -> bytes:
    size = token_pages.BLOCK
    mended = np.concatenate([one.mended + n * size for n, one in enumerate(blocks)])
    scales, codes = (
        np.concatenate([*(rows[:size] for rows in parts), *(rows[size:] for rows in parts)])
        for parts in ([one.scales for one in blocks], [one.codes for one in blocks])
    )
    return packing.PackedPage(len(blocks) * size // 32, 32, (0, 0, 1, 1), mended, scales, codes).packed()


def _fill_chroma(home: Path, pages: int) -> None:
    """In large writes. A graph that searches will not use is linked hastily, which leaves its size as it is."""
    stages = [*map(copy, STAGES)]
    for stage in stages:
        if stage.collection and pages > shards.MOST_RECORDS:
            stage.collection = stage.collection._replace(ef_construction=8)
    catalog = Catalog(home, "", stages)
    while catalog.mirror.behind():
        catalog.mirror.catch_up(512)
    catalog.close()


def _add_by_look(catalog: Catalog, stage: str, packed: dict[int, bytes]) -> None:
    """A page's id stands for its look, so that it need not be drawn."""
    looks = {page: page.to_bytes(16) for page in packed}
    with catalog.transaction():
        catalog.documents.set_looks(looks)
        results = {looks[page]: data for page, data in packed.items()}
        catalog.documents.save_results(stage, catalog.results.model(stage), results)
