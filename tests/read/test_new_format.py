"""Readers run in child processes, which no patch reaches. So the format is added to a copy of the package."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import retrieval
from tests.support import toy_format

CUES = "1\n00:01 --> 00:02\nThe walrus sings\n\n2\n00:03 --> 00:04\nin the café\n"
PROGRAM = """
import json, sys
from retrieval import Library

with Library() as library:
    library.configure("notes.encoding", "cp1251")
    library.index(sys.argv[1], until="keyword")
    hits = library.search("walrus type:film", using=["keyword"]).hits
    boxed = library.heatmap(hits[0].place, "walrus", ["keyword"]).matches
    before = library.text(hits[0].place)
    library.configure("notes.encoding", "cp1252")
    library.index(until="keyword")
    print(json.dumps([sorted(hit.path.name for hit in hits), len(boxed), before, library.text(hits[0].place)]))
"""


def test_a_format_in_one_file_and_one_line_goes_through_everything(tmp_path, folder):
    read = shutil.copytree(Path(retrieval.__file__).parent, tmp_path / "retrieval") / "read"
    shutil.copy(toy_format.__file__, read / "subtitles.py")
    table = (read / "formats.py").read_text()
    (read / "formats.py").write_text(table.replace("_ROWS = [", f"_ROWS = [{toy_format.ROW}"))
    (folder / "film.srt").write_text(CUES, "cp1252")
    with zipfile.ZipFile(folder / "more.zip", "w") as archive:
        archive.writestr("inner.srt", f"{CUES}\n3\n00:05 --> 00:06\nall night".encode("cp1252"))

    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, folder],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    names, boxes, before, after = json.loads(done.stdout)
    assert (names, boxes) == (["film.srt", "inner.srt"], 1)
    assert "cafй" in before and "café" in after
