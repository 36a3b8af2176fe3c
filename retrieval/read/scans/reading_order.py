"""Puts the lines that OCR found in reading order: down each column, and along a table's rows."""

from statistics import median

from retrieval.records import Box

_COLUMN = 8
"""Lines of prose are at least this many times as wide as they are tall; cells of a table seldom are."""


def rows(boxes: list[Box]) -> list[list[int]]:
    """Indices into `boxes`, which are upright, grouped into rows of text."""
    ordered: list[list[int]] = []
    waiting = [list(range(len(boxes)))] if boxes else []
    while waiting:
        group = waiting.pop()
        parts = _columns(boxes, group)
        if len(parts) == 1:
            parts = _bands(boxes, group)
        if len(parts) == 1:
            ordered += _rows(boxes, group)
        else:
            waiting += reversed(parts)
    return ordered


def _gaps(boxes: list[Box], group: list[int], axis: int) -> list[tuple[float, list[int]]]:
    """The group split wherever nothing lies across `axis`, each part with the gap before it."""
    parts: list[tuple[float, list[int]]] = []
    reach = float("-inf")
    for index in sorted(group, key=lambda index: boxes[index][axis]):
        box = boxes[index]
        padding = 0.2 * (box[3] - box[1])  # The detector's boxes are looser than the print.
        if box[axis] + padding > reach:
            parts.append((box[axis] + padding - reach, []))
        parts[-1][1].append(index)
        reach = max(reach, box[axis + 2] - padding)
    return parts


def _columns(boxes: list[Box], group: list[int]) -> list[list[int]]:
    columns: list[list[int]] = [[]]
    for _, part in _gaps(boxes, group, 0):
        if _is_prose(boxes, part) and _is_prose(boxes, columns[-1]):
            columns.append([])
        columns[-1] += part
    return columns


def _is_prose(boxes: list[Box], group: list[int]) -> bool:
    shapes = [
        (right - left) / max(bottom - top, 1) for left, top, right, bottom in map(boxes.__getitem__, group)
    ]
    return len(shapes) > 1 and median(shapes) >= _COLUMN


def _bands(boxes: list[Box], group: list[int]) -> list[list[int]]:
    """Splits only at the widest gaps, so that columns under a heading stay whole."""
    parts = _gaps(boxes, group, 1)
    widest = max((gap for gap, _ in parts[1:]), default=0)
    bands: list[list[int]] = []
    for gap, part in parts:
        if gap >= 0.95 * widest:
            bands.append([])
        bands[-1] += part
    return bands


def _rows(boxes: list[Box], group: list[int]) -> list[list[int]]:
    found: list[list[int]] = []
    for index in sorted(group, key=lambda index: boxes[index][1] + boxes[index][3]):
        _, top, _, bottom = boxes[index]
        first = boxes[found[-1][0]] if found else None
        if not first or top + (bottom - top) / 3 > (first[1] + first[3]) / 2 + (first[3] - first[1]) / 4:
            found.append([])
        found[-1].append(index)
    return [sorted(row, key=lambda index: boxes[index][0]) for row in found]
