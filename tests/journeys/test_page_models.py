import shutil

import torch
from colpali_engine.models import ColIdefics3, ColIdefics3Processor

from benchmarks import stand_in
from retrieval import Place
from retrieval.stages import visual
from tests.support.documents import write_pdf
from tests.support.library import NOTHING_COMPUTED, prose, write_discs
from tests.support.model_hub import real_model
from tests.support.page_models import disc_checkpoint, tiny_model


def test_the_doctor_repairs_chroma_and_checks_the_page_model(library, folder):
    write_pdf(folder / "a.pdf", map(prose, range(3)))
    library.configure("visual.model", disc_checkpoint())
    library.configure("device", "cpu")
    library.index(folder, until="semantic")
    shutil.rmtree(library.home / "chroma")
    library._route._engine.catalog.mirror._child.stop()
    findings = {finding.subject: finding for finding in library.doctor()}
    assert all(finding.healthy for finding in findings.values())
    assert "3 results were written" in findings["vectors"].detail
    assert "was not loaded" in findings["visual model"].detail
    tried = library.doctor(thorough=True)[-1]
    assert tried.healthy and tried.detail.endswith("passed its self-check")
    assert library.doctor()[-1].detail.startswith(f"{tried.detail} (on ")


def test_a_preset_that_fails_its_self_check_is_not_used(library, folder, tmp_path, monkeypatch):
    for part in tiny_model("idefics3"):
        part.save_pretrained(tmp_path / "untrained")
    monkeypatch.setitem(visual.PRESETS, "small", str(tmp_path / "untrained"))
    library.configure("visual.model", "small")
    write_discs(folder / "discs.pdf", [("red",)])
    status = library.index(folder)
    assert status.unavailable["visual"].count("failed its self-check") == 1
    assert status.coverage["visual"] == 0


def test_a_model_of_true_shapes_goes_through_the_whole_path(library, folder, tmp_path):
    """It has colSmol's tiles, widths and processor, but one random layer a tower, so its ranking means nothing."""
    source = real_model(stand_in.BACKBONE).folder
    config = ColIdefics3.config_class.from_pretrained(source)
    config.vision_config.num_hidden_layers = config.text_config.num_hidden_layers = 1
    torch.manual_seed(0)
    for part in (ColIdefics3(config), ColIdefics3Processor.from_pretrained(source)):
        part.save_pretrained(tmp_path / "shallow")
    library.configure("visual.model", tmp_path / "shallow")
    write_pdf(folder / "a.pdf", ["The river engine"])
    assert library.index(folder, until="visual").computed == NOTHING_COMPUTED | {"semantic": 1, "visual": 1}
    (hit,) = library.search("river engine", using=["visual"]).hits
    heatmap = library.heatmap(Place(hit.path, 1), "river engine")
    assert (heatmap.source, [*heatmap.by_word]) == (
        "visual",
        ["river", "engine"],
    ) and heatmap.heat.max() > 0.5
