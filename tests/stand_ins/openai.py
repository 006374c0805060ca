"""A scripted STAND-IN for an OpenAI-compatible endpoint, on loopback. It runs no model."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.stand_ins.json_server import LoopbackServer

CUT_OFF = object()
"""An answer whose connection closes halfway through."""


@dataclass
class Refusal:
    """An error in OpenAI's form."""

    status: int
    message: str = ""
    headers: dict[str, str] = field(default_factory=dict)


class OpenAIStandIn(LoopbackServer):
    """`script(body)` gives a reply's text, a whole answer as a dict, an HTTP status, a Refusal or CUT_OFF."""

    def __init__(self, script):
        super().__init__(_Handler)
        self.script, self.requests, self.headers = script, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        self.server.headers.append(self.headers)
        answer = scripted = self.server.script(body)
        status, headers = answer if isinstance(answer, int) else 200, {}
        if isinstance(answer, Refusal):
            status, headers, answer = answer.status, answer.headers, {"error": {"message": answer.message}}
        if isinstance(answer, str) or answer is CUT_OFF:
            text = answer if isinstance(answer, str) else "This reply is about to be cut"
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
            usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
            answer = {"id": "1", "object": "chat.completion", "created": 0, "model": body.get("model")}
            answer |= {"choices": [choice], "usage": usage}
        data = json.dumps(answer).encode()
        with suppress(OSError):  # the client may have given up
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data[: len(data) // 2] if scripted is CUT_OFF else data)

    def log_message(self, *arguments):
        pass
