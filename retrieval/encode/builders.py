"""What the processes for queries start from. Were these in the stages, a cold search would import all those in each."""

from typing import TYPE_CHECKING

from retrieval.records import Model

if TYPE_CHECKING:
    from retrieval.encode.glance.searching import SearchEncoder
    from retrieval.encode.page.queries import QueryEncoder
    from retrieval.encode.text import TextEncoder


def build_text_encoder(model: Model, device: str, cores: int) -> "TextEncoder":
    from retrieval.encode.text import TextEncoder

    return TextEncoder(model, device, cores)


def build_search_encoder(model: Model, device: str, cores: int) -> "SearchEncoder":
    from retrieval.encode.glance.searching import SearchEncoder

    return SearchEncoder(model, device, cores)


def build_query_encoder(model: Model, device: str, cores: int) -> "QueryEncoder":
    from retrieval.encode.page.queries import QueryEncoder

    return QueryEncoder(model, device, cores)
