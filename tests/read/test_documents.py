import io
import zipfile

import numpy as np
import pptx
import pymupdf
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from retrieval.errors import Unreadable
from retrieval.read.office import docx
from retrieval.records import Place
from tests.support.documents import write_docx, write_epub, write_pptx, write_zip


def red_png():
    buffer = io.BytesIO()
    Image.new("RGB", (400, 300), "red").save(buffer, "PNG")
    return buffer.getvalue()


def redness(pixels):
    return ((pixels[..., 0] > 200) & (pixels[..., 1] < 60)).mean()


def test_html_gives_what_a_browser_shows(reader, text_of, write):
    html = (
        '<meta charset="koi8-r"><title>Порт</title><style>p {}</style><script>hidden()</script>'
        "<h1>Tides</h1><p>High <b>wa</b>ter\n &amp; low<br>twice<ol><li><p>ebb<li>flood</ol>"
        "<table><tr><th>Port<th>Range<tr><td><p>Dover<td>6 m</table><pre>a\n  b</pre><img src=x alt=chart>"
    )
    path = write("a.html", html.encode("koi8-r"))
    assert reader.describe(path).title == "Порт"
    assert (
        text_of(path)
        == "Tides\n\nHigh water & low\ntwice\n\nebb\nflood\n\nPort\tRange\nDover\t6 m\n\na\n  b\n\nchart"
    )


def test_docx_has_its_text_header_and_picture(reader, text_of, tmp_path):
    path = write_docx(tmp_path / "a.docx", ["# Tides", "High <water>"], red_png(), header="Ref 7741")
    assert reader.describe(path).title == "Tides"
    assert text_of(path) == "Tides\n\nHigh <water>\n\nRef 7741"
    assert redness(reader.render(path, 1, 400)) > 0.1


def test_epub_follows_its_spine_and_shows_pictures(reader, text_of, tmp_path):
    chapters = ['<h1>One</h1><img src="../art/a.png"/>', "<h1>Two</h1><p>Café</p>"]
    path = write_epub(tmp_path / "a.epub", "Sea stories", chapters, {"art/a.png": red_png()})
    assert (reader.describe(path).title, text_of(path)) == ("Sea stories", "One\n\nTwo\n\nCafé")
    assert redness(reader.render(path, 1, 400)) > 0.1


def test_a_book_with_drm_is_locked(reader, tmp_path):
    cipher = {
        "META-INF/encryption.xml": '<encryption><CipherReference URI="book/part%201.xhtml"/></encryption>'
    }
    with pytest.raises(Unreadable, match="DRM"):
        reader.describe(write_epub(tmp_path / "a.epub", "Locked", ["x"], cipher))


def test_a_slide_is_a_page_with_its_notes(reader, tmp_path):
    path = write_pptx(tmp_path / "a.pptx", [("Tides", "Ebb\nFlood", "Mention the moon"), ("End", "", "")])
    assert reader.describe(path).title == "Tides"
    assert [page.text for page in reader.pages(path, 1, 9)] == [
        "Tides\n\nEbb\nFlood\n\nMention the moon",
        "End",
    ]
    with pymupdf.open("pdf", reader.export([Place(path, 1)])) as exported:
        assert "Flood" in exported[0].get_text()


def test_a_slide_too_full_to_draw_is_still_searched_whole(reader, text_of, tmp_path):
    lines = [f"line{number}" for number in range(2000)]
    path = write_pptx(tmp_path / "a.pptx", [("Tides", "\n".join(lines), "")])
    assert text_of(path).split() == ["Tides", *lines]
    drawn = [word.text for word in reader.words(path, 1)]
    assert drawn[0] == "Tides" and lines[-1] not in drawn


def test_a_slides_shapes_are_in_place(reader, tmp_path):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(io.BytesIO(red_png()), 0, 0, Inches(5), Inches(3.75))
    group = shapes.add_group_shape()
    group.shapes.add_textbox(0, 0, Inches(2), Inches(1)).text = "grouped"
    group.left, group.top = Inches(5), Inches(3.75)
    shapes.add_table(1, 2, 0, Inches(6), Inches(4), Inches(1)).table.cell(0, 1).text = "cell"
    data = CategoryChartData()
    data.categories = ["Dover"]
    data.add_series("Range", [6])
    shapes.add_chart(XL_CHART_TYPE.PIE, Inches(6), 0, Inches(3), Inches(3), data)
    deck.save(str(path := tmp_path / "a.pptx"))
    (page,) = reader.pages(path, 1, 1)
    assert page.needs_ocr and {"grouped", "cell", "Dover", "Range"} <= set(page.text.split())
    (box,) = next(word.boxes for word in reader.words(path, 1) if word.text == "grouped")
    assert box[:2] == pytest.approx((0.5, 0.5), abs=0.02)
    assert redness(reader.render(path, 1, 100, (0, 0, 0.5, 0.5))) > 0.95


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".epub"])
def test_what_is_not_a_zipped_document_is_named(reader, write, tmp_path, suffix):
    other = write_zip(tmp_path / "a.zip", {"readme": "x" * 999}).read_bytes()
    causes = {b"<html>": "web page", b"\xd0\xcf\x11\xe0": "password", other[:40]: "incomplete", other: "ZIP"}
    for content, cause in causes.items():
        with pytest.raises(Unreadable, match=cause):
            reader.describe(write(f"a{suffix}", content))


@pytest.fixture(params=[".docx", ".pptx", ".epub"])
def zipped(request, tmp_path):
    path = tmp_path / f"a{request.param}"
    match request.param:
        case ".docx":
            return write_docx(path, ["Tides"])
        case ".pptx":
            return write_pptx(path, [("Tides", "", "")])
    return write_epub(path, "Sea stories", ["Tides"])


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [
        ("flag_bits", 0x1, "^locked with a password"),
        ("compress_type", 9, "^compressed with Deflate64.*save it again"),
        ("extract_version", 99, "^damaged"),
        ("CRC", 0, "^damaged"),
    ],
)
def test_a_container_that_cannot_be_unpacked_says_why(reader, zipped, field, value, cause):
    with zipfile.ZipFile(zipped, "a") as archive:
        for member in archive.infolist():
            setattr(member, field, value)
        archive.comment = b"A new comment has the directory written again."
    with pytest.raises(Unreadable, match=cause):
        reader.describe(zipped)


def test_a_long_word_document_reads_the_same_in_portions(reader, tmp_path, monkeypatch):
    paragraphs = [f"# Part {n}" if n % 9 == 0 else f"Line {n}" for n in range(90)]
    rows = [(f"Port {n}", f"{n} m") for n in range(60)]
    path = write_docx(tmp_path / "a.docx", [*paragraphs, *rows, "The end"], red_png())
    whole = reader.pages(path, 1, 99)
    assert "Port 59\t59 m" in whole[-1].text + whole[-2].text
    reader.close()
    monkeypatch.setattr(docx, "_MOST_NODES", 200)
    assert reader.pages(path, 1, 99) == whole


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tiff", ".webp"])
def test_images_are_turned_as_exif_says(reader, tmp_path, suffix):
    image = Image.new("RGB", (200, 100), "white")
    image.paste("red", (0, 0, 100, 100))
    exif = Image.Exif()
    exif[0x0112] = 6
    image.save(path := tmp_path / f"a{suffix}", exif=exif)
    pixels = reader.render(path, 1, 100)
    assert pixels.shape == (100, 50, 3) and redness(pixels[:45]) > 0.95
    assert reader.pages(path, 1, 9)[0].needs_ocr
    with pymupdf.open("pdf", reader.export([Place(path, 1)])) as exported:
        assert exported[0].rect.height == 2 * exported[0].rect.width


def test_each_frame_of_a_tiff_is_a_page_at_any_depth(reader, tmp_path):
    deep = Image.fromarray(np.array([[65535, 30000]], np.uint16))
    Image.new("1", (9, 9)).save(path := tmp_path / "a.tif", save_all=True, append_images=[deep])
    assert reader.describe(path).page_count == 2
    assert reader.render(path, 2, 2)[0, :, 0] == pytest.approx([255, 117], abs=2)


def test_transparency_is_white(reader, tmp_path):
    Image.new("RGBA", (9, 9)).save(path := tmp_path / "a.png")
    assert reader.render(path, 1, 9).min() == 255


def test_a_shape_with_an_equation_keeps_its_text(text_of, tmp_path):
    path = write_pptx(tmp_path / "a.pptx", [("Tides", "The range is", "")])
    deck = pptx.Presentation(str(path))
    body = deck.slides[0].placeholders[1].element
    space = "{http://schemas.openxmlformats.org/markup-compatibility/2006}"
    etree.SubElement(etree.SubElement(body.getparent(), f"{space}AlternateContent"), f"{space}Choice").append(
        body
    )
    deck.save(str(path))
    assert text_of(path) == "Tides\n\nThe range is"
