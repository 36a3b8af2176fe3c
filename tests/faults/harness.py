"""Hurts a library while it indexes, and holds it against one that was left in peace.

python -m tests.faults.harness --kills 200
"""

import argparse
import hashlib
import json
import pickle
import random
import resource
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from retrieval import stages
from retrieval.errors import PinleafError
from tests.support.documents import write_pdf, write_scan
from tests.support.library import open_library, prose
from tests.support.page_models import disc_checkpoint

CHILDREN = {
    "reader": "Extractor",
    "text model": "build_text_encoder",
    "chroma": "_chroma_store",
    "ocr": "_recogniser",
    "glance model": "_picture_encoder",
    "page model": "_page_encoder",
    "word trainer": "Trainer",
}
KILLS = {"owner": 40, "owner, twice": 15, "flush": 20, "reader": 6, "text model": 6, "chroma": 5}
KILLS |= {"ocr": 3, "glance model": 2, "page model": 2, "word trainer": 1}
"""In every hundred."""
DAMAGE = ("full disk", "chroma deleted", "segment deleted", "segment damaged", "chroma's database damaged")
UNTIL = {"glance model": "glance", "page model": "visual"}
"""Other rounds stop at the text, which is quick."""
BATCHES_LOST = dict.fromkeys(("owner", "flush", "full disk", "ocr", "text model", *UNTIL), 1) | {
    "owner, twice": 2
}
"""At most: the one that was in a model at each blow. Other faults may cost none."""
LARGEST_BATCH = 16
_PRINTING = threading.Lock()


def report(library, until):
    """Indexes, and yields what has been computed so far, then what the library answers."""
    for status in library.indexing(until):
        yield {"computed": status.computed}
    answers = [status.files, status.coverage, len(status.problems), status.notices]
    mirror = library._route._engine.catalog.mirror
    for stage in stages.STAGES:
        if stage.collection:
            assert not mirror.unmirrored(stage.name) and mirror._whole(mirror._shards.of_stage(stage.name)), (
                f"Chroma lacks {stage.name}"
            )
    for stage in stages.ranking():
        if stage not in (*stages.immediate(), *stages.encoding(until)):
            continue
        ranker = stage.name
        for query in ("red river engine", "violin in the orchard", "blue ledger"):
            # To the tiny page model all text looks alike, so which pages Chroma proposes is chance. Score them all.
            hits = library.search(query, using=[ranker], limit=1000 if ranker == "visual" else 5).hits
            answers.append([round(hit.score, 3) for hit in hits])
            answers.append(
                sorted(f"{hit.path.name}:{hit.page}" for hit in hits if hit.score > hits[-1].score)
            )
    yield json.loads(json.dumps({"computed": status.computed, "answers": answers}))


def say(record):
    with _PRINTING:
        print(json.dumps(record), flush=True)


def encode_aloud(name, encode, models, given):
    say({"batch": [name + hashlib.sha256(pickle.dumps(one)).hexdigest()[:12] for one in given]})
    return encode(models, given)


def batches_lost(batches):
    """Those of which anything went to a model again."""
    last = {one: number for number, batch in enumerate(batches) for one in batch}
    return [batch for number, batch in enumerate(batches) if any(last[one] > number for one in batch)]


def serve(home):
    for stage in stages.encoding():  # On the class, since the stage itself is pickled for Chroma's process.
        type(stage).encode = staticmethod(partial(encode_aloud, stage.name, stage.encode))
    with open_library(home) as library:
        for line in sys.stdin:
            try:
                for record in report(library, line.strip()):
                    say(record)
            except PinleafError as error:
                say({"answers": None, "refused": str(error)})


class Victim(psutil.Popen):
    def __init__(self, home, batches):
        """`batches` collects all that it gives to models."""
        self.batches = batches
        command = [sys.executable, "-m", "tests.faults.harness", "--serve", home]
        super().__init__(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=Path(__file__).parents[2]
        )

    def begin(self, until):
        self.stdin.write(until + "\n")
        self.stdin.flush()

    def outcome(self):
        """What it last said, whether it finished or was killed."""
        record = {"computed": {}}
        while "answers" not in record and (line := self.stdout.readline()).endswith("\n"):
            record |= json.loads(line)
            if "batch" in record:
                self.batches.append(record.pop("batch"))
        return record

    def child(self, name):
        for child in self.children():
            with suppress(psutil.Error):
                if child.cmdline()[-1:] and child.cmdline()[-1].endswith(f":{name}"):
                    return child
        return None

    def murder(self):
        children = self.children(recursive=True)
        self.kill()
        self.wait()
        assert until_true(lambda: not any(map(alive, children)), 5), "a child outlived its parent"


def alive(process):
    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def flushing(chroma):
    """A new segment is small until its first flush."""
    with suppress(OSError):
        return any(path.stat().st_size > 500_000 for path in chroma.glob("*/data_level0.bin"))
    return False


def until_true(condition, seconds, pause=0.002):
    deadline = time.monotonic() + seconds
    while not (result := condition()) and time.monotonic() < deadline:
        time.sleep(pause)
    return result


class Trial:
    def __init__(self, root, seed):
        self.dice, self.folder, self.home = random.Random(seed), root / "documents", root / "hurt"
        self.folder.mkdir()
        write_pdf(self.folder / "first.pdf", [prose(f"first {n}") for n in range(3)])
        self.clean = open_library(root / "clean")
        with open_library(self.home) as hurt:
            for library in (self.clean, hurt):
                library.configure("glance.model", "base")
                library.configure("visual.model", disc_checkpoint())
                library.configure("index.cores", 1)  # The two libraries share the machine.
                library.add_folder(self.folder)
            self.clean.index(until="glance")  # A few pages, so that every round has its collection to heal.
            # Chroma flushes its index after 1,000 records.
            (self.folder / "long.md").write_text("".join(f"# {n}\n\n{prose(n, 1)}\n\n" for n in range(1300)))
            self.clean.index(until="semantic")
            self.clean.export_results(root / "start.zip")
            hurt.import_results(root / "start.zip")
            hurt.index(until="semantic")
        self.batches, self.rounds = [], 0
        self.victim = Victim(self.home, self.batches)

    def close(self):
        self.victim.murder()
        self.clean.close()

    def run(self, fault):
        until = UNTIL.get(fault, "semantic")
        self.batches.clear()
        self._change(fault)
        *_, expected = report(self.clean, until)
        committed = Counter()
        outcome = self._hurt(fault, until, committed)
        if not outcome.get("answers"):
            self.victim.begin(until)
            committed.update(outcome["computed"])
            outcome = self.victim.outcome()
        committed.update(outcome["computed"])
        assert outcome.get("answers") == expected["answers"], (fault, outcome, expected)
        needed = Counter(expected["computed"])
        assert committed <= needed, f"{fault}: finished work was done again: {committed} of {needed}"
        assert self.batches or not needed.total(), f"{fault}: no batch was seen"
        assert all(len(batch) <= LARGEST_BATCH for batch in self.batches), (fault, self.batches)
        lost = batches_lost(self.batches)
        assert len(lost) <= BATCHES_LOST.get(fault, 0), f"{fault}: these were encoded again: {lost}"

    def _change(self, fault):
        self.rounds += 1
        texts = [f"{prose(f'{self.rounds} {n}', 8)} {self.rounds}" for n in range(self.dice.randint(5, 25))]
        slot = self.folder / f"{self.dice.randrange(3)}"
        if fault == "ocr":
            write_scan(self.folder / "scan.pdf", [text[:60] for text in texts[:2]])
        elif fault == "word trainer":  # It runs when the library has grown or shrunk by a quarter.
            if (bulk := self.folder / "bulk.pdf").exists():
                bulk.unlink()
            else:
                write_pdf(bulk, [prose(f"bulk {n}", 1) for n in range(150)])
        elif self.dice.random() < 0.5:
            write_pdf(slot.with_suffix(".pdf"), texts)
        else:
            slot.with_suffix(".md").write_text("".join(f"# Part\n\n{text}\n\n" for text in texts))

    def _hurt(self, fault, until, committed):
        chroma, dice = self.home / "chroma", self.dice
        if fault in CHILDREN:
            self.victim.begin(until)
            child = until_true(lambda: self.victim.child(CHILDREN[fault]), 60)
            latest = {"page model": 12, "glance model": 3, "ocr": 3, "reader": 0.1}.get(fault, 0.4)
            time.sleep(dice.uniform(0, latest))
            with suppress(psutil.NoSuchProcess):
                child.kill()
            return self.victim.outcome()
        if fault == "full disk":
            limit = dice.choice((0, 30_000, 300_000))
            self._limit_files(limit)
            self.victim.begin(until)
            outcome = self.victim.outcome()
            assert outcome["answers"] or "disk has room" in outcome["refused"], outcome
            self._limit_files(resource.RLIM_INFINITY)
            return outcome
        if fault.startswith("owner"):
            for window in (0.8, 2.5) if fault == "owner, twice" else (0.8,):
                self.victim.begin(until)
                time.sleep(dice.uniform(0, window))
                self._replace_victim(committed)
            return {"computed": {}}
        self._replace_victim(committed)
        if fault == "flush":
            shutil.rmtree(chroma)
            self.victim.begin(until)
            assert until_true(lambda: flushing(chroma), 90, 0), "no flush came"
            time.sleep(dice.choice((0, 0, 0.001, 0.004)))
            self._replace_victim(committed)
        elif fault == "chroma deleted":
            shutil.rmtree(chroma)
        elif fault == "segment deleted":
            for segment in chroma.glob("*/"):
                shutil.rmtree(segment)
        else:
            for path in chroma.glob("*/*" if fault == "segment damaged" else "*.sqlite3"):
                path.write_bytes(dice.randbytes(path.stat().st_size // 2))
        return {"computed": {}}

    def _replace_victim(self, committed):
        self.victim.murder()
        committed.update(self.victim.outcome()["computed"])
        self.victim.communicate()
        self.victim = Victim(self.home, self.batches)

    def _limit_files(self, size):
        """Writes past this size fail, as they do on a full disk."""
        for process in (self.victim, *self.victim.children()):
            with suppress(psutil.NoSuchProcess):
                process.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(options.serve)
    faults = [fault for fault, share in KILLS.items() for _ in range(-(-share * options.kills // 100))]
    faults += DAMAGE * -(-options.kills // 70)
    random.Random(options.seed).shuffle(faults)
    with tempfile.TemporaryDirectory() as root:
        trial = Trial(Path(root).resolve(), options.seed)
        try:
            for done, fault in enumerate(faults, 1):
                started = time.monotonic()
                trial.run(fault)
                print(f"{done}/{len(faults)} {fault}, {time.monotonic() - started:.0f} s", file=sys.stderr)
        finally:
            trial.close()
    for fault, count in sorted(Counter(faults).items()):
        print(f"{fault:28}{count:4} healed")
    return None


if __name__ == "__main__":
    main()
