"""The lines that OCR finds in an image: their corners, their direction and their words."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.records import Box, Floats, Pixels, Word


class Piece(NamedTuple):
    """A word, and where it lies along its line, from 0 to 1."""

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Line:
    corners: Floats
    """Clockwise, from the top left of the text as it is read."""
    text: str
    pieces: list[Piece]
    confidence: float

    def words(self, size: Floats) -> list[Word]:
        """In an image of this width and height."""
        starts, ends = self.corners[[0, 3]], self.corners[[1, 2]]
        words = []
        for text, *along in self.pieces:
            points = np.concatenate([starts + (ends - starts) * share for share in along])
            words.append(Word(text, (_bounds((points / size).clip(0, 1)),)))
        return words


def sides(corners: Floats) -> tuple[float, float]:
    return float(np.hypot(*(corners[1] - corners[0]))), float(np.hypot(*(corners[3] - corners[0])))


def straightened(image: Pixels, corners: Floats) -> Pixels:
    width, height = (max(round(side), 1) for side in sides(corners))
    straight = np.array([(0, 0), (width, 0), (width, height), (0, height)], np.float32)
    transform = cv2.getPerspectiveTransform(corners, straight)
    strip = cv2.warpPerspective(image, transform, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(strip, np.uint8)


def heading(lines: list[Line]) -> Floats:
    """The unit vector along which most of the text runs."""
    runs = np.array([line.corners[1] - line.corners[0] for line in lines] or [(1, 0)], np.float32)
    axes = np.array([(1, 0), (0, 1), (-1, 0), (0, -1)], np.float32)
    nearest = (runs @ axes.T).argmax(axis=1)
    total = runs[nearest == np.bincount(nearest, np.hypot(*runs.T)).argmax()].sum(axis=0)
    return total / np.hypot(*total)


def facing(corners: Floats, way: Floats) -> Floats:
    return max((np.roll(corners, turn, axis=0) for turn in range(4)), key=lambda c: _cosine(c[1] - c[0], way))


def upright(lines: list[Line], leftwards: bool) -> list[Box]:
    """Mirrored for a script that runs `leftwards`, whose first column is on the right."""
    across, down = heading(lines)
    turn = np.array([(across, -down), (down, across)], np.float32) * (-1 if leftwards else 1, 1)
    return [_bounds(line.corners @ turn) for line in lines]


def in_rows(words: list[Line]) -> list[Line]:
    """Those that stand side by side become one line, which has no pieces."""
    across, down = heading(words)
    turn = np.array([(across, -down), (down, across)], np.float32)
    rows: list[list[tuple[Box, Line]]] = []
    for box, word in sorted(zip(upright(words, False), words, strict=True), key=lambda pair: pair[0]):
        if row := next((row for row in rows if _continues(row[-1][0], box)), None):
            row.append((box, word))
        else:
            rows.append([(box, word)])
    lines = []
    for row in rows:
        left, top, right, bottom = _bounds(np.reshape([box for box, _ in row], (-1, 2)))
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], np.float32) @ turn.T
        text = " ".join(word.text for _, word in row)
        lines.append(row[0][1] if len(row) == 1 else Line(corners, text, [], 0.0))
    return lines


def _continues(before: Box, box: Box) -> bool:
    height = max(before[3] - before[1], box[3] - box[1])
    return min(before[3], box[3]) - max(before[1], box[1]) > 0.6 * height and box[0] - before[2] < height / 2


def _cosine(run: Floats, way: Floats) -> float:
    return float(run @ way / max(np.hypot(*run), 1))


def _bounds(points: Floats) -> Box:
    (left, top), (right, bottom) = points.min(axis=0).tolist(), points.max(axis=0).tolist()
    return left, top, right, bottom
