"""How often a true figure is found and marked, and an altered one flagged.

python -m benchmarks.checking SET --home INDEX [--part measured] [--pages 8] [--seed 1] [--misses]

Documents are split by the hash of their firm or name: the checker was tuned on one part, and the other is only
measured. Each claim cites its page, and is sent with the two pages beside it.
Claims come from templates (claims.py), and from answers that a model wrote freely (answers.txt).
"""

import argparse
import random
import re
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from benchmarks.claims import ANY_ROW, Case, about_any_row, about_rows, about_sentences, digits_of, invented
from retrieval import Library, Place
from retrieval.answer.citations import check
from retrieval.answer.pages import printout_of
from retrieval.records import Check, Fact


def part_of(file: str) -> str:
    firm = re.sub(r"_20\d\d.*", "", Path(file).stem)
    return ("tuned", "measured")[zlib.crc32(firm.encode()) % 2]


def generated(library: Library, path: Path, pages: int, seed: int) -> Iterator[tuple[Place, Case]]:
    dice = random.Random(f"{seed} {path.name}")
    count = library.search(f'file:"{path}"').hits[0].page_count
    tables = prose = others = 0
    for page in dice.sample(range(1, count + 1), count if pages else 0):
        place = Place(path, page)
        text = library.text(place)
        if tables < pages and re.search(r"20\d\d\s+20\d\d", text):
            cases = list(about_rows(library.words(place), path.stem.split("_")[0].title(), dice))
            tables += bool(cases)
            yield from ((place, case) for case in cases)
        if (
            others < pages
            and ANY_ROW.search(text)
            and (cases := list(about_any_row(text, library.words(place), dice)))
        ):
            others += 1
            yield from ((place, case) for case in cases)
        if prose < pages / 2 and (cases := list(about_sentences(text, dice))):
            prose += 1
            yield from ((place, case) for case in cases)


def written(library: Library, path: Path, seed: int) -> Iterator[tuple[Place, Case]]:
    """Each figure of each answer in answers.txt, as it is and altered."""
    dice = random.Random(f"{seed} {path.name}")
    for section in Path(__file__).with_name("answers.txt").read_text(encoding="utf-8").split("\n@ ")[1:]:
        heading, *answers = section.strip().split("\n")
        name, page = heading.split()
        for answer in answers if name == path.name else []:
            question, _, answer = answer.rpartition(" => ")
            place, parts = Place(path, int(page)), re.split("[{}]", answer.replace("\\n", "\n"))
            case = partial(Case, question=question or Case.question)
            yield place, case("written, whole", "".join(parts), "")
            for at in range(1, len(parts), 2):
                other = invented(parts[at], library.text(place), dice)
                yield place, case("written, true", "".join(parts), parts[at])
                yield place, case("written, invented", "".join([*parts[:at], other, *parts[at + 1 :]]), other)


def _is_about(fact: Fact, case: Case) -> bool:
    return digits_of(case.answer[slice(*fact.span)] + " 0") == digits_of(case.figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--part", choices=("tuned", "measured"), default="measured")
    parser.add_argument(
        "--pages", type=int, default=8, help="with tables, from each document; 0 for no templates"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--misses", action="store_true")
    options = parser.parse_args()
    outcomes, seconds = defaultdict(list), []
    with Library(options.home) as library:
        for path in sorted((options.set / "docs").resolve().glob("*.pdf")):
            if part_of(path.name) != options.part:
                continue
            read = cache(partial(printout_of, library))
            count = library.search(f'file:"{path}"').hits[0].page_count
            cases = [
                *generated(library, path, options.pages, options.seed),
                *written(library, path, options.seed),
            ]
            for place, case in cases:
                beside = [Place(path, page) for page in (place.page - 1, place.page + 1) if 0 < page <= count]
                start = time.process_time()
                citations, uncited = check(case.question, case.answer, [place, *beside], read)
                seconds.append(time.process_time() - start)
                facts = [fact for citation in citations for fact in citation.facts] + list(uncited)
                if case.kind.endswith("whole"):
                    right = all(fact.check is Check.FOUND for fact in facts)
                elif case.kind.endswith("true"):
                    mine = [one for one in facts if _is_about(one, case)]
                    marked = any(
                        fact.computed
                        or (case.printed in one.text and case.printed in one.passage and one.boxes)
                        for fact in mine
                        for one in fact.printed
                    )
                    whole = case.kind.startswith("written") or all(
                        one.check is Check.FOUND for one in citations
                    )
                    right = marked and whole and all(fact.check is Check.FOUND for fact in mine)
                else:
                    right = any(fact.check is Check.NOT_FOUND and _is_about(fact, case) for fact in facts)
                outcomes[case.kind].append(right)
                if options.misses and not right:
                    told = [
                        (
                            case.answer[slice(*one.span)],
                            one.check.value,
                            one.reason or one.computed or one.printed[0].passage[:90],
                        )
                        for one in facts
                    ]
                    print(
                        f"{case.kind} | {path.name[:14]} {place.page} | {case.figure} | {case.answer!r}\n      {told}"
                    )
    for last in ("true", "invented"):
        outcomes[f"all, {last}"] = [
            right for kind in [*outcomes] if kind.endswith(last) for right in outcomes[kind]
        ]
    for kind, rights in sorted(outcomes.items()):
        verb = {"true": "found and marked", "whole": "without an alarm"}.get(kind.split()[-1], "flagged")
        print(f"{kind:22} {sum(rights):4} of {len(rights):4} {verb:17} {sum(rights) / len(rights):.1%}")
    print(f"{1000 * sum(seconds) / len(seconds):.0f} ms of CPU a claim")


if __name__ == "__main__":
    main()
