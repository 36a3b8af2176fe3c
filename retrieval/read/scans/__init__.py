"""OCR: the words in a page's pixels."""
