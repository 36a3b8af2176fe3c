"""Checks the index, the device and the models, and repairs what can be repaired."""

import platform
import shutil
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

from retrieval import stages
from retrieval.encode import devices
from retrieval.encode.models import AnyRole, Models
from retrieval.errors import ChildFailed, ModelUnavailable
from retrieval.records import Finding, Model
from retrieval.settings import ModelChoice, Settings
from retrieval.store.catalog import Catalog
from retrieval.text import display

_ROOM = 500_000_000
_PARTLY = (
    "its files and text are sound. The models' results were not read: `pinleaf doctor --thorough` reads them"
)
_UNOPENED = (
    "those that searches use are whole. Chroma's large collections were not opened: `--thorough` opens them"
)
_NOT_RUN = "and was not loaded now: `pinleaf doctor --thorough` loads and tries it"
_UNCHANGED = "(on {day}; the model, the libraries and the system are unchanged)"


def examine(
    catalog: Catalog, models: Models, home: Path, settings: Settings, thorough: bool
) -> list[Finding]:
    """A damaged catalog raises Damaged, and is set aside when the call is repeated."""
    models.try_again()
    roles = [role for role in stages.roles() if isinstance(role.source, ModelChoice) and models.name(role)]
    roles = [role for role in roles if role.name not in settings.index_offered]
    with ThreadPoolExecutor(1, thread_name_prefix="doctor") as pool:
        checking = pool.submit(catalog.check, thorough)
        loaded = [_model(catalog, models, role, settings.device, thorough) for role in roles]
        whole = catalog.mirror.check(thorough)
        sound = "sound" if checking.result() else _PARTLY
    catalog.backlog.retry()
    free = shutil.disk_usage(home).free
    return [
        Finding("catalog", True, " ".join(catalog.notices) or sound),
        _vectors(catalog, whole),
        Finding("disk", free > _ROOM, f"{display.size(free)} free"),
        *loaded,
    ]


def _vectors(catalog: Catalog, whole: bool) -> Finding:
    mirror = catalog.mirror
    missing = sum(len(mirror.unmirrored(stage.name)) for stage in stages.STAGES)
    while mirror.behind():
        mirror.catch_up()
    agrees = "Chroma agrees with the catalog" if whole else _UNOPENED
    repaired = f"{missing:,} results were written to Chroma from the catalog" if missing else agrees
    return Finding("vectors", not mirror.trouble, mirror.trouble or repaired)


def _model(catalog: Catalog, models: Models, role: AnyRole, device: str, thorough: bool) -> Finding:
    """A self-check takes up to a minute on a CPU, so there it waits for a `thorough` doctor."""
    try:
        if not role.self_check:
            healthy, detail = True, _prepared(models, role)
        elif (basis := _basis(models.located(role), device)) and not thorough:
            healthy, detail = _remembered(catalog, models, role, basis)
        else:
            detail, verdict = _prepared(models, role), models.self_check(role)
            healthy, detail = not verdict, verdict or f"{detail}, passed its self-check"
            outcome = {"basis": basis, "healthy": healthy, "detail": detail, "day": date.today().isoformat()}
            catalog.meta.remember(f"doctor.{role.name}", outcome)
    except (ModelUnavailable, ChildFailed) as error:
        healthy, detail = False, str(error)
    return Finding(f"{role.name} model", healthy, detail, role.name)


def _remembered(catalog: Catalog, models: Models, role: AnyRole, basis: list[str]) -> tuple[bool, str]:
    """An outcome stands while all that it depends on does. A failure stands until the model passes."""
    before = catalog.meta.recall(f"doctor.{role.name}", {})
    if before.get("basis") == basis:
        return before["healthy"], f"{before['detail']} {_UNCHANGED.format(**before)}"
    passed = models.passed(role)
    said = {
        None: "is on this machine",
        True: "passed its self-check before",
        False: "failed its self-check before",
    }
    return passed is not False, f"{models.name(role)} {said[passed]}, {_NOT_RUN}"


def _prepared(models: Models, role: AnyRole) -> str:
    return f"{models.name(role)} on {models.for_indexing(role).prepare()}"


def _basis(model: Model, device: str) -> list[str]:
    """Empty where it may run on a GPU, which can fail from one day to the next."""
    if device != "cpu" and devices.may_have_gpu():
        return []
    # The folder of the packages changes whenever one is installed, upgraded or removed.
    places = [Path(sysconfig.get_path("purelib")), *sorted(model.folder.iterdir())]
    changed = [str(place.stat().st_mtime_ns) for place in places if place.exists()]
    return [model.name, model.fingerprint, device, *platform.uname()[:5], *changed]
