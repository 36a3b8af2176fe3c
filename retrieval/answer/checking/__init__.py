"""Checks the figures, dates and quotations of an answer against the pages that it was given."""
