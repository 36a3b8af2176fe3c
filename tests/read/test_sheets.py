import csv
import io
import random
import re
from datetime import date, datetime

import pytest
import xlsxwriter
import xlwt

from retrieval.errors import Unreadable
from retrieval.read.spreadsheets import sheets, xlsx_values
from tests.support.documents import write_zip
from tests.support.library import WORDS, open_library, pinleaf, pinleaf_json
from tests.support.office import made_strict, members_of

VALUES = [
    (0.256, "0.0%", "25.6%"),
    (-1234.5, '"$"#,##0.00;("$"#,##0.00)', "($1,234.50)"),
    (date(2026, 3, 9), "d mmmm yyyy", "9 March 2026"),
    (datetime(2026, 3, 9, 14, 5), "m/d/yy h:mm", "2026-03-09 14:05"),
    (date(2026, 3, 9), r"[$-407]dddd\, d\. mmmm yyyy", "Montag, 9. März 2026"),
    (datetime(2026, 3, 9, 14, 5), "DD.MM.YYYY hh:mm:ss.0", "09.03.2026 14:05:00.0"),
    (1.25, "[h]:mm", "30:00"),
    (735, "00000", "00735"),
    (4006381333931, "General", "4006381333931"),
    (0.1 + 0.2, "General", "0.3"),
    (True, "General", "TRUE"),
]
TABLE = [
    ["Day", "Payee", "Sum"],
    ["05.01.2026", "Café; bar, “grill”", "-89,90"],
    ["12.01.2026", "Smith", "1,5"],
]


def rows_of(page):
    return {row: page.text[offset:].partition("\n")[0] for offset, row in page.lines}


def as_csv(rows, **dialect):
    csv.writer(file := io.StringIO(), **dialect).writerows(rows)
    return file.getvalue()


def write_ods(path, rows):
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    table = f'<table:table table:name="Shed">{rows}</table:table>'
    return write_zip(
        path, {"content.xml": f"<office:document-content {spaces}>{table}</office:document-content>"}
    )


def test_xlsx_values_are_as_shown_with_comments_and_text_boxes(reader, tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        book.set_properties({"author": "Accounts", "created": datetime(2024, 5, 6)})
        sheet = book.add_worksheet("Costs")
        for row, (value, code, _) in enumerate(VALUES, 2):
            sheet.write(row, 1, value, book.add_format({"num_format": code}))
        sheet.write_formula("B20", "=1/4", book.add_format({"num_format": "0%"}), 0.25)
        sheet.write_comment("B20", "checked twice")
        sheet.insert_textbox("D30", "boxed words")
        (chart := book.add_chart({"type": "pie"})).add_series({"values": "=Costs!B3:B4", "name": "Outlay"})
        chart.set_title({"name": "Trend"})
        sheet.insert_chart("D31", chart)
        book.add_worksheet("Empty")
        book.add_worksheet("Stock").write("A1", "rope")
    costs, stock = reader.pages(path, 1, 9)
    shown = {row: text for row, (*_, text) in enumerate(VALUES, 3)}
    assert rows_of(costs) == shown | {20: "25%\tchecked twice", 30: "boxed words", 31: "Trend Outlay"}
    assert [(heading.title, heading.page) for heading in reader.outline(path)] == [("Costs", 1), ("Stock", 2)]
    assert (costs.label, stock.label, stock.text) == ("Costs", "Stock", "Stock\n\nrope")
    assert (reader.describe(path).author, reader.describe(path).date) == ("Accounts", "2024-05-06")
    assert reader.pages(made_strict(path), 1, 9) == [costs, stock]


def test_xls_values_are_as_shown(reader, tmp_path):
    sheet = (book := xlwt.Workbook()).add_sheet("Costs")
    for row, (value, code, _) in enumerate(VALUES):
        sheet.write(row, 0, value, xlwt.easyxf(num_format_str=code))
    book.save(path := tmp_path / "a.xls")
    assert list(rows_of(reader.pages(path, 1, 1)[0]).values()) == [text for *_, text in VALUES]


def test_ods_counts_repeated_rows_and_keeps_the_shown_text(reader, tmp_path):
    blank = '<table:table-row table:number-rows-repeated="{}">'
    blank += '<table:table-cell table:number-columns-repeated="16384"/></table:table-row>'
    row = """<table:table-row><table:table-cell office:value="0.25"><text:p>25 %</text:p></table:table-cell>
        <table:table-cell><text:p>wire<text:s/><text:span>mesh</text:span></text:p></table:table-cell>
        <table:table-cell office:value="7"/></table:table-row>"""
    path = write_ods(tmp_path / "a.ods", blank.format(40) + row + blank.format(1_000_000))
    assert rows_of(*reader.pages(path, 1, 9)) == {41: "25 %\twire mesh\t7"}


@pytest.mark.parametrize("separator", ",;\t|^")
def test_any_separator_and_encoding_give_the_same_page(reader, write, separator):
    for number, (encoding, ending) in enumerate([("utf-8-sig", "\r\n"), ("utf-16", "\n"), ("cp1252", "\r")]):
        text = as_csv(TABLE, delimiter=separator, lineterminator=ending)
        for name, opening in (("a.csv", ""), ("b.xls", f"sep={separator}\n")):
            (page,) = reader.pages(write(f"{number}{name}", (opening + text).encode(encoding)), 1, 9)
            assert rows_of(page) == {row: "\t".join(cells) for row, cells in enumerate(TABLE, 1)}


def test_what_banks_export(reader, text_of, write):
    assert text_of(write("a.csv", 'code,sum\n="00735",="a"b\n')) == 'code\tsum\n00735\t="a"b'
    assert text_of(write("a.xls", "<table><tr><td>rope<td>3<tr><td>tar<td>4</table>")) == "rope\t3\ntar\t4"
    book = """<?xml version="1.0" encoding="windows-1252"?>
        <Workbook xmlns:ss="urn:schemas-microsoft-com:office:spreadsheet"><Author>Bank</Author>
        <Worksheet ss:Name="Shed"><Table><Row ss:Index="4"><Cell><Data><![CDATA[rope & café]]></Data></Cell>
        <Cell ss:Index="3"><Data>2026-01-05T00:00:00.000</Data></Cell></Row></Table></Worksheet></Workbook>"""
    (page,) = reader.pages(write("b.xls", book.encode("cp1252")), 1, 9)
    assert (page.text, rows_of(page).keys()) == ("Shed\n\nrope & café\t\t2026-01-05", {4})


def test_the_header_below_a_title_heads_every_page_and_a_new_row_moves_few_breaks(reader, write):
    rows = [["Statement, January"], [], TABLE[0], *([f"{n}.01.", f"shop{n}", f"{n},50"] for n in range(600))]
    path = write("a.csv", as_csv(rows, delimiter=";"))
    pages = reader.pages(path, 1, 99)
    assert reader.describe(path).title == "Statement, January"
    assert all(rows_of(page)[3] == "Day\tPayee\tSum" for page in pages)
    assert rows_of(pages[-1])[603] == "599.01.\tshop599\t599,50"
    assert {"Payee", "shop599", "603"} <= {word.text for word in reader.words(path, len(pages))}
    rows.insert(50, ["1.01.", "new", "1,00"])
    after = reader.pages(write("b.csv", as_csv(rows, delimiter=";")), 1, 99)
    assert len({page.text for page in after} - {page.text for page in pages}) <= 3


def test_random_tables_lose_no_cell_and_random_text_is_read(reader, write):
    for seed in range(60):
        dice = random.Random(seed)
        cell = lambda: dice.choice(["", " ", ", ", "; ", "\n", ' "', "|"]).join(dice.sample(WORDS, 2))  # noqa: B023, E731
        width = dice.randint(2, 6)
        rows = [WORDS[:width], *([cell() for _ in range(width)] for _ in range(dice.randint(3, 20)))]
        path = write(f"{seed}.csv", as_csv(rows, delimiter=dice.choice(",;\t|")))
        expected = ["\t".join(" ".join(text.split()) for text in row) for row in rows]
        assert list(rows_of(*reader.pages(path, 1, 9)).values()) == expected
        noise = "word" + "".join(dice.choices(',;\t|"\n\r :^=é1', k=200))
        assert "word" in reader.pages(write(f"{seed}.tsv", noise), 1, 1)[0].text


@pytest.mark.parametrize("seed", range(6))
def test_a_long_or_sparse_sheet_is_read_in_stretches_and_loses_nothing(reader, tmp_path, monkeypatch, seed):
    dice = random.Random(seed)
    monkeypatch.setattr(xlsx_values, "_MOST_MARKUP", dice.choice([900, 2500, 10**6]))
    monkeypatch.setattr(xlsx_values, "_LARGEST_AREA", 2000)
    is_numbered = seed % 3
    numbers = sorted(dice.sample(range(1, 3000), 40)) if is_numbered else range(1, 41)
    expected = {number: f"{dice.choice(WORDS)}{number}" for number in numbers}
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        for number, word in expected.items():
            sheet.write(number - 1, dice.choice([0, 0, 3, 30, 900]), word)
    members, part = members_of(path), "xl/worksheets/sheet1.xml"
    if not is_numbered:
        members[part] = re.sub(rb' r="\w+"', b"", members[part])
    if seed % 2:
        members[part] = re.sub(rb"(</?)(?=\w)", rb"\1x:", members[part]).replace(b"xmlns=", b"xmlns:x=")
    pages = reader.pages(write_zip(path, members), 1, 99)
    assert {number: text for page in pages for number, text in rows_of(page).items()} == expected


def test_refusals_name_the_cause(reader, write, tmp_path):
    endless = '<table:table-row table:number-rows-repeated="999999999"><table:table-cell office:value="7"/>'
    for path, cause in [
        (write_ods(tmp_path / "a.ods", f"{endless}</table:table-row>"), "the limit is 12,000,000 cells"),
        (write("a.csv", "\n" * 2_000_001), "the limit is 2,000,000 lines"),
        (write("a.xls", b"%PDF-1.4"), "it is a PDF saved as .xls"),
    ]:
        with pytest.raises(Unreadable, match=cause):
            reader.describe(path)


def test_a_hit_names_its_sheet_and_row_and_a_long_sheet_spares_the_models(tmp_path):
    (folder := tmp_path / "files").mkdir()
    with xlsxwriter.Workbook(folder / "a.xlsx") as book:
        sheet = book.add_worksheet("Garden")
        sheet.write_row(0, 0, ["Item", "Share"])
        sheet.write_row(1, 0, ["trowel", 1])
        for row in range(2, 1500):
            sheet.write_row(row, 0, ["secateurs" if row == 1400 else f"thing{row}", row])
    with open_library(home := tmp_path / "home") as library:
        library.index(folder, until="keyword")
        semantic = library.status().stages["semantic"]
        assert semantic.total - semantic.done == sheets._MODEL_PAGES_A_SHEET < semantic.total
        hit = library.search("item trowel type:sheet", using=["keyword"]).hits[0]
        assert (hit.sheet, hit.row, hit.line, library.line(hit.place)) == ("Garden", 2, None, None)
        (hit,) = pinleaf_json(home, "search", "secateurs", "--using", "keyword")[0]["hits"]
        assert (hit["sheet"], hit["row"]) == ("Garden", 1401)
        assert "Garden, row 1401" in pinleaf(home, "search", "secateurs", "--using", "keyword").stdout
