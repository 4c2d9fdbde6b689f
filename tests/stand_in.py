"""A server that speaks the chat completions protocol, and answers from a script."""

import contextlib
import http.server
import json
import threading
from dataclasses import dataclass, field


@dataclass
class Status:
    """A plain reply, whatever was asked for."""

    code: int
    body: object = field(default_factory=dict)
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    text: str
    reason: str | None = "stop"
    """None breaks the stream off."""
    last: dict | None = None
    """An event that follows the text."""


class Stall:
    """It begins an answer, and goes on until the client hangs up."""

    def __init__(self):
        self.begun, self.dropped = threading.Event(), threading.Event()


@dataclass
class Request:
    path: str
    headers: object
    body: dict

    @property
    def question(self):
        return self.body["messages"][-1]["content"]


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request := Request(self.path, self.headers, body))
        script = self.server.scripts.get(body["model"]) or self.server.scripts[None]
        answer = script.pop(0) if script[1:] else script[0]
        answer = answer(request) if callable(answer) else answer
        if isinstance(answer, str) and not body.get("stream"):
            message = {"role": "assistant", "content": answer}
            answer = Status(200, {"choices": [{"message": message, "finish_reason": "stop"}]})
        if isinstance(answer, Status):
            data = json.dumps(answer.body).encode()
            self._begin(answer.code, {"Content-Type": "application/json"} | answer.headers)
            self.wfile.write(data)
            return
        self._begin(200, {"Content-Type": "text/event-stream"})
        if isinstance(answer, Stall):
            with contextlib.suppress(OSError):
                self._delta({"content": "Let me see."})
                answer.begun.set()
                self.rfile.read(1)
            answer.dropped.set()
            return
        self._stream(Stream(answer) if isinstance(answer, str) else answer, request)

    def _stream(self, answer, request):
        for start in range(0, len(answer.text), 50):
            self._delta({"content": answer.text[start : start + 50]})
        if answer.last:
            self._event(answer.last)
        if answer.reason:
            self._delta({}, answer.reason)
            if request.body.get("stream_options") == {"include_usage": True}:
                usage = {"prompt_tokens": len(request.question) // 4, "completion_tokens": 7}
                self._event({"choices": [], "usage": usage})
            self.wfile.write(b"data: [DONE]\n\n")

    def _begin(self, code, headers):
        self.send_response(code)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _delta(self, delta, reason=None):
        self._event({"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]})

    def _event(self, data):
        self.wfile.write(f"data: {json.dumps(data)}\n\n".encode())

    def log_message(self, *_):
        pass


class StandIn(http.server.ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.say()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def say(self, *answers, **by_model):
        """The last answer is repeated. One that is a function is given the request."""
        self.scripts = {name: list(script) for name, script in ({None: answers} | by_model).items()}
        self.requests = []

    @property
    def questions(self):
        return [request.question for request in self.requests]

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
