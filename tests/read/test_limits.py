import os
import signal
import struct
import subprocess
import sys
import zipfile
import zlib

import pptx
import psutil
import pymupdf
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from retrieval.errors import ChildFailed, Unreadable
from retrieval.process.child import Child, Recipe
from retrieval.read.formats import FORMATS, MAX_MARKUP, MAX_RENDER, MEGABYTE
from retrieval.read.reader import Reader
from tests.support.documents import picture_of, write_pdf

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="caps memory in a way that only Linux has")


def peak_memory(process):
    with open(f"/proc/{process.pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


@pytest.fixture
def capped(unforked):
    """A reader in a child process that may allocate 500 MB, and has 20 s a call."""
    child = Child(Recipe(Reader))
    others = set(psutil.Process().children())
    child.remote().close()
    (process,) = set(psutil.Process().children()) - others
    process.rlimit(psutil.RLIMIT_DATA, (500 * MEGABYTE, 500 * MEGABYTE))

    def call(method, *args, timeout=20):
        return getattr(child.remote(timeout), method)(*args)

    call.process = process
    yield call
    child.close()


@linux_only
def test_large_inputs_render_in_bounded_memory(capped, tmp_path):
    with pymupdf.open() as document:
        document.new_page(width=14_400, height=14_400).insert_text((99, 999), "poster", fontsize=900)
        document.save(poster := tmp_path / "poster.pdf")
    assert capped("render", poster, 1, 100_000).shape == (MAX_RENDER, MAX_RENDER, 3)
    Image.new("RGB", (8000, 5000), "navy").save(photo := tmp_path / "photo.jpg")
    assert capped("render", photo, 1, 2048).shape == (1280, 2048, 3)


@linux_only
def test_memory_is_flat_over_5000_pages(capped, tmp_path):
    with pymupdf.open(write_pdf(tmp_path / "a.pdf", ["the same page"])) as document:
        contents, resources = (
            document.xref_get_key(document[0].xref, key)[1] for key in ("Contents", "Resources")
        )
        tree = int(document.xref_get_key(document.pdf_catalog(), "Pages")[1].split()[0])
        pages = [document.get_new_xref() for _ in range(5000)]
        for page in pages:
            entries = f"/Parent {tree} 0 R/MediaBox[0 0 612 792]/Contents {contents}/Resources {resources}"
            document.update_object(page, f"<</Type/Page{entries}>>")
        document.xref_set_key(tree, "Kids", "[" + " ".join(f"{page} 0 R" for page in pages) + "]")
        document.xref_set_key(tree, "Count", "5000")
        document.save(path := tmp_path / "long.pdf")
    capped("pages", path, 1, 500)
    early = capped.process.memory_info().rss
    assert [page.text for page in capped("pages", path, 501, 5000)] == ["the same page"] * 4500
    assert capped.process.memory_info().rss - early < 30 * MEGABYTE


@linux_only
@pytest.mark.parametrize(
    ("name", "opening", "row"),
    [("a.md", "a|b|c|d\n-|-|-|-\n", "1|2|3|4\n"), ("a.html", "<table>", "<tr><td>1<td>2<td>3<td>4")],
)
def test_a_long_table_takes_little_memory(capped, write, name, opening, row):
    capped("describe", write(name, opening + row))
    early = capped.process.memory_info().rss
    assert capped("describe", write(name, opening + row * 30_000)).page_count > 500
    assert peak_memory(capped.process) - early < 40 * MEGABYTE


@linux_only
def test_the_boxes_of_a_slide_keep_no_copies_of_a_large_font(capped, tmp_path):
    deck = pptx.Presentation()
    for boxes in (1, 40):
        shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
        for _ in range(boxes):
            shapes.add_textbox(0, 0, deck.slide_width, deck.slide_height).text = "灯塔"
    deck.save(str(path := tmp_path / "a.pptx"))
    capped("render", path, 1, 100)
    early = peak_memory(capped.process)
    assert capped("render", path, 2, 100).min() < 255
    assert peak_memory(capped.process) - early < 70 * MEGABYTE


@linux_only
def test_past_a_limit_comes_a_quick_refusal(capped, write, tmp_path):
    with zipfile.ZipFile(
        bomb := tmp_path / "bomb.docx", "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        archive.writestr("word/document.xml", bytes(MAX_MARKUP + MEGABYTE))
    os.truncate(large := write("large.md", ""), FORMATS[".md"].max_bytes + 1)
    png = picture_of("x")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + png[24:29]
    os.mkfifo(pipe := tmp_path / "pipe.pdf")
    with pymupdf.open(write_pdf(tmp_path / "a.pdf", ["x"])) as document:
        tree = int(document.xref_get_key(document.pdf_catalog(), "Pages")[1].split()[0])
        document.xref_set_key(tree, "Kids", "[" + f"{document[0].xref} 0 R " * 50_001 + "]")
        document.xref_set_key(tree, "Count", "50001")
        for _ in range(50_001):
            document.get_new_xref()
        document.save(long := tmp_path / "long.pdf")
    causes = {
        bomb: "of markup, and the limit is 100 MB",
        large: "limit for this format is 100 MB",
        long: "limit is 50,000",
        pipe: "not a regular file",
        tmp_path / "gone.pdf": "no such file",
        write("vast.png", png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]): "megapixels",
        write("wordy.txt", "word " * 6_100_000): "characters",
        write("lines.txt", "x\n" * 2_000_001): "2,000,000 lines",
        write("wide.md", "a|b\n-|-\n" + "x|" * 20_001): "20,000 cells",
        write("deep.md", ">" * 100_000 + " x"): "nested",
        write("deep.html", "<div>" * 100_000 + "x"): "nested",
        write("deep.rst", "- " * 3000 + "x"): "nested",
    }
    for path, cause in causes.items():
        with pytest.raises(Unreadable, match=cause):
            capped("describe", path)


@linux_only
def test_a_parser_that_hangs_is_timed_out_and_the_next_file_is_read(capped, tmp_path):
    path = write_pdf(tmp_path / "a.pdf", ["fine"])
    capped.process.send_signal(signal.SIGSTOP)
    with pytest.raises(ChildFailed, match="timed out"):
        capped("describe", path, timeout=0.2)
    assert capped("pages", path, 1, 1)[0].text == "fine"


SYNTAX = [
    "# ",
    "* ",
    "- ",
    "1. ",
    "---",
    "===",
    "```",
    "|",
    "> ",
    "[[",
    "]]",
    "](",
    ":",
    ".. ",
    "#+",
    "*",
    "\\",
    "&#",
]
SYNTAX += [
    "<p>",
    "<tr><td>",
    "</",
    "<li>",
    "title: ",
    "tags:",
    "\n",
    "\n\n",
    "\t",
    "  ",
    "word",
    "é灯",
    "&#xd800;",
]


@settings(derandomize=True, deadline=None, max_examples=100, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from([".md", ".txt", ".org", ".rst", ".html"]), st.lists(st.sampled_from(SYNTAX), min_size=1)
)
def test_any_text_is_a_readable_note(reader, write, suffix, parts):
    reader.close()
    path = write(f"a{suffix}", "".join(parts))
    (page, *_) = reader.pages(path, 1, reader.describe(path).page_count)
    assert not page.needs_ocr and list(page.lines) == sorted(page.lines)
    assert max(reader.render(path, 1, 32).shape) == 32


def test_the_table_of_formats_and_a_notes_text_need_no_heavy_library(write):
    code = (
        "import sys, pathlib; from retrieval.read.reader import Reader;"
        "Reader().pages(pathlib.Path(sys.argv[1]), 1, 1); print({'pymupdf', 'PIL', 'cv2'} & set(sys.modules))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code, write("a.md", "x")], text=True).strip()
        == "set()"
    )
