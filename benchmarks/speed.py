"""Runs each peer beside Pinleaf and prints ratios, then times large libraries. Use a quiet machine.

python -m benchmarks.speed DATA --work FOLDER [PART...]
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path


def measure(module: str, *arguments: object) -> dict[str, float]:
    run: Callable[..., dict[str, float]] = import_module(f"benchmarks.{module}").run
    return run(*arguments)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="holds reports/, filings/, scifact/ and colpali-vectors/")
    parser.add_argument("parts", nargs="*", help="such as keyword or latency-1000; by default all")
    parser.add_argument("--work", type=Path, required=True, help="keeps the libraries between runs")
    parser.add_argument("--plaid-python", type=Path, help="a Python that has fast-plaid")
    parser.add_argument(
        "--cores", type=int, default=0, help="for both sides of ocr, text and page-*; by default all"
    )
    parser.add_argument("--pages", type=int, default=6, help="for page-*; each takes about two CPU-minutes")
    options = parser.parse_intermixed_args()
    data, work = options.data.resolve(), options.work.resolve()
    reports, filings = data / "reports" / "docs", data / "filings" / "docs"
    parts: dict[str, tuple] = {
        "keyword": ("keyword_indexing", reports, filings),
        "keyword-short": ("keyword_small_files", data, work, "pdf"),
        "keyword-notes": ("keyword_small_files", data, work, "md"),
        "ocr": ("ocr", [reports, filings], 12, options.cores),
        "keyword-vault": ("keyword_small_files", data, work, "vault"),
        "renaming": ("renaming", data, work, 30_000),
        "text": ("text_encoding", filings, options.cores),
        "text-quality": ("text_quality", data / "scifact"),
        "heat-quality": ("heat_quality", data / "scifact"),
        **{
            f"page-{shape}": ("page_encoding", reports, options.pages, shape, options.cores)
            for shape in ("colsmol", "modernvbert")
        },
        "glance": ("glance_encoding", reports),
        "page-disk": ("page_disk", data / "colpali-vectors" / "six-pages.npy"),
        **{f"visual-{n}": ("visual_search", data, work, n, options.plaid_python) for n in (2000, 20_000)},
        "scans-100000": ("scans", data, work, 100_000),
        **{f"latency-{n}": ("latency", data, work, n) for n in (1000, 10_000, 100_000)},
        **{f"features-{n}": ("features", data, work, n) for n in (1000, 100_000)},
        **{f"window-features-{n}": ("window_features", data, work, n) for n in (1000, 100_000)},
        "browsing": ("browsing", 100_000),
        **{f"window-{n}": ("window", data, work, n) for n in (1000, 100_000)},
        "window-scrolling": ("window_scrolling", work, 5000),
        **{f"launch-{n}": ("window_launch", data, work, n) for n in (1000, 100_000)},
        **{f"idle-{n}": ("window_launch", data, work, n, True) for n in (1000, 100_000)},
    }
    if unknown := {*options.parts} - parts.keys():
        parser.error(f"no part {', '.join(unknown)}; the parts are {', '.join(parts)}")
    for name in options.parts or parts:
        # A process each, so that no part's imports count towards another's memory.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            for figure, value in pool.submit(measure, *parts[name]).result().items():
                print(f"{name:24}{figure:46}{value:12,.3f}", flush=True)


if __name__ == "__main__":
    main()
