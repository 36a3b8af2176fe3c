"""Notes, web pages, books, notebooks and TeX."""
