"""Search by sight, with the published SigLIP weights."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrieval import Library, Place
from retrieval.stages import grids
from retrieval.stages.glance import PRESETS
from tests.support.documents import write_pdf
from tests.support.library import (
    NOTHING_COMPUTED,
    SMALL_MODEL,
    found,
    open_library,
    pinleaf,
    pinleaf_json,
    prose,
    write_discs,
)
from tests.support.model_hub import real_model

COLOURS = ("red", "green", "blue", "yellow")


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seen").resolve()
    write_discs(folder / "discs.pdf", [(colour, (0.25, 0.7)) for colour in COLOURS])
    write_discs(folder / "more.pdf", [("green", (0.7, 0.3))])
    write_pdf(
        folder / "prose.pdf", [prose(1, 30), "The red walrus ledger. " + prose(2, 30), prose(3, 30), ""]
    )
    (folder / "note.md").write_text(f"{prose(4, 8)}\n\nMy passport expires in June.\n\n{prose(5, 8)}")
    with open_library(tmp_path_factory.mktemp("home")) as library:
        library.configure("glance.model", "base")
        assert library.index(folder, until="semantic").coverage["glance"] == 0
        assert library.index(until="glance").computed == NOTHING_COMPUTED | {"glance": 10}
        yield library, folder


@pytest.mark.parametrize("candidates", [100, 3])
def test_a_page_is_found_by_its_look_exactly_and_through_chroma(seen, monkeypatch, candidates):
    library, _ = seen
    monkeypatch.setattr("retrieval.search.search.CANDIDATES", candidates)
    assert found(library, "a blue circle", using=["glance"], limit=1) == [("discs.pdf", 3)]


def test_the_default_search_leans_on_the_look_or_on_the_words(seen):
    library, _ = seen
    hit = library.search("a red circle on a white page").hits[0]
    assert (hit.path.name, hit.page, hit.weak) == ("discs.pdf", 1, False) and "glance" in hit.matched
    assert found(library, "red walrus ledger", using=None)[0] == ("prose.pdf", 2)


def test_a_blank_page_looks_like_nothing(seen):
    library, folder = seen
    assert ("prose.pdf", 4) not in found(library, "an empty white page", using=["glance"])
    assert not library.similar(Place(folder / "prose.pdf", 4)).hits
    assert not library.heatmap(Place(folder / "prose.pdf", 4), "a circle", ["glance"]).heat.any()


def test_heat_lights_the_thing_described(seen, tmp_path):
    library, folder = seen
    heatmap = library.heatmap(Place(folder / "discs.pdf", 1), "a red circle on a white page")
    assert heatmap.source == "glance" and heatmap.peak == pytest.approx((0.25, 0.7), abs=0.11)
    assert not heatmap.heat[:128].any() and not heatmap.heat[:, 128:].any()
    assert library.heatmap(Place(folder / "prose.pdf", 2), "red walrus ledger").source != "glance"
    page = folder / "prose.pdf", "--page", 2, "--query", "red walrus ledger", "--out", tmp_path / "a.png"
    assert pinleaf_json(library.home, "show", *page, "--using", "glance")[0]["source"] == "glance"


def test_a_note_without_pictures_is_not_heated_by_its_look(seen):
    library, folder = seen
    for query in ("renewing travel documents", "black print on a white sheet of paper"):
        assert library.heatmap(Place(folder / "note.md", 1), query).source != "glance"


def test_more_like_a_page_or_a_region_needs_no_close_look(seen):
    library, folder = seen
    for region in (None, (0.5, 0.1, 0.9, 0.5)):
        assert library.similar(Place(folder / "more.pdf", 1), region).hits[0].place == Place(
            folder / "discs.pdf", 2
        )


def test_its_results_travel_in_an_archive(seen, tmp_path):
    library, folder = seen
    library.export_results(tmp_path / "results.zip")
    with open_library(tmp_path / "other") as other:
        other.configure("glance.model", "base")
        other.import_results(tmp_path / "results.zip")
        status = other.index(folder, until="glance")
        assert (status.computed, status.coverage["glance"]) == (NOTHING_COMPUTED, 10)


@given(st.integers(0, 2**32), st.integers(0, 255), st.integers(5, 400))
def test_blank_paper_gets_no_heat(seed, paper, side):
    dice = np.random.default_rng(seed)
    picture = np.full((2 * side, side, 3), paper, np.uint8)
    similarities = dice.random((14, 14), np.float32)
    assert not grids.off_margins(similarities, picture).any()
    picture[: side // 2] = dice.integers(0, 256, (side // 2, side, 3))
    assert not grids.off_margins(similarities, picture)[grids.GRID // 2 :].any()


@pytest.mark.long
def test_after_an_upgrade_it_is_offered_and_runs_only_once_accepted(tmp_path, folder):
    real_model(SMALL_MODEL)
    home = tmp_path / "home"
    with zipfile.ZipFile(Path(__file__).parents[1] / "store" / "released" / "format-1.zip") as packed:
        packed.extractall(home)
    bare = {"HF_HUB_CACHE": str(tmp_path / "no models")}
    assert "downloads 1.5 GB" in pinleaf(home, "status", env=bare).stdout
    write_pdf(folder / "new.pdf", [prose(1)])
    with Library(home) as library:
        library.configure("visual.model", "")
        status = library.index(folder)
        assert status.coverage["glance"] == 0 and status.offered["glance"].pages == 4
        assert library.settings().model("glance") == PRESETS["base"]
        status = library.index(until="glance")
        assert status.computed["glance"] == 1 and not status.offered
