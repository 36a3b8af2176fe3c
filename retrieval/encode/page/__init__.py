"""ColPali vectors of page images, and of the queries that search them."""

from retrieval.encode.page.encoder import PageEncoder

__all__ = ["PageEncoder"]
