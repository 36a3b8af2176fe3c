"""A made-up firm's accounts: a table on the first page, and prose on the second."""

import pymupdf

_ROWS = (
    ("Net sales", 8290, 7100),
    ("Cost of sales", 4910, 4305),
    ("Research and development", 640, 590),
    ("Interest expense", "(78)", "(64)"),
    ("Net income", 1215, 980),
    ("Diluted earnings per share", "3.56", "2.87"),
)
_PROSE = (
    "The company had 3,120 employees at the end of the year. The lease of its mill ends on March 14, 2031. "
    "The board called it a year of patient repair."
)


def write_statement(path, year=2023):
    with pymupdf.open() as document:
        page = document.new_page()
        page.insert_text((72, 90), "Statement of income", fontsize=16)
        for at, (label, *cells) in enumerate(
            [("(In millions, except per share)", str(year), str(year - 1)), *_ROWS]
        ):
            page.insert_text((72, 130 + 20 * at), label)
            for right, cell in zip((430, 520), cells, strict=True):
                text = cell if isinstance(cell, str) else f"{cell:,}"
                page.insert_text((right - pymupdf.get_text_length(text), 130 + 20 * at), text)
        document.new_page().insert_textbox((72, 72, 400, 300), _PROSE)
        document.save(path)
    return path
