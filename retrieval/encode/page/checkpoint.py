"""The only module that knows colpali-engine: its model families, their processors and their patch order."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from math import isqrt
from typing import Any

import numpy as np
import torch
from colpali_engine import models
from numpy.typing import NDArray
from PIL import Image

from retrieval.encode import devices, files, pretrained, prompts
from retrieval.encode.page import margins, print_size, weights
from retrieval.errors import ModelUnavailable
from retrieval.records import Box, Floats, Model

Inputs = Mapping[str, torch.Tensor]

_FAMILIES = {
    "modernvbert": (models.ColModernVBert, models.ColModernVBertProcessor),
    "idefics3": (models.ColIdefics3, models.ColIdefics3Processor),
    "paligemma": (models.ColPali, models.ColPaliProcessor),
    "qwen2_vl": (models.ColQwen2, models.ColQwen2Processor),
    "qwen3_5": (models.ColQwen3_5, models.ColQwen3_5Processor),
}
_HF_LAYOUTS = {
    "colmodernvbert": "ModernVBERT/colmodernvbert-merged",
    "colpali": "vidore/colpali-v1.3-merged",
    "colqwen2": "vidore/colqwen2-v1.0",
}
_QWEN2_VISUAL_TOKENS = 768
_FILLER_TOKENS = 10
_MAX_ASPECT = 100  # Qwen's processor raises past 200.


@dataclass(frozen=True)
class Sheet:
    """A page as the network takes it."""

    inputs: Inputs
    patches: NDArray[np.intp]
    """Rows x columns: where in the token sequence each cell of `area` is."""
    area: Box

    def patches_first(self, vectors: Floats) -> Floats:
        places = self.patches.ravel()
        return np.concatenate([vectors[places], np.delete(vectors, places, axis=0)])


class Checkpoint:
    def __init__(self, model: Model) -> None:
        self._model = model
        base = model.base or model.folder
        self._family = files.read_config(base / "config.json").get("model_type")
        self.tiled = self._family in ("modernvbert", "idefics3")
        self._training = prompts.page_training(model.name)
        cap = {}
        if self._training.visual_tokens:
            cap["max_num_visual_tokens"] = self._training.visual_tokens
        elif self._family == "qwen2_vl":
            cap["max_num_visual_tokens"] = _QWEN2_VISUAL_TOKENS
        own = any(model.folder.glob("*processor_config.json"))
        with pretrained.explained(model):
            self._network_class, processor_class = _classes(model, self._family)
            self._config = self._network_class.config_class.from_pretrained(base, local_files_only=True)
            self._processor = processor_class.from_pretrained(
                model.folder if own else base, local_files_only=True, trust_remote_code=False, **cap
            )
        self._filler = self._processor.query_augmentation_token * _FILLER_TOKENS + self._training.after_filler

    def network(self, device: str) -> Any:
        self._config.use_cache = self._config.text_config.use_cache = False
        self._config.vision_config.vision_use_head = False  # SigLIP's pooled output is never read.
        network = weights.load(self._network_class, self._config, self._model, devices.dtype(device))
        if self._family == "paligemma":
            # Logits are never read either, and would take a gigabyte a page.
            network.model.lm_head = torch.nn.Identity()
        return network.requires_grad_(False).eval().to(device)

    def query(self, text: str) -> tuple[Inputs, list[tuple[int, int]]]:
        """With each token's span in `text`, which is empty for prompt and filler tokens."""
        prompt = self._training.before_query
        inputs = dict(self._processor.process_queries([prompt + text], suffix=self._filler))
        if self._family == "paligemma":
            # Without these, attention is causal, which is not how ColPali was trained.
            inputs["token_type_ids"] = torch.zeros_like(inputs["input_ids"])
        ids = inputs["input_ids"][0].tolist()
        own = self._processor.tokenizer(prompt + text, add_special_tokens=False, return_offsets_mapping=True)
        count = len(own.input_ids)
        spans = [(0, 0)] * len(ids)
        for start in range(len(ids) - count + 1):
            if ids[start : start + count] == own.input_ids:
                for place, (first, last) in enumerate(own.offset_mapping, start):
                    spans[place] = max(0, first - len(prompt)), max(0, last - len(prompt))
                break
        return inputs, spans

    def query_parts(self, network: Any) -> tuple[Any, Any, Any, str]:
        """ModernVBERT's text tower, head and tokenizer, and the filler that follows a query."""
        tokenizer = self._processor.tokenizer.backend_tokenizer
        return network.model.text_model, network.custom_text_proj, tokenizer, self._filler

    def sheet(self, image: Image.Image) -> Sheet:
        least = -(-max(image.size) // _MAX_ASPECT)
        image = image.resize((max(image.width, least), max(image.height, least)))
        if self.tiled:
            return self._tiled_sheet(image)
        inputs = dict(self._processor.process_images([image]))
        inputs.pop("labels", None)
        places = self._image_tokens(inputs)
        if self._family == "paligemma":
            rows = isqrt(len(places))
        else:
            rows = int(inputs["image_grid_thw"][0, 1]) // self._processor.image_processor.merge_size
        return Sheet(inputs, places.reshape(rows, -1), margins.WHOLE)

    def _tiled_sheet(self, image: Image.Image) -> Sheet:
        processor, imaging = self._processor, self._processor.image_processor
        tile, longest = imaging.max_image_size["longest_edge"], imaging.size["longest_edge"]
        area, trimmed = margins.trim(image, tile, longest, print_size.least_scale(image, longest))
        if trimmed is image:
            inputs = processor.process_images([image])
        else:
            prompt = processor.visual_prompt_prefix
            inputs = processor(text=[prompt], images=[trimmed], do_resize=False, return_tensors="pt")
        # Tiles run row by row, each after its marker, and the whole page is last. A lone tile has no marker.
        markers = re.findall(r"<row_(\d+)_col_(\d+)>", processor.tokenizer.decode(inputs["input_ids"][0]))
        rows, columns = map(int, markers[-1]) if markers else (1, 1)
        side = isqrt(processor.image_seq_len)
        tiles = self._image_tokens(inputs).reshape(-1, side, side)[: rows * columns]
        patches = tiles.reshape(rows, columns, side, side).swapaxes(1, 2).reshape(rows * side, -1)
        return Sheet(
            {key: inputs[key] for key in ("input_ids", "attention_mask", "pixel_values")}, patches, area
        )

    def _image_tokens(self, inputs: Inputs) -> NDArray[np.intp]:
        return np.flatnonzero(inputs["input_ids"][0].numpy() == self._config.image_token_id)


def _classes(model: Model, family: str) -> tuple[Any, Any]:
    if family in _HF_LAYOUTS:
        raise ModelUnavailable(
            f'{model.name} has the layout of an "-hf" repo, which Pinleaf does not read. '
            f"Use the original, such as {_HF_LAYOUTS[family]}."
        )
    if family not in _FAMILIES:
        raise ModelUnavailable(
            f"{model.name} is a {family} model. Page models are built on {', '.join(_FAMILIES)}."
        )
    return _FAMILIES[family]
