"""The back end for servers, in Ollama's protocol or OpenAI's. It runs in a child process."""

import base64
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from retrieval.answer.address import Address
from retrieval.answer.chat import Ending, Message, Traits, no_vision
from retrieval.answer.connection import Connection
from retrieval.errors import AnswerFailed


class Server:
    def __init__(self, url: str, api: str, model: str) -> None:
        self._address, self._api, self._model = Address(url), api, model
        self._root = self._address.base.removesuffix("/v1").removesuffix("/api")
        self._connection = Connection(self._address, model)

    def renew(self) -> None:
        """Since the last question the key may have changed, or another server taken the address."""
        self._connection.close()
        self._connection = Connection(self._address, self._model)
        self.__dict__.pop("_is_ollama", None)

    def traits(self) -> Traits:
        if not self._is_ollama:
            return Traits()
        shown = self._connection.post(f"{self._root}/api/show", {"model": self._model})
        # Old versions list no capabilities.
        if "vision" not in (shown.get("capabilities") or ["vision"]):
            raise no_vision(self._model)
        facts = shown.get("model_info") or {}
        # A cloud model is known by its tag or, once copied under another name, by its remote host.
        in_cloud = self._model.lower().endswith((":cloud", "-cloud"))
        return Traits(
            context=facts.get(f"{facts.get('general.architecture')}.context_length"),
            relayed_to=shown.get("remote_host") or ("https://ollama.com" if in_cloud else ""),
        )

    def vision_models(self) -> list[str]:
        """Where a server does not say what its models can do, all are listed."""
        if self._is_ollama:
            names = [
                model["name"]
                for model in _listed(self._connection.get(f"{self._root}/api/tags"), "models", "name")
            ]
            shown = (self._connection.post(f"{self._root}/api/show", {"model": name}) for name in names)
            return [
                name
                for name, one in zip(names, shown, strict=True)
                if "vision" in (one.get("capabilities") or ["vision"])
            ]
        listing = self._connection.get(f"{self._address.base}/models")
        models = _listed(listing, "data", "id")
        if self._address.local:
            with suppress(AnswerFailed):  # Only LM Studio has this.
                if typed := _listed(self._connection.get(f"{self._root}/api/v0/models"), "data", "id"):
                    return [model["id"] for model in typed if model.get("type") == "vlm"]
        # llama.cpp has a second list, and OpenRouter tells each model's inputs.
        blind = {
            one["name"]
            for one in _listed(listing, "models", "name")
            if "multimodal" not in one.get("capabilities", ["multimodal"])
        }
        return [
            model["id"]
            for model in models
            if model["id"] not in blind
            and "image" in (model.get("architecture") or {}).get("input_modalities", ["image"])
        ]

    def reply(self, messages: Sequence[Message], context: int) -> Iterator[str | Ending]:
        if self._api != "openai" and self._is_ollama:
            return self._ollama_reply(messages, context)
        return self._openai_reply(messages)

    @cached_property
    def _is_ollama(self) -> bool:
        """Asked of a local server whatever the protocol, because Ollama's /v1 relays to its cloud too."""
        if self._api == "ollama":
            return True
        if self._api == "openai" and not self._address.local:
            return False
        return self._connection.greeting(f"{self._root}/").startswith(b"Ollama is running")

    def _ollama_reply(self, messages: Sequence[Message], context: int) -> Iterator[str | Ending]:
        body = {
            "model": self._model,
            "messages": [
                {
                    "role": message.role,
                    "content": "".join(map(_ollama_text, message.parts)),
                    "images": [_base64(part) for part in message.parts if isinstance(part, bytes)],
                }
                for message in messages
            ],
            "options": {"num_ctx": context},
            # Left to itself, Ollama silently drops what does not fit.
            "truncate": False,
            "shift": False,
        }
        for line in self._connection.lines(f"{self._root}/api/chat", body):
            event = self._connection.parse(line)
            yield (event.get("message") or {}).get("content") or ""
            if event.get("done"):
                yield Ending(cut_short=event.get("done_reason") == "length")
                return
        raise self._connection.broke_off()

    def _openai_reply(self, messages: Sequence[Message]) -> Iterator[str | Ending]:
        # Only what every server takes: they differ on the name of the length limit and on temperature.
        body = {
            "model": self._model,
            "messages": [{"role": message.role, "content": _content(message)} for message in messages],
            "stream": True,
        }
        streamed = False
        for line in self._connection.lines(f"{self._address.base}/chat/completions", body):
            if not line.startswith(b"data:") or line == b"data:":
                continue
            streamed, data = True, line.removeprefix(b"data:").strip()
            if data == b"[DONE]":
                yield Ending(cut_short=False)
                return
            for choice in self._connection.parse(data).get("choices") or ():
                delta, reason = choice.get("delta") or {}, choice.get("finish_reason")
                yield delta.get("content") or delta.get("refusal") or ""
                if reason == "content_filter":
                    raise AnswerFailed(f"The content filter of {self._address.origin} ended the answer.")
                if reason == "error":
                    raise self._connection.broke_off()
                if reason:
                    yield Ending(cut_short=reason == "length")
                    return
        raise self._connection.broke_off() if streamed else self._connection.not_understood()


def _listed(reply: dict[str, Any], key: str, name: str) -> list[dict[str, Any]]:
    entries = reply.get(key)
    return (
        [one for one in entries if isinstance(one, dict) and isinstance(one.get(name), str)]
        if isinstance(entries, list)
        else []
    )


def _ollama_text(part: str | bytes) -> str:
    """Ollama puts a picture where it finds this mark, and otherwise all of them in front, unnumbered."""
    return "[img]" if isinstance(part, bytes) else part.replace("[img", "[ img")


def _content(message: Message) -> str | list[dict[str, Any]]:
    if all(isinstance(part, str) for part in message.parts):
        return "".join(map(str, message.parts))
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": f"data:image/jpeg;base64,{_base64(part)}"}}
        for part in message.parts
    ]


def _base64(jpeg: bytes) -> str:
    return base64.b64encode(jpeg).decode()
