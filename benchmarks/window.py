"""The window's longest stalls in a large library."""

from pathlib import Path

from benchmarks import large_library
from benchmarks.window_driver import Figures, configured, opened, stalls, wait
from desktop.window import MainWindow


def use(window: MainWindow) -> Figures:
    """The page model works through its backlog for the first two parts."""
    figures: Figures = {}
    hits = window.workspace.results.hits
    scroll = hits.verticalScrollBar()

    def scrolled_to_the_last() -> bool:
        scroll.setValue(scroll.maximum())
        return len(hits.rows) >= 10_000 or (bool(hits.rows) and not window.workspace.live.has_more)

    with stalls(figures, "typing"):
        for letter in "how did net sales change":
            window.box.insert(letter)
            wait(0.15)
        wait(0.1, lambda: hits.rows)
    with stalls(figures, "reading hits"):
        for _ in range(15):
            hits.step(1)
            wait(0.3)
    window.bridge.configure("index.paused", True)
    window.box.setText("year")
    wait(
        0.1,
        lambda: (
            (shown := window.workspace.live.listing) and shown.request.text == "year" and shown.results.final
        ),
    )
    with stalls(figures, "10,000 hits"):
        wait(0.1, scrolled_to_the_last)
        for grid in (True, False):
            window.workspace.results.grid.setChecked(grid)
            for position in range(0, 40_000, 400):
                scroll.setValue(position)
                wait(0.016)
    with stalls(figures, "library panel"):
        window.library.trigger()
    return figures


def run(data: Path, work: Path, pages: int) -> Figures:
    home = large_library.build(data, work, pages)
    with configured(home, {"index.paused": False}), opened(home) as window:
        return use(window)
