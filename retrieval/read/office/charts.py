"""A chart as plain values, read from the copy of its data that Word and PowerPoint keep beside it."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, timedelta
from itertools import zip_longest
from typing import Literal

from lxml import etree

from retrieval.read.office import ooxml

Kind = Literal["column", "bar", "line", "area", "scatter", "radar", "pie", "doughnut"]
MOST_POINTS = 1000
MOST_SERIES = 60
_ROW = 30
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("line", "stock"), "line"),
    **dict.fromkeys(("area", "surface"), "area"),
    **dict.fromkeys(("scatter", "bubble"), "scatter"),
    **dict.fromkeys(("pie", "ofPie"), "pie"),
    "doughnut": "doughnut",
    "radar": "radar",
}
_DATE_FORMAT = re.compile(r"yy|mmm|m+[/.-]d|d[/.-]m", re.IGNORECASE)
_DAY_ZERO = date(1899, 12, 30)


@dataclass(frozen=True)
class Series:
    name: str
    values: tuple[str, ...]
    kind: Kind = "column"
    across: tuple[str, ...] = ()
    """The x values in a scatter chart."""
    colour: str = ""
    """In DrawingML, as all colours here. Empty for the theme's next accent."""
    point_colours: Mapping[int, str] = field(default_factory=dict)
    is_labelled: bool = False
    is_joined: bool = True
    axis: str = ""
    """Series with the same one share a scale."""


@dataclass(frozen=True)
class Chart:
    title: str
    captions: tuple[str, ...]
    """The titles of axes, and labels that were typed in."""
    categories: tuple[str, ...]
    series: tuple[Series, ...]
    grouping: str = ""
    """Series lie on each other if it is "stacked" or "percentStacked"."""
    has_legend: bool = True
    is_percent: bool = False
    ink: str = ""

    @property
    def titles(self) -> str:
        """Its words, for a sheet, which has the numbers already."""
        return " ".join(filter(None, (self.title, *self.captions, *(series.name for series in self.series))))

    @property
    def rows(self) -> tuple[tuple[str, ...], ...]:
        """As a table. It has the first numbers of each series, and every category that is a name."""
        later = [name for name in dict.fromkeys(self.categories[_ROW - 1 :]) if any(map(str.isalpha, name))]
        rows = [
            tuple(filter(None, (self.title, *self.captions))),
            ("", *self.categories[: _ROW - 1]),
            *((series.name, *series.values[: _ROW - 1]) for series in self.series),
            *(tuple(later[start : start + _ROW]) for start in range(0, len(later), _ROW)),
        ]
        return tuple(row for row in rows if any(row))


def number(text: str) -> float | None:
    try:
        value = float(text)
    except ValueError:
        return None
    return value if math.isfinite(value) and abs(value) < 1e100 else None


def read(space: etree._Element) -> Chart:
    """`space` is the root of a chart's part."""
    found = list(space.iter("{*}ser", "{*}series"))[:MOST_SERIES]
    main = space.find("{*}chart/{*}title")
    others = (one for one in space.iter("{*}title", "{*}dLbl") if one is not main)
    categories = (_points(_data(series, "cat", "strDim")) for series in found)
    return Chart(
        _words(main),
        tuple(filter(None, map(_words, others))),
        next(filter(None, categories), ()),
        tuple(map(_series, found)),
        _value(space, ".//{*}grouping"),
        space.find("{*}chart/{*}legend") is not None,
        "%" in (space.findtext(".//{*}val//{*}formatCode") or ""),
        _colour(space.find(".//{*}txPr//{*}defRPr/{*}solidFill")),
    )


def _series(series: etree._Element) -> Series:
    plot = series.getparent()
    kind = _KINDS.get(re.sub("(3D)?Chart", "", etree.QName(plot).localname), "column")
    outline, fill = series.find("{*}spPr/{*}ln/{*}solidFill"), series.find("{*}spPr/{*}solidFill")
    if kind in ("line", "scatter", "radar"):
        fill = series.find("{*}marker/{*}spPr/{*}solidFill") if outline is None else outline
    return Series(
        _words(series.find("{*}tx")),
        _points(_data(series, "val", "numDim")) or _points(series.find("{*}yVal")),
        "bar" if _value(plot, "{*}barDir") == "bar" else kind,
        _points(series.find("{*}xVal")),
        _colour(fill),
        {
            int(number(_value(point, "{*}idx")) or 0): colour
            for point in series.iterfind("{*}dPt")
            if (colour := _colour(point.find("{*}spPr/{*}solidFill")))
        },
        any(
            _value(holder, f"{{*}}dLbls/{{*}}{shown}") in ("1", "true")
            for holder in (series, plot)
            for shown in ("showVal", "showPercent")
        ),
        series.find("{*}spPr/{*}ln/{*}noFill") is None and not plot.tag.endswith("bubbleChart"),
        _value(plot, "{*}axId[2]"),
    )


def _data(series: etree._Element, name: str, newer_name: str) -> etree._Element | None:
    """Waterfalls, treemaps and the other newer charts keep their data apart from their series."""
    if (own := series.find(f"{{*}}{name}")) is not None:
        return own
    wanted = _value(series, "{*}dataId")
    tables = series.getroottree().iterfind("{*}chartData/{*}data")
    return next((table.find(f"{{*}}{newer_name}") for table in tables if table.get("id") == wanted), None)


def _points(data: etree._Element | None) -> tuple[str, ...]:
    if data is None:
        return ()
    are_dates = bool(_DATE_FORMAT.search(data.findtext(".//{*}formatCode") or ""))
    are_numbers = any(True for _ in data.iter("{*}numCache", "{*}numLit", "{*}numDim"))
    levels = [_level(level) for level in list(data.iter("{*}lvl")) or [data]]
    points = (" ".join(filter(None, names)) for names in zip_longest(*levels))
    return tuple(_shown(point, are_dates) if are_numbers else point for point in points)


def _level(level: etree._Element) -> Iterator[str]:
    found = {number(point.get("idx", "")): "".join(point.itertext()) for point in level.iter("{*}pt")}
    last = max((index for index in found if index is not None), default=-1)
    return (" ".join(found.get(index, "").split()) for index in range(min(int(last) + 1, MOST_POINTS)))


def _shown(point: str, is_date: bool) -> str:
    if (value := number(point)) is None:
        return point
    if is_date and 0 < value < 2_000_000:
        return (_DAY_ZERO + timedelta(int(value))).isoformat()
    return f"{value:.15g}" if len(point) > 15 else point


def _words(holder: etree._Element | None) -> str:
    if holder is None:
        return ""
    typed = " ".join(ooxml.paragraphs_in(holder))
    return " ".join((typed or " ".join(value.text or "" for value in holder.iter("{*}v"))).split())


def _value(holder: etree._Element, path: str) -> str:
    found = holder.find(path)
    return "" if found is None else found.get("val", "")


def _colour(fill: etree._Element | None) -> str:
    return (
        "" if fill is None or not len(fill) else etree.tostring(fill[0], encoding="unicode", with_tail=False)
    )
