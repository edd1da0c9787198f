"""Anthropic's messages."""

import json
from base64 import b64encode
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Literal, cast

import anthropic
import httpx2
import msgspec
from anthropic import omit, types

from soulchain.companion.mind.model import Image, ModelError, ModelFault, Prompt, ToolSpec, Utterance
from soulchain.companion.models import faults
from soulchain.companion.models.streamed import CALLS_MAX, PartialCall, StreamedAnswer, Tokens, arguments_of
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import NO_KEY, PROVIDERS

CUT = ("max_tokens", "model_context_window_exceeded")
CACHED: types.CacheControlEphemeralParam = {"type": "ephemeral"}

ImageType = Literal["image/jpeg", "image/png", "image/gif", "image/webp"]
Thought = types.ThinkingBlockParam | types.RedactedThinkingBlockParam


class _Usage(msgspec.Struct):
    input_tokens: Tokens | None = None
    cache_creation_input_tokens: Tokens | None = None
    cache_read_input_tokens: Tokens | None = None
    output_tokens: Tokens | None = None


class _Message(msgspec.Struct):
    usage: _Usage | None = None


class _Piece(msgspec.Struct):
    """The start of a block, or an addition to it or to the message."""

    type: str | None = None
    id: str | None = None
    name: str | None = None
    text: str | None = None
    partial_json: str | None = None
    thinking: str | None = None
    signature: str | None = None
    data: str | None = None
    stop_reason: str | None = None


class _Event(msgspec.Struct):
    """The SDK passes on whatever a server sends, unchecked."""

    message: _Message | None = None
    content_block: _Piece | None = None
    delta: _Piece | None = None
    usage: _Usage | None = None


class AnthropicDialect:
    """A `Dialect`."""

    def __init__(self, setup: ModelSetup, http: httpx2.AsyncClient) -> None:
        self._setup = setup
        self._client = anthropic.AsyncAnthropic(
            api_key=setup.key or NO_KEY,
            base_url=setup.url or PROVIDERS[setup.provider].url,
            max_retries=0,
            timeout=http.timeout,
            open_telemetry=False,
            http_client=http,
        )
        self._client._custom_headers = {}  # those of ANTHROPIC_CUSTOM_HEADERS, which no option turns off
        self._thoughts: deque[tuple[str, list[Thought]]] = deque(maxlen=CALLS_MAX)
        """By the id of the call that they led to. The API wants them back with it, unchanged."""

    async def check(self) -> None:
        with self._translating(None):
            await self._client.models.with_raw_response.retrieve(self._setup.name)

    async def stream(self, prompt: Prompt, answer: StreamedAnswer) -> None:
        reading = _Reading(self._setup, answer)
        with self._translating(prompt):
            async with await self._request(prompt) as events:
                while (sent := await anext(events, None)) is not None:
                    await reading.take(msgspec.convert(sent, _Event, from_attributes=True))
        if answer.calls and reading.thoughts:
            self._thoughts.append((answer.calls[0].id, reading.thoughts))

    async def _request(self, prompt: Prompt) -> anthropic.AsyncStream[types.RawMessageStreamEvent]:
        messages: list[types.MessageParam] = []
        for is_own, run in groupby(prompt.utterances, lambda each: each.role == "assistant"):
            blocks = [block for utterance in run for block in self._blocks(utterance)]
            messages.append({"role": "assistant", "content": blocks} if is_own else {"role": "user", "content": blocks})
        return await self._client.messages.create(
            model=self._setup.name,
            max_tokens=prompt.output_tokens,
            stream=True,
            system=[{"type": "text", "text": prompt.system, "cache_control": CACHED}] if prompt.system else omit,
            messages=messages,
            # Writing to the cache costs extra, and only a round of tools is sure to be sent again with more behind it.
            cache_control=CACHED if prompt.utterances[-1].role == "tool" else omit,
            tools=[_tool(each) for each in prompt.tools] or omit,
            output_config=omit
            if prompt.schema is None
            else {"format": {"type": "json_schema", "schema": anthropic.transform_schema({**prompt.schema})}},
        )

    def _blocks(self, utterance: Utterance) -> Iterator[types.ContentBlockParam]:
        if utterance.role == "tool":
            yield {"type": "tool_result", "tool_use_id": utterance.call_id, "content": utterance.text}
            return
        if utterance.calls:
            yield from dict(self._thoughts).get(utterance.calls[0].id, ())
        yield from map(_image, utterance.images)
        if utterance.text:
            yield {"type": "text", "text": utterance.text}
        for call in utterance.calls:
            yield {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call)}

    @contextmanager
    def _translating(self, prompt: Prompt | None) -> Iterator[None]:
        try:
            yield
        except anthropic.APIStatusError as error:
            raise faults.refusal(self._setup, prompt, error.status_code, error.body, error.response.headers) from None
        except (anthropic.APIConnectionError, httpx2.HTTPError):
            raise faults.unreachable(self._setup) from None
        except (anthropic.APIError, json.JSONDecodeError, UnicodeDecodeError, msgspec.DecodeError, RecursionError):
            raise faults.garbled(self._setup) from None


class _Reading:
    """One stream, whose blocks come one after the other."""

    def __init__(self, setup: ModelSetup, answer: StreamedAnswer) -> None:
        self._setup, self._answer = setup, answer
        self._counts: dict[str, int] = {}
        self.thoughts: list[Thought] = []

    async def take(self, event: _Event) -> None:
        if usage := event.usage or (event.message.usage if event.message else None):
            self._count(usage)
        if block := event.content_block:
            self._begin(block)
        if piece := event.content_block or event.delta:
            await self._add(piece)

    def _count(self, usage: _Usage) -> None:
        """Each figure is a running total, and a later event may leave it out."""
        self._counts |= {name: count for name, count in msgspec.structs.asdict(usage).items() if count is not None}
        self._answer.output_tokens = self._counts.get("output_tokens")
        self._answer.input_tokens = sum(count for name, count in self._counts.items() if "input" in name) or None

    def _begin(self, block: _Piece) -> None:
        if block.type == "tool_use":
            self._answer.calls.append(PartialCall(block.id or PartialCall().id, block.name or ""))
        elif block.type == "thinking":
            self.thoughts.append({"type": "thinking", "thinking": "", "signature": ""})
        elif block.type == "redacted_thinking":
            self.thoughts.append({"type": "redacted_thinking", "data": block.data or ""})

    async def _add(self, piece: _Piece) -> None:
        answer = self._answer
        answer.advance(1 + len(piece.partial_json or piece.thinking or piece.signature or piece.data or ""))
        if piece.text:
            await answer.say(piece.text)
        if piece.partial_json and answer.calls:
            answer.calls[-1].arguments.append(piece.partial_json)
        if self.thoughts and (thought := self.thoughts[-1])["type"] == "thinking":
            thought["thinking"] += piece.thinking or ""
            thought["signature"] += piece.signature or ""
        if piece.stop_reason == "refusal":
            raise faults.declined(self._setup)
        if piece.stop_reason == "schema_enforcement_failed":
            raise ModelError(ModelFault.PASSING, f"{self._setup.label} did not answer in the form asked. Try again.")
        if piece.stop_reason:
            answer.is_whole, answer.is_cut = True, piece.stop_reason in CUT


def _tool(tool: ToolSpec) -> types.ToolParam:
    return {"name": tool.name, "description": tool.description, "input_schema": {**tool.parameters, "type": "object"}}


def _image(image: Image) -> types.ImageBlockParam:
    media_type = cast(ImageType, image.media_type)  # the server says if it does not take it
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": media_type, "data": b64encode(image.data).decode()},
    }


speak = AnthropicDialect
