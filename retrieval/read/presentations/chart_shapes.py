"""A chart as plain shapes. The slide renderer's own charts lack titles, the colours of slices, and many kinds."""

import math
from collections.abc import Iterator, Sequence

from retrieval.read.office.charts import Chart, Series, number
from retrieval.read.presentations import drawingml
from retrieval.read.presentations.drawingml import (
    DEGREE,
    NO_FILL,
    Point,
    label,
    outline,
    polyline,
    preset,
    shape,
    solid,
)
from retrieval.records import Box

_GRID = NO_FILL + outline('<a:srgbClr val="999999"><a:alpha val="45000"/></a:srgbClr>', 0.5)
_LETTER = 0.55
"""A letter's usual width, as a share of its size."""
_MOST_MARKS = 3000
_MOST_LABELLED = 40
_Span = tuple[float, float] | None
"""From where to where a value is drawn, or None if it is missing."""


def shapes(chart: Chart, box: Box) -> list[str]:
    return list(_Drawing(chart, box).all())


class _Drawing:
    def __init__(self, chart: Chart, box: Box) -> None:
        self._chart = chart
        self._series = [series for series in chart.series if series.values]
        self._count = min(
            max((len(series.values) for series in self._series), default=0),
            _MOST_MARKS // max(len(self._series), 1),
        )
        self._names = [*chart.categories, *map(str, range(len(chart.categories) + 1, self._count + 1))]
        self._size = min(max((box[3] - box[1]) / 24, 7), 14)
        self._ink = chart.ink or drawingml.INK
        margin = self._size / 2
        self._room = box[0] + margin, box[1] + margin, box[2] - margin, box[3] - margin

    def all(self) -> Iterator[str]:
        chart, size = self._chart, self._size
        if chart.title:
            yield label(self._take_top(2.4 * size), chart.title, 1.3 * size, self._ink)
        if not self._series:
            return
        is_round = self._series[0].kind in ("pie", "doughnut")
        if chart.has_legend and not is_round:
            yield from self._legend(
                [(one.name, _colour(one, index)) for index, one in enumerate(self._series)]
            )
        if chart.captions:
            yield label(self._take_bottom(1.6 * size), " · ".join(chart.captions), size, self._ink)
        if is_round:
            yield from self._pie(self._series[0])
        elif self._series[0].kind == "radar":
            yield from self._radar()
        else:
            yield from self._on_axes()

    def _take_top(self, height: float) -> Box:
        left, top, right, bottom = self._room
        self._room = left, top + height, right, bottom
        return left, top, right, top + height

    def _take_bottom(self, height: float) -> Box:
        left, top, right, bottom = self._room
        self._room = left, top, right, bottom - height
        return left, bottom - height, right, bottom

    def _legend(self, keys: Sequence[tuple[str, str]]) -> Iterator[str]:
        size, keys = self._size, keys[:_MOST_LABELLED]
        room = self._room[2] - self._room[0]
        width = max(min(size * (2.2 + _LETTER * max(len(name) for name, _ in keys)), room), size)
        columns = min(max(int(room // width), 1), len(keys))
        left, top, _, _ = self._take_bottom(1.5 * size * math.ceil(len(keys) / columns))
        for index, (name, colour) in enumerate(keys):
            x = left + (room - columns * width) / 2 + index % columns * width
            y = top + index // columns * 1.5 * size
            yield shape((x, y + 0.4 * size, x + 0.7 * size, y + 1.1 * size), solid(colour))
            yield label((x + size, y, x + width, y + 1.5 * size), name, size, self._ink, "l")

    def _note(self, at: Point, text: str, width: float = 0) -> str:
        half = (width or self._size * (1 + _LETTER * len(text))) / 2
        return label(
            (at[0] - half, at[1] - self._size, at[0] + half, at[1] + self._size), text, self._size, self._ink
        )

    def _circle(self) -> tuple[Point, float]:
        left, top, right, bottom = self._room
        return ((left + right) / 2, (top + bottom) / 2), max(
            min(right - left, bottom - top) / 2 - self._size, 1
        )

    def _pie(self, series: Series) -> Iterator[str]:
        values = [abs(number(value) or 0) for value in series.values[: self._count]]
        colours = [series.point_colours.get(index) or _accent(index) for index in range(len(values))]
        if self._chart.has_legend:
            yield from self._legend(list(zip(self._names, colours, strict=False)))
        (x, y), radius = self._circle()
        start, notes = -90.0, []
        for index, value in enumerate(values):
            sweep = min(360 * value / (sum(values) or 1), 359.9)
            ends = [angle % 360 * DEGREE for angle in (start, start + sweep)]
            geometry = preset("pie", *ends) if series.kind == "pie" else preset("blockArc", *ends, 20_000)
            if sweep > 0.1:
                yield shape((x - radius, y - radius, x + radius, y + radius), solid(colours[index]), geometry)
            if series.is_labelled and sweep > 10:
                name = "" if self._chart.has_legend else f"{self._names[index]} "
                at = _towards((x, y), 0.78 * radius, start + sweep / 2)
                notes.append(self._note(at, name + self._worded(value)))
            start += sweep
        yield from notes

    def _radar(self) -> Iterator[str]:
        centre, radius = self._circle()
        angles = [360 * index / self._count - 90 for index in range(self._count)]
        rows = [[abs(number(value) or 0) for value in series.values] for series in self._series]
        most = max(map(max, rows)) or 1
        for share in (0.25, 0.5, 0.75, 1):
            yield polyline([_towards(centre, share * radius, angle) for angle in angles], _GRID, True)
        for index, (series, values) in enumerate(zip(self._series, rows, strict=True)):
            corners = [
                _towards(centre, radius * value / most, to) for value, to in zip(values, angles, strict=False)
            ]
            yield polyline(corners, NO_FILL + outline(_colour(series, index), 2), True)
        for name, angle in list(zip(self._names, angles, strict=False))[:_MOST_LABELLED]:
            yield self._note(_towards(centre, radius + self._size, angle), name)

    def _on_axes(self) -> Iterator[str]:
        size, count, first = self._size, self._count, self._series[0]
        spans = self._spans()
        ticks = {
            axis: _ticks([end for one, row in zip(self._series, spans, strict=True) if one.axis == axis
                          for span in row if span for end in span])
            for axis in {series.axis for series in self._series}
        }  # fmt: skip
        is_lying = first.kind == "bar"
        scale = ticks[first.axis]
        ranks = [(_share(tick, scale), self._worded(tick, on_axis=True)) for tick in scale]
        places = [[(index + 0.5) / count for index in range(count)]] * len(self._series)
        step = math.ceil(count / (24 if is_lying else 12))
        names = list(zip(places[0], self._names, strict=False))[::step]
        if first.kind == "scatter":
            rows = [[number(x) or 0 for x in series.across] for series in self._series]
            rows = [[*row, *range(len(row) + 1, count + 1)] for row in rows]
            marks = _ticks([x for row in rows for x in row])
            places = [[_share(x, marks) for x in row] for row in rows]
            names = [(_share(mark, marks), f"{mark:g}") for mark in marks]
        beside, below = (names, ranks) if is_lying else (ranks, names)
        edge, top, right, bottom = self._room
        left = edge + min(size * (1 + _LETTER * max(len(text) for _, text in beside)), (right - edge) / 3)
        top, bottom, right = top + size, bottom - 2.4 * size, right - size

        def at(along: float, up: float) -> Point:
            x, y = (up, along) if is_lying else (along, up)
            return left + x * (right - left), bottom - y * (bottom - top)

        for share, _ in ranks:
            yield polyline([at(0, share), at(1, share)], _GRID)
        for share, text in beside:
            y = bottom - share * (bottom - top)
            yield label((edge, y - size, left - size / 2, y + size), text, size, self._ink, "r")
        for share, text in below:
            yield self._note(
                (left + share * (right - left), bottom + 1.3 * size), text, (right - left) / len(below)
            )
        bars = [index for index, series in enumerate(self._series) if series.kind in ("column", "bar")]
        abreast = 1 if self._is_stacked else len(bars)
        for index, series in enumerate(self._series):
            width = 0.7 / count / abreast if index in bars else 0
            shift = (bars.index(index) % abreast - abreast / 2) * width if index in bars else 0
            corners = {
                point: (at(x + shift, _share(span[0], ticks[series.axis])),
                        at(x + shift + width, _share(span[1], ticks[series.axis])))
                for point, (x, span) in enumerate(zip(places[index], spans[index], strict=False)) if span
            }  # fmt: skip
            yield from self._marks(series, _colour(series, index), corners)

    def _marks(self, series: Series, colour: str, corners: dict[int, tuple[Point, Point]]) -> Iterator[str]:
        """Each value has its foot and its tip, which for a bar are opposite corners."""
        feet, tips = ([pair[end] for pair in corners.values()] for end in (0, 1))
        if series.kind == "area" and tips:
            yield polyline([*tips, *reversed(feet)], solid(colour), True)
        elif series.kind in ("line", "scatter") and series.is_joined and tips:
            yield polyline(tips, NO_FILL + outline(colour, 2.25))
        for point, ((x0, y0), (x, y)) in corners.items():
            fill = solid(series.point_colours.get(point, colour))
            if series.kind in ("column", "bar"):
                yield shape((min(x0, x), min(y0, y), max(x0, x), max(y0, y)), fill)
            elif series.kind == "scatter" or not series.is_joined:
                yield shape((x - 3, y - 3, x + 3, y + 3), fill, preset("ellipse"))
            if series.is_labelled and len(corners) <= _MOST_LABELLED:
                at = (
                    (x + 1.5 * self._size, (y0 + y) / 2)
                    if series.kind == "bar"
                    else ((x0 + x) / 2, y - self._size)
                )
                middle = (x0 + x) / 2, (y0 + y) / 2
                yield self._note(
                    middle if self._is_stacked else at, self._worded(number(series.values[point]) or 0)
                )

    @property
    def _is_stacked(self) -> bool:
        return self._chart.grouping in ("stacked", "percentStacked")

    def _spans(self) -> list[list[_Span]]:
        rows = [[number(value) for value in series.values[: self._count]] for series in self._series]
        piled = [row for row, one in zip(rows, self._series, strict=True) if one.kind == self._series[0].kind]
        totals = [sum(abs(row[at] or 0) for row in piled if at < len(row)) for at in range(self._count)]
        reached: dict[tuple[int, bool], float] = {}

        def span(series: Series, point: int, value: float) -> _Span:
            if not self._is_stacked or series.kind != self._series[0].kind:
                return (value if series.kind == "scatter" else 0), value
            if self._chart.grouping == "percentStacked":
                value /= totals[point] or 1
            foot = reached.get((point, value < 0), 0)
            reached[point, value < 0] = foot + value
            return foot, foot + value

        return [
            [None if value is None else span(series, point, value) for point, value in enumerate(row)]
            for series, row in zip(self._series, rows, strict=True)
        ]

    def _worded(self, value: float, on_axis: bool = False) -> str:
        if self._chart.is_percent or (on_axis and self._chart.grouping == "percentStacked"):
            return f"{value:.0%}"
        return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def _ticks(values: Sequence[float]) -> list[float]:
    """Round numbers that span the values."""
    low, high = min(values, default=0), max(values, default=1)
    rough = max(high - low, abs(high) * 1e-6, 1e-9) / 6
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
    first = math.floor(low / step + 1e-6)
    return [index * step for index in range(first, max(math.ceil(high / step - 1e-6), first + 1) + 1)]


def _share(value: float, ticks: Sequence[float]) -> float:
    return (value - ticks[0]) / (ticks[-1] - ticks[0])


def _towards(centre: Point, distance: float, degrees: float) -> Point:
    angle = math.radians(degrees)
    return centre[0] + distance * math.cos(angle), centre[1] + distance * math.sin(angle)


def _colour(series: Series, index: int) -> str:
    return series.colour or _accent(index)


def _accent(index: int) -> str:
    darker = '<a:lumMod val="60000"/>' if index // 6 % 2 else ""
    return f'<a:schemeClr val="accent{index % 6 + 1}">{darker}</a:schemeClr>'
