"""Questions about pages, and answers that cite them."""
