"""fast-plaid, for `visual_search`. It pins another torch, so it runs in its own environment.

It searches with its defaults. Building its index is not timed, and would take a day on a small CPU, so
its centroids come from fewer pages and `QuickBuild` does its half-precision products.
"""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fast_plaid.search import FastPlaid
from torch.utils._python_dispatch import TorchDispatchMode

_PAGES_FOR_CENTROIDS = 400


class QuickBuild(TorchDispatchMode):
    """Multiplies in fp32, and finds the nearest centroid once for a vector that many pages share."""

    def __init__(self) -> None:
        super().__init__()
        self._nearest: dict[bytes, int] = {}

    def __torch_dispatch__(self, operation: Any, types: Any, args: Sequence = (), kwargs: Any = None) -> Any:
        if operation is torch.ops.aten.argmax.default and args[0].dtype == torch.int64:
            return args[0]  # From `_centroids`, which has taken the maximum already.
        if operation is not torch.ops.aten.matmul.default:
            return operation(*args, **kwargs or {})
        left, right = args
        return self._centroids(left, right) if right.dim() == 2 else (left.float() @ right.float()).half()

    def _centroids(self, vectors: torch.Tensor, centroids: torch.Tensor) -> torch.Tensor:
        keys = [row.tobytes() for row in vectors.numpy()]
        if new := {key: row for row, key in enumerate(keys) if key not in self._nearest}:
            products = vectors[list(new.values())].float() @ centroids.float()
            self._nearest.update(zip(new, products.numpy().argmax(axis=1).tolist(), strict=True))
        return torch.tensor([self._nearest[key] for key in keys])


def main() -> None:
    blocks, folder, job = torch.from_numpy(np.load(sys.argv[1])), Path(sys.argv[2]), json.load(sys.stdin)
    index = FastPlaid(index=str(folder), device="cpu")
    if not (folder / "metadata.json").exists():
        with QuickBuild():
            pages = [blocks[page].flatten(0, 1).half() for page in job["pages"]]
            index.create(pages, n_samples_kmeans=_PAGES_FOR_CENTROIDS)
    times, rankings = [], []
    for query in job["queries"]:
        started = time.perf_counter()
        (found,) = index.search(torch.tensor([query]), top_k=10, show_progress=False)
        times.append(time.perf_counter() - started)
        rankings.append([page for page, _ in found])
    print(json.dumps({"seconds": float(np.median(times)), "rankings": rankings}))


if __name__ == "__main__":
    main()
