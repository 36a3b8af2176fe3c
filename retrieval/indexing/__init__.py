"""Folders in, pages through their stages."""
