"""fast-plaid with its defaults, for `visual_search`. It pins another torch, so it runs in its own environment."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
from fast_plaid.search import FastPlaid


def main() -> None:
    blocks, folder, job = torch.from_numpy(np.load(sys.argv[1])), Path(sys.argv[2]), json.load(sys.stdin)
    index = FastPlaid(index=str(folder), device="cpu")
    if not (folder / "metadata.json").exists():
        index.create([blocks[page].flatten(0, 1) for page in job["pages"]])
    times, rankings = [], []
    for query in job["queries"]:
        started = time.perf_counter()
        (found,) = index.search(torch.tensor([query]), top_k=10, show_progress=False)
        times.append(time.perf_counter() - started)
        rankings.append([page for page, _ in found])
    print(json.dumps({"seconds": float(np.median(times)), "rankings": rankings}))


if __name__ == "__main__":
    main()
