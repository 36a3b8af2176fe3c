"""Sets one page of a spreadsheet, with its column letters and row numbers."""

import re
from collections.abc import Sequence
from html import escape

import pymupdf

from retrieval.read.flowing.layout import typeset
from retrieval.read.spreadsheets.cells import Look, Row

_LEAST_WIDTH, _LEAST_HEIGHT, _MARGIN = 595, 420, 24
_LETTER, _PADDING = 5.4, 10
_WIDEST = 44
"""A column's width in letters, beyond which its text wraps."""
_MOST_LETTERS, _MOST_COLUMNS = 4000, 500
"""What is drawn of a cell and of a row. All of each is searched."""
_NUMBER = re.compile(r"[^\w]*\d[\d\W]*")
_CSS = """
body {margin: 0; font-family: sans-serif; font-size: 9px; color: #1c1e21}
p {margin: 0 0 6px 0; font-size: 11px; font-weight: bold; color: #1e6b41}
table {border-collapse: collapse}
td {border: 0.5px solid #c9ced4; padding: 2px 4px; overflow-wrap: break-word}
.edge {background-color: #eef0f2; color: #5c636b; font-size: 8px; text-align: center}
"""
_HEADER_FILL = (223, 232, 226)


def lay_out(sheet: str, header: Row | None, rows: Sequence[Row]) -> pymupdf.DisplayList:
    """Columns that are empty on this page are left out."""
    filled = [{column: text for column, text in enumerate(row.shown()) if text} for row in rows]
    columns = sorted({column for cells in filled for column in cells})[:_MOST_COLUMNS]
    # A title runs on over the empty cells beside it, and so widens no column.
    tabular = [cells for cells in filled if not _is_title(cells, columns)]
    widths = [_width([cells.get(column, "") for cells in tabular]) for column in columns]
    gutter = _width([str(row.number) for row in rows])
    letters = "".join(
        f'<td class="edge" style="width: {width}px">{_name(column)}</td>'
        for column, width in zip(columns, widths, strict=True)
    )
    lines = [f'<tr><td class="edge" style="width: {gutter}px"></td>{letters}</tr>']
    for row, cells in zip(rows, filled, strict=True):
        is_header = header is not None and row.number == header.number
        if _is_title(cells, columns):
            markup = _cell(cells[columns[0]], row.look(columns[0]), len(columns))
        else:
            looks = (_of_header(row.look(column)) if is_header else row.look(column) for column in columns)
            markup = "".join(_cell(cells.get(at, ""), look) for at, look in zip(columns, looks, strict=True))
        lines.append(f'<tr><td class="edge">{row.number}</td>{markup}</tr>')
    width = max(round(sum(one + _PADDING for one in (gutter, *widths))) + 2 * _MARGIN, _LEAST_WIDTH)
    name = f"<p>{escape(sheet)}</p>" if sheet else ""
    return typeset(f"{name}<table>{''.join(lines)}</table>", _CSS, width, _LEAST_HEIGHT, _MARGIN)


def _is_title(cells: dict[int, str], columns: Sequence[int]) -> bool:
    return len(columns) > 1 and list(cells) == [columns[0]] and not _NUMBER.fullmatch(cells[columns[0]][:99])


def _width(texts: Sequence[str]) -> int:
    # A Chinese character is two Latin letters wide, and three bytes long.
    sizes = ((len(text) + len(text.encode())) / 2 + sum(map(str.isupper, text[:99])) / 3 for text in texts)
    letters = max(sizes, default=0)
    return round(_LETTER * (min(max(letters, 3), _WIDEST) + 1))


def _name(column: int) -> str:
    before, last = divmod(column, 26)
    return (_name(before - 1) if before else "") + chr(ord("A") + last)


def _of_header(look: Look) -> Look:
    return look._replace(bold=True, fill=look.fill or _HEADER_FILL)


def _cell(text: str, look: Look, span: int = 1) -> str:
    style = ["text-align: right"] if _NUMBER.fullmatch(text[:99]) else []
    if look.bold:
        style.append("font-weight: bold")
    if look.fill:
        red, green, blue = look.fill
        style.append(f"background-color: #{bytes(look.fill).hex()}")
        if 0.3 * red + 0.59 * green + 0.11 * blue < 128:
            style.append("color: #ffffff")
    shown = text if len(text) <= _MOST_LETTERS else f"{text[:_MOST_LETTERS]}…"
    return f'<td colspan="{span}" style="{"; ".join(style)}">{escape(shown)}</td>'
