import sys
from pathlib import Path

import pytest

from desktop import programs
from retrieval.errors import Refused
from retrieval.records import Place


@pytest.mark.skipif(sys.platform != "linux", reason="asks xdg-mime")
@pytest.mark.parametrize(
    ("entry", "program", "name", "line", "arguments"),
    [
        ("org.gnome.Evince.desktop", "evince", "a b.pdf", None, ["--page-index=3", "/a b.pdf"]),
        ("okularApplication_pdf.desktop", "okular", "a.pdf", None, ["--page=3", "/a.pdf"]),
        ("firefox.desktop", "firefox", "a#b.pdf", None, ["file:///a%23b.pdf#page=3"]),
        ("org.gnome.TextEditor.desktop", "gnome-text-editor", "a.md", 9, ["+9", "/a.md"]),
        ("unheard-of.desktop", "unheard-of", "a.pdf", None, None),
    ],
)
def test_the_usual_program_is_sent_to_the_place(tmp_path, monkeypatch, entry, program, name, line, arguments):
    for script in ("xdg-mime", program):
        (tmp_path / script).write_text(f"#!/bin/sh\necho {entry}\n")
        (tmp_path / script).chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    expected = [str(tmp_path / program), *arguments] if arguments else []
    assert programs.command(Place(Path("/", name), 3), line, "") == expected


def test_a_command_with_an_open_quote_is_explained(tmp_path):
    with pytest.raises(Refused, match="cannot be read"):
        programs.command(Place(tmp_path / "a.pdf", 1), None, 'viewer "{path}')
