"""Ranking, heatmaps, the self-check and the speed-ups."""

import io
import subprocess
import sys
import threading

import numpy as np
import pymupdf
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageFont

from benchmarks import stand_in
from retrieval.encode import hub, runtime
from retrieval.encode.page import kernels, margins, print_size, queries, runner, selfcheck, tuning
from retrieval.encode.page.checkpoint import Checkpoint
from retrieval.encode.page.encoder import PageEncoder
from retrieval.errors import ModelUnavailable
from retrieval.stages.visual import PRESETS
from tests.support.gpu import NO_KERNEL, plug_in_unsupported_card
from tests.support.page_models import COLOURS, RADIUS, disc_checkpoint, disc_page, tiny_model

PROMISED_COSINE = 0.98
WIDE = {"hidden_size": 256, "intermediate_size": 512}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("retrieval.settings.cache_folder", lambda: tmp_path / "cache")


@pytest.fixture(scope="module")
def discs():
    return PageEncoder(hub.locate(str(disc_checkpoint())), "cpu", 1)


def saved(folder, family, **layer):
    for part in tiny_model(family, **layer):
        part.save_pretrained(folder / "model")
    return hub.locate(str(folder / "model"))


def downloaded(name):
    try:
        list(hub.download(name))
    except ModelUnavailable as error:
        pytest.skip(f"Not run with published weights: {error}")
    return hub.locate(name)


def rendered(image):
    image.save(png := io.BytesIO(), "PNG")
    with pymupdf.open() as document:
        page = document.new_page(width=image.width, height=image.height)
        page.insert_image(page.rect, stream=png.getvalue())
        zoom = 2048 / max(image.size)
        return np.asarray(page.get_pixmap(matrix=pymupdf.Matrix(zoom, zoom)).pil_image())


def cosine(first, second):
    return (first * second).sum(axis=1).mean()


@pytest.mark.parametrize("size", [(612, 792), (842, 595), (960, 540)])
@pytest.mark.parametrize("framed", [False, True])
def test_trained_model_ranks_the_disc_first_and_peaks_on_it(discs, size, framed):
    centres = np.random.default_rng(size).uniform(0.12, 0.88, (len(COLOURS), 2))
    images = [disc_page(colour, centre, size) for colour, centre in zip(COLOURS, centres, strict=True)]
    for image in images if framed else ():
        ImageDraw.Draw(image).rectangle((9, 9, size[0] - 9, size[1] - 9), outline="black")
    pages = discs.pages(list(map(rendered, images)))

    for colour, centre, page in zip(COLOURS, centres, pages, strict=True):
        query = discs.query(colour).vectors
        assert max(pages, key=lambda other: (query @ other.vectors.T).max(axis=1).sum()) is page
        row, column = divmod((page.vectors[: page.rows * page.columns] @ query[0]).argmax(), page.columns)
        corner, far = np.reshape(page.area, (2, 2))
        peak = corner + (far - corner) * ((column + 0.5) / page.columns, (row + 0.5) / page.rows)
        assert np.hypot(*(peak - centre) * size) < RADIUS * min(size)
        assert (page.area == margins.WHOLE) == framed


def test_self_check_passes_a_trained_model_and_fails_a_random_one(discs, tmp_path):
    assert discs.check() == ""
    assert "wrong page first" in PageEncoder(saved(tmp_path, "modernvbert"), "cpu", 1).check()


@pytest.mark.parametrize(("unrelated", "passes"), [(0.75, True), (0.92, False)])
def test_self_check_wants_a_clear_lead(unrelated, passes):
    queries = np.eye(len(selfcheck.TOPICS))[:, None]
    assert (selfcheck.verdict(np.maximum(queries, unrelated), queries) == "") == passes


def test_self_check_pages_take_two_tiles():
    assert {margins.trim(selfcheck.draw(topic), 512, 2048)[1].size for topic in selfcheck.TOPICS} == {
        (1024, 512)
    }


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.tuples(*[st.integers(2, 300)] * 2), st.sampled_from([1, 0.75, 0.5]), st.data())
def test_trimming_keeps_all_ink_and_its_size(size, scale, data):
    page = Image.new("RGB", size, "white")
    dots = data.draw(st.lists(st.tuples(*(st.integers(1, side - 1) for side in size)), max_size=3))
    for dot in dots:
        page.putpixel(dot, (255, 255, 240))

    area, image = margins.trim(page, 64, 256, scale)

    assert all(0 <= edge <= 1 for edge in area)
    for axis, side in enumerate(size):
        start, end = area[axis] * side, area[axis + 2] * side
        assert all(start - 1e-6 <= dot[axis] <= end - 1 + 1e-6 for dot in dots)
        untrimmed = -(-(side * 256 // max(size)) // 64) * 64
        assert image is page or image.size[axis] / (end - start) >= 0.9499 * scale * untrimmed / side


def test_letter_page_with_inch_margins_saves_a_column():
    page = Image.new("RGB", (1583, 2048), "white")
    ImageDraw.Draw(page).rectangle((186, 186, 1397, 1862), "black")
    assert margins.trim(page, 512, 2048)[1].size == (3 * 512, 4 * 512)


@pytest.mark.parametrize(("paper", "ink"), [("white", "black"), ("navy", "white")])
@pytest.mark.parametrize(
    ("sizes", "tiles"), [((120, 60), (2, 2)), ((120, 36), (3, 3)), ((120, 60, 22), (4, 3)), ((), (4, 3))]
)
def test_the_smallest_print_sets_the_number_of_tiles(paper, ink, sizes, tiles):
    page = Image.new("RGB", (2048, 1536), paper)
    pen = ImageDraw.Draw(page)
    pen.rectangle((9, 9, 2038, 1526), outline=ink, width=3)
    for row, size in enumerate(sizes):
        pen.text((100, 200 + 300 * row), "Revenue rose in every region.", ink, ImageFont.load_default(size))
    image = margins.trim(page, 512, 2048, print_size.least_scale(page, 2048))[1]
    assert image.size == (512 * tiles[0], 512 * tiles[1])


def test_tile_cache_is_exact_and_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "_CACHED_TILES", 20)
    checkpoint = Checkpoint(saved(tmp_path, "modernvbert"))
    running, seen = runner.PageNetwork(checkpoint, "cpu"), []
    running.network.model.vision_model.register_forward_hook(lambda *_: seen.append(1))
    first, second = (
        checkpoint.sheet(Image.effect_noise((256, 256), 64).convert("RGB")).inputs for _ in range(2)
    )

    np.testing.assert_array_equal(running.encode([first]), running.encode([first]))
    assert len(seen) == 17
    running.encode([second])
    assert len(running.tiles) == 20


@pytest.mark.parametrize("family", ["modernvbert", "paligemma", "qwen2_vl", "qwen3_5"])
def test_batch_gives_what_single_pages_give(family, tmp_path):
    checkpoint = Checkpoint(saved(tmp_path, family))
    sizes = [(200, 256), (256, 100), (200, 256)]
    items = [checkpoint.sheet(Image.effect_noise(size, 64).convert("RGB")).inputs for size in sizes]
    together = runner.PageNetwork(checkpoint, "cpu").encode(items)
    for item, vectors in zip(items, together, strict=True):
        np.testing.assert_allclose(
            runner.PageNetwork(checkpoint, "cpu").encode([item])[0], vectors, atol=1e-4
        )


@pytest.mark.parametrize("family", ["modernvbert", "idefics3"])
@pytest.mark.parametrize("precision", ["bf16", "int8 vision, bf16 text", "int8", "int8 vision"])
def test_lower_precision_agrees_and_can_be_undone(family, precision, tmp_path):
    checkpoint = Checkpoint(saved(tmp_path, family, **WIDE))
    running, page = (
        runner.PageNetwork(checkpoint, "cpu"),
        checkpoint.sheet(selfcheck.draw(selfcheck.TOPICS[1])).inputs,
    )
    if precision not in kernels.offered(running.network):
        pytest.skip(f"This CPU has no {precision} instructions")

    def encode():
        running.tiles.clear()
        return running.encode([page])[0]

    exact = encode()
    undo = kernels.install(running.network, precision, tiled=True, fingerprint=family)
    assert not np.array_equal(encode(), exact)
    assert cosine(encode(), exact) > PROMISED_COSINE
    undo()
    np.testing.assert_array_equal(encode(), exact)


def test_conversion_that_disagrees_is_not_used_or_tried_again(tmp_path, monkeypatch):
    model, page = saved(tmp_path, "modernvbert", **WIDE), np.asarray(disc_page("red"))
    monkeypatch.setattr(kernels, "offered", lambda _: ["bf16"])
    product = kernels.Bf16Linear.product
    monkeypatch.setattr(kernels.Bf16Linear, "product", lambda *args: torch.ones_like(product(*args)))
    encoder, checkpoint = PageEncoder(model, "cpu", 1), Checkpoint(model)
    sheet = checkpoint.sheet(Image.fromarray(page))

    assert encoder.prepare() == "cpu, torch fp32"
    exact = sheet.patches_first(runner.PageNetwork(checkpoint, "cpu").encode([sheet.inputs])[0])
    np.testing.assert_array_equal(encoder.pages([page])[0].vectors, exact)
    monkeypatch.delattr(tuning, "_try")
    assert PageEncoder(model, "cpu", 1).prepare() == "cpu, torch fp32"


def test_a_tower_that_cannot_be_saved_stays_in_fp32(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setattr(runtime, "conversions", lambda: tmp_path / "file" / "converted")
    monkeypatch.setattr(kernels, "offered", lambda _: ["int8"])
    monkeypatch.setattr(tuning, "_try", lambda *_: "int8")
    assert PageEncoder(saved(tmp_path, "modernvbert", **WIDE), "cpu", 1).prepare() == "cpu, torch fp32"


@pytest.mark.parametrize(
    ("family", "least", "converted"),
    [("modernvbert", 0.99, True), ("modernvbert", 2, False), ("idefics3", 0.99, False)],
)
def test_queries_are_converted_only_where_they_agree(family, least, converted, tmp_path, monkeypatch):
    monkeypatch.setattr("retrieval.settings.cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(queries, "_LEAST_COSINE", least)
    model = saved(tmp_path / "model", family)
    assert queries.QueryEncoder(model, "cpu", 1).prepare() == converted
    encoder, original = queries.QueryEncoder(model, "cpu", 1), PageEncoder(model, "cpu", 1)
    for text in ("Where is the red disc?", "<image> x\udcff  北京", ""):
        found, expected = encoder.query(text), original.query(text)
        assert found.words == expected.words and (found.vectors * expected.vectors).sum(axis=1).min() > 0.99
    assert ("_original" in vars(encoder)) != converted


def test_converted_queries_need_neither_a_gpu_nor_torch(tmp_path, monkeypatch):
    monkeypatch.delattr("retrieval.encode.devices._gpu")
    model = saved(tmp_path, "modernvbert")
    assert queries.QueryEncoder(model, "auto", 1).prepare()
    script = f"""
import pathlib, sys
from retrieval.encode import hub, runtime
from retrieval.encode.page.queries import QueryEncoder
runtime.conversions = lambda: pathlib.Path({str(runtime.conversions())!r})
encoder = QueryEncoder(hub.locate({str(model.folder)!r}), "cuda", 1)
assert encoder.prepare() and encoder.query("red").vectors.any()
assert "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unsupported_card_leaves_the_page_model_on_the_cpu(tmp_path, monkeypatch, caplog):
    model, page = saved(tmp_path, "modernvbert"), np.asarray(disc_page("red"))
    plug_in_unsupported_card(monkeypatch)
    encoder = PageEncoder(model, "auto", 1)
    assert encoder.prepare() == "cpu, torch fp32"
    assert NO_KERNEL in caplog.text
    (found,), (expected,) = encoder.pages([page]), PageEncoder(model, "cpu", 1).pages([page])
    np.testing.assert_array_equal(found.vectors, expected.vectors)


def test_pages_are_prepared_side_by_side_and_while_others_are_encoded(tmp_path, monkeypatch):
    encoder = PageEncoder(saved(tmp_path, "modernvbert"), "cpu", 2)
    images = [np.asarray(disc_page(colour, size=(200 + 9 * n, 256))) for n, colour in enumerate(COLOURS[:3])]
    expected = [encoder.pages([image])[0] for image in images]
    sheet, encode = Checkpoint.sheet, runner.PageNetwork.encode
    together, encoding = threading.Barrier(2, timeout=30), threading.Event()

    def waiting_sheet(checkpoint, image):
        if image.width == images[-1].shape[1]:
            assert encoding.wait(30)
        else:
            together.wait()
        return sheet(checkpoint, image)

    monkeypatch.setattr(Checkpoint, "sheet", waiting_sheet)
    monkeypatch.setattr(runner.PageNetwork, "encode", lambda *args: encoding.set() or encode(*args))
    for found, alone in zip(encoder.pages(images), expected, strict=True):
        np.testing.assert_array_equal(found.vectors, alone.vectors)


@pytest.mark.long
def test_full_size_stand_in_agrees_with_colpali_engine(tmp_path, monkeypatch):
    from colpali_engine.models import ColIdefics3

    downloaded(stand_in.BACKBONE)
    # The trial takes a minute at this size. The roughest precision must agree without it.
    monkeypatch.setattr(tuning, "_try", lambda *_: "int8")
    model = hub.locate(str(stand_in.build(tmp_path / "stand-in")))
    image = selfcheck.draw(selfcheck.TOPICS[1])

    (page,) = PageEncoder(model, "cpu", 0).pages([np.asarray(image)])

    sheet = Checkpoint(model).sheet(image)
    with torch.inference_mode():
        exact = ColIdefics3.from_pretrained(model.folder)(**sheet.inputs)[0].numpy()
    assert (page.rows, page.columns, page.vectors.shape[1]) == (8, 16, 128)
    assert cosine(page.vectors, sheet.patches_first(exact)) > PROMISED_COSINE


def test_published_default_passes_the_self_check():
    assert PageEncoder(downloaded(PRESETS["default"]), "auto", 0).check() == ""
