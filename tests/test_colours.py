"""What a heatmap does to a saved picture."""

import numpy as np
import pytest

from retrieval.colours import layers, overlay
from retrieval.records import Heatmap


def drawn(heat, on_words):
    page = np.full((128, 128, 3), 255, np.uint8)
    return np.asarray(overlay(page, Heatmap("any", heat, {}, (), (0.5, 0.5), on_words)))


@pytest.mark.parametrize("on_words", [False, True])
def test_only_heat_on_a_region_shades_the_rest_of_the_page(on_words):
    heat = np.zeros((64, 64), np.float32)
    heat[8:16, 8:16] = 1
    picture = drawn(heat, on_words)
    assert np.ptp(picture[24, 24]) > 50
    assert (picture[100, 100] == 255).all() == on_words


def test_a_page_without_heat_is_left_as_it_is():
    assert (drawn(np.zeros((64, 64), np.float32), on_words=False) == 255).all()


@pytest.mark.parametrize("on_words", [False, True])
def test_heat_on_a_dark_slide_lights_the_paper_and_leaves_the_print_bright(on_words):
    page = np.full((128, 128, 3), (15, 20, 45), np.uint8)
    page[24] = 255
    heat = np.zeros((64, 64), np.float32)
    heat[8:16, 8:16] = 1
    picture = np.asarray(overlay(page, Heatmap("any", heat, {}, (), (0.5, 0.5), on_words))).astype(int)
    assert picture[24, 24].min() > 250
    assert picture[20, 24].sum() > picture[100, 100].sum() + 200


@pytest.mark.parametrize("paper", [(0, 0, 0), (34, 38, 37), (25, 77, 140), (140, 20, 30), (20, 100, 60)])
def test_white_print_keeps_its_contrast_under_the_hottest_heat(paper):
    heat = np.ones((8, 8), np.float32)
    picture = overlay(np.full((32, 32, 3), paper, np.uint8), Heatmap("any", heat, {}, (), (0.5, 0.5), True))
    light = ((np.asarray(picture)[16, 16] / 255 + 0.055) / 1.055) ** 2.4 @ (0.2126, 0.7152, 0.0722)
    assert 1.05 / (light + 0.05) > 4.5


def test_a_dark_drawing_on_a_light_page_is_tinted_like_the_rest():
    page = np.full((128, 128, 3), 255, np.uint8)
    page[16:48, 16:48] = 60
    heat = np.zeros((64, 64), np.float32)
    heat[8:24, 8:24] = 1
    over, glow = layers(Heatmap("any", heat, {}, (), (0.5, 0.5), False), page)
    assert over[16, 16, 3] > 100 and not glow[..., 3].any()
