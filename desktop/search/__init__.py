"""The search box, its filters and the hits."""
