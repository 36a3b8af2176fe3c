"""The back end that runs a vision model through transformers. Only a child process imports it."""

import io
import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil
import transformers
from PIL import Image
from transformers.integrations import sdpa_attention
from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING

from retrieval.answer.chat import REPLY_TOKENS, SHARP, SMALL, Ending, Message, Traits, no_vision
from retrieval.encode import devices, pretrained
from retrieval.errors import AnswerFailed, ModelUnavailable, PinleafError
from retrieval.records import Model

_LOCAL = {"local_files_only": True, "trust_remote_code": False}


# On cards before Ampere, attention with shared key heads runs only in a kernel whose memory grows with the
# square of the prompt: https://github.com/huggingface/transformers/issues/48633. This has the heads repeated.
sdpa_attention.use_gqa_in_sdpa = lambda *_: False


class EmbeddedModel:
    def __init__(self, model: Model, device: str) -> None:
        if model.base:
            raise ModelUnavailable(
                f"{model.name} is an adapter. Answering needs a model with all its weights."
            )
        self._model = model
        self._fallback = devices.Fallback(model.name, devices.choose(device), 1)
        self._networks: dict[str, Any] = {}
        with pretrained.explained(model):
            self._config = transformers.AutoConfig.from_pretrained(model.folder, **_LOCAL)
            if type(self._config) not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
                raise no_vision(model.name)
            self._processor = transformers.AutoProcessor.from_pretrained(model.folder, **_LOCAL)
        tokens = self._processor.tokenizer.added_tokens_decoder.values()
        marks = [re.escape(token.content) for token in tokens if token.special and len(token.content) > 1]
        self._marks = re.compile("|".join(marks) or "(?!)")
        try:
            self._network()
        except Exception as error:
            self._leave_gpu_or_raise(error)

    def traits(self) -> Traits:
        context = getattr(self._config.get_text_config(), "max_position_embeddings", None)
        # The wait for the first word grows with the pixels, and on a CPU it is minutes.
        return Traits(context, longest=SMALL if self._fallback.device == "cpu" else SHARP)

    def reply(self, messages: Sequence[Message], context: int) -> Iterator[str | Ending]:
        """If the GPU fails, the CPU goes on from the last word."""
        said = ""
        while True:
            try:
                for item in self._generate(messages, context, said.strip()):
                    if isinstance(item, str):
                        said += item
                    yield item
                return
            except Exception as error:
                self._leave_gpu_or_raise(error)

    def _leave_gpu_or_raise(self, error: Exception) -> None:
        if isinstance(error, PinleafError):
            raise error
        if self._fallback.device != "cpu":
            self._networks.clear()
            self._fallback.leave_gpu(devices.fault_of(error))
        elif devices.is_out_of_memory(error):
            raise AnswerFailed(
                f"{self._model.name} ran out of memory. Send fewer pages, or choose a smaller model."
            ) from error
        else:
            raise error

    def _generate(self, messages: Sequence[Message], context: int, said: str) -> Iterator[str | Ending]:
        if said:
            messages = [*messages, Message("assistant", (said,))]
        network = self._network()
        inputs = self._processor.apply_chat_template(
            [
                {"role": message.role, "content": list(map(self._content, message.parts))}
                for message in messages
            ],
            add_generation_prompt=not said,
            continue_final_message=bool(said),
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
        ).to(network.device, dtype=network.dtype)
        length = inputs["input_ids"].shape[1]
        if (room := min(REPLY_TOKENS, context - length)) <= 0:
            raise AnswerFailed(
                f"The pages take {length:,} tokens, past the context of {context:,}. Send fewer pages."
            )
        streamer = transformers.TextIteratorStreamer(
            self._processor.tokenizer, skip_prompt=True, skip_special_tokens=True
        )
        with ThreadPoolExecutor(1) as pool:
            generation = pool.submit(network.generate, **inputs, max_new_tokens=room, streamer=streamer)
            # A generation that raises would leave the streamer waiting.
            generation.add_done_callback(lambda _: streamer.on_finalized_text("", stream_end=True))
            yield from streamer
        yield Ending(cut_short=generation.result().shape[1] - length >= room)

    def _network(self) -> Any:
        device = self._fallback.device
        if device not in self._networks:
            kind = transformers.AutoModelForImageTextToText
            self._networks[device] = pretrained.load(kind, self._model, self._dtype(device)).to(device)
        return self._networks[device]

    def _content(self, part: str | bytes) -> dict[str, Any]:
        if isinstance(part, bytes):
            return {"type": "image", "image": Image.open(io.BytesIO(part))}
        # A page that spells out a control token such as <image> must stay text.
        return {"type": "text", "text": self._marks.sub(lambda mark: f"{mark[0][0]} {mark[0][1:]}", part)}

    def _dtype(self, device: str) -> Any:
        """Widening 16-bit weights is faster on most CPUs, but not at the price of swapping."""
        stored = sum(file.stat().st_size for file in self._model.folder.glob("*.safetensors"))
        if device != "cuda" and 3 * stored > psutil.virtual_memory().available:
            return "auto"
        return devices.dtype(device)
