"""Reads files at the limits of each format, each in a process capped at 1 GB. Linux only.

    python -m benchmarks.reading_memory [NAME...]

Each file is written to a temporary folder. Every page's text is read, and the last page is drawn at full size.
"""

import argparse
import io
import multiprocessing
import re
import resource
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from retrieval.errors import Unreadable
from retrieval.read.formats import (
    FORMATS,
    MAX_BLOCKS,
    MAX_CELLS,
    MAX_CHARACTERS,
    MAX_IMAGE_BYTES,
    MAX_IMAGE_PIXELS,
    MAX_LINES,
    MAX_MARKUP,
    MAX_PAGES,
    MAX_RENDER,
    MAX_UNPACKED,
    MEGABYTE,
)
from retrieval.read.reader import Reader
from tests.support import office

Result = TypeVar("Result")

CAP = 10**9
_SLACK = 100_000
"""Room under a limit for whatever surrounds the repeated part of a file."""
_WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
# One emoji has Python keep four bytes for every character of its string.
_SENTENCE = "The tide turns at noon 🌊 and the boats go out. "


def repeated(unit: str, size: int, most: int = MAX_BLOCKS - 10) -> str:
    """As many of `unit` as fit in `size` bytes."""
    return unit * min((size - _SLACK) // len(unit.encode()), most)


def write_note(path: Path, unit: str, most: int, opening: str = "") -> None:
    """As much text as the limits allow, and then base64 up to the limit on the file's size."""
    limit = FORMATS[path.suffix].max_bytes
    text = (opening + repeated(unit, min(limit, MAX_CHARACTERS), most)).encode()
    path.write_bytes(text + b"\n" + b"Qk1x" * ((limit - len(text) - 1) // 4))


def write_parsed_rst(path: Path) -> None:
    """The largest file that docutils is given."""
    path.write_text("- *a* **b** ``c`` *d* **e** ``f``\n" * 29_000)


def write_html(path: Path, unit: str, opening: str = "") -> None:
    path.write_text(opening + repeated(unit, FORMATS[".html"].max_bytes))


def write_zip(path: Path, members: Iterable[tuple[str, str | bytes]]) -> None:
    """Adds a video that brings the archive to its limit once unpacked."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members:
            archive.writestr(name, data)
        room = MAX_UNPACKED - sum(member.file_size for member in archive.infolist())
        archive.writestr("media/video.mp4", bytes(room))


def write_docx(path: Path, unit: str, around: str = "{}", footnotes: int = 0) -> None:
    note = (
        f'<w:footnote w:id="1"><w:p><w:r><w:rPr><w:i/></w:rPr><w:t>{_SENTENCE}</w:t></w:r></w:p></w:footnote>'
    )
    notes = repeated(note, footnotes) if footnotes else ""
    body = around.format(repeated(unit, MAX_MARKUP - footnotes))
    members = {
        "word/document.xml": f"<w:document {_WORD}><w:body>{body}</w:body></w:document>",
        "word/footnotes.xml": f"<w:footnotes {_WORD}>{notes}</w:footnotes>",
    }
    write_zip(path, members.items())


def write_epub(path: Path, unit: str) -> None:
    members = {
        "META-INF/container.xml": '<container><rootfile full-path="index.opf"/></container>',
        "index.opf": '<package><manifest><item id="a" href="a.xhtml"/></manifest>'
        '<spine><itemref idref="a"/></spine></package>',
        "a.xhtml": repeated(unit, MAX_MARKUP),
    }
    write_zip(path, members.items())


def write_odt(path: Path) -> None:
    """As many elements as are allowed."""
    office.write_odf(path, "text", "<text:p>The tide <text:span>turns 🌊</text:span></text:p>" * 299_000)


def write_rtf(path: Path) -> None:
    """As many groups and paragraphs as are allowed."""
    path.write_text(r"{\rtf1 " + r"The tide {\b turns} at noon\par " * 499_000 + "}")


def write_csv(path: Path) -> None:
    """A million rows, with as many cells as are allowed."""
    with path.open("w") as file:
        for row in range(_ROWS):
            file.write(",".join(f"tide{row + cell}" for cell in range(MAX_CELLS // _ROWS)) + "\n")


def write_xlsx(path: Path) -> None:
    """A million rows, with as much markup as is allowed."""
    import openpyxl

    openpyxl.Workbook().save(empty := io.BytesIO())
    row = '<row r="{0}"><c r="A{0}" t="inlineStr"><is><t>The tide turns {0}</t></is></c>'
    row += "".join(f'<c r="{column}{{0}}"><v>{{0}}.5</v></c>' for column in "BCDEFGHI") + "</row>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in office.members_of(empty).items():
            if name.startswith("xl/worksheets/"):
                rows = "".join(map(row.format, range(1, _ROWS)))
                data = re.sub(
                    rb"<sheetData.*?(?=<pageMargins)", f"<sheetData>{rows}</sheetData>".encode(), data
                )
            archive.writestr(name, data)


def write_pptx(path: Path, slides: int) -> None:
    import pptx

    deck = pptx.Presentation()
    for _ in range(slides):
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = "here"
    deck.save(small := io.BytesIO())
    run = f'<a:r><a:rPr lang="en-GB" sz="1800" b="1" dirty="0"/><a:t>{_SENTENCE}</a:t></a:r>'
    runs = run * ((MAX_MARKUP - 2 * MEGABYTE) // slides // len(run.encode()))
    with zipfile.ZipFile(small) as source:
        members = [(name, source.read(name)) for name in source.namelist()]
    write_zip(
        path, ((name, data.replace(b"<a:r><a:t>here</a:t></a:r>", runs.encode())) for name, data in members)
    )


def write_image(path: Path, mode: str, pixels: int, turned: bool = False, **options: Any) -> None:
    from PIL import ExifTags, Image

    side = int(pixels**0.5)
    exif = Image.Exif()
    if turned:
        exif[ExifTags.Base.Orientation] = 6
        options["exif"] = exif
    Image.new(mode, (side, side), "grey").save(path, **options)


def write_pdf(path: Path, pages: int, scan_side: int = 0) -> None:
    """Every page has the same text. The last holds a scan, and unused space fills the file to its limit."""
    import pymupdf
    from PIL import Image

    with pymupdf.open() as document:
        first = document.new_page()
        first.insert_text((72, 72), "The tide turns at noon.")
        if scan_side:
            Image.new("RGB", (scan_side, scan_side), "grey").save(scan := io.BytesIO(), "JPEG")
            first.insert_image(first.rect, stream=scan.getvalue())
        numbers = [document.get_new_xref() for _ in range(pages)]
        page = document.xref_object(first.xref)
        for number in numbers:
            document.update_object(number, page)
        tree = int(document.xref_get_key(document.pdf_catalog(), "Pages")[1].split()[0])
        document.xref_set_key(tree, "Kids", "[" + " ".join(f"{number} 0 R" for number in numbers) + "]")
        document.xref_set_key(tree, "Count", str(pages))
        data = document.tobytes()
    end = data.rindex(b"startxref")
    with path.open("wb") as file:
        file.write(data[:end])
        file.seek(FORMATS[".pdf"].max_bytes - len(data[end:]))
        file.write(data[end:])


_ROWS = MAX_BLOCKS - 10
_STYLED_RUN = (
    '<w:r w:rsidR="00A1"><w:rPr><w:b/><w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr>'
    "<w:t>The tide turns at noon 🌊</w:t></w:r>"
)
_TAGGED = (
    '<p class="body-text indented" style="margin: 0">The <b>tide</b> turns 🌊 at <a href="#n">noon</a>.</p>\n'
)
FILES: dict[str, Callable[[Path], None]] = {
    "table.md": partial(
        write_note, unit="| Dover 🌊 | 6 m | noon | ebb |\n", most=_ROWS, opening="a|b|c|d\n-|-|-|-\n"
    ),
    "list.md": partial(write_note, unit="- The *tide* is **in** 🌊\n\n", most=_ROWS),
    "paragraph.md": partial(write_note, unit="The tide is 🌊\n", most=MAX_LINES - 10),
    "paragraphs.txt": partial(write_note, unit="The tide turns 🌊 at noon\n\n", most=_ROWS),
    "line.txt": partial(write_note, unit="It 🌊. ", most=MAX_CHARACTERS),
    "list.org": partial(write_note, unit="- The *tide* is /in/ 🌊 now\n\n", most=_ROWS),
    "long.rst": partial(write_note, unit="The 🌊.\n\n", most=_ROWS),
    "styled.rst": write_parsed_rst,
    "paragraphs.html": partial(write_html, unit=_TAGGED),
    "table.html": partial(write_html, unit="<tr>" + '<td class="number">🌊 m</td>' * 4, opening="<table>"),
    "picture.html": partial(write_html, unit="Qk1x" * 100, opening='🌊<img src="data:image/png;base64,'),
    "paragraphs.docx": partial(write_docx, unit=f"<w:p>{_STYLED_RUN * 2}</w:p>", footnotes=10 * MEGABYTE),
    "table.docx": partial(
        write_docx,
        unit="<w:tr>" + f"<w:tc><w:p>{_STYLED_RUN}</w:p></w:tc>" * 4 + "</w:tr>",
        around="<w:tbl>{}</w:tbl>",
    ),
    "million.csv": write_csv,
    "million.xlsx": write_xlsx,
    "spans.odt": write_odt,
    "groups.rtf": write_rtf,
    "chapter.epub": partial(write_epub, unit=_TAGGED),
    "many.pptx": partial(write_pptx, slides=1000),
    "dense.pptx": partial(write_pptx, slides=7),
    "grey.png": partial(write_image, mode="L", pixels=MAX_IMAGE_PIXELS, compress_level=1),
    "colour.png": partial(write_image, mode="RGBA", pixels=MAX_IMAGE_BYTES // 4, compress_level=1),
    "turned.tiff": partial(
        write_image, mode="RGB", pixels=MAX_IMAGE_BYTES // 8, turned=True, compression="tiff_lzw"
    ),
    "colour.tiff": partial(write_image, mode="RGB", pixels=MAX_IMAGE_BYTES // 4, compression="tiff_lzw"),
    "turned.jpg": partial(write_image, mode="RGB", pixels=MAX_IMAGE_PIXELS, turned=True),
    "progressive.jpg": partial(
        write_image, mode="RGB", pixels=MAX_IMAGE_BYTES // 6, progressive=True, subsampling=0
    ),
    "colour.webp": partial(write_image, mode="RGB", pixels=MAX_IMAGE_BYTES // 16, method=0),
    "long.pdf": partial(write_pdf, pages=MAX_PAGES),
    "scan.pdf": partial(write_pdf, pages=1, scan_side=int(MAX_IMAGE_PIXELS**0.5)),
}


def read_capped(path: Path) -> tuple[bool, str]:
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    reader = Reader()
    try:
        pages = reader.describe(path).page_count
        for first in range(1, pages + 1, 48):
            reader.pages(path, first, 48)
        reader.render(path, pages, MAX_RENDER)
        is_read, outcome = True, f"{pages:,} pages"
    except Unreadable as error:
        is_read, outcome = False, str(error)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return is_read, f"{peak // 10**6:>5} MB {time.process_time():>5.0f} CPU s  {outcome}"


def in_new_process(work: Callable[[Path], Result], path: Path) -> Result:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, path).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all of: {', '.join(FILES)}")
    names = parser.parse_args().names or list(FILES)
    if unknown := set(names) - set(FILES):
        parser.error(f"there is no file named {', '.join(sorted(unknown))}")
    failed = []
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, name)
            in_new_process(FILES[name], path)
            try:
                is_read, line = in_new_process(read_capped, path)
            except BrokenProcessPool:
                is_read, line = False, "the reader crashed"
            print(f"{name:<16} {line}", flush=True)
        if not is_read:
            failed.append(name)
    if failed:
        sys.exit(f"Not read within the cap: {', '.join(failed)}")


if __name__ == "__main__":
    main()
