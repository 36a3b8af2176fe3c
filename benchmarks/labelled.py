"""Labelled sets: a folder with docs/ and questions.jsonl, each question naming its file and evidence pages."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import ir_measures
import numpy as np


@dataclass(frozen=True)
class Question:
    query: str
    file: str
    pages: tuple[str, ...]


def page_name(file: str | Path, page: int) -> str:
    return f"{Path(file).name}:{page}"


def questions_of(folder: Path) -> list[Question]:
    rows = map(json.loads, (folder / "questions.jsonl").read_text(encoding="utf-8").splitlines())
    return [
        Question(row["query"], row["file"], tuple(page_name(row["file"], page) for page in row["pages"]))
        for row in rows
    ]


def scores(measure: str, questions: Sequence[Question], rankings: Iterable[Sequence[str]]) -> list[float]:
    """One for each question. A question without hits scores 0."""
    judged = {str(n): dict.fromkeys(question.pages, 1) for n, question in enumerate(questions)}
    run = {
        str(n): {page: float(-rank) for rank, page in enumerate(pages)} for n, pages in enumerate(rankings)
    }
    found = ir_measures.iter_calc([ir_measures.parse_measure(measure)], judged, run)
    by_question: Mapping[str, float] = {one.query_id: one.value for one in found}
    return [by_question.get(name, 0.0) for name in judged]


def mean_and_error(values: Sequence[float]) -> str:
    return f"{np.mean(values):.3f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.3f}"
