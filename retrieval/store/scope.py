"""The pages that a search keeps to. Every ranker cuts only after this."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from retrieval.store.ids import NO_IDS, Ids, document_of


@dataclass(frozen=True)
class Scope:
    files: frozenset[int] | None = None
    """None where there is no filter."""
    documents: Ids | None = None
    """In the order to list them, where the query has only filters."""
    required: Ids | None = None
    excluded: Ids = field(default_factory=lambda: NO_IDS)
    notices: tuple[str, ...] = ()
    pages: int | None = None
    """Of the `documents`."""
    confidential: bool = False
    """The query is made from a withheld page, so it may not go to another machine either."""

    @property
    def whole(self) -> bool:
        return self.documents is None and self.required is None and not len(self.excluded)

    def share(self, total: int) -> float:
        """Roughly how much of the `total` of pages it admits."""
        filtered = total if self.pages is None else self.pages
        required = total if self.required is None else len(self.required)
        return filtered * required * max(total - len(self.excluded), 0) / max(total, 1) ** 3

    def candidate_documents(self) -> list[int] | None:
        """No other has a page that it admits. None for all."""
        documents = self.documents if self.required is None else np.unique(document_of(self.required))
        return None if documents is None else documents.tolist()

    def narrowed(self, pages: Ids) -> Ids:
        return pages[self.admits(pages)]

    def admits(self, pages: Ids) -> NDArray[np.bool_]:
        kept = ~np.isin(pages, self.excluded)
        if self.documents is not None:
            kept &= np.isin(document_of(pages), self.documents)
        if self.required is not None:
            kept &= np.isin(pages, self.required)
        return kept
