"""A scripted HTTP server on loopback. It proves plumbing, never review quality."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes
    port: int = 0
    """The client's, which tells one connection from another."""

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    body: object = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def chat_completion(content, finish_reason="stop", **message):
    """An OpenAI chat completion; content that isn't a string is sent as JSON."""
    text = content if content is None or isinstance(content, str) else json.dumps(content)
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **message}}
    return {
        "id": "chatcmpl-1",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{**choice, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100},
    }


class _Handler(BaseHTTPRequestHandler):
    def setup(self):
        super().setup()
        self.protocol_version = "HTTP/1.1" if self.server.keep_alive else "HTTP/1.0"

    def answer(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        received = Received(self.command, self.path, headers, body, self.client_address[1])
        self.server.received.append(received)
        response = self.server.script(received)
        if not isinstance(response, Response):
            response = Response(response)
        data = response.body
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        with suppress(ConnectionError):  # the client may have given up
            self.send_response(response.status)
            standard = {"Content-Type": "application/json", "Content-Length": len(data)}
            for name, value in (standard | response.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    """Answers with `script(Received)`: a Response, or a value to send as JSON.

    A script that should hang waits on `closing`.
    """

    request_queue_size = 128
    keep_alive = False

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.received = []
        self.closing = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()
