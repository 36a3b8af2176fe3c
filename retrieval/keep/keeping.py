"""The parts that keep things, wired together. They run where the index is owned."""

from collections.abc import Callable
from pathlib import Path

from retrieval.keep.boards import Boards
from retrieval.keep.carrying import Carrying
from retrieval.keep.keeper import Keeper
from retrieval.keep.resuming import Resuming
from retrieval.keep.searches import Searches
from retrieval.search.viewer import Viewer
from retrieval.store.catalog import Catalog
from retrieval.store.settings_file import SettingsFile


class Keeping:
    def __init__(
        self,
        home: Path,
        catalog: Catalog,
        viewer: Viewer,
        settings: SettingsFile,
        changed: Callable[[], None],
    ) -> None:
        self.keeper = keeper = Keeper(home, catalog, viewer, changed)
        self.boards = Boards(keeper, catalog, viewer, settings)
        self.searches = Searches(keeper)
        self.resuming = Resuming(keeper)
        self.carrying = Carrying(keeper)
