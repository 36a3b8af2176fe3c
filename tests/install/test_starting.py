"""The bundle's launcher, and the entries through which a menu or another program starts Pinleaf."""

import configparser
import json
import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from desktop import autostart, launch, menu_entry
from retrieval import cli

LAUNCHER = Path(__file__).parents[2] / "packaging/bundling/files/pinleaf"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere this would change the real menu")


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Gives the real launcher, beside a Python that only tells how it was started, and makes it this copy."""
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)

    def unpack(name):
        python = tmp_path / name / "runtime/bin/python3"
        python.parent.mkdir(parents=True)
        python.write_text('#!/bin/sh\necho "$0" "$@" "$PYTHONPATH$PYTHONHOME$LD_LIBRARY_PATH"\n')
        python.chmod(0o755)
        monkeypatch.setattr(sys, "prefix", str(python.parents[1]))
        return Path(shutil.copy(LAUNCHER, tmp_path / name))

    return unpack


def started(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout.strip()


def started_by(entry):
    parsed = configparser.ConfigParser(interpolation=None)
    parsed.read(entry)
    line = parsed["Desktop Entry"]["Exec"].removesuffix(" %F")
    return started("sh", "-c", line.replace("\\\\", "\\").replace("%%", "%"))


def run(*words):
    assert cli.main(words, launch.open_window, launch.set_menu_entry) == 0


def test_a_link_to_the_launcher_runs_its_own_python_apart_from_the_users(unpack, tmp_path):
    launcher = unpack("My programs")
    (tmp_path / "link").symlink_to("My programs/pinleaf")
    own = dict.fromkeys(("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH"), str(tmp_path))
    told = started("./link", "search", "a  b", cwd=tmp_path, env=os.environ | own)
    assert told == f"{launcher.parent}/runtime/bin/python3 -I -m desktop.launch search a  b"


def test_a_newer_bundle_takes_over_the_menu_entry_and_the_start_at_login(unpack, tmp_path):
    unpack("older")
    run("menu-entry")
    autostart.set_enabled(True)
    assert menu_entry.enabled()
    newer = unpack('100% "new" $HOME')
    assert not menu_entry.enabled()
    run("menu-entry")
    entries = list(tmp_path.rglob("pinleaf.desktop"))
    assert [started_by(entry) for entry in entries] == [started(newer)] * 2
    assert "<svg" in next(tmp_path.rglob("pinleaf.svg")).read_text()
    run("menu-entry", "--off")
    assert not list(tmp_path.rglob("pinleaf.*"))


def test_the_entry_for_mcp_names_the_launcher(unpack, capsys):
    launcher = unpack("My programs")
    run("mcp", "--entry")
    entry = json.loads(capsys.readouterr().out)["mcpServers"]["pinleaf"]
    assert entry == {"command": str(launcher), "args": ["mcp"]}


def test_on_macos_the_entry_is_an_application(unpack, tmp_path, monkeypatch, qapp):
    launcher = unpack("My programs")
    monkeypatch.setattr(sys, "platform", "darwin")
    menu_entry.set_enabled(True)
    contents = tmp_path / "Applications/Pinleaf.app/Contents"
    info = plistlib.loads((contents / "Info.plist").read_bytes())
    assert started(contents / "MacOS" / info["CFBundleExecutable"]) == started(launcher)
    with Image.open(contents / "Resources" / info["CFBundleIconFile"]) as icon:
        assert icon.format == "ICNS"
        assert icon.convert("RGBA").getchannel("A").getbbox()
    menu_entry.set_enabled(False)
    assert not contents.parent.exists()
