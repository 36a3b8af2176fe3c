"""The part of `Library` for its settings, its state, and what may leave the machine."""

from pathlib import Path

from retrieval.drafts import require_unwatched
from retrieval.encode import hub
from retrieval.library.arguments import AnyPath, absolute, absolute_place, real, setting_value
from retrieval.library.part import Part
from retrieval.records import Cost, FileStatus, Finding, ModelInfo, Place, Status
from retrieval.settings import Settings


class ManagingMethods(Part):
    # What may leave

    def never_send(self, folder: AnyPath, on: bool = True) -> None:
        """Marks a folder or a file. Without `on`, lifts its mark, or lets go of files that came from a marked one."""
        self._engine.configuration.never_send(self._mark(folder), on)

    def move_mark(self, old: AnyPath, new: AnyPath) -> None:
        """Says where a marked folder is now."""
        self._engine.configuration.move_mark(self._mark(old), real(new))

    def confirm_marks(self) -> None:
        """After damage, nothing is sent until this says that the marks in `status` are complete."""
        self.configure("folders.unconfirmed", "")

    def may_send(self, place: Place) -> bool:
        return self._engine.viewer.may_send(absolute_place(place))

    # State and settings

    def status(self) -> Status:
        return self._engine.reporter.status()

    def file_status(self, path: AnyPath) -> FileStatus:
        return self._engine.reporter.file_status(absolute(path))

    def settings(self) -> Settings:
        return self._engine.configuration.settings()

    def configure(self, key: str, value: object) -> None:
        if key == "folders.never_send":
            value = [str(self._mark(path)) for path in self.settings().changed(key, value).folders_never_send]
        self._engine.configuration.configure(key, setting_value(key, value))

    def cost(self, key: str, value: object) -> Cost:
        """What `configure` would make the library encode."""
        return self._engine.configuration.cost(key, setting_value(key, value))

    def pace(self) -> dict[str, float]:
        """Seconds a page on this machine: measured where a stage has run, else estimated."""
        return self._engine.indexer.pace.estimates()

    def models(self) -> list[ModelInfo]:
        settings = self.settings()
        used = [hub.info(choice.role, choice.name) for choice in settings.models]
        used.append(hub.info("answer", "" if settings.answer_url else settings.answer_model))
        return [model for model in used if model.name]

    def disk_use(self) -> int:
        return self._engine.reporter.disk_use(self.home)

    def doctor(self, *, thorough: bool = False) -> list[Finding]:
        """A `thorough` one may take minutes. It checks each word of the index, and runs the page model's self-check."""
        return self._engine.doctor(thorough)

    def export_results(self, archive: AnyPath) -> int:
        require_unwatched(absolute(archive), self.settings().folders)
        return self._engine.export_results(absolute(archive))

    def import_results(self, archive: AnyPath) -> int:
        return self._engine.import_results(absolute(archive))

    def summon(self) -> bool:
        """Asks an open window to come forward. False if there is none."""
        return self._engine.summon()

    def _mark(self, path: AnyPath) -> Path:
        """A mark that exists goes by the name that it is listed under, even if that now leads elsewhere."""
        marks = self.settings().folders_never_send
        return next((one for one in (Path(path), absolute(path)) if str(one) in marks), real(path))
