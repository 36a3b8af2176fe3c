"""The part of `Library` that keeps things and takes them away."""

from collections.abc import Sequence

from retrieval.errors import Refused
from retrieval.library.arguments import AnyPath, absolute, absolute_place, file_content, real
from retrieval.library.part import Part
from retrieval.records import (
    Answer,
    Board,
    Box,
    Desk,
    Holdings,
    KeptConversation,
    Pin,
    Place,
    Reference,
    SavedSearch,
)
from retrieval.text.answers import as_markdown
from retrieval.text.display import plain

MAX_IMPORT_BYTES = 200 * 2**20


class KeepingMethods(Part):
    # Boards. Their names match whatever their case.

    def pin(
        self, place: Place, to: str, comment: str = "", region: Box | None = None, quote: str = ""
    ) -> Pin:
        """Makes the board if there is none. A region quotes its text. Pinning the same again adds to its comment."""
        return self._engine.keeping.boards.pin(absolute_place(place), to, comment, region, quote)

    def boards(self, *, sendable_only: bool = False) -> list[Board]:
        """The one that was last pinned to comes first."""
        return self._engine.keeping.boards.all(sendable_only)

    def board(self, name: str, *, sendable_only: bool = False) -> Board:
        return self._engine.keeping.boards.one(name, sendable_only)

    def pins(self, board: str | None = None, *, sendable_only: bool = False) -> list[Pin]:
        """Of one board, or of all."""
        if board is not None:
            return list(self.board(board, sendable_only=sendable_only).pins)
        return [pin for one in self.boards(sendable_only=sendable_only) for pin in one.pins]

    def edit_pin(self, pin: int, *, comment: str | None = None, to: str | None = None) -> Pin:
        """Takes its id."""
        return self._engine.keeping.boards.edit(pin, comment, to)

    def unpin(self, *pins: int) -> None:
        self._engine.keeping.boards.unpin(list(pins))

    def rename_board(self, name: str, new: str) -> None:
        self._engine.keeping.boards.rename(name, new)

    def delete_board(self, name: str) -> None:
        """With its pins and their comments."""
        self._engine.keeping.boards.delete(name)

    # Saved searches, conversations and the window's desk

    def saved_searches(self) -> list[SavedSearch]:
        return self._engine.keeping.searches.all()

    def save_search(
        self,
        name: str,
        query: str,
        *,
        using: Sequence[str] | None = None,
        exhaustive: bool = False,
        instead_of: str | None = None,
    ) -> None:
        """It takes the place of one of the same name. With `instead_of`, only of the one so named, if there is one."""
        search = SavedSearch(name, query, tuple(using or ()) or None, exhaustive)
        self._engine.keeping.searches.save(search, instead_of)

    def delete_search(self, name: str) -> None:
        self._engine.keeping.searches.delete(name)

    def conversations(self) -> list[KeptConversation]:
        """The latest first."""
        return self._engine.keeping.resuming.conversations()

    def conversation(self, key: str) -> tuple[Answer, ...]:
        """Its turns, which `ask` takes as `history`."""
        return self._engine.keeping.resuming.conversation(key)

    def keep_answer(self, conversation: str, answer: Answer) -> None:
        """Adds it to the conversation with that key, which the caller makes up."""
        self._engine.keeping.resuming.keep_answer(conversation, answer)

    def delete_conversations(self, *keys: str) -> None:
        self._engine.keeping.resuming.delete(list(keys))

    def desk(self) -> Desk:
        return self._engine.keeping.resuming.desk()

    def keep_desk(self, desk: Desk) -> None:
        self._engine.keeping.resuming.keep_desk(desk)

    def kept_from(self, folder: AnyPath) -> Holdings:
        """The pins and conversations from which `remove_folder` would erase its text."""
        return self._engine.purging.kept_from(real(folder))

    # Taking away. Nothing is written in a watched folder.

    def reference(self, place: Place, quote: str = "") -> Reference:
        """In a note or a sheet, its line is that of the quotation."""
        return self._engine.viewer.reference(absolute_place(place), quote)

    def write_export(self, data: bytes, out: AnyPath) -> None:
        """Whole or not at all, as the other exports are written."""
        self._engine.exports.save(data, absolute(out))

    def export_board_pdf(self, name: str | None, out: AnyPath) -> list[Pin]:
        """Of all boards, given None. Returns the pins that were left out, since their pages cannot be had."""
        return self._engine.exports.pdf(name, absolute(out))

    def export_board_markdown(self, name: str | None, out: AnyPath) -> list[Pin]:
        """Its pictures go into a folder beside it. Returns the pins that got none."""
        return self._engine.exports.markdown(name, absolute(out))

    def export_answers(self, answers: Sequence[Answer], out: AnyPath) -> None:
        """As Markdown, with their citations and checks."""
        self.write_export(as_markdown(answers).encode(), out)

    def export_kept(self, out: AnyPath) -> Holdings:
        """Every board, saved search and conversation, as JSON."""
        return self._engine.exports.everything(absolute(out))

    def import_kept(self, exported: AnyPath) -> Holdings:
        """Returns what was new here."""
        path = absolute(exported)
        data = file_content(path, MAX_IMPORT_BYTES)
        if len(data) > MAX_IMPORT_BYTES:
            raise Refused(f"{plain(path)} is not a file of up to {MAX_IMPORT_BYTES // 2**20} MB.")
        return self._engine.keeping.carrying.take_in(data, plain(path))
