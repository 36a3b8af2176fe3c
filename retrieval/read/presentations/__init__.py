"""Slides: their text, and their look."""
