import json

from desktop import samples

MINILM = "sentence-transformers/all-MiniLM-L6-v2"


def test_samples_are_searched_by_word_scan_and_meaning(launch):
    user = launch(semantic_model=MINILM)
    welcome = user.window.welcome
    user.until(
        lambda: "about" in welcome.times["visual"].text() and welcome.downloads["visual"].text() != "…"
    )
    assert welcome.downloads["keyword"].text() == "None"
    user.click(welcome.samples)
    user.until(user.window.box.isVisible)

    # Typed once: the hits come by themselves as the pages are read.
    user.type(user.window.box, '"frost date"')
    user.until(lambda: user.hits.rows and user.hits.rows[0].hit.path.name == "Sowing calendar (scan).pdf")
    user.until(lambda: user.bridge.status.coverage["semantic"] == user.bridge.status.pages)
    assert not user.bridge.status.problems

    assert user.search("baking bread")[0][0] == "Sourdough.md"
    assert user.search(samples.BY_MEANING)[0] == ("Street trees and summer heat.pdf", 1)
    heatmap = user.heatmap()
    assert heatmap.source == "semantic"
    assert "Meaning" in user.page.heat.source.text() and user.page.heat.word.isVisible()
    assert "meaning 100%, appearance 0%" in user.window.footer.coverage.text()
    assert user.window.footer.lost.text() == "Appearance unavailable"

    user.press("Ctrl+R")
    alike = user.settled(lambda request: request.like)
    assert alike[0][0] in ("Street trees and summer heat.pdf", "Planting a tree.md")
    assert ("Street trees and summer heat.pdf", 1) not in alike
    user.press("Esc")
    assert user.settled(lambda request: not request.like)[0] == ("Street trees and summer heat.pdf", 1)


def test_a_folder_can_be_chosen_and_another_dropped(launch, folder, tmp_path):
    (folder / "one.md").write_text("The heron stands still.")
    (other := tmp_path / "More.png").mkdir()
    (other / "two.md").write_text("The heron flies off.")
    user = launch(semantic_model="", glance_model="", visual_model="")
    user.click(user.window.welcome.choose)
    user.give_path(folder)
    user.until_indexed("keyword", 1)
    user.until(lambda: user.window.footer.lost.text() == "Meaning and Appearance unavailable")
    start = user.window.workspace.start
    assert start.isVisible() and not start.mend.isVisible()  # To have no model was a choice.

    user.drop_files(other, on=user.window.box)
    user.until_indexed("keyword", 2)
    assert sorted(user.search("heron")) == [("one.md", 1), ("two.md", 1)]


def test_a_library_from_a_later_version_is_explained(launch, configure):
    home = configure()
    (home / "settings.json").write_text(json.dumps({"format": 99}))
    user = launch(home=home)
    assert user.window.broken.isVisible()
    assert "newer Pinleaf" in user.window.broken.detail.text()


def test_a_stage_that_is_switched_off_gets_no_time(launch):
    user = launch(visual_model="")
    times = user.window.welcome.times
    user.until(lambda: "about" in times["keyword"].text())
    assert times["visual"].text() == "Switched off"
