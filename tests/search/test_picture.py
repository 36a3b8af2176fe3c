"""Searching with a screenshot or a photo, with the real OCR and SigLIP models."""

import os
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageDraw, ImageFont

from retrieval import Place
from retrieval.errors import Refused
from retrieval.library.searching import MAX_PICTURE_BYTES
from retrieval.search import wording
from tests.support.documents import write_pdf
from tests.support.library import open_library, pinleaf, pinleaf_json, prose
from tests.support.snapshots import WHOLE, clipping, dark_screenshot, encoded, overlap, photo


def dice():
    return np.random.default_rng(0)


@pytest.fixture(scope="module")
def worded(tmp_path_factory):
    """Only the first stage has run. All pages draw on the same forty words, so only their order tells them apart."""
    folder = tmp_path_factory.mktemp("worded").resolve()
    write_pdf(folder / "report.pdf", [prose(seed, 45) for seed in range(6)])
    (folder / "note.md").write_text("\n\n".join(prose(seed, 2) for seed in range(10, 16)))
    with open_library(tmp_path_factory.mktemp("home")) as library:
        library.index(folder, until="keyword")
        yield library, folder


def sure(results):
    return [hit.place for hit in results.hits if not hit.weak]


@pytest.mark.parametrize("snapshot", [photo, clipping, dark_screenshot])
def test_a_picture_leads_to_its_page_and_place(worded, snapshot):
    library, folder = worded
    data, region = snapshot(library.image(place := Place(folder / "report.pdf", 4)), dice())
    results = library.search_picture(data)
    assert sure(results) == [place] == [results.hits[0].place] and not results.notices
    assert overlap(results.hits[0].region, region) > 0.9
    assert results.hits[1].region is None


def test_a_large_photo_on_its_side_and_ink_on_nothing(worded):
    library, folder = worded
    page = library.image(place := Place(folder / "report.pdf", 2), 4000, (0, 0, 1, 0.3))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 2  # Mirrored, which nothing but heeding the tag can undo.
    ink = np.zeros((*page[::3, ::3].shape[:2], 4), np.uint8)
    ink[..., 3] = 255 - page[::3, ::3, 0]
    for data in (encoded(np.fliplr(np.rot90(page)), "JPEG", exif=exif), encoded(ink)):
        hit = library.search_picture(data).hits[0]
        assert hit.place == place and overlap(hit.region, (0, 0, 1, 0.3)) > 0.9


def test_a_note_is_found_as_another_program_shows_it(worded):
    library, folder = worded
    editor = Image.new("RGB", (700, 200), "navy")
    ImageDraw.Draw(editor).text(
        (20, 20), prose(13, 2).replace(". ", ".\n\n"), "white", ImageFont.load_default(20)
    )
    results = library.search_picture(encoded(np.array(editor)))
    assert sure(results) == [Place(folder / "note.md", 1)]
    left, top, right, bottom = results.hits[0].region
    assert bottom - top < 0.1 < right - left


def test_a_page_that_is_not_indexed_gives_no_sure_hit(worded, library, folder):
    write_pdf(folder / "other.pdf", [prose(99, 45)])
    library.index(folder, until="keyword")
    stranger = library.image(Place(folder / "other.pdf", 1), 900, (0, 0, 1, 0.25))
    for pixels, has_hits in ((stranger, True), (np.zeros((1, 1, 3), np.uint8), False)):
        results = worded[0].search_picture(encoded(pixels))
        assert bool(results.hits) == has_hits and not sure(results)
        assert results.notices == ("No indexed page was recognised in this picture.",)


def test_what_is_no_picture_is_refused(worded, tmp_path):
    library, folder = worded
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(MAX_PICTURE_BYTES + 1)
    Image.new("1", (17_000, 17_000)).save(tmp_path / "wide.png")
    for picture, cause in [
        (b"", "not a JPEG"),
        (folder / "report.pdf", "not a JPEG"),
        (encoded(dice().integers(0, 255, (99, 99, 3), np.uint8))[:900], "damaged"),
        (tmp_path / "huge.png", "100 MB"),
        (tmp_path / "wide.png", "289 megapixels"),
        (tmp_path / "missing.png", "Cannot read"),
        (os.devnull, "not a file"),
    ]:
        with pytest.raises(Refused, match=cause):
            library.search_picture(picture)


def test_the_command_takes_a_picture_in_place_of_a_query(worded, tmp_path):
    library, folder = worded
    region = (0.1, 0.1, 0.6, 0.3)
    (path := tmp_path / "part.png").write_bytes(
        encoded(library.image(Place(folder / "report.pdf", 5), 700, region))
    )
    (results,) = pinleaf_json(library.home, "search", "--picture", path, "--limit", 1)
    (hit,) = results["hits"]
    assert hit["page"] == 5 and hit["region"] == pytest.approx(region, abs=0.02)
    pinleaf(library.home, "search", "river", "--picture", path, code=2)


def slide(seed, shapes):
    """A frame that all slides share, around seeded shapes."""
    image, chance = Image.new("RGB", (960, 720), "white"), np.random.default_rng(seed)
    pen = ImageDraw.Draw(image)
    pen.rectangle((10, 10, 950, 710), outline="navy", width=20)
    for _ in range(shapes):
        corners = chance.uniform((120, 120), (840, 600)) + chance.uniform(-70, 70, (3, 2))
        pen.polygon(corners.flatten().tolist(), tuple(chance.integers(0, 220, 3).tolist()))
    return image


def test_slides_without_text_are_found_by_their_look(library, folder):
    first, *rest = (
        slide(0, 40),
        slide(0, 55),
        slide(1, 40),
        slide(2, 40),
        Image.new("RGB", (960, 720), "green"),
    )
    first.save(deck := folder / "deck.pdf", save_all=True, append_images=rest)
    library.index(folder, until="keyword")
    assert "no text there" in library.similar(Place(deck, 1), (0.2, 0.2, 0.8, 0.8)).notices[0]
    library.configure("semantic.model", "")
    library.configure("glance.model", "base")
    library.index(until="glance")
    for number, snapshot in ((1, photo), (2, clipping)):  # The second slide only adds to the first.
        data, region = snapshot(library.image(Place(deck, number)), dice())
        results = library.search_picture(data)
        assert sure(results) == [Place(deck, number)] and overlap(results.hits[0].region, region) > 0.9
    for region in (None, (0.2, 0.2, 0.8, 0.8)):
        alike = library.similar(Place(deck, 1), region).hits
        assert alike[0].matched == ("glance",) and {2, 3, 4} <= {hit.page for hit in alike} <= {1, 2, 3, 4}


def test_an_offline_file_is_found_by_its_text(library, folder):
    write_pdf(folder / "away.pdf", [prose(1), prose(2)])
    library.index(folder, until="keyword")
    data = encoded(library.image(Place(folder / "away.pdf", 2), 1000, WHOLE))
    shutil.move(folder, folder.with_name("unplugged"))
    hit = library.search_picture(data).hits[0]
    assert (hit.page, hit.offline, hit.weak, hit.region) == (2, True, False, None)


@given(st.text(), st.lists(st.text(), max_size=3))
def test_no_page_holds_more_of_a_text_than_the_text_itself(read, pages):
    own, *others = wording.shares(read, [read, *pages])
    assert own == pytest.approx(1 if len(wording.letters(read)) >= 6 else 0)
    assert all(0 <= share <= own + 1e-9 for share in others)
