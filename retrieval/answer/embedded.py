"""The back end that runs a vision model through transformers. Only a child process imports it."""

import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil
import torch
import transformers
from PIL import Image
from safetensors import SafetensorError
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

from retrieval.answer.chat import REPLY_TOKENS, SHARP, SMALL, Ending, Message, Traits, no_vision
from retrieval.encode import devices
from retrieval.errors import AnswerFailed, ModelUnavailable
from retrieval.records import Model

_LOCAL = {"local_files_only": True, "trust_remote_code": False}


class Embedded:
    def __init__(self, model: Model, device: str) -> None:
        self._name, self._device = model.name, devices.choose(device)
        if model.base:
            raise ModelUnavailable(
                f"{model.name} is an adapter. Answering needs a model with all its weights."
            )
        try:
            config = transformers.AutoConfig.from_pretrained(model.folder, **_LOCAL)
            if type(config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
                raise no_vision(model.name)
            self._processor = transformers.AutoProcessor.from_pretrained(model.folder, **_LOCAL)
            self._model, loading = transformers.AutoModelForImageTextToText.from_pretrained(
                model.folder,
                dtype=self._dtype(model),
                device_map=self._device,
                output_loading_info=True,
                **_LOCAL,
            )
        except (OSError, ValueError, RuntimeError, SafetensorError) as error:
            raise ModelUnavailable(f"{model.name} cannot be loaded: {error}") from error
        if missing := sorted(loading["missing_keys"]):
            raise ModelUnavailable(f"{model.name} lacks {len(missing)} of its weights, such as {missing[0]}.")
        tokens = self._processor.tokenizer.added_tokens_decoder.values()
        marks = [re.escape(token.content) for token in tokens if token.special and len(token.content) > 1]
        self._marks = re.compile("|".join(marks) or "(?!)")

    def traits(self) -> Traits:
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        # The wait for the first word grows with the pixels, and on a CPU it is minutes.
        return Traits(context, longest=SMALL if self._device == "cpu" else SHARP)

    def reply(self, messages: Sequence[Message], context: int) -> Iterator[str | Ending]:
        inputs = self._processor.apply_chat_template(
            [
                {"role": message.role, "content": list(map(self._content, message.parts))}
                for message in messages
            ],
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(self._device, dtype=self._model.dtype)
        length = inputs["input_ids"].shape[1]
        if (room := min(REPLY_TOKENS, context - length)) <= 0:
            raise AnswerFailed(
                f"The pages take {length:,} tokens, past the context of {context:,}. Send fewer pages."
            )
        streamer = transformers.TextIteratorStreamer(
            self._processor.tokenizer, skip_prompt=True, skip_special_tokens=True
        )
        with ThreadPoolExecutor(1) as pool:
            generation = pool.submit(self._model.generate, **inputs, max_new_tokens=room, streamer=streamer)
            # A generation that raises would leave the streamer waiting.
            generation.add_done_callback(lambda _: streamer.on_finalized_text("", stream_end=True))
            yield from streamer
        if isinstance(generation.exception(), torch.OutOfMemoryError | MemoryError):
            raise AnswerFailed(
                f"{self._name} ran out of memory. Send fewer pages, or choose a smaller model."
            )
        yield Ending(cut_short=generation.result().shape[1] - length >= room)

    def _content(self, part: str | bytes) -> dict[str, Any]:
        if isinstance(part, bytes):
            return {"type": "image", "image": Image.open(io.BytesIO(part))}
        # A page that spells out a control token such as <image> must stay text.
        return {"type": "text", "text": self._marks.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", part)}

    def _dtype(self, model: Model) -> Any:
        """Widening 16-bit weights is faster on most CPUs, but not at the price of swapping."""
        stored = sum(file.stat().st_size for file in model.folder.glob("*.safetensors"))
        if self._device != "cuda" and 3 * stored > psutil.virtual_memory().available:
            return "auto"
        return devices.dtype(self._device)
