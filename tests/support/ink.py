"""Checks boxes against what is really drawn."""

import numpy as np


def ink_box(pixels):
    """The bounds of everything dark, as fractions of the picture."""
    rows, columns = np.nonzero(pixels.min(axis=2) < 128)
    height, width = pixels.shape[:2]
    return columns.min() / width, rows.min() / height, (columns.max() + 1) / width, (rows.max() + 1) / height
