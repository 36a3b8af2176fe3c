"""A first look and a close one are one thing to the user."""

import zipfile
from pathlib import Path

import pytest
from huggingface_hub import constants
from PySide6.QtWidgets import QLabel, QPushButton

from desktop import samples
from desktop.panel.folders import Folders
from desktop.panel.models import ModelSettings
from retrieval.stages.glance import PRESETS
from tests.support.documents import write_pdf
from tests.support.model_hub import Hub, real_model

SIGLIP = PRESETS["base"]
RELEASED = Path(__file__).parents[1] / "store" / "released"


@pytest.fixture
def empty_hub(tmp_path, monkeypatch):
    """No model is on this machine, and the hub has none."""
    hub = Hub()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield hub
    hub.stop()


def shown(widget, kind=QLabel):
    return [child.text() for child in widget.findChildren(kind) if child.isVisible()]


def matches(user):
    choices = user.window.workspace.filters.match.choices
    choices.aboutToShow.emit()
    return [entry.text() for entry in choices.actions()]


def test_a_first_look_alone_finds_heats_and_compares_pages(launch):
    real_model(SIGLIP)
    user = launch(glance_model=SIGLIP, index_ignore=["*(scan).pdf"])
    window = user.window
    user.click(window.welcome.samples)
    user.until(lambda: window.footer.activity.text() == "Up to date" and user.bridge.status.pages)
    user.until(lambda: "visual" in user.bridge.status.unavailable and user.bridge.status.coverage["glance"])
    assert window.footer.lost.text() == "Meaning unavailable"
    assert window.box.placeholderText() == "Search your pages by words or appearance"
    assert matches(user) == ["Best match", "Words only", "Appearance only", "Every exact match"]
    # Qt shows a new button on the next turn of its event loop.
    user.until(lambda: samples.BY_LOOK in shown(window.workspace.start, QPushButton))
    assert samples.BY_MEANING not in shown(window.workspace.start, QPushButton)

    user.page.explain.setChecked(True)
    assert user.search(samples.BY_LOOK)[0] == ("A year on the allotment.pdf", 3)
    heatmap = user.heatmap()
    assert heatmap.source == "glance" and heatmap.peak[0] > 0.5  # The drawing fills the right half.
    assert user.page.heat.source.text() == "Appearance of the page"
    assert not user.page.heat.word.isVisible()
    assert user.page.why.reason.text() == "Found by its appearance."
    assert window.footer.coverage.text().count("appearance") == 1

    user.choose(window.workspace.filters.match, "Appearance")
    assert user.settled(lambda request: request.using)[0] == ("A year on the allotment.pdf", 3)
    assert not user.results.remark.isVisible()
    user.heatmap()
    user.press("Ctrl+Shift+R")
    user.drag((0.55, 0.2), (0.95, 0.8))  # There is no text in it.
    assert user.settled(lambda request: request.region)
    assert user.hits.rows[0].hit.matched == ("glance",)
    user.press("Esc")
    user.settled(lambda request: not request.like)
    user.press("Ctrl+R")
    assert user.settled(lambda request: request.like)[0][0] == "A year on the allotment.pdf"

    folders = window.panel.show_section(Folders)
    user.press("Ctrl+,")
    user.until(lambda: "Words" in shown(folders))
    assert shown(folders).count("Appearance") == 1
    assert "Appearance works without the close look for now" in shown(folders.troubles)


def test_the_welcome_states_each_download(launch, empty_hub, tmp_path):
    welcome = (user := launch(home=tmp_path / "fresh")).window.welcome
    user.until(lambda: welcome.downloads["glance"].text() != "…")
    assert [welcome.downloads[stage].text() for stage in ("glance", "visual")] == ["1.5 GB", "1.0 GB"]
    assert shown(welcome).count("Appearance") == 1
    assert empty_hub.requests == []


def test_an_upgrade_asks_before_it_downloads_and_says_what_to_do_when_it_cannot(
    launch, empty_hub, folder, tmp_path
):
    def asked_for():
        return any(SIGLIP in request for request in empty_hub.requests)

    with zipfile.ZipFile(RELEASED / "format-1.zip") as packed:
        packed.extractall(home := tmp_path / "old")
    write_pdf(folder / "birds.pdf", ["The heron waits."])
    user = launch(home=home)
    user.bridge.configure("index.on_battery", True)
    user.bridge.add_folder(folder)
    user.until(lambda: {"semantic", "visual"} <= {*user.bridge.status.unavailable})
    offer, footer = user.window.offer, user.window.footer
    assert offer.isVisible() and not footer.offer.isVisible()
    assert "1.5 GB" in offer.detail.text() and "should take about" in offer.detail.text()
    assert footer.lost.text() == "Meaning unavailable"
    user.until(lambda: any(one.path == folder and one.pages for one in user.bridge.status.folders))
    assert user.search("heron") == [("birds.pdf", 1)]
    assert "meaning 0%" in footer.coverage.text()  # Its vectors are kept, but cannot be searched.
    user.click(offer.no)
    assert footer.offer.isVisible() and not offer.isVisible()

    user.quit()
    user = launch(home=home)
    window, offer, footer = user.window, user.window.offer, user.window.footer
    user.until(lambda: {"semantic", "visual"} <= {*user.bridge.status.unavailable})
    assert not offer.isVisible() and not asked_for()
    user.click(footer.offer)
    user.click(offer.yes)
    user.until(lambda: footer.lost.text() == "Meaning and Appearance unavailable")
    assert asked_for() and not offer.isVisible() and not footer.offer.isVisible()

    start = window.workspace.start
    window.box.clear()  # The last query came back.
    user.until(start.isVisible)
    assert window.box.placeholderText() == "Search your pages by words"
    assert start.detail.text() == "Type a word you remember."
    assert matches(user) == ["Best match", "Words only", "Every exact match"]
    assert f"{SIGLIP} cannot be downloaded" in start.reason.text() and "Check its name" in start.reason.text()
    user.click(start.mend)
    user.until(lambda: any(SIGLIP in text for text in shown(window.findChild(ModelSettings))))
    user.click((models := window.findChild(ModelSettings)).check)
    user.until(lambda: any(text.startswith("Appearance, first look: ") for text in shown(models)))
