"""Brings what an earlier Pinleaf stored up to date. The catalog, the settings and archives share one format number.

A new format adds a module with a `Step`. Its release adds an index to tests/store/released.
"""

from typing import Any

from retrieval.errors import TooNew
from retrieval.store.migrations import to_2
from retrieval.store.migrations.step import Step

_STEPS = {1: to_2.STEP}
"""By the format that each starts from."""
FORMAT = max(_STEPS) + 1


def steps_from(found: int, what: object) -> list[tuple[int, Step]]:
    """Each step with the format that it leads to. Raises TooNew, naming `what`."""
    if found > FORMAT:
        raise TooNew(f"{what} was written by a newer Pinleaf (format {found}). Upgrade Pinleaf.")
    return [(number + 1, _STEPS[number]) for number in range(found, FORMAT)]


def current_settings(stored: dict[str, Any], what: object) -> dict[str, Any]:
    for number, step in steps_from(stored["format"], what):
        stored = step.settings(stored) | {"format": number}
    return stored


def current_manifest(manifest: dict[str, Any], what: object) -> dict[str, Any]:
    for number, step in steps_from(manifest["format"], what):
        manifest = step.manifest(manifest) | {"format": number}
    return manifest
