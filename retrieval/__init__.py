"""Pinleaf without its window."""
