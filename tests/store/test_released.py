"""Each archive in released/ is an index as that release stored it, of a folder that is now offline."""

import zipfile
from pathlib import Path

import pytest

from retrieval import Library
from retrieval.encode import hub
from tests.support.library import NOTHING_COMPUTED, SMALL_MODEL, found


@pytest.mark.parametrize(
    "archive", sorted(Path(__file__).with_name("released").glob("*.zip")), ids=lambda path: path.stem
)
def test_a_released_index_opens_whole(archive, tmp_path):
    list(hub.download(SMALL_MODEL))
    with zipfile.ZipFile(archive) as packed:
        packed.extractall(tmp_path)
    with Library(tmp_path) as library:
        status = library.index(until="semantic")
        assert status.coverage == {"keyword": 3, "ocr": 2, "semantic": 3, "glance": 0, "visual": 3}
        assert (status.computed, status.notices) == (NOTHING_COMPUTED, ())
        assert library.settings().folders_never_send == ("/documents",)
        assert found(library, "walrus") == [("scan.pdf", 1)]
        assert "walrus" in library.search("walrus").hits[0].title.lower()
        assert len(library.overview().added) == library.search("added:2020..").documents == 3
        assert found(library, "tag:home boiler") == [("boiler.md", 1)]
        assert found(library, "arctic animal", using=["semantic"])[0] == ("scan.pdf", 1)
        like_the_scan = library.similar(library.search("walrus").hits[0].place).hits
        assert "visual" in like_the_scan[0].matched
