"""Times each feature through the real window, from the user's action to its result on the screen.

Indexing is paused, and a scripted server answers at once. The first round loads the models, and is kept apart.
"""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QWidget

from benchmarks import large_library
from benchmarks.features import ANSWER
from benchmarks.window_driver import Figures, configured, opened, stalls, wait
from desktop.keep.forms import PinForm
from desktop.search.listing import SearchRequest
from desktop.search.picture import Picture
from desktop.window import MainWindow
from tests.support.answer_server import AnswerServer

Results = dict[str, Callable[[], object]]
"""How to tell that each is there, in the order of their coming."""
Step = tuple[Callable[[], object], Results]
_QUERIES = (
    "how did net sales change",
    "risk of higher interest rates",
    "growth of tumour cells",
    "operating income by segment",
    "cash paid for acquisitions",
    "effect of exchange rates on revenue",
)


def _steps(window: MainWindow, query: str, folder: Path) -> Iterator[Step]:
    """Each is made once the one before has settled, and they leave the window as they found it."""
    space, busy = window.workspace, window.bridge.jobs.busy
    results, hits, page, ask = space.results, space.results.hits, space.page, space.ask
    canvas, filters = page.canvas, space.filters

    def listed(wanted: Callable[[SearchRequest], object], final: bool = True) -> Callable[[], object]:
        return lambda: (
            (shown := space.live.listing) and wanted(shown.request) and shown.results.final >= final
        )

    def searched(name: str, wanted: Callable[[SearchRequest], object]) -> Results:
        return {f"{name}, first hits": listed(wanted, False), f"{name}, final hits": listed(wanted)}

    def paged(name: str) -> Results:
        return {
            name: lambda: page.loader.painted == page.loader.view,
            f"{name}, sharp": lambda: canvas.sharp,
            f"{name}, with matches": lambda: not busy("matches"),
            f"{name}, with heat": lambda: page.heat.heatmap or page.heat.insist.isVisible(),
        }

    def pictured() -> bool:
        """Painting asks for the next thumbnail that is missing."""
        if not (busy("thumbnail") or busy("thumbnail heat")):
            hits.viewport().repaint()
        return not (busy("thumbnail") or busy("thumbnail heat"))

    def entry(owner: QWidget, text: str) -> QAction:
        return next(one for one in owner.findChildren(QAction) if one.text() == text)

    def export(chosen: QAction, name: str) -> Step:
        chosen.trigger()
        dialog = next(dialog for dialog in window.findChildren(QFileDialog) if dialog.isVisible())
        (field,) = dialog.findChildren(QLineEdit, "fileNameEdit")
        field.setText(str(folder / name))
        return dialog.accept, {f"exporting {name}": lambda: window.footer.coverage.text() == f"Saved {name}"}

    yield lambda: window.box.setText(query), searched("a query", lambda asked: asked.text == query)
    yield lambda: hits.step(1), paged("opening a hit")
    yield (
        lambda: page.number.setValue(page.number.value() % page.number.maximum() + 1),
        paged("turning a page"),
    )
    blurred = canvas.detail
    yield lambda: canvas.set_zoom(2), {"zooming, sharp": lambda: canvas.detail is not blurred}
    yield canvas.toggle_fit, {}
    yield page.finder.begin, {}
    yield lambda: page.finder.field.setText("the"), {"finding in the document": page.finder.count.text}
    yield page.finder.field.clear, {}
    yield page.finder.dismiss, {}
    yield entry(page, "Pin…").trigger, {}
    form = next(form for form in window.findChildren(PinForm) if form.isVisible())
    yield form.yes.click, {"pinning": lambda: window.footer.coverage.text().startswith("Pinned")}
    board = window.keeping.pinning.board
    yield entry(space, "Pinboards").trigger, {"a board": lambda: board.pins.model().rowCount()}
    yield entry(space, "Pinboards").trigger, {}
    yield page.explain.trigger, {"why this hit": page.why.isVisible}
    yield page.explain.trigger, {}
    yield lambda: hits.scrollTo(hits.model().index(20, 0)), {"a screen of thumbnails": pictured}
    yield results.grid.toggle, {"the grid, with heat": pictured}
    yield results.grid.toggle, {}
    yield results.grouped.toggle, {"grouping": lambda: not busy("arrange")}
    yield results.grouped.toggle, {}
    few = len(hits.rows)
    yield hits.scrollToBottom, {"more hits": lambda: len(hits.rows) > few}
    yield export(results.exporting.pdf, "a page.pdf")
    yield export(results.exporting.csv, "hits.csv")
    yield window.ask.trigger, {"opening Ask": ask.isVisible}
    ask.question.setText(query)
    yield (
        ask.go.click,
        {
            "asking, pages found": lambda: busy("ask"),
            "asking, answered and checked": lambda: ask.transcript.turns,
        },
    )
    yield (
        lambda: ask.transcript.anchorClicked.emit("#0"),
        {"a citation": lambda: page.loader.painted == page.loader.view and not busy("passage")},
    )
    yield ask.fresh.click, {}
    yield window.ask.trigger, {}
    yield lambda: filters.type.choose("type:pdf", "PDFs"), searched("a filter", lambda asked: asked.filters)
    yield filters.clear, {"": listed(lambda asked: not asked.filters)}
    yield page.like.trigger, {"similar pages": listed(lambda asked: asked.like)}
    yield (
        lambda: canvas.region_chosen.emit((0.1, 0.1, 0.6, 0.3)),
        {"a region": listed(lambda asked: asked.region)},
    )
    screenshot = Picture(canvas.viewport().grab().toImage())
    yield lambda: window.box.search_with(screenshot), {"a picture": listed(lambda asked: asked.picture)}
    yield window.box.reset, {"the first screen": lambda: space.start.isVisible() and not busy("overview")}
    yield window.library.trigger, {"the library panel": lambda: window.panel.isVisible() and not busy("disk")}
    yield window.library.trigger, {}


def _round(window: MainWindow, query: str) -> Figures:
    taken = {}
    with tempfile.TemporaryDirectory() as folder:
        for act, results in _steps(window, query, Path(folder)):
            wait(0.15, lambda: window.bridge.jobs.idle)
            started = time.perf_counter()
            act()
            for name, arrived in results.items():
                wait(0.002, arrived)
                QApplication.processEvents()  # Paints it.
                taken[name] = 1000 * (time.perf_counter() - started)
            wait(0.15, lambda: window.bridge.jobs.idle)
    return taken


def run(data: Path, work: Path, pages: int) -> Figures:
    home = large_library.build(data, work, pages)
    figures: Figures = {}
    rounds: dict[str, list[float]] = defaultdict(list)
    with AnswerServer(ANSWER) as server:
        settings = {"index.paused": True, "answer.url": server.url, "answer.model": "scripted"}
        with configured(home, settings), opened(home) as window, stalls(figures, "any feature"):
            for query in _QUERIES:
                for name, taken in _round(window, query).items():
                    rounds[name].append(taken)
    for name, (first, *later) in rounds.items():
        if name:
            figures |= {f"{name}, ms": statistics.median(later), f"{name}, cold, ms": first}
    return figures
