import os
import stat
import time

from retrieval import Place
from retrieval.encode import hub
from tests.support.documents import write_pdf, write_scan
from tests.support.library import SMALL_MODEL, names, open_library, pinleaf, prose, stored_bytes
from tests.support.page_models import disc_checkpoint

SPY = """
import os, sys
def spy(event, args):
    if event == "socket.getaddrinfo" or (event == "socket.connect" and isinstance(args[1], tuple)):
        open(os.environ["SPY_LOG"], "a").write(f"{event} {args}\\n")
        raise OSError("refused by the test")
sys.addaudithook(spy)
open(os.environ["SPY_LOG"] + ".armed", "a").write("x")
"""


def vectors_of(library, path):
    engine = library._route._engine
    ((_, _, data),) = engine.catalog.results.of_pages("semantic", [engine.viewer.page(Place(path, 1)).id])
    return data[-200:]


def test_removing_a_folder_purges_it_from_disk(library, folder, tmp_path):
    (other := tmp_path / "other").mkdir()
    write_pdf(other / "kept.pdf", [prose(n) + " narwhal" for n in range(20)])
    (folder / "zygomorphic.md").write_text("quixotry " * 9)
    library.index(folder, other, until="semantic")
    traces = [b"quixotr", b"zygomorphic", vectors_of(library, folder / "zygomorphic.md")]
    assert all(trace in stored_bytes(library.home) for trace in traces)
    library.remove_folder(folder)
    assert not any(trace in stored_bytes(library.home) for trace in traces)
    assert not (library.home / "chroma").exists()
    assert {*names(library, "narwhal", using=["semantic"])} == {"kept.pdf"}


def test_forgetting_discards_chroma_only_if_it_held_something_forgotten(library, folder):
    for name in ("a.md", "b.md"):
        (folder / name).write_text(prose(name))
    library.index(folder, until="semantic")
    library.forget()
    assert (library.home / "chroma").exists()
    (folder / "a.md").unlink()
    library.index(until="keyword")
    library.forget()
    assert not (library.home / "chroma").exists()


def test_a_deleted_file_is_purged_after_fourteen_days(library, folder, monkeypatch):
    (folder / "a.md").write_text("quixotry")
    library.index(folder, until="semantic")
    traces = [b"quixotr", vectors_of(library, folder / "a.md")]
    (folder / "a.md").unlink()
    now = time.time()
    for days, kept in ((0, True), (13, True), (15, False)):
        monkeypatch.setattr(time, "time", lambda days=days: now + days * 86400)
        library.index(until="semantic")
        assert [trace in stored_bytes(library.home) for trace in traces] == [kept, kept]
    assert not (library.home / "chroma").exists()


def test_only_the_user_can_open_the_index_or_its_socket(tmp_path):
    (home := tmp_path / "home").mkdir(0o755)
    with open_library(home):
        modes = [stat.S_IMODE(path.stat().st_mode) for path in (home, *home.glob("owner.*"))]
    assert len(modes) >= 3 and not any(mode & 0o077 for mode in modes)


def test_with_models_cached_nothing_connects_and_the_folder_is_untouched(tmp_path, folder):
    write_scan(folder / "scan.pdf", ["The walrus ledger"])
    (folder / "a.md").write_text("narwhal ![](http://127.0.0.1:9/remote.png)")
    home = tmp_path / "home"
    with open_library(home) as library:
        library.configure("visual.model", disc_checkpoint())
    list(hub.download(SMALL_MODEL))

    def snapshot():
        return {
            path: (path.stat().st_mtime_ns, path.stat().st_ctime_ns) for path in (folder, *folder.rglob("*"))
        }

    before, log = snapshot(), tmp_path / "connections"
    (tmp_path / "sitecustomize.py").write_text(SPY)
    options = {"cwd": folder, "env": {"PYTHONPATH": str(tmp_path), "SPY_LOG": str(log)}}
    pinleaf(home, "index", folder, "--until", "visual", **options)
    pinleaf(home, "show", "a.md", "--page", 1, "--query", "red", "--out", tmp_path / "a.png", **options)
    assert os.path.getsize(f"{log}.armed") > 5  # The child processes were watched too.
    assert not log.exists()
    assert snapshot() == before


def test_a_note_replaced_many_times_does_not_grow_the_index(tmp_path, folder):
    def size(home):
        return sum(path.stat().st_size for path in home.rglob("*") if path.is_file())

    with open_library(tmp_path / "worn") as worn:
        for version in range(int(os.environ.get("REPLACEMENTS", 150))):
            (folder / "a.md").write_text(f"version{version} {prose(version, 12)}")
            worn.index(folder, until="semantic")
    with open_library(tmp_path / "fresh") as fresh:
        fresh.index(folder, until="semantic")
    assert size(worn.home) <= 2 * size(fresh.home)
