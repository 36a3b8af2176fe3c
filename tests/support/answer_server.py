"""A scripted answering server on loopback, in OpenAI's protocol or Ollama's.

with AnswerServer("It was 42 [1].") as server:
    ...  # set answer.url to server.url and ask
    server.script = [Failure(429), Reply("At last [1].")]  # one for each question; the last one repeats
"""

import json
import re
import select
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str
    finish: str | None = "stop"
    """None breaks the stream off."""
    error: str = ""
    """Sent in mid-stream, after the text."""
    hold_after: int | None = None
    """Waits after this many words, until the client hangs up or `server.release` is set."""
    done: bool = False
    """Ends with OpenAI's [DONE], which some servers send in place of a finish reason."""


@dataclass
class Failure:
    status: int
    message: str = "Something went wrong."
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    path: str
    headers: dict
    body: dict | None


class AnswerServer:
    """Give `show`, the reply to /api/show, to make it an Ollama. It may hold one for each model, by name.

    `listings` are the replies to other paths.
    """

    def __init__(self, *script, show=None, listings=None):
        self.script = list(script) or ["The answer is on the first page [1]."]
        self.show = show
        self.listings = listings or {}
        self.requests = []
        self.holding, self.release, self.hung_up = (threading.Event() for _ in range(3))
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.daemon_threads = False
        self._http.owner = self
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.02,))
        self.origin = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.origin}/v1"

    @property
    def chats(self):
        """The requests that carried a question."""
        return [request for request in self.requests if request.body and "messages" in request.body]

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self._http.shutdown()
        self._http.server_close()
        self._thread.join()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        server = self.server.owner
        server.requests.append(Request(self.path, dict(self.headers), None))
        if self.path in server.listings:
            self._begin(200)
            self.wfile.write(json.dumps(server.listings[self.path]).encode())
            return
        self._begin(404 if server.show is None else 200)
        self.wfile.write(b"Not found" if server.show is None else b"Ollama is running")

    def do_POST(self):
        server = self.server.owner
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(Request(self.path, dict(self.headers), body))
        if self.path == "/api/show" and server.show is not None:
            self._begin(200)
            self.wfile.write(json.dumps(server.show.get(body["model"], server.show)).encode())
            return
        step = Failure(404, "Not found")
        if self.path in ("/v1/chat/completions", "/api/chat"):
            step = server.script.pop(0) if len(server.script) > 1 else server.script[0]
        if isinstance(step, Failure):
            self._begin(step.status, step.headers)
            self.wfile.write(json.dumps({"error": {"message": step.message}}).encode())
            return
        step = step(body) if callable(step) else step
        with suppress(ConnectionError):
            self._stream(Reply(step) if isinstance(step, str) else step, server)

    def _stream(self, reply, server):
        self._begin(200, {"Content-Type": "text/event-stream"})
        for count, word in enumerate(re.findall(r"\S+\s*", reply.text)):
            if count == reply.hold_after:
                server.holding.set()
                while not server.release.is_set():
                    if select.select([self.connection], [], [], 0.02)[0]:
                        server.hung_up.set()
                        return
            self._event(self._piece(word, None))
        if reply.error:
            self._event({"error": reply.error})
        elif reply.finish:
            self._event(self._piece("", reply.finish))
        if reply.done:
            self.wfile.write(b"data: [DONE]\n\n")

    def _piece(self, text, finish):
        if self.path == "/api/chat":
            return {"message": {"content": text}, "done": bool(finish), "done_reason": finish}
        return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}

    def _event(self, event):
        line = json.dumps(event, ensure_ascii=False)
        self.wfile.write((f"{line}\n" if self.path == "/api/chat" else f"data: {line}\n\n").encode())

    def _begin(self, status, headers=()):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.end_headers()
