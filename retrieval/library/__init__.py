"""The one entry point. The window, the command line and scripts all use it."""

from typing import Self

from retrieval.home import claim, default_home
from retrieval.library.arguments import AnyPath, absolute
from retrieval.library.asking import AskingMethods
from retrieval.library.indexing import IndexingMethods
from retrieval.library.keeping import KeepingMethods
from retrieval.library.managing import ManagingMethods
from retrieval.library.pages import PageMethods
from retrieval.library.searching import SearchingMethods
from retrieval.service.route import Route


class Library(IndexingMethods, SearchingMethods, PageMethods, AskingMethods, KeepingMethods, ManagingMethods):
    """A person's documents, indexed in `home`. Any thread may call, and so may other processes at the same time."""

    def __init__(self, home: AnyPath | None = None) -> None:
        self.home = claim(absolute(home or default_home()))
        self._route = Route(self.home)
        self._engine = self._route.engine

    def close(self) -> None:
        """Quick, from any thread. Calls in flight raise `Closed`."""
        if "_answerer" in vars(self):
            self._answerer.close()
        self._route.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
