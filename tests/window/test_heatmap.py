import io

import numpy as np
import pymupdf
from PySide6.QtGui import QImage

from desktop.pictures import to_pixels
from tests.support.page_models import RADIUS, disc_checkpoint, disc_page


def write_discs(path, pages):
    with pymupdf.open() as document:
        for colour, centre, size, rotation in pages:
            disc_page(colour, centre, size).save(picture := io.BytesIO(), "PNG")
            page = document.new_page(width=size[0], height=size[1])
            page.insert_image(page.rect, stream=picture.getvalue())
            page.set_rotation(rotation)
        document.save(path)


def on_screen(user):
    image = user.canvas.viewport().grab(user.canvas.page.toRect()).toImage()
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def centre_of(weights):
    down, across = np.indices(weights.shape)
    total = weights.sum()
    return np.array([(across * weights).sum(), (down * weights).sum()]) / total


def test_text_free_pages_are_found_and_the_heat_lies_on_the_object(launch, folder):
    # Every page is several of the checkpoint's tiles, in a different arrangement for each shape.
    write_discs(
        folder / "discs.pdf",
        [
            ("red", (0.25, 0.2), (612, 792), 0),
            ("green", (0.75, 0.2), (612, 792), 90),
            ("blue", (0.85, 0.7), (960, 540), 0),
        ],
    )
    user = launch(folder, visual_model=str(disc_checkpoint()))
    user.until_indexed("visual", 3)
    user.canvas.toggle_fit()
    for colour, page, shown_at in (
        ("red", 1, (0.25, 0.2)),
        ("green", 2, (0.8, 0.75)),
        ("blue", 3, (0.85, 0.7)),
    ):
        assert user.search(colour)[0] == ("discs.pdf", page)
        assert user.heatmap().source == "visual"
        assert "Appearance" in user.page.heat.source.text()
        user.until(lambda: user.canvas.sharp and user.page.loader.profile and user.idle("profile"))
        assert user.page.document.strip.strengths.argmax() + 1 == page
        user.page.heat.slider.setValue(0)
        bare = on_screen(user)
        user.page.heat.slider.setValue(100)
        heat = np.ptp(on_screen(user) - bare, axis=2)  # The change of colour, and not the grey shade.
        size = np.array(bare.shape[1::-1])
        assert np.linalg.norm(centre_of(bare.min(axis=2) < 64) - size * shown_at) < 4
        assert np.linalg.norm(centre_of(heat > heat.max() / 2) - size * shown_at) < RADIUS * size.min()

    user.search("red")
    user.heatmap()
    user.press("Ctrl+Shift+R")
    user.drag((0.1, 0.1), (0.4, 0.3))
    user.settled(lambda request: request.like)
    assert np.allclose(user.live.request.region, (0.1, 0.1, 0.4, 0.3), atol=0.01)
    assert "region of discs.pdf" in user.results.summary.text()

    user.search("red")
    user.results.grid.toggle()
    heated = user.results.hits._painter._thumbnails._heat._images
    user.until(lambda: heated)
    image = to_pixels(next(iter(heated.values()))).astype(int)
    assert np.allclose(centre_of(np.ptp(image, axis=2) > 40) / image.shape[1::-1], (0.25, 0.2), atol=0.1)
