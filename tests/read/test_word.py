"""Word documents in full, OpenDocument text and RTF."""

import io
import random

import pytest
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from retrieval.errors import Unreadable
from retrieval.read.office import docx
from tests.support.documents import picture_of, write_docx, write_zip
from tests.support.office import FRACTION, NAMES, ODF_CHART, made_strict, members_of, write_odf, write_word


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def paragraph(*inside):
    return f"<w:p>{''.join(inside)}</w:p>"


def drawing(inside):
    graphic = f"<a:graphic><a:graphicData>{inside}</a:graphicData></a:graphic>"
    return f"<w:drawing><wp:inline>{graphic}</wp:inline></w:drawing>"


def versions(newer, older):
    choice = f'<mc:Choice Requires="wps">{newer}</mc:Choice><mc:Fallback>{older}</mc:Fallback>'
    return f"<mc:AlternateContent>{choice}</mc:AlternateContent>"


def chart_xml():
    data = CategoryChartData()
    data.categories = ["Herring", "Plaice"]
    data.add_series("Tonnes", [3, 4.4000000000000012])
    title = (
        "<c:title><c:tx><c:rich><a:p><a:r><a:t>Cat</a:t></a:r><a:r><a:t>ch</a:t></a:r></a:p></c:rich></c:tx>"
    )
    return data.xml_bytes(XL_CHART_TYPE.PIE).decode().replace("<c:chart>", f"<c:chart>{title}</c:title>")


BOX = f"<w:txbxContent>{paragraph(run('Boxed'))}</w:txbxContent>"
NEW_BOX = drawing(f"<wps:wsp><wps:txbx>{BOX}</wps:txbx></wps:wsp>")
PARTS = {
    "chart.xml": chart_xml(),
    "chartEx.xml": f'<cx:chartSpace {NAMES}><cx:chartData><cx:data id="0"><cx:strDim><cx:lvl><cx:pt idx="0">Sales'
    '</cx:pt></cx:lvl></cx:strDim><cx:numDim><cx:lvl><cx:pt idx="0">7</cx:pt></cx:lvl></cx:numDim></cx:data>'
    '</cx:chartData><cx:chart><cx:series><cx:dataId val="0"/></cx:series></cx:chart></cx:chartSpace>',
    "data.xml": f"<dgm:dataModel {NAMES}><dgm:t><a:p><a:r><a:t>Step</a:t></a:r></a:p></dgm:t></dgm:dataModel>",
}
INSIDE_A_PARAGRAPH = {
    "equation": (FRACTION, "High speed= reach/(time+1) water"),
    "names in an equation": (
        "<m:oMath><m:r><m:t>depth</m:t></m:r><m:sSup><m:e><m:r><m:t>radius</m:t></m:r></m:e>"
        "<m:sup><m:r><m:t>2</m:t></m:r></m:sup></m:sSup></m:oMath>",
        "High depth radius^2 water",
    ),
    "field": (f'<w:fldSimple w:instr="TITLE">{run("spring ")}</w:fldSimple>', "High spring water"),
    "drop-down": (
        '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:ddList><w:result w:val="1"/><w:listEntry w:val="a"/>'
        '<w:listEntry w:val="neap "/></w:ddList></w:ffData></w:fldChar><w:fldChar w:fldCharType="end"/></w:r>',
        "High neap water",
    ),
    "ruby": (
        f"<w:r><w:ruby><w:rt>{run('しお')}</w:rt><w:rubyBase>{run('潮')}</w:rubyBase></w:ruby></w:r>",
        "High 潮water\n\nしお",
    ),
    "ruby in a field": (
        r'<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>EQ \* jc2 \o\ad(\s\up 9(しお</w:instrText>'
        '<w:instrText>),潮)</w:instrText><w:fldChar w:fldCharType="end"/></w:r>',
        "High 潮water\n\nしお",
    ),
    "page break": ('<w:r><w:t>spring</w:t><w:br w:type="page"/></w:r>', "High spring water"),
    "text box": (f"<w:r>{NEW_BOX}</w:r>", "High water\n\nBoxed"),
    "text box in two versions": (
        f"<w:r>{versions(NEW_BOX, f'<w:pict><v:shape><v:textbox>{BOX}</v:textbox></v:shape></w:pict>')}</w:r>",
        "High water\n\nBoxed",
    ),
    "text box that falls back on a picture": (
        f"<w:r>{versions(NEW_BOX, drawing(''))}</w:r>",
        "High water\n\nBoxed",
    ),
    "oval": (
        f"<w:r><w:pict><v:oval><v:textbox>{BOX}</v:textbox></v:oval></w:pict></w:r>",
        "High water\n\nBoxed",
    ),
    "WordArt": (
        '<w:r><w:pict><v:shape><v:textpath string="Art"/></v:shape></w:pict></w:r>',
        "High water\n\nArt",
    ),
    "chart": (
        "<w:r>" + drawing('<c:chart r:id="chart.xml"/>') + "</w:r>",
        "High water\n\nCatch\n\n\tHerring\tPlaice\nTonnes\t3\t4.4",
    ),
    "waterfall": (
        "<w:r>" + versions(drawing('<cx:chart r:id="chartEx.xml"/>'), "") + "</w:r>",
        "High water\n\n\tSales\n\t7",
    ),
    "SmartArt": ("<w:r>" + drawing('<dgm:relIds r:dm="data.xml"/>') + "</w:r>", "High water\n\nStep"),
}


@pytest.mark.parametrize("kind", INSIDE_A_PARAGRAPH)
def test_all_that_word_shows_is_read_once(text_of, tmp_path, kind):
    inside, expected = INSIDE_A_PARAGRAPH[kind]
    path = write_word(tmp_path / "a.docm", paragraph(run("High "), inside, run("water")), PARTS)
    assert text_of(path) == expected
    assert text_of(made_strict(path)) == expected


def test_a_long_document_loses_none_of_it(reader, text_of, tmp_path, monkeypatch):
    body = (
        "".join(paragraph(inside) for inside, _ in INSIDE_A_PARAGRAPH.values()) + '<w:altChunk r:id="a.txt"/>'
    )
    path = write_word(tmp_path / "a.docx", body, PARTS | {"a.txt": "Inserted"})
    whole = text_of(path)
    reader.close()
    monkeypatch.setattr(docx, "_MOST_NODES", 100)
    assert text_of(path) == whole and whole.endswith("Inserted")


def test_a_reference_to_nothing_loses_no_word(text_of, tmp_path):
    body = paragraph(run("High "), '<w:r><w:commentReference w:id="9"/></w:r>', run("water"), FRACTION)
    assert text_of(write_word(tmp_path / "a.docx", body)) == "High water speed= reach/(time+1)"


def test_a_drop_cap_joins_its_word(text_of, tmp_path):
    initial = paragraph('<w:pPr><w:framePr w:dropCap="drop"/></w:pPr>', run("P"))
    assert text_of(write_word(tmp_path / "a.dotx", initial + paragraph(run("uffins")))) == "Puffins"


def test_an_equation_in_a_footnote_is_read(text_of, tmp_path):
    notes = f'<w:footnotes {NAMES}><w:footnote w:id="1">{paragraph(FRACTION)}</w:footnote></w:footnotes>'
    body = paragraph('<w:r><w:footnoteReference w:id="1"/></w:r>')
    assert "speed" in text_of(write_word(tmp_path / "a.docx", body, {"footnotes.xml": notes}))


def test_a_picture_in_a_group_goes_to_ocr(reader, tmp_path):
    body = paragraph("<w:r>", drawing('<wpg:wgp><a:blip r:embed="image.png"/></wpg:wgp>'), "</w:r>")
    path = write_word(tmp_path / "a.docx", body, {"image.png": picture_of("Spooler")})
    assert reader.pages(path, 1, 1)[0].needs_ocr and reader.render(path, 1, 400).min() < 99


@pytest.mark.parametrize("name", ["a.html", "a.mht", "a.rtf", "a.txt", "a.docx"])
def test_an_inserted_file_is_read_in_its_place(text_of, tmp_path, name):
    chunks = {
        "a.html": "<p>Café</p>".encode("utf-16"),
        "a.mht": "MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n"
        "Content-Transfer-Encoding: quoted-printable\n\n<p>Caf=C3=\n=A9</p>",
        "a.rtf": r"{\rtf1\ansi Caf\'e9\par}",
        "a.txt": "Café",
        "a.docx": write_docx(io.BytesIO(), ["Café"]).getvalue(),
    }
    body = paragraph(run("Before")) + f'<w:altChunk r:id="{name}"/>' + paragraph(run("After"))
    assert text_of(write_word(tmp_path / "b.docx", body, {name: chunks[name]})) == "Before\n\nCafé\n\nAfter"


def test_word_gives_its_author_and_date(reader, tmp_path):
    core = "<core><creator>Harbour Office</creator><created>2021-03-04T10:00:00Z</created></core>"
    path = write_docx(tmp_path / "a.docx", ["Tides"])
    about = reader.describe(write_zip(path, members_of(path) | {"docProps/core.xml": core}))
    assert (about.author, about.date) == ("Harbour Office", "2021-03-04")


def write_rich_odt(path):
    body = (
        '<draw:frame text:anchor-type="page"><draw:text-box><text:p>Floating</text:p></draw:text-box></draw:frame>'
        '<text:h text:outline-level="1">Tides</text:h><text:p>High'
        "<office:annotation><dc:creator>Someone</dc:creator><text:p>Remark</text:p></office:annotation>"
        "<text:s/><draw:g><draw:custom-shape><text:p>Shaped</text:p></draw:custom-shape></draw:g>water "
        "<text:ruby><text:ruby-base>潮</text:ruby-base><text:ruby-text>しお</text:ruby-text></text:ruby>"
        '<text:note text:id="n" text:note-class="footnote"><text:note-citation>1</text:note-citation>'
        "<text:note-body><text:p>Noted</text:p></text:note-body></text:note></text:p>"
        '<text:p><draw:frame><draw:object xlink:href="./Object 1"/></draw:frame>'
        '<draw:frame><draw:object xlink:href="./Object 2"/></draw:frame>'
        '<draw:frame><draw:image xlink:href="Pictures/a.png"/></draw:frame></text:p>'
    )
    styles = (
        "<office:master-styles><style:master-page><style:footer><text:p>Ref 7741 <text:page-number>1"
        "</text:page-number></text:p></style:footer></style:master-page></office:master-styles>"
    )
    extra = {
        "Object 1/content.xml": ODF_CHART,
        "Object 2/content.xml": "<math><mi>a</mi><mi>t</mi><mo>=</mo><mn>2</mn><annotation>x</annotation></math>",
        "Pictures/a.png": picture_of("Spooler"),
    }
    return write_odf(path, "text", body, styles=styles, extra=extra)


def test_opendocument_text_is_read_whole(reader, text_of, tmp_path):
    path = write_rich_odt(tmp_path / "a.odt")
    assert text_of(path).split("\n\n") == [
        *("Floating", "Tides", "High water 潮", "Remark", "Shaped", "しお"),
        *("at = 2", "Catch", "\tHerring\tPlaice\nTonnes\t3\t5", "Noted", "Ref 7741"),
    ]
    about = reader.describe(path)
    assert (about.title, about.author, about.date) == ("Tides", "Harbour Office", "2021-03-04")
    (page,) = [page for page in reader.pages(path, 1, 9) if page.needs_ocr]
    assert len(reader.clippings(path, page.number)) == 1


def test_opendocument_text_that_cannot_be_read_says_why(reader, tmp_path):
    causes = {
        "password": {"META-INF/manifest.xml": "<manifest><encryption-data/></manifest>"},
        "limit is 32 MB": {"content.xml": bytes(33 * 2**20)},
        "600,000 XML elements": {"content.xml": "<a/>" * 600_001},
        "damaged": {"content.xml": "<cut><off>"},
    }
    for number, (cause, extra) in enumerate(causes.items()):
        with pytest.raises(Unreadable, match=cause):
            reader.describe(write_odf(tmp_path / f"{number}.odt", "text", "", extra=extra))


RTF = {
    "WordPad in Russian": (
        r"{\rtf1\ansi\ansicpg1251{\fonttbl{\f0\fcharset204 A;}{\f1\fcharset0 A;}}\f0\'cf\'ee\'f0\'f2 \f1 caf\'e9\par}"
        "\r\n\0",
        "Порт café",
    ),
    "TextEdit": (
        "{\\rtf1\\ansi\\ansicpg1252\\cocoartf2639{\\fonttbl\\f0\\fcharset0 A;\\f1\\fcharset134 B;}\n"
        "\\f0 one\\\n\\f1 \\'b5\\'c6\\f0 \\uc0\\u8232 \\u1055 }",
        "one\n\n灯\nП",
    ),
    "an old Mac": (r"{\rtf1\mac caf\'8e\par}", "café"),
    "UTF-8": (r"{\rtf1\ansicpg65001 caf\'c3\'a9 Łódź 🌊\par}", "café Łódź 🌊"),
    "margins and comments": (
        r"{\rtf1{\headerr\pard Ref 7741\par}\pard High{\*\atnid A}{\*\annotation Remark} water\par}",
        "High water\n\nRef 7741\n\nRemark",
    ),
    "drop cap": (r"{\rtf1\pard\dropcapli3\dropcapt1{\fs99 P\par}\pard{uffins}\par}", "Puffins"),
    "ruby": (
        r'{\rtf1 High {\field{\*\fldinst{ EQ \\* jc2 \\* "Font:A" \\* hps10 \\o\\ad(\\s\\up 9(}{sio}{),tide)}}'
        r"{\fldrslt}} now\par}",
        "High tide now\n\nsio",
    ),
    "table": (r"{\rtf1\trowd\cellx900\cellx1800\intbl Dover\cell 6 m\cell\row}", "Dover\t6 m"),
    "a text box in two versions": (
        r"{\rtf1 High {\shp{\*\shpinst{\shptxt\pard Boxed\par}}"
        r"{\shprslt{\*\do\dobxpage\dptxbx{\dptxbxtext\pard Boxed\par}}}}water\par}",
        "High water\n\nBoxed",
    ),
    "an old text box": (
        r"{\rtf1 High{\*\do\dobxpage\dptxbx{\dptxbxtext\pard Boxed\par}}\par}",
        "High\n\nBoxed",
    ),
}


@pytest.mark.parametrize("kind", RTF)
def test_rtf_is_read_as_its_writer_meant(text_of, write, kind):
    content, expected = RTF[kind]
    assert text_of(write("a.rtf", content)) == expected


def test_rtf_has_its_metadata_and_picture(reader, write):
    info = r"{\info{\title Harbour w\u246\'f6rks}{\author Port Office}{\creatim\yr2021\mo3\dy4}}"
    path = write(
        "a.rtf", r"{\rtf1\ansi" + info + r"{\pict\pngblip " + picture_of("Spooler").hex() + r"}\par}"
    )
    about = reader.describe(path)
    assert (about.title, about.author, about.date) == ("Harbour wörks", "Port Office", "2021-03-04")
    assert reader.pages(path, 1, 1)[0].needs_ocr and reader.render(path, 1, 400).min() < 99


def test_rtf_past_its_limit_is_refused(reader, write):
    with pytest.raises(Unreadable, match="1,000,000 groups"):
        reader.describe(write("a.rtf", r"{\rtf1 " + "{a}" * 1_000_000))


def test_a_doc_is_read_as_what_it_really_is(text_of, write, tmp_path):
    zipped = write_docx(io.BytesIO(), ["Café"]).getvalue()
    exported = "Subject: Page\nMIME-Version: 1.0\nContent-Type: text/html\n\n<html><p>Café"
    flat = f'<?xml version="1.0"?><w:wordDocument {NAMES}>{paragraph(run("Ca"), run("fé"))}</w:wordDocument>'
    for content in (r"{\rtf1 Caf\'e9}", "<html><p>Café", "<p>Café", flat, exported, "Café", zipped):
        assert text_of(write("a.doc", content)) == "Café"
    with pytest.raises(Unreadable, match="it is a PDF"):
        text_of(write("a.doc", "%PDF-1.7"))


def test_mangled_rtf_keeps_its_sound_start(reader, write):
    chance = random.Random(14)
    pieces = [piece for content, _ in RTF.values() for piece in content.replace("\\", "|\\").split("|")]
    pieces += [r"{\title ", r"{\author \u", r"\creatim\yr2021\mo99\dy0", "}", "{"]
    for number in range(300):
        path = write(f"{number}.rtf", r"{\rtf1 Start\par " + "".join(chance.choices(pieces, k=25)))
        assert reader.pages(path, 1, 9)[0].text.startswith("Start")
