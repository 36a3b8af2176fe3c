import shlex
import sys
from pathlib import Path

from desktop import programs
from desktop.panel.problems import Problems
from desktop.unlocking import Unlock
from tests.support import file_keyring
from tests.support.containers import locked_pdf, message, pdf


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
