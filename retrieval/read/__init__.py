"""Files in, pages out: text, word boxes and pixels."""
