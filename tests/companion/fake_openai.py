"""OpenAI's chat completions on loopback, with scripted answers.

with FakeOpenAi() as server:
    server.script += [Refusal(429), Reply(calls=[("recall", {"query": "tea"})]), "You like tea."]
    ...  # use server.setup(), or "openai:scripted" with server.url
    assert "tea" in server.prompts[-1]
"""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from soulchain.features.companion.api import ModelSetup

KEY = "made-up-key-51c7e2"
HANG_UP = object()


@dataclass
class Reply:
    text: str | list = ""
    """A list is streamed piece by piece. At a `threading.Event` in it the stream waits, and at `HANG_UP` it breaks."""
    calls: list = field(default_factory=list)
    """Each is a name and its arguments."""
    finish: str | None = "stop"
    usage: tuple | None = (90, 10)


@dataclass
class Refusal:
    status: int
    body: object = field(default_factory=lambda: {"error": {"message": "scripted", "type": None, "code": None}})
    headers: dict = field(default_factory=dict)


@dataclass
class Events:
    """A stream exactly as given. Bytes are sent as they are."""

    events: list


@dataclass
class Received:
    path: str
    headers: dict
    body: dict | None


class FakeServer:
    def __init__(self):
        self.script = []
        """The next answers. Each is text, a `Reply`, a `Refusal`, `Events`, or a function from the body to one."""
        self.received = []
        self.routes = {}
        """Further paths, each with its JSON or its `Refusal`."""
        self._is_closed = threading.Event()
        serve = self._serve

        class Handler(BaseHTTPRequestHandler):
            protocol_version = "HTTP/1.1"
            disable_nagle_algorithm = True

            def do_POST(self):
                self.close_connection = True
                with suppress(OSError):
                    serve(self)

            do_GET = do_HEAD = do_POST

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._is_closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def requests(self):
        """The body of each call for a completion."""
        return [each.body for each in self.received if each.body and "messages" in each.body]

    @property
    def prompts(self):
        return [json.dumps(body["messages"], ensure_ascii=False) for body in self.requests]

    def default(self, body):
        """The answer when the script is empty. Assign to it for another."""
        return f"Reply {len(self.requests)}."

    def _next(self, body):
        answer = self.script.pop(0) if self.script else self.default
        answer = answer(body) if callable(answer) else answer
        return Reply(answer) if isinstance(answer, str) else answer

    def _serve(self, handler):
        sent = handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in handler.headers.items()}
        self.received.append(request := Received(handler.path.partition("?")[0], headers, json.loads(sent or "null")))
        answer = self.routes[request.path] if request.path in self.routes else self._answer(request)
        if isinstance(answer, Events):
            return self._stream(handler, answer.events)
        answer = answer if isinstance(answer, Refusal) else Refusal(200, answer)
        body = answer.body if isinstance(answer.body, bytes) else json.dumps(answer.body).encode()
        handler.send_response(answer.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body), "Connection": "close"}
        for name, value in (usual | answer.headers).items():
            handler.send_header(name, value)
        handler.end_headers()
        return handler.wfile.write(b"" if handler.command == "HEAD" else body)

    def _stream(self, handler, events):
        handler.send_response(200)
        handler.send_header("Content-Type", "text/event-stream")
        handler.send_header("Transfer-Encoding", "chunked")
        handler.send_header("Connection", "close")
        handler.end_headers()
        for event in events:
            if event is HANG_UP:
                return
            if isinstance(event, threading.Event):
                while not event.wait(0.01) and not self._is_closed.is_set():
                    pass
                continue
            data = event if isinstance(event, bytes) else self._encode(event)
            handler.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
        handler.wfile.write(b"0\r\n\r\n")


def delta(finish=None, **fields):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def pieces_of(reply):
    return [reply.text] if isinstance(reply.text, str) else reply.text


class FakeOpenAi(FakeServer):
    def __init__(self, key=None):
        """With a key, it refuses any other."""
        super().__init__()
        self.url, self.key, self.models = f"{self.address}/v1", key, ["scripted"]

    def setup(self, provider="openai", **changes):
        return ModelSetup(**{"provider": provider, "name": "scripted", "url": self.url, "key": KEY} | changes)

    def _encode(self, event):
        return f"data: {json.dumps(event)}\n\n".encode()

    def _answer(self, request):
        if self.key and (given := request.headers.get("authorization")) != f"Bearer {self.key}":
            return Refusal(
                401, {"error": {"message": f"Incorrect API key provided: {given}", "code": "invalid_api_key"}}
            )
        if request.path == "/v1/models":
            return {"object": "list", "data": [{"id": name, "object": "model"} for name in self.models]}
        if request.path != "/v1/chat/completions":
            return Refusal(404)
        if request.body["model"] not in self.models:
            return Refusal(404, {"error": {"message": "The model does not exist", "code": "model_not_found"}})
        answer = self._next(request.body)
        return Events(list(self._events(answer, request.body))) if isinstance(answer, Reply) else answer

    def _events(self, reply, body):
        yield delta(role="assistant", content="")
        for piece in pieces_of(reply):
            yield delta(content=piece) if isinstance(piece, str) else piece
        for index, (name, arguments) in enumerate(reply.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            head = {"index": index, "id": f"call_{len(self.requests)}_{index}", "type": "function"}
            yield delta(tool_calls=[head | {"function": {"name": name, "arguments": ""}}])
            for half in (text[: len(text) // 2], text[len(text) // 2 :]):
                yield delta(tool_calls=[{"index": index, "function": {"arguments": half}}])
        if reply.finish:
            yield delta("tool_calls" if reply.calls and reply.finish == "stop" else reply.finish)
        if reply.usage and body.get("stream_options", {}).get("include_usage"):
            read, written = reply.usage
            yield {"choices": [], "usage": {"prompt_tokens": read, "completion_tokens": written}}
        yield b"data: [DONE]\n\n"
