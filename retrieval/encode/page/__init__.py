"""ColPali vectors of page images, and of the queries that search them."""
