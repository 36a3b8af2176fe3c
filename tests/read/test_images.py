import io

import numpy as np
import pytest
from PIL import ExifTags, Image

from retrieval.errors import Unreadable
from retrieval.read.alignment import Aligner
from tests.support.documents import picture_of
from tests.support.ink import ink_box


def sign():
    return Image.open(io.BytesIO(picture_of("Mooring", (320, 128))))


@pytest.mark.parametrize("suffix", [".heic", ".gif", ".bmp"])
def test_other_kinds_of_picture_are_pages_and_queries(reader, tmp_path, suffix):
    sign().save(path := tmp_path / f"a{suffix}")
    assert [page.needs_ocr for page in reader.pages(path, 1, 9)] == [True]
    for pixels in (reader.render(path, 1, 320), Aligner().decode(path.read_bytes(), 320)):
        assert np.abs(pixels - np.asarray(sign(), int)).mean() < 3


def test_a_heic_file_shows_its_main_picture_upright(reader, tmp_path):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    on_its_side = sign().rotate(90, expand=True)
    blank = Image.new("RGB", (64, 64), "white")
    path = tmp_path / "a.heic"
    blank.save(path, save_all=True, append_images=[on_its_side], primary_index=1, exif=exif.tobytes())
    assert ink_box(reader.render(path, 1, 320)) == pytest.approx(ink_box(np.asarray(sign())), abs=0.03)


def test_half_a_heic_file_is_refused(reader, write, tmp_path):
    sign().save(whole := tmp_path / "a.heic")
    with pytest.raises(Unreadable):
        reader.render(write("b.heic", whole.read_bytes()[:-300]), 1, 100)
