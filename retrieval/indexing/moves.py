"""Tells from a scan which files have gone, and which of those were only moved."""

import os
from collections.abc import Mapping

from retrieval.indexing.scan import Survey
from retrieval.read.formats import suffix
from retrieval.store.stats import Stat


def missing(known: Mapping[str, Stat], survey: Survey) -> list[str]:
    return [path for path in known.keys() - survey.files.keys() if not survey.out_of_reach(path)]


def origins(gone: Mapping[str, Stat], new: Mapping[str, Stat]) -> dict[str, str]:
    """For each new path, the one that it had. A file that was edited as well is known by its inode and name."""
    found: dict[str, str] = {}
    for identity in (_carried, _untouched, _named):
        if len(found) in (len(gone), len(new)):
            break
        taken = set(found.values())
        left = {identity(path, stat): path for path, stat in gone.items() if path not in taken}
        for path, stat in new.items():
            if path not in found and (origin := left.pop(identity(path, stat), None)):
                found[path] = origin
    return found


def _carried(path: str, stat: Stat) -> tuple[object, ...]:
    """Along with its folder, which is how many files move at once."""
    return stat, path.rpartition(os.sep)[2]


def _untouched(path: str, stat: Stat) -> tuple[object, ...]:
    return stat.size, stat.modified, stat.inode, suffix(path)


def _named(path: str, stat: Stat) -> tuple[object, ...]:
    return stat.inode, os.path.basename(path)
