"""Writes the installed Pinleaf's icon to the given .svg, .icns or .ico file."""

import sys
from importlib.resources import files
from pathlib import Path


def write_icon(target: Path) -> None:
    drawing = (files("resources") / "icons" / "pinleaf.svg").read_bytes()
    if target.suffix == ".svg":
        target.write_bytes(drawing)
        return

    from PIL import ImageQt
    from PySide6.QtGui import QImage, QPainter
    from PySide6.QtSvg import QSvgRenderer

    image = QImage(1024, 1024, QImage.Format.Format_ARGB32)
    image.fill(0)
    with QPainter(image) as painter:
        QSvgRenderer(drawing).render(painter)
    ImageQt.fromqimage(image).save(target)


if __name__ == "__main__":
    write_icon(Path(sys.argv[1]))
