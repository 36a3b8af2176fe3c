import ast
import subprocess
import sys
from pathlib import Path

import pytest

from retrieval import Place, stages
from retrieval.stages.stage import Ranking
from retrieval.store.shards import Shard
from tests.support.library import found, open_library, write_discs
from tests.support.toy_stage import Colour

ROOT = Path(__file__).parents[1]


def test_a_stage_in_one_file_goes_through_everything(tmp_path, folder, monkeypatch):
    path = write_discs(
        folder / "discs.pdf", [(colour, (0.25, 0.7)) for colour in ("red", "green", "blue", "yellow")]
    )
    with open_library(tmp_path / "home") as library:  # It is added to a library that exists already.
        library.index(folder, until="keyword")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))  # For the child processes.
    monkeypatch.setattr(stages, "STAGES", [stages.STAGES[0], Colour(), *stages.STAGES[1:]])
    monkeypatch.setattr("retrieval.search.search.CANDIDATES", 2)  # So few that Chroma has to propose them.
    with open_library(tmp_path / "home") as library:
        assert library.status().coverage["colour"] == 0
        status = library.index(until="colour")
        assert status.computed["colour"] == status.folders[0].stages["colour"].done == 4
        assert library._route._engine.catalog.mirror._child.remote().holds(Shard("colour"), 4, [])
        assert found(library, "blue", using=["colour"], limit=1) == [("discs.pdf", 3)]
        assert [(hit.page, hit.matched) for hit in library.search("yellow", limit=1).hits] == [
            (4, ("colour",))
        ]
        heatmap = library.heatmap(Place(path, 1), "red")
        assert heatmap.source == "colour" and heatmap.peak == pytest.approx((0.25, 0.7), abs=0.1)
        assert library.export_results(tmp_path / "results.zip") == 4
    with open_library(tmp_path / "other") as library:
        assert library.import_results(tmp_path / "results.zip") == 4
        status = library.index(folder, until="colour")
        assert (status.computed["colour"], status.coverage["colour"]) == (0, 4)
        assert found(library, "green", using=["colour"])[0] == ("discs.pdf", 2)


def test_a_stage_that_leaves_out_a_field_is_told_so_at_once():
    class Bare(Ranking):
        name, label, purpose, activity, seconds = "bare", "Bare", "Nothing", "Idling", 0
        ranker = Colour.ranker

    with pytest.raises(TypeError, match="Bare must set reason, heat_label, weight"):
        Bare()


def test_no_code_outside_the_stages_spells_the_name_of_one():
    names = {stage.name for stage in stages.STAGES}
    spelt = [
        f"{path.relative_to(ROOT)}:{node.lineno}"
        for package in ("retrieval", "desktop")
        for path in (ROOT / package).rglob("*.py")
        if path.parent.name not in ("stages", "migrations")
        and path.name != "kernels.py"  # Some models call their vision tower "visual".
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node.value in names
    ]
    assert not spelt


def test_the_list_of_stages_loads_nothing_heavy():
    program = "import sys, retrieval.stages; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "retrieval.stages.visual" in loaded
    assert not {"torch", "chromadb", "pymupdf", "onnxruntime", "cv2"} & {*loaded}


def test_a_wrong_call_across_processes_fails_mypy(tmp_path):
    (program := tmp_path / "calls.py").write_text(
        "from retrieval.process.child import Child, Recipe\n"
        "class Adder:\n"
        "    def __init__(self, step: int) -> None: ...\n"
        "    def add(self, number: int) -> int: return number\n"
        "right: int = Child(Recipe(Adder, 1)).remote().add(2)\n"
        "Child(Recipe(Adder, 1)).remote().subtract(2)\n"
        "Child(Recipe(Adder, 1)).remote().add('two')\n"
        "Child(Recipe(Adder, 'one'))\n"
    )
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--config-file=",
        f"--cache-dir={tmp_path}",
        "--follow-imports=skip",
    ]
    files = [program, ROOT / "retrieval" / "process" / "child.py"]
    said = subprocess.run([*command, *files], capture_output=True, text=True).stdout
    assert [number for number in range(1, 9) if f"calls.py:{number}: error" in said] == [6, 7, 8]
