"""A scripted model, which speaks just enough of four APIs, and keeps what it is sent."""

import contextlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Use(NamedTuple):
    tool: str
    arguments: dict | str


def _messages(use, name):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": name, "type": "message", "role": "assistant", "content": [], "usage": usage}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if use:
        block = {"type": "tool_use", "id": f"toolu_{name}", "name": use.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(use.arguments)}
    reason = {"stop_reason": "tool_use" if use else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"model": "scripted"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": reason, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(use, name):
    text = [{"type": "output_text", "text": "Done."}]
    item = {"type": "message", "role": "assistant", "content": text}
    if use and isinstance(use.arguments, str):
        item = {"type": "custom_tool_call", "input": use.arguments}
    elif use:
        item = {"type": "function_call", "arguments": json.dumps(use.arguments)}
    item |= {"call_id": name, "name": use.tool} if use else {}
    return [
        {"type": "response.created", "response": {"id": name}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name}},
    ]


def _completions(use, name):
    delta = {"role": "assistant", "content": "Done."}
    if use:
        function = {"name": use.tool, "arguments": json.dumps(use.arguments)}
        call = {"index": 0, "id": name, "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [call]}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if use else "stop"}
    return [{"choices": [{"index": 0, "delta": delta}]}, {"choices": [end]}]


def _contents(use, name):
    part = {"functionCall": {"name": use.tool, "args": use.arguments}} if use else {"text": "Done."}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


_ROUTES = {"messages": _messages, "responses": _responses, "completions": _completions}
_ROUTES["streamGenerateContent"] = _contents


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        """It is the hosts' proxy too, so that they reach nothing else."""
        self.send_error(403)

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        route = self.path.partition("?")[0].replace(":", "/").rpartition("/")[2]
        if route not in _ROUTES:
            self.send_error(404)
            return
        model, use = self.server, None
        if json.loads(body).get("tools"):  # the others ask for a title or the like
            model.requests.append(body)
            use = model.script.pop(0) if model.script else None
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in _ROUTES[route](use, f"step_{len(model.requests)}"):
            kind = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{kind}data: {json.dumps(event)}\n\n".encode())


@contextlib.contextmanager
def scripted():
    """Each request takes the next of its `script`: a tool's use, or None to stop."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as model:
        model.script, model.requests = [], []
        model.url = f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
