"""The window's longest stalls, and its memory, while a PDF of 5,000 pages is scrolled under a query.

xvfb-run -s "-screen 0 2800x1800x24" python -m benchmarks.window_scrolling WORK [PAGES]
"""

import random
import sys
from pathlib import Path

import psutil
import pymupdf

from benchmarks.window_driver import Figures, configured, opened, stalls, wait
from desktop.window import MainWindow
from retrieval import Library
from tests.support.library import WORDS

_FRAME_SECONDS, _FRAMES, _SWEEPS = 0.016, 250, 4
_QUERY = " ".join(WORDS[:2])


def write(path: Path, pages: int) -> None:
    """Full pages of text, with a bookmark for each. Every fiftieth is wide."""
    dice = random.Random(0)
    with pymupdf.open() as document:
        for number in range(pages):
            page = document.new_page(-1, *((842, 595) if number % 50 == 49 else (595, 842)))
            page.insert_font("helv")
            words = dice.sample(WORDS, len(WORDS) // 2)
            lines = " ".join(f"({' '.join(dice.choices(words, k=12))})'" for _ in range(45))
            document.update_object(stream := document.get_new_xref(), "<<>>")
            document.update_stream(stream, f"BT /helv 10 Tf 16 TL 50 800 Td {lines} ET".encode())
            page.set_contents(stream)
        document.set_toc([[1, f"Section {number}", number] for number in range(1, pages + 1)])
        document.save(path, deflate=True)


def megabytes() -> float:
    """Of the window and its child processes."""
    own = psutil.Process()
    return sum(one.memory_info().rss for one in (own, *own.children(recursive=True))) / 1e6


def use(window: MainWindow) -> Figures:
    figures: Figures = {}
    page, jobs = window.workspace.page, window.bridge.jobs
    scroll = page.canvas.verticalScrollBar()

    def scroll_by(name: str, pixels: int) -> None:
        scroll.setValue(0)
        with stalls(figures, name):
            for _ in range(_FRAMES):
                scroll.setValue(scroll.value() + pixels)
                wait(_FRAME_SECONDS)

    with stalls(figures, "opening"):
        window.box.setText(_QUERY)
        wait(0.1, lambda: page.heat.heatmap and page.loader.profile and jobs.idle)
    scroll_by("wheel", 96)
    for sweep in range(1, _SWEEPS + 1):
        scroll_by(f"dragging the bar {sweep}", scroll.maximum() // _FRAMES - sweep)
        figures[f"memory after sweep {sweep}, MB"] = megabytes()
    with stalls(figures, "outline and finding"):
        page.does.contents.trigger()
        page.does.find.trigger()
        page.finder.field.setText(WORDS[2])
        wait(0.1, lambda: " of " in page.finder.count.text() and jobs.idle)
        page.finder.dismiss()
    scroll_by("wheel, with the outline", 96)
    page.does.grid.trigger()
    scroll_by("grid", 96)
    figures["memory at the end, MB"] = megabytes()
    return figures


def run(work: Path, pages: int) -> Figures:
    root = work / f"scrolling-{pages}"
    if not (path := root / "documents" / "long.pdf").exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(path, pages)
    with Library(root / "home") as library:
        library.index(path.parent, until="keyword")
    with configured(root / "home", {"index.paused": True}), opened(root / "home") as window:
        return use(window)


if __name__ == "__main__":
    for figure, value in run(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 5000).items():
        print(f"{figure:56}{value:10,.1f}")
