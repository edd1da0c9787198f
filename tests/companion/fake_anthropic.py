"""Anthropic's Messages API on loopback. It takes the same script as `FakeOpenAi`, and refuses what the API does."""

import json
import re

from soulchain.features.companion.api import ModelSetup
from tests.companion.fake_openai import KEY, Events, FakeServer, Refusal, Reply, pieces_of

STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "content_filter": "refusal"}
CACHE_READ_TOKENS = 50


def error(kind, message):
    return {"type": "error", "error": {"type": kind, "message": message}}


def fault_in(body, thoughts):
    messages, asked = body["messages"], []
    if not messages or messages[0]["role"] != "user" or messages[-1]["role"] != "user":
        return "messages: must begin and end with a user message"
    for message in messages:
        blocks = message["content"]
        if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
            return "messages: text content blocks must contain non-whitespace text"
        if [block.get("tool_use_id") for block in blocks[: len(asked)]] != asked:
            return "tool_use ids were found without tool_result blocks immediately after"
        uses = [block for block in blocks if block["type"] == "tool_use"]
        if not all(isinstance(use["input"], dict) and re.fullmatch(r"[\w-]+", use["id"]) for use in uses):
            return "tool_use.input: Input should be a valid dictionary"
        asked = [use["id"] for use in uses]
        if asked and asked[0] in thoughts and blocks[0] != thoughts[asked[0]]:
            return "thinking blocks in the latest assistant message cannot be modified"
    if re.search(r'"(maxItems|minimum|maxLength)":', json.dumps(body.get("output_config"))):
        return "output_config.format.schema: a property is not supported"
    return None


class FakeAnthropic(FakeServer):
    def __init__(self, key=None):
        super().__init__()
        self.url, self.key, self.models, self._thoughts = self.address, key, ["scripted"], {}

    def setup(self, **changes):
        return ModelSetup(**{"provider": "anthropic", "name": "scripted", "url": self.url, "key": KEY} | changes)

    def _encode(self, event):
        return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode()

    def _answer(self, request):
        given = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        name = request.body["model"] if request.body else request.path.removeprefix("/v1/models/")
        if self.key and given != self.key:
            return Refusal(401, error("authentication_error", "invalid x-api-key"))
        if "anthropic-version" not in request.headers:
            return Refusal(400, error("invalid_request_error", "anthropic-version: header is required"))
        if name not in self.models or (request.body and request.path != "/v1/messages"):
            return Refusal(404, error("not_found_error", f"model: {name}"))
        if not request.body:
            return {"type": "model", "id": name}
        if fault := fault_in(request.body, self._thoughts):
            return Refusal(400, error("invalid_request_error", fault))
        answer = self._next(request.body)
        return Events(list(self._events(answer))) if isinstance(answer, Reply) else answer

    def _events(self, reply):
        read, written = reply.usage
        usage = {"input_tokens": read - CACHE_READ_TOKENS, "cache_read_input_tokens": CACHE_READ_TOKENS}
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": [], "stop_reason": None}
        yield {"type": "message_start", "message": message | {"usage": usage | {"output_tokens": 1}}}
        yield {"type": "ping"}
        for index, (block, deltas) in enumerate(self._blocks(reply)):
            yield {"type": "content_block_start", "index": index, "content_block": block}
            for delta in deltas:
                yield {"type": "content_block_delta", "index": index, "delta": delta} if type(delta) is dict else delta
            yield {"type": "content_block_stop", "index": index}
        if reply.finish:
            reason = "tool_use" if reply.calls and reply.finish == "stop" else STOP_REASONS[reply.finish]
            yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": written}}
            yield {"type": "message_stop"}

    def _blocks(self, reply):
        number = len(self.requests)
        if reply.calls:
            thought = {"type": "thinking", "thinking": "A tool would help.", "signature": f"signed-{number}"}
            self._thoughts[f"toolu_{number}_0"] = thought
            deltas = [{"type": f"{field}_delta", field: thought[field]} for field in ("thinking", "signature")]
            yield {"type": "thinking", "thinking": ""}, deltas
        pieces = [{"type": "text_delta", "text": each} if isinstance(each, str) else each for each in pieces_of(reply)]
        yield {"type": "text", "text": ""}, pieces
        for index, (name, arguments) in enumerate(reply.calls):
            text = arguments if isinstance(arguments, str) else json.dumps(arguments)
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in ("", text[:3], text[3:])]
            yield {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": {}}, deltas
