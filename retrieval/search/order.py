"""Puts pages in the order of their documents' dates or names."""

from collections.abc import Sequence

import numpy as np

from retrieval.search.ranking import Ranked
from retrieval.store.catalog import Catalog
from retrieval.store.ids import Ids, document_of


def ordered(catalog: Catalog, pages: Ids, order: str) -> Ids:
    """The pages of one document keep their order."""
    documents = document_of(pages)
    in_turn = catalog.filters.ordered(np.unique(documents).tolist(), order)
    turns = {document: turn for turn, document in enumerate(in_turn)}
    return pages[np.argsort([turns.get(one, len(turns)) for one in documents.tolist()], kind="stable")]


def reordered(catalog: Catalog, ranking: Sequence[Ranked], order: str) -> list[Ranked]:
    """Weak hits stay last, or the newest page with one word of the query would lead."""
    good = {ranked.page: ranked for ranked in ranking if not ranked.weak}
    pages = ordered(catalog, np.fromiter(good, np.int64), order).tolist()
    return [*(good[page] for page in pages), *(ranked for ranked in ranking if ranked.weak)]
