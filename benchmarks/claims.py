"""True and altered claims about the figures on a page. They are found here without the checker's own layout."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from retrieval.records import Word

_YEAR = re.compile(r"20[012]\d")
_CELL = re.compile(r"\$?\(?\$?(\d{1,3}(?:,\d{3})*(?:\.\d+)?)\)?(%?)")
_IN_PROSE = re.compile(
    r"(?<![\w.,/-])\$?(\d{1,3}(?:,\d{3})*(?:\.\d+)?)(?:%| percent| million| billion|(?<=,\d{3}))(?!\w)"
)
ANY_ROW = re.compile(
    r"(?m)^([A-Z][A-Za-z ,()/&’'-]{5,90})\n((?:[\s$%)]*\(?\d{1,3}(?:,\d{3})*(?:\.\d+)?[ )%]*\n){2,})"
)
_FORMS = (
    "{label} was {figure} in {year} [1].",
    "In fiscal {year}, the company reported {label} of {figure} [1].",
    "For FY{year}, {label} came to **{figure}**. [1]",
    "According to the filing [1], {label} totaled {figure} for the year.",
    "- **{label} ({year}):** {figure} [1]",
    "The table shows {figure} in {label} for {year} [1].",
    "Based on the financial statements provided, {firm}'s {year} {label} amounted to {figure} [1].",
    "| Item | {year} | Source |\n|---|---|---|\n| {label} | {figure} | [1] |",
    "Here is what the page gives for {label} [1]:\n\n1. {year}: {figure}",
    "{firm} closed {year} with {label} at {figure}, which management will be watching closely [1].",
    "You asked about {label}. It stood at {figure} in {year} [1].",
    "{label} was {figure} in {year}, compared with {other} in {other_year} [1].",
    "{label} went from {other} in {other_year} to {figure} in {year} [1].",
    "{label} were {figure} and {other} in {year} and {other_year}, respectively [1].",
)


@dataclass(frozen=True)
class Case:
    kind: str
    answer: str
    figure: str
    """As the answer has it."""
    printed: str = ""
    """The digits to be marked, for a true claim."""
    question: str = "What does it say?"


@dataclass(frozen=True)
class Row:
    label: str
    cells: dict[str, str]
    """By year."""


def rows(words: Sequence[Word]) -> list[Row]:
    """The rows under a line of years that have a label and one figure for each year."""
    ordered = sorted(words, key=lambda word: word.boxes[0][3])
    found, years, level, lines = [], [], -1.0, []
    for word in ordered:
        level = level if word.boxes[0][3] - level < 0.004 else word.boxes[0][3]
        lines.append((level, word))
    for _, line in groupby(lines, lambda pair: pair[0]):
        texts = [word.text for word in sorted((word for _, word in line), key=lambda word: word.boxes[0][0])]
        texts = [text for text in texts if text not in ("$", ")")]
        named = [text for text in texts if _YEAR.fullmatch(text)]
        if len(named) > 1 or len(texts) > 16:
            years = named if len(set(named)) == len(named) and texts[-len(named) :] == named else []
        elif years and len(texts) > len(years) and all(map(_CELL.fullmatch, texts[-len(years) :])):
            label = " ".join(texts[: -len(years)])
            if re.fullmatch(r"[A-Z][A-Za-z ,()/&’'-]{4,}", label) and not re.search(r"^Total$|\d", label):
                found.append(Row(label, dict(zip(years, texts[-len(years) :], strict=True))))
    return [row for row in found if sum(other.label == row.label for other in found) == 1]


def about_rows(words: Sequence[Word], firm: str, dice: random.Random) -> Iterator[Case]:
    table, text = rows(words), " ".join(word.text for word in words).lower()
    declared = set(re.findall(r"(?:in|\() ?(million|thousand)s", text))
    unit = declared.pop() if len(declared) == 1 else ""
    for row in dice.sample(table, min(len(table), 2)):
        year, other_year = dice.sample(list(row.cells), 2)
        cell, other, form = row.cells[year], row.cells[other_year], dice.choice(_FORMS)
        style, label = dice.randrange(6), _shortened(row.label, dice)
        parts = {"label": label, "year": year, "other_year": other_year, "firm": firm}
        true = _written(cell, unit, style)
        stranger = dice.choice(table).cells.get(year, cell)
        made = invented(cell, text, dice)
        for kind, figure in (
            ("true", cell),
            ("invented", made),
            ("wrong year", other),
            ("wrong row", stranger),
        ):
            written = _written(figure, unit, style)
            if kind == "wrong year" and "{year}" not in form:
                continue
            if kind == "true" or digits_of(written) != digits_of(true):
                beside = _written(cell if kind == "wrong year" else other, unit, style)
                answer = form.format(**parts, figure=written, other=beside)
                yield Case(f"table, {kind}", answer, written, digits_of(cell))
        new, old = (
            float(digits_of(row.cells[one]).replace(",", "")) for one in sorted((year, other_year))[::-1]
        )
        if (
            old
            and "(" not in cell + other
            and "%" not in cell
            and 1 < abs(change := 100 * (new / old - 1)) < 300
        ):
            later, earlier = sorted((year, other_year))[::-1]
            stated = f"to {_written(row.cells[later], unit, style)} in {later}"
            stated += dice.choice(
                [f" from {_written(row.cells[earlier], unit, style)} in {earlier}", f" from {earlier}"]
            )
            for kind, size in (("true", abs(change)), ("invented", abs(change) * dice.uniform(1.1, 1.6) + 2)):
                written = f"{size:.{style % 2}f}%"
                yield Case(
                    f"computed, {kind}",
                    f"{label} {'rose' if change > 0 else 'fell'} {written} {stated} [1].",
                    written,
                )


def about_any_row(text: str, words: Sequence[Word], dice: random.Random) -> Iterator[Case]:
    """Of any table, whatever its columns are: a line of words in the page's text, and a figure of those after it."""
    found = list(ANY_ROW.finditer(text))
    for row in dice.sample(found, min(len(found), 2)):
        cell = dice.choice([one[0] for one in _CELL.finditer(row[2])])
        names = [word.boxes[0] for word in words if word.text == row[1].split()[-1]]
        cells = [word.boxes[0] for word in words if word.text.strip("$()%") == digits_of(cell)]
        if not any(abs(one[3] - other[3]) < 0.005 and one[0] < other[0] for one in names for other in cells):
            continue  # They only follow each other in the text.
        form = dice.choice(("{} was {} [1].", "The company reported {1} for {0} [1].", "{}: {} [1]"))
        for kind, figure in (("true", cell), ("invented", invented(cell, text, dice))):
            yield Case(f"any row, {kind}", form.format(row[1].strip(), figure), figure, digits_of(cell))


def about_sentences(text: str, dice: random.Random) -> Iterator[Case]:
    """A sentence of the page, less a third of its other words."""
    sentences = [one for one in re.split(r"(?<=[a-z%)][.!?])\s+|\n\n", text) if 8 <= len(one.split()) <= 45]
    fitting = [
        " ".join(one.split())
        for one in sentences
        if one.count("\n") < len(one.split()) / 5
        and _IN_PROSE.search(one)
        and len(re.findall("[a-z]{3,}", one)) > len(one.split()) / 2
        and "[" not in one
    ]
    for sentence in dice.sample(fitting, min(len(fitting), 2)):
        found = dice.choice(list(_IN_PROSE.finditer(sentence)))
        before, after = (
            " ".join(
                word
                for word in part.split()
                if not (word.isalpha() and word.islower()) or dice.random() > 0.33
            )
            for part in (sentence[: found.start()], sentence[found.end() :].rstrip("."))
        )
        opening = dice.choice(["", "The report says that ", "As the document explains, "])
        made = found[0].replace(found[1], invented(found[1], text, dice))
        alike = [
            one[0]
            for one in _IN_PROSE.finditer(text)
            if one[0][-1] == found[0][-1] and one[1] not in sentence
        ]
        strangers = [("wrong sentence", dice.choice(alike))] if alike else []
        for kind, figure in (("true", found[0]), ("invented", made), *strangers):
            yield Case(f"sentence, {kind}", f"{opening}{before} {figure} {after} [1].", figure, found[1])


def digits_of(cell: str) -> str:
    return re.search(r"\d[\d,.]*\d|\d", cell)[0]


def _shortened(label: str, dice: random.Random) -> str:
    if dice.random() < 0.5:
        label = re.sub(r" ?\([^)]*\)|, net.*", "", label)
    return label.lower() if dice.random() < 0.7 else label


def _written(cell: str, unit: str, style: int) -> str:
    digits = digits_of(cell)
    if "%" in cell or "." in digits or not unit:
        return digits + "%" * ("%" in cell) if "%" in cell else f"${digits}"
    value, sign = int(digits.replace(",", "")), "-" if "(" in cell and style % 2 else ""
    larger = {"million": "billion", "thousand": "million"}[unit]
    if value >= 1000 and style < 3:
        return (
            sign
            + (
                f"${value / 1000:,.1f} {larger}",
                f"${value / 1000:,.2f} {larger}",
                f"${value / 1000:,.1f}{larger[0].upper()}",
            )[style]
        )
    if style == 3 and unit == "thousand":
        return f"{sign}${value * 1000:,}"
    return f"{sign}${digits} {unit}" if style != 4 else f"{sign}{value} {unit} dollars"


def invented(cell: str, text: str, dice: random.Random) -> str:
    """Between 3% and 40% off, and not in `text`. It may well be what another figure rounds to."""
    digits = digits_of(cell)
    value, places = float(digits.replace(",", "")), len(digits.partition(".")[2])
    for attempt in range(1000):
        size = value * (1 + dice.choice((-1, 1)) * dice.uniform(0.03, 0.4)) + attempt // 5 * 10**-places
        if not re.search(rf"(?<![\d,.]){re.escape(altered := f'{size:,.{places}f}')}(?![,.]?\d)", text):
            break
    return cell.replace(digits, altered)
