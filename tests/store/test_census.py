from tests.support.documents import write_pdf
from tests.support.library import found, prose, stored_bytes


def test_common_words_rank_as_if_counted_and_are_purged_with_their_folder(library, folder, monkeypatch):
    write_pdf(folder / "notes.pdf", [f"Zyzzyva. {prose(seed, 2)}" for seed in range(19)])
    library.index(folder, until="keyword")
    query = "zyzzyva harbour copper violin"
    counted = found(library, query)
    monkeypatch.setattr("retrieval.store.census._LARGE_LIBRARY", 10)
    monkeypatch.setattr("retrieval.store.census._COMMON", 3)
    library.index(until="keyword")
    assert b'"zyzzyva": 19' in stored_bytes(library.home)
    assert found(library, query) == counted
    library.remove_folder(folder)
    assert b"zyzzyva" not in stored_bytes(library.home)
