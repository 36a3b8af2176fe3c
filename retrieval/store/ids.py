"""A page's id is its document's id followed by its number, so neither has to be looked up."""

PAGE_BITS = 20


def page_id(document: int, number: int) -> int:
    return document << PAGE_BITS | number


def number_of(page: int) -> int:
    return page & (1 << PAGE_BITS) - 1


def page_range(document: int) -> tuple[int, int]:
    return page_id(document, 0), page_id(document + 1, 0) - 1
