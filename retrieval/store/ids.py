"""A page's id is its document's id followed by its number, so neither has to be looked up."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

PAGE_BITS = 20
_OneOrMany = TypeVar("_OneOrMany", int, NDArray[np.int64])


def page_id(document: _OneOrMany, number: int) -> _OneOrMany:
    return document << PAGE_BITS | number


def number_of(page: int) -> int:
    return page & (1 << PAGE_BITS) - 1


def page_range(document: int) -> tuple[int, int]:
    return page_id(document, 0), page_id(document + 1, 0) - 1
