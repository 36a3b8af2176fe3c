"""Slides in full, and as they look."""

import io
import logging
import random

import numpy as np
import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from retrieval.read.office import charts
from retrieval.read.presentations import chart_shapes, drawingml, slide_look
from tests.support.documents import picture_of, write_pptx, write_zip
from tests.support.office import FRACTION, NAMES, ODF_CHART, made_strict, members_of, write_odf

NAVY, ORANGE, ACCENT, SECOND_ACCENT = (0, 0, 96), (255, 160, 0), (79, 129, 189), (192, 80, 77)


@pytest.fixture(autouse=True)
def nothing_is_drawn_plainly(caplog):
    """A fault in drawing would pass unseen, since the slide is then drawn without its design."""
    caplog.set_level(logging.INFO, "retrieval.read")
    yield
    assert not caplog.get_records("call")


def share(pixels, colour):
    return (np.abs(pixels.astype(int) - colour).max(axis=-1) < 12).mean()


def paint(fill, colour):
    fill.solid()
    fill.fore_color.rgb = RGBColor(*colour)


def blank():
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6])


def saved(deck, path):
    deck.save(str(path))
    return path


def add_markup(slide, markup):
    slide.shapes.element.extend(etree.fromstring(f"<all {NAMES}>{markup}</all>"))


def place_of(reader, path, text, number=1):
    return next(word.boxes[0] for word in reader.words(path, number) if word.text == text)


@pytest.mark.parametrize("is_strict", [False, True])
def test_a_slide_has_its_masters_design_and_its_own(reader, tmp_path, is_strict):
    path = write_pptx(tmp_path / "a.pptx", [("First", "", ""), ("Spring tides", "", "")])
    deck = pptx.Presentation(str(path))
    paint(deck.slide_master.background.fill, NAVY)
    band = drawingml.shape((0, 486, 720, 540), drawingml.solid('<a:schemeClr val="accent2"/>'))
    add_markup(deck.slide_master, band)
    paint(deck.slides[1].shapes.add_shape(1, 0, Inches(3), Inches(5), Inches(3)).fill, ORANGE)
    deck.slides[1].element.set("show", "0")
    saved(deck, path)
    pixels = reader.render(made_strict(path) if is_strict else path, 2, 200)
    assert [share(pixels, colour) for colour in (NAVY, ORANGE, SECOND_ACCENT)] == pytest.approx(
        [0.68, 0.2, 0.1], abs=0.03
    )
    assert place_of(reader, path, "Spring", 2)[2] <= place_of(reader, path, "tides", 2)[0]


@pytest.mark.parametrize(
    ("suffix", "kind"),
    [
        (".ppsx", b"openxmlformats-officedocument.presentationml.slideshow"),
        (".potx", b"openxmlformats-officedocument.presentationml.template"),
        (".pptm", b"ms-powerpoint.presentation.macroEnabled"),
    ],
)
def test_shows_and_templates_are_presentations(reader, text_of, tmp_path, suffix, kind):
    members = members_of(write_pptx(tmp_path / "a.pptx", [("Tides", "Ebb", "Moon")]))
    usual = b"openxmlformats-officedocument.presentationml.presentation"
    members["[Content_Types].xml"] = members["[Content_Types].xml"].replace(usual, kind)
    path = write_zip(tmp_path / f"b{suffix}", members)
    assert text_of(path) == "Tides\n\nEbb\n\nMoon" and place_of(reader, path, "Ebb")
    assert reader.describe(path).date == ""


def test_every_script_is_drawn_and_can_be_lit(reader, tmp_path):
    words = ["灯塔", "한국어", "Привет", "السلامة", "שלום", "बिजली"]
    path = write_pptx(tmp_path / "a.pptx", [("Tides", "\n".join(words), "")])
    assert set(words) <= {word.text for word in reader.words(path, 1)}


def test_an_equation_is_read_and_drawn(reader, text_of, tmp_path):
    deck, slide = blank()
    shape = drawingml.shape((0, 0, 700, 99), body=f"<a:bodyPr/><a:p><a14:m>{FRACTION}</a14:m></a:p>")
    stand_in = drawingml.label((0, 0, 700, 99), " ", 18)
    add_markup(
        slide,
        f"<mc:AlternateContent><mc:Choice>{shape}</mc:Choice><mc:Fallback>{stand_in}</mc:Fallback></mc:AlternateContent>",
    )
    path = saved(deck, tmp_path / "a.pptx")
    assert text_of(path) == "speed= reach/(time+1)" and place_of(reader, path, "speed=")


def test_smartart_is_drawn_as_it_was_saved(reader, text_of, tmp_path):
    deck, slide = blank()
    step = "<a:p><a:r><a:t>Step</a:t></a:r></a:p>"

    def relate(name, markup):
        part = pptx.opc.package.Part(
            pptx.opc.packuri.PackURI(f"/ppt/{name}.xml"), "text/xml", None, markup.encode()
        )
        return slide.part.relate_to(part, f"http://example.org/{name}")

    fill = drawingml.solid('<a:schemeClr val="accent1"/>')
    shape = drawingml.shape((0, 0, 360, 270), fill, body=f"<a:bodyPr/>{step}").replace("p:sp", "dsp:sp")
    drawing = relate("drawing", f"<dsp:drawing {NAMES}>{shape}</dsp:drawing>")
    data = relate(
        "data", f'<dgm:dataModel {NAMES}>{step}<dsp:dataModelExt relId="{drawing}"/></dgm:dataModel>'
    )
    add_markup(
        slide,
        f"<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr/><p:nvPr/></p:nvGraphicFramePr><p:xfrm>"
        f"{drawingml.place((360, 270, 720, 540))}</p:xfrm><a:graphic><a:graphicData uri='diagram'>"
        f'<dgm:relIds r:dm="{data}"/></a:graphicData></a:graphic></p:graphicFrame>',
    )
    path = saved(deck, tmp_path / "a.pptx")
    assert text_of(path) == "Step" and share(reader.render(path, 1, 100, (0.5, 0.5, 1, 1)), ACCENT) > 0.9


@pytest.mark.parametrize("kind", ["COLUMN_CLUSTERED", "BAR_STACKED", "PIE", "DOUGHNUT"])
def test_a_chart_is_drawn_to_scale_in_its_colours(reader, tmp_path, kind):
    deck, slide = blank()
    data = CategoryChartData()
    data.categories = ["Dover", "Calais"]
    data.add_series("Range", [6, 2])
    chart = slide.shapes.add_chart(XL_CHART_TYPE[kind], 0, 0, Inches(10), Inches(7), data).chart
    chart.chart_title.text_frame.text, chart.has_legend = "Tides", True
    paint(chart.plots[0].series[0].points[1].format.fill, ORANGE)
    path = saved(deck, tmp_path / "a.pptx")
    pixels = reader.render(path, 1, 300)
    assert (
        share(pixels, ACCENT) == pytest.approx(3 * share(pixels, ORANGE), rel=0.1)
        and share(pixels, ORANGE) > 0.02
    )
    assert {"Tides", "Dover", "Calais"} <= {word.text for word in reader.words(path, 1)}


def test_a_chart_gives_every_name(text_of, tmp_path):
    deck, slide = blank()
    long, points = CategoryChartData(), XyChartData()
    long.categories = [f"port{number}" for number in range(70)]
    long.add_series("Range", range(70))
    points.add_series("Depth").add_data_point(1, 7.5)
    for kind, data in ((XL_CHART_TYPE.LINE, long), (XL_CHART_TYPE.XY_SCATTER, points)):
        slide.shapes.add_chart(kind, 0, 0, Inches(5), Inches(5), data)
    assert {"port0", "port69", "Range", "Depth", "7.5"} <= set(
        text_of(saved(deck, tmp_path / "a.pptx")).split()
    )


def test_any_chart_can_be_made_into_shapes():
    chance = random.Random(14)

    def numbers():
        odd = ["", "0", "-3", "1e99", "1e-300", "nan", "#N/A", "2.5", "7", "<&>"]
        return tuple(chance.choices(odd, k=chance.choice([0, 1, 2, 5])))

    for _ in range(300):
        kinds = chance.choices(charts.Kind.__args__, k=chance.randrange(4))
        series = tuple(
            charts.Series("<", numbers(), kind, numbers(), is_labelled=True, axis=chance.choice("12"))
            for kind in kinds
        )
        chart = charts.Chart(
            "&", numbers(), numbers(), series, chance.choice(["", "stacked", "percentStacked"])
        )
        assert drawingml.elements(chart_shapes.shapes(chart, (0, 0, *chance.choices([0, 9, 400], k=2))))


def test_only_pictures_in_the_file_are_drawn_and_keep_their_transparency(reader, tmp_path):
    deck, slide = blank()
    paint(slide.background.fill, NAVY)
    image = Image.new("RGBA", (40, 40))
    image.paste(ORANGE, (0, 0, 20, 40))
    image.save(held := io.BytesIO(), "TIFF")
    image.save(outside := tmp_path / "outside.png")
    slide.shapes.add_picture(held, 0, 0, Inches(5), Inches(7.5))
    blip = slide.shapes.add_picture(str(outside), Inches(5), 0, Inches(5), Inches(7.5)).element.blipFill[0]
    link = slide.part.relate_to(
        outside.as_uri(), pptx.opc.constants.RELATIONSHIP_TYPE.IMAGE, is_external=True
    )
    blip.attrib.clear()
    blip.set(pptx.oxml.ns.qn("r:link"), link)
    pixels = reader.render(saved(deck, tmp_path / "a.pptx"), 1, 200)
    assert (share(pixels, ORANGE), share(pixels, NAVY)) == pytest.approx((0.25, 0.75), abs=0.03)


def test_a_slide_that_the_renderer_refuses_is_drawn_plainly(reader, tmp_path, monkeypatch, caplog):
    caplog.set_level(logging.WARNING, "retrieval.read")
    monkeypatch.setattr(slide_look, "rpptx", None)
    assert place_of(reader, write_pptx(tmp_path / "a.pptx", [("Tides", "Ebb", "")]), "Ebb")


def test_a_slide_that_python_pptx_refuses_keeps_its_words(text_of, tmp_path, caplog):
    caplog.set_level(logging.WARNING, "retrieval.read")
    deck, slide = blank()
    slide.shapes.add_textbox(0, 0, Inches(2), Inches(1)).text = "Tides"
    add_markup(slide, '<p:contentPart r:id="ink"/>')
    assert text_of(saved(deck, tmp_path / "a.pptx")) == "Tides"


def frame(box, inside, more=""):
    place = " ".join(
        f'svg:{name}="{value}in"' for name, value in zip(("x", "y", "width", "height"), box, strict=True)
    )
    return f"<draw:frame {place} {more}>{inside}</draw:frame>"


ODP_STYLES = (
    '<office:styles><draw:gradient draw:name="dusk" draw:start-color="#ff0000" draw:end-color="#0000ff"/>'
    '<style:style style:name="warm" style:family="graphic">'
    '<style:graphic-properties draw:fill="solid" draw:fill-color="#ffa000"/></style:style>'
    '<style:style style:name="fading" style:family="graphic">'
    '<style:graphic-properties draw:fill="gradient" draw:fill-gradient-name="dusk"/></style:style></office:styles>'
    '<office:automatic-styles><style:page-layout style:name="wide">'
    '<style:page-layout-properties fo:page-width="10in" fo:page-height="5in"/></style:page-layout>'
    '<style:style style:name="night" style:family="drawing-page">'
    '<style:drawing-page-properties draw:fill="solid" draw:fill-color="#000060"/></style:style>'
    '</office:automatic-styles><office:master-styles><style:master-page style:name="plain"'
    ' style:page-layout-name="wide" draw:style-name="night"><draw:path draw:style-name="warm" svg:x="0in" svg:y="3in"'
    ' svg:width="10in" svg:height="2in" svg:viewBox="0 0 10 10" svg:d="M0 10h10v-10z"/>'
    + frame(
        (0, 0, 5, 1), "<draw:text-box><text:p>Click</text:p></draw:text-box>", 'presentation:class="title"'
    )
    + "</style:master-page></office:master-styles>"
)
ODP_BODY = (
    '<presentation:footer-decl presentation:name="f">Ref 7741</presentation:footer-decl>'
    '<draw:page draw:master-page-name="plain" presentation:use-footer-name="f"><draw:g>'
    + frame(
        (5, 2, 4, 1),
        "<draw:text-box><text:list><text:list-item><text:p>Ebb<text:s/><text:span>flood</text:span></text:p>"
        "</text:list-item></text:list></draw:text-box>",
    )
    + '</draw:g><draw:custom-shape draw:style-name="fading" svg:width="2in" svg:height="1in"'
    ' draw:transform="rotate (-1.5708) translate (1in 1in)"><draw:enhanced-geometry svg:viewBox="0 0 9 9"'
    ' draw:enhanced-path="M 0 0 L 9 0 9 9 0 9 Z N"/></draw:custom-shape>'
    + frame(
        (0, 0, 5, 1), "<draw:text-box><text:p>Tides</text:p></draw:text-box>", 'presentation:class="title"'
    )
    + f"<presentation:notes>{frame((0, 0, 1, 1), '<text:p>Moon</text:p>')}</presentation:notes></draw:page>"
    + '<draw:page draw:master-page-name="plain">'
    + frame((0, 0, 4, 3), '<draw:object xlink:href="./Object 1"/>')
    + frame((5, 1, 4, 2), '<draw:image xlink:href="Pictures/a.png"/>')
    + frame(
        (0, 4, 4, 1),
        "<table:table><table:table-row><table:table-cell><text:p>Dover</text:p></table:table-cell>"
        "<table:table-cell><text:p>6 m</text:p></table:table-cell></table:table-row></table:table>",
    )
    + '<draw:line svg:x1="0in" svg:y1="0in" svg:x2="1in" svg:y2="1in"/></draw:page>'
)
ODP_PARTS = {"Object 1/content.xml": ODF_CHART, "Pictures/a.png": picture_of("Spooler")}


def test_an_opendocument_presentation_is_read_whole_and_looks_like_itself(reader, tmp_path):
    path = write_odf(tmp_path / "a.odp", "presentation", ODP_BODY, styles=ODP_STYLES, extra=ODP_PARTS)
    first, second = reader.pages(path, 1, 9)
    assert (first.text, first.needs_ocr) == ("Tides\n\nEbb flood\n\nMoon\n\nRef 7741", False)
    assert (second.text, second.needs_ocr) == ("Catch\n\tHerring\tPlaice\nTonnes\t3\t5\n\nDover\t6 m", True)
    assert (reader.describe(path).title, reader.describe(path).author) == ("Tides", "Harbour Office")
    pixels = reader.render(path, 1, 200)
    assert (share(pixels, NAVY), share(pixels, ORANGE)) == pytest.approx((0.74, 0.2), abs=0.03)
    assert pixels[40, 17, 0] > 190 and pixels[40, 2, 2] > 190  # The gradient, turned with its shape.
    assert [word.text for word in reader.words(path, 1)] == ["•", "Ebb", "flood", "Tides"]
    assert place_of(reader, path, "Ebb")[:2] == pytest.approx((0.54, 0.41), abs=0.02)
    assert {"Herring", "Dover"} <= {word.text for word in reader.words(path, 2)}
    assert len(reader.clippings(path, 2)) == 1


def test_odd_values_in_an_opendocument_presentation_lose_neither_text_nor_design(reader, tmp_path):
    chance = random.Random(14)
    odd = ["", "0", "-1in", "999999999cm", "1e-9", "50%", "x", "&lt;", "M 1", "#12", "local-table.$ZZ$0"]

    def mangled(markup):
        pieces = markup.split('"')
        return '"'.join(
            chance.choice(odd) if index % 2 and ":" not in piece[:5] and chance.random() < 0.2 else piece
            for index, piece in enumerate(pieces)
        )

    for number in range(15):
        parts = ODP_PARTS | {"Object 1/content.xml": mangled(ODF_CHART)}
        path = write_odf(
            tmp_path / f"{number}.odp", "presentation", mangled(ODP_BODY), "", mangled(ODP_STYLES), parts
        )
        for page, word in zip(reader.pages(path, 1, 9), ("flood", "Dover"), strict=True):
            assert word in page.text and reader.render(path, page.number, 20).size
