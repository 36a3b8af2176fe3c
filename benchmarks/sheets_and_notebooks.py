"""CPU seconds from a folder of one format to keyword-searchable, beside Recoll, and whether each finds a word in it.

python -m benchmarks.sheets_and_notebooks [NAME...]
"""

import io
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import xlsxwriter
import xlwt

from tests.support.library import PINLEAF, WORDS, prose

_ODF = "urn:oasis:names:tc:opendocument:xmlns"


def _rows(seed: int, count: int) -> Iterator[tuple[object, ...]]:
    dice = random.Random(seed)
    yield "id", "payee", "day", "sum", "kind"
    for row in range(count):
        yield row, " ".join(dice.sample(WORDS, 2)), 45000 + row // 200, dice.randrange(10**6) / 100, "lantern"


def _csv(seed: int, count: int = 2000) -> bytes:
    return "".join(",".join(map(str, row)) + "\n" for row in _rows(seed, count)).encode()


def _xlsx(seed: int) -> bytes:
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for column, code in ((2, "d mmm yyyy"), (3, "#,##0.00")):
            sheet.set_column(column, column, None, book.add_format({"num_format": code}))
        for number, row in enumerate(_rows(seed, 2000)):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def _xls(seed: int) -> bytes:
    sheet = (book := xlwt.Workbook()).add_sheet("Sheet")
    styles = [xlwt.easyxf(num_format_str=code) for code in ("General", "@", "d mmm yyyy", "#,##0.00", "@")]
    for number, row in enumerate(_rows(seed, 2000)):
        for column, value in enumerate(row):
            sheet.write(number, column, value, styles[column])
    book.save(file := io.BytesIO())
    return file.getvalue()


def _ods(seed: int) -> bytes:
    spaces = " ".join(f'xmlns:{name}="{_ODF}:{name}:1.0"' for name in ("office", "table", "text"))
    cell = "<table:table-cell><text:p>{}</text:p></table:table-cell>"
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in _rows(seed, 2000)
    )
    body = f"<office:body><office:spreadsheet><table:table>{rows}</table:table></office:spreadsheet></office:body>"
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        package.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        package.writestr("meta.xml", f"<office:document-meta {spaces}/>")
        package.writestr("content.xml", f"<office:document-content {spaces}>{body}</office:document-content>")
    return file.getvalue()


def _texts(seed: int) -> list[str]:
    return [prose(100 * seed + number) for number in range(50)]


def _tex(seed: int) -> bytes:
    body = "".join(f"\\section{{Part}}\n{text} \\emph{{So}} $a_i = b^2$.\n\n" for text in _texts(seed))
    return f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\\end{{document}}\n".encode()


def _notebook(seed: int) -> bytes:
    code = {"cell_type": "code", "source": "sum(x)", "outputs": [{"output_type": "stream", "text": "6"}]}
    cells = [cell for text in _texts(seed) for cell in ({"cell_type": "markdown", "source": text}, code)]
    return json.dumps({"cells": cells, "nbformat": 4}).encode()


def _canvas(seed: int) -> bytes:
    return json.dumps({"nodes": [{"type": "text", "text": text} for text in _texts(seed)]}).encode()


SETS: dict[str, tuple[int, Callable[[int], bytes]]] = {
    "empty.csv": (0, _csv),
    "a.csv": (20, _csv),
    "a.xlsx": (20, _xlsx),
    "a.xls": (20, _xls),
    "a.ods": (20, _ods),
    "a.tex": (50, _tex),
    "a.ipynb": (50, _notebook),
    "a.canvas": (50, _canvas),
    "million.csv": (1, lambda seed: _csv(seed, 1_000_000)),
}


def _run(*command: object, home: Path) -> tuple[float, str]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"PINLEAF_HOME": str(home)}
    done = subprocess.run(
        list(map(str, command)), env=environment, capture_output=True, text=True, check=False
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, done.stdout


def measure(name: str, scratch: Path) -> str:
    (folder := scratch / "files").mkdir()
    count, make = SETS[name]
    for seed in range(count):
        (folder / f"{seed}{name}").write_bytes(make(seed))
    (scratch / "recoll.conf").write_text(f"topdirs = {folder}\nnoaspell = 1\n")
    parts = []
    for program, index, search in (
        (
            "Pinleaf",
            (*PINLEAF, "index", folder, "--until", "keyword"),
            (*PINLEAF, "search", "--using", "keyword"),
        ),
        ("Recoll", ("recollindex", "-c", scratch), ("recollq", "-c", scratch)),
    ):
        seconds, _ = _run(*index, home=scratch / "home")
        _, hits = _run(*search, "lantern", home=scratch / "home")
        parts.append(f"{program} {seconds:.1f} s, {'found' if name in hits else 'not found'}")
    return f"{name}: {'; '.join(parts)}"


if __name__ == "__main__":
    for one in sys.argv[1:] or SETS:
        with tempfile.TemporaryDirectory() as temporary:
            print(measure(one, Path(temporary)), flush=True)
