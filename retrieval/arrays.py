"""Vector arithmetic that encoding, storage and search share."""

import numpy as np

from retrieval.records import Floats


def unit(vectors: Floats) -> Floats:
    """Scales along the last axis. A zero vector stays zero."""
    lengths = np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return (vectors / lengths).astype(np.float32, copy=False)
