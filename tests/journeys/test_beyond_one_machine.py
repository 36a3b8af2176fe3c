import json
import select
import shutil
import socket
import subprocess
import sys
import zipfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from retrieval import Place
from retrieval.errors import Refused, TooNew
from tests.support.documents import write_lines, write_scan
from tests.support.library import (
    NOTHING_COMPUTED,
    eventually,
    found,
    open_library,
    pinleaf_json,
    prose,
    write_discs,
)
from tests.support.page_models import disc_checkpoint


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    root = tmp_path_factory.mktemp("workstation")
    (folder := root / "papers").mkdir()
    write_scan(folder / "scan.pdf", ["The walrus ledger"])
    write_discs(folder / "discs.pdf", [("red",), ("blue",)])
    (folder / "note.md").write_text(prose(1))
    with open_library(root / "home") as library:
        library.configure("visual.model", disc_checkpoint())
        library.index(folder, until="visual")
        assert library.export_results(root / "results.zip")
    return folder, root / "results.zip"


@pytest.mark.parametrize("indexed_first", [False, True])
def test_results_travel_by_content(exported, library, folder, indexed_first):
    for path in exported[0].iterdir():
        shutil.copy(path, folder / f"laptop {path.name}")
    library.configure("visual.model", disc_checkpoint())
    if indexed_first:
        library.index(folder, until="keyword")
    library.import_results(exported[1])
    status = library.index(folder, until="visual")
    assert (status.computed, status.coverage["visual"]) == (NOTHING_COMPUTED, 4)
    assert found(library, "walrus") == [("laptop scan.pdf", 1)]
    assert found(library, "blue", using=["visual"])[0] == ("laptop discs.pdf", 2)


def test_indexing_seeks_the_model_that_queries_need_though_no_page_waits(exported, library, tmp_path):
    library.configure("visual.model", disc_checkpoint())
    library.import_results(exported[1])
    library.close()
    bare = {"HF_HUB_CACHE": str(tmp_path / "no models"), "HF_HUB_OFFLINE": "1"}
    (status,) = pinleaf_json(library.home, "index", exported[0], env=bare)
    assert status["computed"] == NOTHING_COMPUTED
    assert [*status["unavailable"]] == ["semantic", "glance"]  # The tests choose no model for the second.


def test_a_bad_archive_is_refused_and_nothing_is_stored(exported, library, tmp_path):
    whole, archive = exported[1].read_bytes(), tmp_path / "archive.zip"
    with pytest.raises(Refused, match="visual results come from"):
        library.import_results(exported[1])
    library.configure("visual.model", disc_checkpoint())
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + b"\xaa" * 64 + whole[middle + 64 :], b""):
        archive.write_bytes(damaged)
        with pytest.raises(Refused, match="cut short, damaged"):
            library.import_results(archive)
    with zipfile.ZipFile(archive, "w") as packed:
        packed.writestr("manifest.json", json.dumps({"format": 99}))
    with pytest.raises(TooNew):
        library.import_results(archive)
    with zipfile.ZipFile(exported[1]) as packed:
        assert library.import_results(exported[1]) == sum("/" in name for name in packed.namelist())


@contextmanager
def chroma_server(folder, port):
    def answers():
        with suppress(httpx.TransportError):
            return httpx.get(f"http://127.0.0.1:{port}/api/v2/heartbeat").is_success

    command = [Path(sys.executable).with_name("chroma"), "run", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        [*command, "--path", folder], stdout=subprocess.DEVNULL, cwd=folder.parent
    ) as server:
        try:
            eventually(answers)
            yield
        finally:
            server.terminate()


def records_on(port):
    base = f"http://127.0.0.1:{port}/api/v2/tenants/default_tenant/databases/default_database/collections"
    return sum(httpx.get(f"{base}/{one['id']}/count").json() for one in httpx.get(base).json())


def test_another_programs_chroma_variables_are_ignored(library, folder, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as bystander:
        monkeypatch.setenv("CHROMA_API_IMPL", "chromadb.api.fastapi.FastAPI")
        monkeypatch.setenv("CHROMA_SERVER_HOST", f"http://127.0.0.1:{bystander.getsockname()[1]}")
        monkeypatch.setenv("CHROMA_SERVER_HTTP_PORT", str(bystander.getsockname()[1]))
        (folder / "a.md").write_text("walrus")
        assert not library.index(folder, until="semantic").notices
        assert (library.home / "chroma").exists() and not select.select([bystander], [], [], 0)[0]


def test_a_chroma_server_goes_away_and_comes_back(library, folder, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    write_lines(folder / "many.pdf", [prose(n, 1) for n in range(130)])
    (folder / "a.md").write_text("A walrus has long tusks.")

    def best(query):
        return found(library, query, using=["semantic"])[0][0]

    with chroma_server(tmp_path / "server", port):
        library.configure("chroma.url", f"http://127.0.0.1:{port}")
        library.index(folder, until="semantic")
        assert records_on(port) == 131 and not (library.home / "chroma").exists()
        assert best("arctic animal with big teeth") == "a.md"
    (folder / "b.md").write_text("Espresso needs finely ground beans.")
    assert "does not answer" in library.index(until="semantic").notices[0]
    assert best("making coffee") == "b.md"
    with chroma_server(tmp_path / "server", port):
        eventually(lambda: not library.index(until="semantic").notices)
        assert records_on(port) == 132 and best("brewing coffee") == "b.md"
        library.remove_folder(folder)
        assert records_on(port) == 0


def test_a_chroma_server_elsewhere_gets_nothing_of_withheld_pages(library, folder, tmp_path, monkeypatch):
    monkeypatch.setattr("retrieval.store.mirror.is_local", lambda host: False)
    monkeypatch.setattr("retrieval.stages.semantic.ByPassage.most_unmirrored", 1)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (private := folder / "Private").mkdir()
    write_lines(folder / "many.pdf", [prose(n, 1) for n in range(105)])
    (private / "a.md").write_text("A walrus has long tusks.")
    (private / "b.md").write_text("Espresso needs finely ground beans.")
    with chroma_server(tmp_path / "server", port):
        library.configure("chroma.url", f"http://127.0.0.1:{port}")
        library.index(folder, until="semantic")
        assert records_on(port) == 107
        library.never_send(private)
        assert records_on(port) == 0  # Deleted records would stay in the server's files.
        (private / "c.md").write_text("Tulips flower in spring.")
        library.index(until="semantic")
        assert records_on(port) == 105
        for query, name in (("arctic animal", "a.md"), ("making coffee", "b.md"), ("bulbs in bloom", "c.md")):
            assert found(library, query, using=["semantic"])[0] == (name, 1)
        with monkeypatch.context() as patch:
            patch.setattr("retrieval.store.mirror.Mirror.nearest", lambda *_: pytest.fail("a vector left"))
            assert "semantic" in library.similar(Place(private / "a.md", 1)).hits[0].matched
        library.never_send(private, False)
        library.index(until="semantic")
        assert records_on(port) == 108
