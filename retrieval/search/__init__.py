"""Queries in, ranked pages and heatmaps out."""
