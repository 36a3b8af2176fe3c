import json
import shlex
import sys
from dataclasses import replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication

from desktop import programs
from desktop.search.listing import arrange
from tests.support.documents import write_pdf


def test_reading_a_hit(launch, folder):
    write_pdf(
        folder / "birds.pdf", ["Nothing here.", "The grey heron waits.\nAnother heron lands by the willow."]
    )
    user = launch(folder)
    user.until_indexed("keyword", 2)
    assert user.search("heron willow") == [("birds.pdf", 2)]
    assert len(user.heatmap().matches) == 3
    canvas = user.canvas
    user.until(lambda: canvas.matches)

    whole = canvas.heat
    user.choose(user.page.heat.word, "willow")
    assert canvas.heat != whole
    user.press("Ctrl+I")
    assert user.page.why.reason.text() == "Found by its words."

    user.until(lambda: canvas.words)
    boxes = {word.text: word.boxes[0] for word in canvas.words}
    user.drag(*(np.reshape(boxes[word], (2, 2)).mean(axis=0) for word in ("grey", "Another")))
    user.press("Ctrl+C")
    assert QGuiApplication.clipboard().text() == "grey heron waits.\nAnother"
    user.press("Ctrl+Shift+C")
    user.until(lambda: QGuiApplication.clipboard().text().startswith("“grey heron waits. Another”\n"))
    assert QGuiApplication.clipboard().text().endswith("#page=2")

    for _ in range(6):
        user.press("Ctrl+=")
    for number in range(3):
        user.page.next_match.trigger()
        left, top, right, bottom = canvas.in_sight
        x, y, *_ = canvas.matches[number]
        assert canvas.current_match == number
        assert left < x < right
        assert top < y < bottom
    user.until(lambda: canvas.detail and canvas.detail[0] == canvas.in_sight)
    assert abs(canvas.detail[1].width() - canvas.viewport().width() * canvas.devicePixelRatioF()) <= 3

    user.qtbot.keyClick(user.page.number, Qt.Key.Key_Down)
    user.until(lambda: [word.text for word in canvas.words] == ["Nothing", "here."])
    user.press("Ctrl+Shift+K")
    user.until(lambda: "front of the queue" in user.window.footer.coverage.text())


def test_a_note_opens_at_its_line_and_its_name_is_one_argument(launch, folder, tmp_path):
    note = folder / "$HOME; {line} & it's.md"
    note.write_text("# Birds\n\nA crow.\n\nThe heron waits.\n")
    heard = tmp_path / "heard.json"
    editor = "import json, sys; open(sys.argv[1], 'w').write(json.dumps(sys.argv[2:]))"
    user = launch(folder)
    user.until_indexed("keyword", 1)
    user.bridge.memory.setValue(
        programs.NOTE_COMMAND, shlex.join([sys.executable, "-c", editor, str(heard), "+{line}", "{path}"])
    )
    user.search("heron")
    user.press("Return")
    user.press("Return")
    user.until(lambda: heard.exists() and heard.read_text())
    assert json.loads(heard.read_text()) == ["+5", str(note)]


def test_an_offline_page_shows_its_passage(launch, folder):
    (folder / "note.md").write_text("The heron waits.")
    user = launch(folder)
    user.until_indexed("keyword", 1)
    folder.rename(folder.with_name("Unplugged"))
    user.until(lambda: user.bridge.status.folders[0].offline)
    user.search("heron")
    user.until(user.page.blank.isVisible)
    assert user.page.blank.title.text() == "This page is offline"
    assert "The heron waits." in user.page.blank.detail.text()


def test_a_better_ranking_brings_its_heatmap_and_leaves_a_turned_page(launch, folder):
    write_pdf(folder / "birds.pdf", ["The heron waits.", "A crow."])
    user = launch(folder)
    user.until_indexed("keyword", 2)
    user.search("heron")
    final = user.live.listing
    early = arrange(final.request, replace(final.results, final=False), None)
    user.live.listed.emit(early, True)
    assert user.page.loader.view.using == ("keyword",)
    user.page.number.stepUp()
    user.live.listed.emit(final, True)
    assert (user.page.place.page, user.page.loader.view.using) == (2, None)
