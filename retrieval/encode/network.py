"""Runs rows of tokens through a text model by the fastest way that is right on this machine."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from retrieval.encode import devices, runtime
from retrieval.encode.files import read_config
from retrieval.encode.tokens import Row, Vocabulary
from retrieval.errors import ModelUnavailable
from retrieval.records import Floats, Model

_CONVERSION = 4
"""Rises when `architectures` changes what it writes."""
_BATCH = 32
_LEAST_COSINE = 0.99
_QUESTION = "How much did the harbour earn from freight?"
_CALIBRATION = (
    "Minutes, 3 May 2019. The board agreed to plant 250 oaks along the river, at a cost of about €9,000 "
    "(see Figure 2). Why had the last attempt failed? Most saplings died in a dry summer, so volunteers "
    "will now water them weekly and record their height in a shared spreadsheet."
)
_SAMPLES = (
    "The harbour was deepened in 1998, and it now takes ships of up to 14 metres' draught. Freight brought "
    "in $41.7 million last year, a rise of 6%, while passenger traffic fell for the third year running.",
    "Table 4. Operating costs (thousands) 2021 2022 2023 Wages 12,480 13,015 13,977 Fuel 3,204 5,871 4,460 "
    "Repairs (912) 1,033 1,208 Total 14,772 19,919 19,645",
    "To replace the filter, switch off the pump, turn the cap anticlockwise and lift out the cartridge. "
    "WARNING: the housing may be hot. See https://example.org/manual or run `pump --status`.",
    "Die Proben wurden bei 37 °C inkubiert. Mice lacking the receptor showed less inflammation (p < 0.01).",
)


class Network:
    """Gives each row's token states. Loads nothing until first used."""

    def __init__(self, model: Model, device: str, cores: int) -> None:
        if model.base:
            raise ModelUnavailable(f"{model.name} is an adapter. Use a text model with merged weights.")
        if read_config(model.folder / "config.json").get("auto_map"):
            raise ModelUnavailable(f"{model.name} needs code from its repository, which Pinleaf never runs.")
        self.vocabulary = Vocabulary(model)
        self._model = model
        self._cores = cores or os.cpu_count() or 1
        self._fallback = devices.Fallback(model.name, devices.choose(device), _BATCH, cpu_batch=_BATCH)
        self._loaded: dict[str, Any] = {}

    def prepare(self) -> str:
        converted = self._converted  # Where a GPU indexes too, since queries always run on the CPU.
        self.run([self._trial(_SAMPLES[0])])
        device = self._fallback.device
        if device == "cpu" and converted:
            return f"ONNX Runtime, {converted.precision}, cpu"
        return f"transformers, {str(devices.dtype(device)).removeprefix('torch.')}, {device}"

    def run(self, rows: Sequence[Row]) -> list[Floats]:
        # Longest first: a batch then needs little padding, and the cores finish together.
        order = sorted(range(len(rows)), key=lambda index: -len(rows[index].ids))
        outputs = self._fallback.run([rows[index] for index in order], self._run_batch)
        return [outputs[place] for place in np.argsort(order)]

    def _run_batch(self, rows: Sequence[Row], device: str) -> list[Floats]:
        if device == "cpu" and (converted := self._converted):
            self._loaded.clear()
            # A row to a core scales better than all cores on one row, and no thread waits on a busy core.
            with ThreadPoolExecutor(self._cores) as pool:
                return list(pool.map(lambda row: converted.run(row.ids, row.types), rows))
        from retrieval.encode import original

        return original.run(self._original(device), rows)

    def _trial(self, text: str) -> Row:
        room = self.vocabulary.window - len(self.vocabulary.row([]).ids)
        return self.vocabulary.row(self.vocabulary.split(f"{_QUESTION} {text}").ids[:room])

    def _original(self, device: str) -> Any:
        from retrieval.encode import original

        if device not in self._loaded:
            self._loaded.clear()
            self._loaded[device] = original.load(self._model, device, self._cores)
        return self._loaded[device]

    @cached_property
    def _converted(self) -> runtime.Converted | None:
        key = f"{self._model.fingerprint}-states-{_CONVERSION}"
        return runtime.convert(key, ("int8", "float32"), self._write, self._agrees, threads=1)

    def _write(self, precision: str, path: Path) -> bool:
        from retrieval.encode import architectures

        known = architectures.is_known(network := self._original("cpu"))
        if known:
            sample = self._trial(_CALIBRATION).ids
            architectures.write(network, path, precision, sample)
        return known

    def _agrees(self, converted: runtime.Converted) -> bool:
        from retrieval.encode import original

        rows = [self._trial(text) for text in (*_SAMPLES, " ".join(_SAMPLES))]
        expected = np.concatenate([original.run(self._original("cpu"), [row])[0] for row in rows])
        found = np.concatenate([converted.run(row.ids, row.types) for row in rows])
        starts = np.arange(0, len(found), 32)
        passages = (np.add.reduceat(states, starts) for states in (found, expected))
        return bool(runtime.cosines(*passages).mean() >= _LEAST_COSINE)
