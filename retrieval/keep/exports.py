"""Writes a board as a PDF, or as Markdown with its pictures, answers as Markdown, and all that is kept as JSON."""

import io
import os
from pathlib import Path
from urllib.parse import quote

from retrieval.drafts import replacing, require_unwatched
from retrieval.errors import Refused, Unreadable
from retrieval.keep.keeping import Keeping
from retrieval.records import Board, Caption, Holdings, Pin, PinState
from retrieval.search.viewer import Viewer
from retrieval.store.paths import within
from retrieval.store.settings_file import SettingsFile
from retrieval.text import citing
from retrieval.text.citing import escaped
from retrieval.text.display import plain

_PAGE_PIXELS = 1400


class Exports:
    """Any thread may call."""

    def __init__(self, keeping: Keeping, viewer: Viewer, settings: SettingsFile, home: Path) -> None:
        self._keeping, self._viewer, self._settings, self._home = keeping, viewer, settings, home

    def pdf(self, name: str | None, out: Path) -> list[Pin]:
        self._require_allowed(out)
        boards, places, captions, left_out = self._boards(name), [], [], []
        for board in boards:
            for pin in board.pins:
                if pin.place and pin.state is PinState.FOUND:
                    source = citing.sheet(self._viewer.reference(pin.place))
                    places.append(pin.place)
                    captions.append(
                        Caption(source, pin.comment, pin.region, board.name if boards[1:] else "")
                    )
                else:
                    left_out.append(pin)
        if not places:
            raise Refused(
                "None of the pinned pages can be had now." if left_out else "There is no pin to export."
            )
        _write(out, self._viewer.export(places, captions))
        return left_out

    def markdown(self, name: str | None, out: Path) -> list[Pin]:
        folder = out.with_name(f"{out.stem} pictures")
        self._require_allowed(out, folder)
        blocks, unpictured = [], []
        for board in self._boards(name):
            blocks.append(f"# {escaped(board.name)}")
            for pin in board.pins:
                blocks.append(f"## {escaped(pin.title or citing.pin_name(pin))}")
                if picture := self._picture(pin):
                    _write(file := folder / f"pin-{pin.id}.png", picture, make_folder=True)
                    address = quote(os.fsencode(f"{folder.name}/{file.name}"))
                    blocks.append(f"![{escaped(citing.pin_name(pin))}]({address})")
                else:
                    unpictured.append(pin)
                blocks += self._words(pin)
        _write(out, ("\n\n".join(blocks) + "\n").encode())
        return unpictured

    def save(self, data: bytes, out: Path) -> None:
        self._require_allowed(out)
        _write(out, data)

    def everything(self, out: Path) -> Holdings:
        self._require_allowed(out)
        data, count = self._keeping.carrying.export()
        _write(out, data, mode=0o600)
        return count

    def _boards(self, name: str | None) -> list[Board]:
        return self._keeping.boards.all() if name is None else [self._keeping.boards.one(name)]

    def _words(self, pin: Pin) -> list[str]:
        blocks = [f"> {escaped(' '.join(pin.quote.split()))}"] if pin.quote else []
        if pin.place:
            source = citing.source(self._viewer.reference(pin.place, pin.quote))
            blocks.append(f"[{escaped(source)}](<{citing.link(pin.place)}>)")
        else:
            blocks.append(f"*{escaped(citing.pin_name(pin))}. {citing.ABSENCES[pin.state]}*")
        return [*blocks, *filter(None, map(escaped, pin.comment.splitlines()))]

    def _picture(self, pin: Pin) -> bytes | None:
        from PIL import Image

        if not pin.place:
            return None
        left, top, right, bottom = pin.region or (0, 0, 1, 1)
        longest = round(_PAGE_PIXELS * min(1, 1.5 * max(right - left, bottom - top)))
        try:
            pixels = self._viewer.image(pin.place, longest, pin.region)
        except Unreadable:
            return None
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "PNG")
        return buffer.getvalue()

    def _require_allowed(self, *paths: Path) -> None:
        for path in paths:
            spellings = (str(path), os.path.realpath(path))
            if any(within(one, [os.path.realpath(self._home)]) for one in spellings):
                raise Refused(f"{plain(path)} lies in the index's own folder. Choose another place.")
            require_unwatched(path, self._settings.current.folders)


def _write(path: Path, data: bytes, mode: int = 0o666, make_folder: bool = False) -> None:
    with replacing(path, mode, make_folder) as file:
        file.write(data)
