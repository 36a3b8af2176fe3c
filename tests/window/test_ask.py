import json
from dataclasses import replace

import pytest
from huggingface_hub import constants
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication

from desktop.ask import first
from desktop.ask.first import FirstChoice
from desktop.panel.answering import Answering
from desktop.panel.folders import Folders
from retrieval import Place
from tests.support import file_keyring
from tests.support.answer_server import AnswerServer, Failure, Reply
from tests.support.documents import write_pdf
from tests.support.model_hub import Hub
from tests.support.statements import write_statement


def ask(user, question):
    user.type(user.ask.question, question)
    user.press("Return")


def until_done(user):
    user.until(lambda: not user.ask.asker.busy)


def point_of(user, text):
    transcript = user.ask.transcript
    cursor = transcript.document().find(text)
    assert not cursor.isNull(), transcript.toPlainText()
    cursor.setPosition(cursor.selectionStart() + 1)
    transcript.setTextCursor(cursor)
    return transcript.cursorRect(cursor).center() + QPoint(1, 0)


def click_on(user, text):
    user.qtbot.mouseClick(user.ask.transcript.viewport(), Qt.MouseButton.LeftButton, pos=point_of(user, text))


def sent(user):
    until_done(user)
    return [(place.path.name, place.page) for place in user.ask.transcript.turns[-1].pages]


def test_an_answer_streams_cites_its_page_and_stays_text(launch, folder):
    write_pdf(folder / "birds.pdf", ["Crows are black.", "The marsh is wide.\nThe heron eats 42 fish a day."])
    reply = 'The heron eats 42 fish [1]. It sings [7]. <img src="x.png"> [more](file:///x) ![y](y.png)'
    with AnswerServer(
        Reply(reply, hold_after=3),
        Failure(401),
        Reply("It dives", finish=None),
        Reply("Slowly and then", hold_after=1),
    ) as server:
        user = launch(folder, answer_url=server.url, answer_model="seer")
        user.until_indexed("keyword", 2)
        user.search("heron")
        user.press("Ctrl+J")
        user.click(user.ask.add_best)
        assert [place.page for place in user.ask.tray.pages] == [2]
        transcript = user.ask.transcript

        ask(user, "How many fish?")
        user.until(lambda: transcript.toPlainText().strip().endswith("The heron eats"))
        server.release.set()
        until_done(user)
        server.release.clear()
        shown = transcript.toPlainText()
        assert "[7] (unsupported)" in shown
        assert '<img src="x.png"> [more](file:///x) ![y](y.png)' in shown
        assert 'href="file' not in transcript.toHtml() and "<img" not in transcript.toHtml()

        user.window.box.clear()
        user.until(lambda: user.page.place is None)
        click_on(user, "[1]")
        user.until(lambda: user.canvas.sheet.cited and user.canvas.words)
        boxes = {word.text: word.boxes[0] for word in user.canvas.words}
        assert user.page.place.page == 2
        assert user.canvas.isVisible()
        assert user.canvas.sheet.cited.figures == (boxes["42"],)
        assert user.page.heat.source.text() == "Found on this page: 42" and user.page.heat.isVisible()

        ask(user, "And how?")
        until_done(user)
        assert "key" in user.ask.notice.message.text()
        assert user.ask.question.text() == "And how?"

        user.press("Return")
        until_done(user)
        assert transcript.toPlainText().endswith("It dives\nThis answer is incomplete.")
        assert user.ask.notice.isVisible()

        user.press("Return")
        user.until(lambda: "Slowly" in transcript.toPlainText())
        assert "42 fish [1]" in json.dumps(server.chats[-1].body)
        user.click(user.ask.go)
        until_done(user)
        assert "stopped" in transcript.toPlainText()
        user.until(server.hung_up.is_set)


def test_pages_leave_only_with_consent_and_never_from_a_private_folder(launch, folder, tmp_path):
    (private := tmp_path / "Private").mkdir()
    (private / "diary.md").write_text("The heron knows my secret.")
    (folder / "birds.md").write_text("The heron eats fish.")
    (folder / "otters.md").write_text("An otter swims.")
    # An Ollama that says it relays to another host: pages leave, as far as the user is concerned.
    with AnswerServer(show={"remote_host": "https://relay.invalid", "capabilities": ["vision"]}) as server:
        user = launch(folder, private)
        user.until_indexed("keyword", 3)
        user.press("Ctrl+,")
        panel = user.window.panel
        folders = panel.show_section(Folders)
        user.press_in(folders.cards[private].never_send, "Space")
        user.until(lambda: user.bridge.settings.folders_never_send)

        answering = panel.show_section(Answering)
        user.press_in(answering.backend, "Down")
        user.type(answering.address, server.origin)
        user.type(answering.model, "seer")
        user.click(answering.save)
        user.until(lambda: "is ready" in answering.outcome.text())
        tested = len(server.chats)

        user.press("Ctrl+J")
        ask(user, "What does the heron eat?")
        consent = user.dialog()
        assert "relay.invalid" in consent.detail.text()
        assert "birds.md" in consent.listing.toPlainText()
        assert "diary" not in consent.listing.toPlainText()
        user.click(consent.no)
        until_done(user)
        assert len(server.chats) == tested

        user.click(user.ask.go)
        user.click(user.dialog().yes)
        until_done(user)
        assert "eats fish" in json.dumps(server.chats[tested].body)

        ask(user, "Is that all it eats?")
        assert sent(user) == [("birds.md", 1)]
        ask(user, "And the otter?")
        consent = user.dialog()
        assert "otters.md" in consent.listing.toPlainText()
        user.click(consent.yes)
        assert sent(user) == [("otters.md", 1), ("birds.md", 1)]

        user.window.workspace.ask_within(private / "diary.md")
        ask(user, "Summarise it")
        until_done(user)
        assert "never send" in user.ask.notice.message.text()
        assert "secret" not in json.dumps([chat.body for chat in server.chats])


def test_an_answer_is_rendered_checked_and_taken_away(launch, folder, tmp_path):
    write_statement(folder / "Larkfield.pdf")
    reply = (
        "Net sales were **$8.29 billion** [1].\n\n- Net income: $9,999 million [1]\n\n"
        "| Item | 2022 |\n|---|---|\n| Cost of sales | 4,305 [1] |\n\nIt has 3,120 employees."
    )
    with AnswerServer(reply) as server:
        user = launch(folder, answer_url=server.url, answer_model="seer")
        user.window.resize(1280, 720)
        user.until_indexed("keyword", 2)
        user.search("What were net sales?")
        user.press("Ctrl+D")
        user.press_in(user.window.box, "Ctrl+Return")
        transcript = user.ask.transcript
        user.until(lambda: transcript.turns)
    shown, markup = transcript.toPlainText(), transcript.toHtml()
    assert transcript.turns[0].question == "What were net sales?"
    assert "*" not in shown and "|" not in shown and "<table" in markup and "<li" in markup
    assert "$9,999 million (not found)" in shown and "3,120 (no citation)" in shown
    user.until(lambda: transcript.height() > 0.6 * user.ask.height() > 4 * user.ask.tray.height())

    user.qtbot.mouseMove(transcript.viewport(), point_of(user, "9,999"))
    user.until(user.ask.hover.isVisible)
    assert "has 1,215 for “Net income”" in user.ask.hover.told.text()
    assert user.ask.hover.picture.pixmap().width() > 100

    click_on(user, "Copy")
    copied = QApplication.clipboard().text()
    assert "$9,999 million (not found) [1]" in copied and "Larkfield.pdf, page 1" in copied
    click_on(user, "Export")
    user.give_path(folder / "answer.md")
    user.until(lambda: "watched folder" in user.window.notice.message.text())
    click_on(user, "Export")
    user.give_path(out := tmp_path / "answer.md")
    user.until(out.exists)
    assert out.read_text(encoding="utf-8") == copied


def test_ask_keeps_to_the_filters_a_document_or_a_board_and_summarises(launch, folder):
    write_pdf(folder / "log.pdf", [f"Day {day}. The boiler ran. " * 20 for day in range(1, 9)])
    write_pdf(folder / "bill.pdf", ["The boiler cost 140 pounds.", "Terms of the boiler."])
    (folder / "boiler.md").write_text("The boiler hums.")
    with AnswerServer() as server:
        user = launch(folder, answer_url=server.url, answer_model="seer", answer_context=2400)
        user.until_indexed("keyword", 11)
        user.search("type:note")
        user.press("Ctrl+J")
        user.type(user.ask.question, "The boiler:")
        user.press("Shift+Return")
        ask_lines = user.ask.question.height()
        user.qtbot.keyClicks(user.ask.question, "what of it?")
        user.press("Return")
        assert sent(user) == [("boiler.md", 1)]
        assert user.ask.transcript.turns[0].question == "The boiler:\nwhat of it?"
        assert user.ask.question.height() < ask_lines

        user.bridge.run(lambda library: library.pin(Place(folder / "bill.pdf", 2), "House"))
        user.until(lambda: user.window.keeping.collection.boards)
        user.press("Ctrl+B")
        user.window.keeping.pinning.board.ask.trigger()
        ask(user, "What did the boiler cost?")
        assert sent(user) == [("bill.pdf", 2)]

        user.search("day")
        user.until(lambda: user.page.place and user.page.place.path.name == "log.pdf")
        user.choose(user.ask.scope, "In log.pdf")
        ask(user, "What did the boiler cost?")
        assert {name for name, _ in sent(user)} == {"log.pdf"}
        asked = len(server.chats)
        user.ask.summarise.trigger()
        assert sent(user) == [("log.pdf", page) for page in range(1, 9)]
        assert len(server.chats) > asked + 2


@pytest.fixture
def empty_hub(tmp_path, monkeypatch):
    hub = Hub()
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setenv("HF_ENDPOINT", hub.url)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    yield hub
    hub.stop()


def test_the_first_question_offers_a_choice_and_connects_only_then(launch, folder, empty_hub, monkeypatch):
    (folder / "birds.md").write_text("The heron eats fish.")
    file_keyring.install(monkeypatch, folder.parent / "keys")
    show = {"seer": {"capabilities": ["vision"]}, "blind": {"capabilities": ["completion"]}}
    tags = {"models": [{"name": "blind"}]}
    with (
        AnswerServer(show=show, listings={"/api/tags": tags}) as server,
        AnswerServer(Failure(401), "Fish [1].", listings={"/v1/models": {"data": [{"id": "far"}]}}) as hosted,
    ):
        for name in ("ollama", "studio"):
            monkeypatch.setitem(first.WAYS, name, replace(first.WAYS[name], address=server.origin))
        user = launch(folder)
        user.until_indexed("keyword", 1)
        user.press("Ctrl+J")
        ask(user, "What does the heron eat?")
        choice = user.dialog(FirstChoice)
        assert "4.3 GB" in choice.options["download"].text()
        user.until(lambda: "before the first word" in choice.details["download"].text())
        assert not (server.requests or empty_hub.requests or choice.yes.isEnabled())

        choice.options["download"].click()
        user.click(choice.yes)
        until_done(user)
        assert empty_hub.requests and "Ollama" in user.ask.notice.message.text()

        ask(user, "What does the heron eat?")
        choice = user.dialog(FirstChoice)
        choice.options["ollama"].click()
        user.until(lambda: "ollama pull" in choice.outcome.text())
        tags["models"].append({"name": "seer"})
        user.click(choice.look)
        user.until(choice.yes.isEnabled)
        assert (choice.models.count(), choice.models.currentText()) == (1, "seer")

        choice.options["hosted"].click()
        user.type(choice.address, hosted.url)
        user.type(choice.key, "wrong")
        user.click(choice.look)
        user.until(choice.yes.isEnabled)
        user.click(choice.yes)
        user.until(lambda: "key" in choice.outcome.text())
        user.type(choice.key, "right")
        user.click(choice.yes)
        user.until(lambda: user.ask.transcript.turns)
        assert hosted.chats[-1].body["model"] == "far"
        assert hosted.chats[-1].headers["Authorization"] == "Bearer right"
        assert not server.chats
