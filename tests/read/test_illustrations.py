"""Words in a picture on a page that also has prose."""

import base64
import io
import random
import struct
from functools import partial

import numpy as np
import pptx
import pymupdf
import pytest
import xlsxwriter
from PIL import Image

from retrieval.read.illustrations import worth_reading
from tests.support.documents import picture_of, write_docx, write_pdf, write_pptx
from tests.support.ink import ink_box
from tests.support.library import NOTHING_COMPUTED
from tests.support.office import write_odf

PROSE = "The harbour pilots met on Tuesday to agree the winter timetable. " * 12
SIGN = picture_of("Sluice jammed", (450, 130))
PLACE = (200, 400, 425, 465)


def pdf_with(path, draw):
    with pymupdf.open("pdf", write_pdf(path, [PROSE]).read_bytes()) as document:
        draw(document[0])
        path.write_bytes(document.tobytes())
    return path


def plainly(page):
    page.insert_image(PLACE, stream=SIGN)


def turned(page):
    plainly(page)
    page.set_cropbox((30, 40, 600, 700))
    page.set_rotation(90)


def in_a_form(page):
    with pymupdf.open() as figure:
        figure.new_page(width=450, height=130).insert_image((0, 0, 450, 130), stream=SIGN)
        page.show_pdf_page(pymupdf.Rect(PLACE), figure)


def in_strips(page):
    for top in range(0, 130, 10):
        Image.open(io.BytesIO(SIGN)).crop((0, top, 450, top + 10)).save(strip := io.BytesIO(), "PNG")
        page.insert_image((200, 400 + top / 2, 425, 405 + top / 2), stream=strip.getvalue())


def inline(page):
    bits = Image.open(io.BytesIO(SIGN)).convert("1", dither=Image.Dither.NONE).tobytes().hex()
    drawing = f" q 225 0 0 65 200 327 cm BI /W 450 /H 130 /BPC 1 /CS /G /F /AHx ID {bits}> EI Q"
    page.wrap_contents()
    page.parent.update_stream(
        last := page.get_contents()[-1], page.parent.xref_stream(last) + drawing.encode(), compress=False
    )


def on_a_backdrop(page):
    page.insert_image(page.rect, stream=picture_of("", (612, 792)), overlay=False)
    plainly(page)


def written(tmp_path, kind):
    if callable(kind):
        return pdf_with(tmp_path / "a.pdf", kind)
    path = tmp_path / f"a.{kind}"
    if kind == "docx":
        return write_docx(path, [PROSE], SIGN)
    if kind == "html":
        path.write_text(f'<p>{PROSE}</p><img src="data:image/png;base64,{base64.b64encode(SIGN).decode()}">')
        return path
    deck = pptx.Presentation(str(write_pptx(path, [("Pilots", PROSE[:64], "")])))
    deck.slides[0].shapes.add_picture(io.BytesIO(SIGN), 2_000_000, 5_000_000, 3_000_000)
    deck.save(str(path))
    return path


@pytest.mark.parametrize(
    "kind", [plainly, turned, in_a_form, in_strips, inline, on_a_backdrop, "docx", "html", "pptx"]
)
def test_a_picture_beside_prose_is_read_alone_and_boxed_on_its_page(reader, ocr, tmp_path, kind):
    path = written(tmp_path, kind)
    (page,) = reader.pages(path, 1, 9)
    (clipping,) = reader.clippings(path, 1)
    found = ocr.read_page([clipping])
    assert page.needs_ocr and found.text == "Sluice jammed"
    boxes = np.array([word.boxes[0] for word in found.words])
    place, inked = np.reshape(clipping.box, (2, 2)), ink_box(reader.render(path, 1, 300, clipping.box))
    expected = place[0] + np.reshape(inked, (2, 2)) * (place[1] - place[0])
    assert (*boxes.min(axis=0)[:2], *boxes.max(axis=0)[2:]) == pytest.approx(expected.ravel(), abs=0.02)


@pytest.mark.parametrize(
    "place", [(72, 20, 222, 63), (300, 500, 330, 530), (72, 500, 540, 504)], ids=["logo", "icon", "rule"]
)
def test_an_ornament_is_no_cause_for_ocr_but_a_letterhead_is(reader, tmp_path, place):
    with pymupdf.open("pdf", write_pdf(path := tmp_path / "a.pdf", [PROSE] * 4).read_bytes()) as document:
        for page in document.pages(0, 3):
            page.insert_image(place, stream=SIGN, keep_proportion=False)
        document[3].insert_image(PLACE, stream=picture_of("Sluice", (450, 130)))
        path.write_bytes(document.tobytes())
    assert [page.needs_ocr for page in reader.pages(path, 1, 4)] == [place[1] == 20, False, False, True]


def test_a_picture_is_a_backdrop_only_under_most_of_a_paragraph():
    page, picture = (0, 0, 600, 800), (200, 100, 540, 300)
    assert worth_reading([picture], [((60, 90, 540, 330), 900)], page) == [picture]
    assert worth_reading([picture], [((210, 110, 530, 290), 900)], page) == []


def test_any_pictures_give_a_few_regions_on_the_page():
    dice = random.Random(1)
    for _ in range(300):
        corners = [(dice.uniform(-200, 700), dice.uniform(-200, 900)) for _ in range(dice.randrange(40))]
        boxes = [(x, y, x + dice.uniform(-5, 200), y + dice.uniform(-5, 200)) for x, y in corners]
        found = worth_reading(boxes[3:], [(box, 300) for box in boxes[:3]], (0, 0, 600, 800))
        assert len(found) <= 6
        assert all(
            0 <= left < right <= 600 and 0 <= top < bottom <= 800 for left, top, right, bottom in found
        )


def test_a_page_is_encoded_again_only_if_its_picture_adds_words(library, folder):
    path = pdf_with(folder / "a.pdf", lambda page: None)
    library.index(folder, until="semantic")
    for picture, encoded in [(picture_of("", (450, 130)), 0), (SIGN, 1)]:
        pdf_with(path, partial(pymupdf.Page.insert_image, rect=PLACE, stream=picture))
        assert library.index(until="semantic").computed == NOTHING_COMPUTED | {"ocr": 1, "semantic": encoded}
    (hit,) = library.search("sluice", using=["keyword"]).hits
    (box,) = library.heatmap(hit.place, "sluice", ["keyword"]).matches
    assert pymupdf.Rect(PLACE).contains(pymupdf.Rect(box) * pymupdf.Matrix(612, 792))


def metafile_of(text):
    """A placeable WMF with one line of print."""
    line = text.encode().ljust(len(text) + len(text) % 2)
    records = [
        (0x020C, struct.pack("<2h", 130, 450)),
        (0x02FB, struct.pack("<5h8x32s", -48, 0, 0, 0, 400, b"Arial")),
        (0x012D, b"\0\0"),
        (0x0521, struct.pack("<h", len(text)) + line + struct.pack("<2h", 30, 30)),
        (0x0000, b""),
    ]
    body = b"".join(struct.pack("<IH", 3 + len(data) // 2, kind) + data for kind, data in records)
    frame = struct.pack("<IH4hHI", 0x9AC6CDD7, 0, 0, 0, 450, 130, 96, 0)
    checksum = np.bitwise_xor.reduce(np.frombuffer(frame, "<u2"))
    return frame + struct.pack("<H3HIHIH", checksum, 1, 9, 0x300, 9 + len(body) // 2, 1, 28, 0) + body


def in_word_as_a_metafile(path):
    return write_docx(path / "a.docx", [PROSE], picture=metafile_of("Sluice jammed"))


def on_a_slide_as_a_metafile(path):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(
        io.BytesIO(metafile_of("Sluice jammed")), 900_000, 2_000_000
    )
    deck.save(path / "a.pptx")
    return path / "a.pptx"


def in_a_workbook(path):
    with xlsxwriter.Workbook(path / "a.xlsx") as book:
        sheet = book.add_worksheet("Gates")
        sheet.write_row(0, 0, ["Gate", "State"])
        sheet.insert_image(4, 1, "sign.png", {"image_data": io.BytesIO(SIGN)})
    return path / "a.xlsx"


def in_an_open_workbook(path):
    frame = '<draw:frame><draw:image xlink:href="Pictures/sign.png"/></draw:frame>'
    row = f"<table:table-row><table:table-cell>{frame}</table:table-cell></table:table-row>"
    body = f'<table:table table:name="Gates">{row}</table:table>'
    return write_odf(path / "a.ods", "spreadsheet", body, extra={"Pictures/sign.png": SIGN})


@pytest.mark.parametrize(
    "write", [in_word_as_a_metafile, on_a_slide_as_a_metafile, in_a_workbook, in_an_open_workbook]
)
def test_metafiles_and_pictures_in_sheets_go_to_ocr(reader, tmp_path, write):
    page = reader.pages(path := write(tmp_path), 1, 9)[-1]
    (clipping,) = reader.clippings(path, page.number)
    assert page.needs_ocr and 0.005 < (clipping.pixels < 100).mean() < 0.3
