"""Which device each process gets, and what the user is told when a model or a GPU fails."""

import errno
import os
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from retrieval import stages
from retrieval.encode import hub, models
from retrieval.errors import ModelUnavailable
from retrieval.stages.semantic import TEXT_MODEL
from tests.support import toy_stage
from tests.support.gpu import NO_KERNEL, OnUnsupportedCard
from tests.support.library import SMALL_MODEL, eventually, open_library, write_discs
from tests.support.model_hub import real_model

ROOT = Path(__file__).parents[2]


def test_leaving_the_gpu_is_in_the_status_until_it_no_longer_holds(tmp_path, folder, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # For the child processes.
    stage = toy_stage.Colour()
    stage.role = replace(toy_stage.PALETTE, for_indexing=OnUnsupportedCard)
    monkeypatch.setattr(toy_stage, "PALETTE", stage.role)
    monkeypatch.setattr(stages, "STAGES", [stages.STAGES[0], stage, *stages.STAGES[1:]])
    write_discs(folder / "red.pdf", [("red",)])
    with open_library(tmp_path / "home") as library:
        assert library.index(folder, until="colour").coverage["colour"] == 1
    with open_library(tmp_path / "home") as library:
        (notice,) = library.status().notices
        assert NO_KERNEL in notice and "runs on the CPU" in notice
        library.configure("device", "cpu")
        assert not library.status().notices

    stage.role = replace(stage.role, for_indexing=toy_stage.Palette)  # As after a change of card.
    monkeypatch.setattr(toy_stage, "PALETTE", stage.role)
    write_discs(folder / "blue.pdf", [("blue",)])
    with open_library(tmp_path / "home") as library:
        library.configure("device", "auto")
        assert library.status().notices == (notice,)
        assert not library.index(until="colour").notices


def test_queries_need_neither_the_gpu_nor_torch(library, folder, unforked):
    (folder / "note.md").write_text("The boiler leaks.")
    library.index(folder, until="semantic")
    library.configure("device", "mps" if sys.platform == "linux" else "cuda")  # Asking for it would fail.
    running = library._route._engine.models
    assert running.for_queries(TEXT_MODEL).query("a leak").any()
    if sys.platform == "linux":
        process = psutil.Process(running._children[TEXT_MODEL, "queries"]._process.pid)
        assert not [mapped for mapped in process.memory_maps() if "libtorch" in mapped.path]


@pytest.mark.parametrize("error", [OSError(errno.EMFILE, os.strerror(errno.EMFILE)), KeyError("odd")])
def test_any_failure_to_prepare_a_model_ends_indexing_with_its_cause(library, folder, monkeypatch, error):
    def fail(child):
        raise error

    monkeypatch.setattr(models, "_prepare_in", fail)
    (folder / "note.md").write_text("The boiler leaks.")
    with pytest.raises(ModelUnavailable) as failure:
        library.index(folder, until="semantic")
    assert str(failure.value) == f"{SMALL_MODEL} could not be prepared: {error}"


def test_a_model_that_was_replaced_after_it_failed_is_taken_up_without_a_restart(library, tmp_path):
    whole = real_model(SMALL_MODEL)
    copy = shutil.copytree(whole.folder, tmp_path / "model")
    (copy / "model.safetensors").write_text("cut")
    library.configure("semantic.model", str(copy))
    running = library._route._engine.models
    running.ready(TEXT_MODEL)
    assert "cannot be loaded" in eventually(lambda: running.failure(TEXT_MODEL), 120)

    shutil.copyfile(whole.folder / "model.safetensors", copy / "model.safetensors")
    running.try_again()
    eventually(lambda: running.ready(TEXT_MODEL), 120)
    assert running.located(TEXT_MODEL) == hub.locate(str(copy))


def test_a_model_that_is_absent_says_how_to_get_it(library):
    library.configure("semantic.model", "maker/absent")
    with pytest.raises(ModelUnavailable, match="`pinleaf models download`"):
        library._route._engine.models.located(TEXT_MODEL)
