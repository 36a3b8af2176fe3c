import shutil
import time

import numpy as np
import pymupdf
import pytest

from retrieval import Place
from retrieval.errors import ModelUnavailable
from retrieval.stages.semantic import TEXT_MODEL
from retrieval.store.packing import unpack_passages
from tests.support.documents import write_pdf, write_scan
from tests.support.library import (
    NOTHING_COMPUTED,
    SMALL_MODEL,
    eventually,
    found,
    names,
    open_library,
    prose,
    watching,
    write_discs,
)
from tests.support.page_models import disc_checkpoint


def edit(path, change):
    with pymupdf.open(stream=path.read_bytes()) as document:
        change(document)
        path.write_bytes(document.tobytes(garbage=4))


def test_an_edit_to_a_pdf_costs_its_page_and_at_most_the_next(library, folder):
    library.configure("visual.model", disc_checkpoint())
    path = write_pdf(folder / "book.pdf", [prose(n, 12) for n in range(12)])
    assert library.index(folder).computed == {"ocr": 0, "semantic": 12, "glance": 0, "visual": 12}

    def comment(document):
        page = document[5]
        highlight = page.add_highlight_annot(pymupdf.Rect(72, 72, 300, 90))
        highlight.set_info(content="check the walrus figure")
        highlight.update()

    edit(path, comment)
    assert library.index().computed == {"ocr": 0, "semantic": 2, "glance": 0, "visual": 1}
    assert found(library, "walrus") == [("book.pdf", 6)]
    edit(path, lambda document: document.insert_page(0, "A New Title", fontsize=40))
    status = library.index()
    assert (status.computed, status.coverage["visual"]) == (
        {"ocr": 0, "semantic": 2, "glance": 0, "visual": 1},
        13,
    )
    whole = path.read_bytes()
    for data in (b"", whole[: len(whole) // 3]):  # A sync tool rewrites it.
        path.write_bytes(data)
        library.index(until="keyword")
    path.write_bytes(whole)
    assert library.index().computed == NOTHING_COMPUTED


def test_an_edit_to_a_scan_keeps_its_ocr(library, folder):
    path = write_scan(
        folder / "scan.pdf", ["The walrus ledger of the harbour", "A narwhal receipt from winter"]
    )
    assert library.index(folder, until="semantic").computed == {
        "ocr": 2,
        "semantic": 2,
        "glance": 0,
        "visual": 0,
    }
    edit(path, lambda document: document.move_page(1, 0))
    assert library.index(until="semantic").computed == NOTHING_COMPUTED
    assert found(library, "narwhal") == [("scan.pdf", 1)]
    heatmap = library.heatmap(Place(path, 1), "narwhal")
    assert len(heatmap.matches) == 1 and heatmap.matches[0][1] == pytest.approx(0.1, abs=0.03)


def test_an_edit_to_one_section_leaves_the_others_alone(library, folder):
    sections = [f"## Part {n}\n\n{prose(n, 14)}\n" for n in range(25)]
    (folder / "long.md").write_text("\n".join(sections))
    assert library.index(folder, until="semantic").pages > 5
    catalog = library._route._engine.catalog
    newest = catalog._db.value("SELECT max(id) FROM results")
    sections[1] += f"\nA walrus arrived. {prose(99, 14)}\n"
    (folder / "long.md").write_text("\n".join(sections))
    assert library.index(until="semantic").computed["semantic"] == 1
    assert catalog._db.value("SELECT max(id) FROM results") == newest + 1
    assert library.search("walrus").hits[0].line == 9


@pytest.mark.parametrize("name", ["city.pdf", pytest.param("city.md", marks=pytest.mark.long)])
def test_context_crosses_a_page_break(tmp_path, folder, name):
    later = "It has four million inhabitants. The city is also one of the states of the country."
    closeness = {}
    with open_library(tmp_path / "home") as library:
        library.configure("semantic.model", "english")
        engine = library._route._engine
        for city in ("Berlin", "Lima"):
            path, named = folder / city / name, f"{city} is the capital and the largest city."
            path.parent.mkdir()
            if path.suffix == ".pdf":
                write_pdf(path, [named, later])
            else:  # Find the page break, and put the two sentences either side of it.
                lines = [f"{later} ({n})" for n in range(120)]
                path.write_text("\n\n".join(lines))
                library.index(path.parent, until="keyword")
                at = library.line(Place(path, 2)) // 2
                lines[at - 1] = f"{named} ({at})"
                path.write_text("\n\n".join(lines))
            library.index(path.parent, until="semantic")
            page = engine.viewer.page(Place(path, 2))
            assert city not in page.text and city in library.text(Place(path, 1))
            ((_, _, data),) = engine.catalog.results.of_pages("semantic", [page.id])
            closeness[city] = unpack_passages(data).vectors[0]
        berlin = engine.models.for_queries(TEXT_MODEL).query("Berlin")
    assert np.dot(closeness["Berlin"], berlin) > np.dot(closeness["Lima"], berlin) + 0.05


def test_a_deleted_file_comes_back_without_a_model_run(library, folder, tmp_path, monkeypatch):
    (folder / "a.md").write_text("walrus")
    library.index(folder, until="semantic")
    shutil.move(folder / "a.md", tmp_path)
    library.index(until="semantic")
    assert not library.search("walrus").hits
    tomorrow = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    library.index(until="semantic")
    shutil.copy(tmp_path / "a.md", folder)
    assert library.index(until="semantic").computed == NOTHING_COMPUTED
    assert names(library, "sea mammal", using=["semantic"]) == ["a.md"]


def test_a_change_of_model_states_its_cost_and_never_mixes_vectors(library, folder):
    write_pdf(folder / "a.pdf", ["walrus", "narwhal"])
    library.index(folder, until="semantic")
    assert library.cost("semantic.model", "english").pages == 2
    library.configure("semantic.model", "english")
    assert library.status().coverage["semantic"] == 0
    assert not library.search("walrus", using=["semantic"]).hits
    assert library.index(until="semantic").computed["semantic"] == 2
    assert library.cost("semantic.model", SMALL_MODEL).pages == 0
    library.configure("semantic.model", SMALL_MODEL)
    assert library.index(until="semantic").computed == NOTHING_COMPUTED
    assert found(library, "walrus", using=["semantic"])[0] == ("a.pdf", 1)


def test_a_missing_model_is_named_and_the_rest_carry_on(library, folder, tmp_path):
    (folder / "a.md").write_text("walrus")
    library.configure("visual.model", str(tmp_path / "nowhere"))
    status = library.index(folder)
    assert "nowhere" in status.unavailable["visual"] and status.coverage["semantic"] == 1
    with pytest.raises(ModelUnavailable, match="nowhere"):
        library.index(until="visual")
    assert library.search("walrus").hits[0].matched == ("keyword", "semantic")


def test_the_visual_stage_takes_asked_for_pages_then_surfaced_then_tables_then_pictures(library, folder):
    path = write_pdf(
        folder / "prose.pdf",
        [prose(1, 30), prose(2, 30), "walrus " + prose(3, 30), prose(4, 30), "Rain 12.5 30.1 44.0 " * 9],
    )
    discs = write_discs(folder / "z.pdf", [("red",)])
    library.index(folder, until="keyword")
    library.search("walrus")
    library.look_closer([Place(path, 4)])
    library.index(until="keyword")
    engine = library._route._engine
    order = [waiting.page for waiting in engine.catalog.backlog.next("visual", 9)]
    expected = [
        Place(path, 4),
        Place(path, 3),
        Place(path, 5),
        Place(discs, 1),
        Place(path, 1),
        Place(path, 2),
    ]
    assert order == [engine.viewer.page(place).id for place in expected]


def test_a_note_saved_without_pause_does_not_hold_up_the_backlog(library, folder):
    write_pdf(folder / "book.pdf", [prose(n, 20) for n in range(60)])
    library.add_folder(folder)
    with watching(library, "semantic"):

        def save_and_look():
            (folder / "diary.md").write_text(f"entry {time.time_ns()}")
            stage = library.file_status(folder / "book.pdf").stages.get("semantic")
            return stage and stage.done == 60 and names(library, "entry")

        assert eventually(save_and_look, 90) == ["diary.md"]


def test_pause_and_battery_hold_background_work(library, folder, monkeypatch):
    monkeypatch.setattr("psutil.sensors_battery", lambda: type("Battery", (), {"power_plugged": False}))
    (folder / "a.md").write_text("walrus")
    library.configure("index.paused", True)
    library.add_folder(folder)
    with watching(library, "semantic") as seen:
        eventually(lambda: seen[-1].unread == 1 and seen[-1].paused == "Paused")
        library.configure("index.paused", False)
        eventually(lambda: seen[-1].pages == 1 and "power" in seen[-1].paused)
        time.sleep(0.5)
        assert library.status().coverage["semantic"] == 0
        library.configure("index.on_battery", True)
        eventually(lambda: seen[-1].coverage["semantic"] == 1, 60)
