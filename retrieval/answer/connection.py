"""HTTP to an answering server: the route, retries, and each failure in the user's words.

The openai and ollama clients would hide a broken stream and a relay to the cloud, and send pages again after a
refusal that will last: tests/answer/test_official_clients.py shows each.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx

from retrieval.answer.address import KEY_VARIABLE, Address
from retrieval.answer.chat import no_vision
from retrieval.errors import AnswerFailed

_PAUSES = (0.5, 2.0)
_LONGEST_PAUSE = 20
_QUICK = httpx.Timeout(15)
# A server on a CPU may load its model and read the pages for minutes before its first byte.
_PATIENT = httpx.Timeout(15, read=1800, write=300)
_NO_VISION = re.compile(
    r"mmproj|(not|n't) (a )?(support\w*|accept\w*|multi-?modal).{0,40}(image|vision|multi-?modal|model$)"
    r"|(image|vision|multi-?modal).{0,40}(not|only|un) ?(supported|enabled)|unknown variant .image_url",
    re.IGNORECASE,
)
_TOO_LONG = re.compile(
    r"context.(length|size|window)|too (long|many tokens)|maximum model length", re.IGNORECASE
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance", re.IGNORECASE)
_BAD_KEY = re.compile(r"api.key.not.valid|(in)?valid.api.key", re.IGNORECASE)


class Connection:
    def __init__(self, address: Address, model: str) -> None:
        self._origin, self._model, self._key = address.origin, model, address.key()
        # A proxy would carry local traffic off the machine, and could read a key or pages sent without TLS.
        direct = address.local or not address.origin.startswith("https:")
        self._client = httpx.Client(
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            transport=httpx.HTTPTransport() if direct else None,
            follow_redirects=False,
        )

    def close(self) -> None:
        self._client.close()

    def greeting(self, url: str) -> bytes:
        """How the page at `url` begins, whatever its status."""
        with self._worded(), self._client.stream("GET", url, timeout=_QUICK) as response:
            return next(response.iter_bytes(), b"")

    def get(self, url: str) -> dict[str, Any]:
        with self._worded(), closing(self._accepted(url, None, _QUICK)) as response:
            return self.parse(response.read())

    def post(self, url: str, body: dict[str, Any]) -> dict[str, Any]:
        with self._worded(), closing(self._accepted(url, body, _QUICK)) as response:
            return self.parse(response.read())

    def lines(self, url: str, body: dict[str, Any]) -> Iterator[bytes]:
        # httpx's iter_lines also breaks at U+2028 and its kin, which JSON carries unescaped.
        with self._worded(), closing(self._accepted(url, body, _PATIENT)) as response:
            rest = b""
            for chunk in response.iter_bytes():
                *whole, rest = (rest + chunk).split(b"\n")
                yield from filter(None, map(bytes.strip, whole))
            if rest.strip().endswith((b"}", b"[DONE]")):
                yield rest.strip()

    def parse(self, data: bytes) -> dict[str, Any]:
        try:
            event = json.loads(data)
        except ValueError:
            event = None
        if not isinstance(event, dict):
            raise self.not_understood()
        if event.get("error"):
            raise self._lasting(0, data) or AnswerFailed(f"{self._origin} failed: {self._said(data)}")
        return event

    def not_understood(self) -> AnswerFailed:
        return AnswerFailed(
            f"{self._origin} did not reply as a chat server. Check answer.url and answer.api."
        )

    def broke_off(self) -> AnswerFailed:
        return AnswerFailed(f"The answer from {self._origin} broke off before its end. Ask again.")

    @contextmanager
    def _worded(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
            raise AnswerFailed(
                f"Cannot reach {self._origin} ({error}). Is the server running, and is answer.url right?"
            ) from None
        except httpx.TimeoutException:
            raise AnswerFailed(f"{self._origin} did not reply in time.") from None
        except httpx.HTTPError:
            raise self.broke_off() from None

    def _accepted(self, url: str, body: dict[str, Any] | None, timeout: httpx.Timeout) -> httpx.Response:
        """Only a refusal is tried again, so no text can arrive twice."""
        request = self._client.build_request(
            "GET" if body is None else "POST", url, json=body, timeout=timeout
        )
        pauses = list(_PAUSES)
        while not (response := self._client.send(request, stream=True)).is_success:
            status, data = response.status_code, response.read()
            if failure := self._lasting(status, data):
                raise failure
            asked = _retry_after(response.headers)
            usual = status in (408, 409, 429) or status >= 500
            passing = {"true": True, "false": False}.get(response.headers.get("x-should-retry", ""), usual)
            if not (passing and pauses and asked <= _LONGEST_PAUSE):
                when = f"in {asked:.0f} seconds" if asked else "later"
                raise AnswerFailed(
                    f"The rate limit of {self._origin} was reached. Ask again {when}."
                    if status == 429
                    else f"{self._origin} failed with status {status}: {self._said(data)}"
                )
            time.sleep(max(asked, pauses.pop(0)))
        return response

    def _lasting(self, status: int, data: bytes) -> AnswerFailed | None:
        """Servers agree on few statuses, so some causes are told by their wording."""
        said, body = self._said(data), data.decode(errors="replace")
        if 300 <= status < 400:
            return AnswerFailed(
                f"{self._origin} redirects, which is not followed. Set answer.url to the final address."
            )
        if status == 401 or _BAD_KEY.search(body):
            # What the server said is left out, as some quote a part of the key.
            problem = "refused the key" if self._key else "needs a key or a sign-in"
            return AnswerFailed(f"{self._origin} {problem}. Store a key for it or set {KEY_VARIABLE}.")
        if status == 403:
            return AnswerFailed(f"{self._origin} refused the key, or this use of it: {said}")
        if status == 402 or _NO_CREDIT.search(body):
            return AnswerFailed(f"The account at {self._origin} has no credit left.")
        if _NO_VISION.search(said):
            return no_vision(self._model)
        if status == 413 or (status != 429 and _TOO_LONG.search(said)):
            return AnswerFailed(
                f"The pages are too much for {self._model}. Send fewer, or lower answer.context. ({said})"
            )
        if status == 404 and not self._model:
            return AnswerFailed(f"{self._origin} lists no models at this address, which often ends in /v1.")
        if status == 404:
            return AnswerFailed(
                f"{self._origin} has no model {self._model} at this address. "
                f"Check answer.model, and answer.url, which often ends in /v1. ({said})"
            )
        return None

    def _said(self, data: bytes) -> str:
        """The server's own message, on one short line and without the key."""
        try:
            said = json.loads(data)
        except ValueError:
            said = data.decode(errors="replace")
        for name in ("error", "detail", "message"):
            said = said[0] if said and isinstance(said, list) else said
            said = said.get(name, said) if isinstance(said, dict) else said
        text = str(said).replace(self._key, "[key]") if self._key else str(said)
        return "".join(filter(str.isprintable, " ".join(text.split())[:300]))


def _retry_after(headers: httpx.Headers) -> float:
    if (milliseconds := headers.get("retry-after-ms", "")).isdecimal():
        return int(milliseconds) / 1000
    header = headers.get("Retry-After", "")
    if date := parsedate_tz(header):
        return max(0, mktime_tz(date) - time.time())
    return float(header) if re.fullmatch(r"[0-9]+(\.[0-9]+)?", header) else 0
