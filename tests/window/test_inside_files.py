import os
import shlex
import sys
from pathlib import Path

from desktop import programs, wording
from desktop.panel.problems import Problems
from desktop.unlocking import Unlock
from tests.support import file_keyring
from tests.support.containers import locked_pdf, message, pdf, zipped


def links(user):
    return [link.text() for link in user.page.relatives.links]


def follow(user, link, entry=None):
    """Returns the path of the page that it leads to."""
    relatives, before = user.page.relatives, user.page.place
    user.until(lambda: link in links(user) and relatives.links[-1].isVisible())
    user.click(relatives.links[links(user).index(link)])
    if entry:
        {one.text(): one for one in relatives.menu.actions()}[entry].trigger()
        relatives.menu.close()
    user.until(lambda: user.page.loader.painted and user.page.place != before)
    return user.page.place.path


def test_a_page_leads_to_its_attachments_its_message_and_its_other_versions(launch, folder):
    papers = {"bill.txt": b"A kingfisher.", "more.zip": zipped({"map.txt": b"A marsh."})}
    (mail := folder / "order.eml").write_bytes(message("Order", "Two herons.", papers))
    (folder / "download.zip").write_bytes(zipped({"manual.txt": b"A bittern."}))
    (folder / "stock.csv").write_text("bird,count\negret,4\nplover,7\n")
    plan = "Replace the hoist motor of the harbour crane before winter and train all operators"
    for name, text in (("v1.txt", plan), ("v2.txt", f"{plan} soon")):
        (folder / name).write_text(text)
    os.utime(folder / "v1.txt", (1e9, 1e9))
    user = launch(folder)
    user.until_indexed("keyword", 7)
    page = user.page

    user.search("herons")
    assert follow(user, "2 attachments", "map.txt") == mail / "more.zip" / "map.txt"
    assert follow(user, "Attached to order.eml") == mail

    assert user.search("hoist") == [("v2.txt", 1)]
    assert follow(user, "Also in 1 other place", "Papers/v1.txt, page 1") == folder / "v1.txt"
    user.press("Alt+Left")
    assert page.place.path == folder / "v2.txt"

    # A file without pages has no controls for them.
    assert user.search("download")[0] == ("download.zip", 1)
    user.until(page.blank.button.isVisible)
    assert not (page.bar.isVisible() or page.heat.isVisible() or page.does.ask.isEnabled())
    user.click(page.blank.button)
    assert user.settled(lambda request: request.text.startswith("in:")) == [("manual.txt", 1)]
    user.until(lambda: page.loader.painted and user.idle("relatives"))
    assert page.bar.isVisible() and not page.relatives.isVisible()

    user.search("plover")
    assert wording.position(user.hits.current.hit) == "Row 3"
    user.window.box.clear()
    user.choose(user.window.workspace.filters.type, "Mail")
    assert user.settled(lambda request: request.filters) == [("order.eml", 1)]


def test_an_attachment_opens_and_a_locked_pdf_is_unlocked(launch, folder, tmp_path, monkeypatch):
    file_keyring.install(monkeypatch, tmp_path / "keyring")
    (folder / "statement.pdf").write_bytes(locked_pdf("walrus", "sesame"))
    (folder / "order.eml").write_bytes(message("Order", "Here.", {"a.pdf": pdf("heron"), "setup.exe": b"MZ"}))
    user = launch(folder)
    user.until(lambda: user.bridge.status.problems and user.bridge.status.pages == 2)

    heard = tmp_path / "heard"
    viewer = "import sys, pathlib; pathlib.Path(sys.argv[1]).write_text(sys.argv[2])"
    user.bridge.memory.setValue(programs.PDF_COMMAND, shlex.join([sys.executable, "-c", viewer, str(heard)]))
    assert user.search("heron")[0] == ("a.pdf", 1)
    programs.open_at(user.bridge, user.hits.rows[0].hit.place, None)
    user.until(lambda: heard.exists() and heard.read_text())
    assert Path(heard.read_text()).read_bytes() == pdf("heron")

    assert user.search("statement")[0] == ("statement.pdf", 1)
    user.until(lambda: user.page.blank.button.isVisible())
    user.click(user.page.blank.button)
    dialog = user.dialog(Unlock)
    assert "stored unencrypted" in dialog.detail.text()
    user.type(dialog.password, "wrong")
    user.click(dialog.yes)
    user.until(lambda: "not the password" in dialog.refusal.text())
    user.type(dialog.password, "sesame")
    user.click(dialog.yes)
    user.until_indexed("keyword", 3)
    assert user.search("walrus")[0] == ("statement.pdf", 1)

    user.press("Ctrl+,")
    assert user.window.panel.show_section(Problems).skipped.text().endswith("by name only: 1 .exe.")
