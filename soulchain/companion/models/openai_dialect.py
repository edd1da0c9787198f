"""OpenAI's chat completions, which Ollama, llama.cpp and Gemini speak too, each with ways of its own."""

import json
import re
from base64 import b64encode
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2
import msgspec
import openai
from openai import omit
from openai.types import ReasoningEffort, chat

from soulchain.companion.mind.model import Image, ModelError, ModelFault, Prompt, ToolCall, ToolSpec, Utterance
from soulchain.companion.models import faults, ollama
from soulchain.companion.models.streamed import CALLS_MAX, PartialCall, StreamedAnswer, Tokens, arguments_of
from soulchain.features.companion.api import ModelSetup
from soulchain.features.companion.providers import LOCAL, NO_KEY, PROVIDERS

EFFORTS: dict[str, tuple[ReasoningEffort, ...]] = {"openai": (None, "none"), "gemini": ("low",), "ollama": ("none",)}
"""How much reasoning to ask for, in the order to try. Thoughts count against the limit, and take minutes on a laptop.

Each model takes other values, and only its refusal tells. Some of OpenAI's call tools here only with "none".
"""
NO_THINKING = {"chat_template_kwargs": {"enable_thinking": False}}
UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}

_ABOUT_EFFORT = re.compile(r"reasoning.(effort|value)|(?<![\w-])think(ing)?\b", re.IGNORECASE)


class _Function(msgspec.Struct):
    name: str | None = None
    arguments: str | None = None


class _CallDelta(msgspec.Struct):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: dict[str, Any] | None = None


class _Delta(msgspec.Struct):
    content: str | None = None
    refusal: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(msgspec.Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: Tokens | None = None
    completion_tokens: Tokens | None = None
    total_tokens: Tokens | None = None


class _Chunk(msgspec.Struct):
    """The SDK passes on whatever a server sends, unchecked."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None


class _Named(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Named] | None


class _Client(openai.AsyncOpenAI):
    @property
    def default_headers(self) -> dict[str, str | openai.Omit]:
        """Without those that the SDK takes from the environment."""
        return {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": self.user_agent}


class OpenAiDialect:
    """A `Dialect`."""

    def __init__(self, setup: ModelSetup, http: httpx2.AsyncClient) -> None:
        self._setup, self._http = setup, http
        self._client = _Client(
            api_key=setup.key or NO_KEY,
            admin_api_key="",
            base_url=setup.url or PROVIDERS[setup.provider].url,
            max_retries=0,
            timeout=http.timeout,
            http_client=http,
        )
        # OpenAI's reasoning models refuse the old name of the limit, and many other servers ignore the new one.
        self._has_new_limit = setup.provider == "openai" and not setup.url
        self._efforts = list(EFFORTS.get(setup.provider, ()))
        self._signatures: deque[tuple[str, dict[str, Any]]] = deque(maxlen=CALLS_MAX)

    async def check(self) -> None:
        with self._translating(None):
            listing = msgspec.json.decode((await self._client.models.with_raw_response.list()).content, type=_Listing)
        names, name = [each.id.removeprefix("models/") for each in listing.data or ()], self._setup.name
        # llama.cpp serves its one model under any name.
        if self._setup.provider != "llamacpp" and not {name.removeprefix("models/"), f"{name}:latest"} & set(names):
            raise faults.missing(self._setup, names)

    async def stream(self, prompt: Prompt, answer: StreamedAnswer) -> None:
        setup, has_images = self._setup, any(each.images for each in prompt.utterances)
        if has_images and setup.provider == "ollama" and await ollama.is_blind(self._http, setup.url, setup.name):
            raise ModelError(ModelFault.NO_IMAGES, f"{setup.label} cannot see pictures. Describe it in words.")
        by_index: dict[int | None, PartialCall] = {}
        with self._translating(prompt):
            async with await self._request(prompt) as chunks:
                while (sent := await anext(chunks, None)) is not None:
                    chunk = msgspec.convert(sent, _Chunk, from_attributes=True)
                    if usage := chunk.usage:
                        answer.input_tokens = usage.prompt_tokens
                        # Gemini counts its thoughts only in the total.
                        rest = (usage.total_tokens or 0) - (usage.prompt_tokens or 0)
                        answer.output_tokens = max(usage.completion_tokens or 0, rest) or None
                    for choice in (chunk.choices or [])[:1]:
                        await self._take(choice, answer, by_index)

    async def _request(self, prompt: Prompt) -> openai.AsyncStream[chat.ChatCompletionChunk]:
        system: list[chat.ChatCompletionMessageParam] = [{"role": "system", "content": prompt.system}]
        return await self._client.chat.completions.create(
            model=self._setup.name,
            messages=(system if prompt.system else []) + [self._message(each) for each in prompt.utterances],
            stream=True,
            stream_options={"include_usage": True},
            max_completion_tokens=prompt.output_tokens if self._has_new_limit else omit,
            max_tokens=omit if self._has_new_limit else prompt.output_tokens,
            tools=[_tool(each) for each in prompt.tools] or omit,
            response_format=omit
            if prompt.schema is None
            else {
                "type": "json_schema",
                "json_schema": {"name": "answer", "strict": True, "schema": {**prompt.schema}},
            },
            reasoning_effort=next(iter(self._efforts), None) or omit,
            extra_body=NO_THINKING if self._setup.provider in (LOCAL, "llamacpp") else None,
        )

    def _message(self, utterance: Utterance) -> chat.ChatCompletionMessageParam:
        if utterance.role == "tool":
            return {"role": "tool", "tool_call_id": utterance.call_id, "content": utterance.text}
        if utterance.role == "assistant":
            message: chat.ChatCompletionAssistantMessageParam = {"role": "assistant", "content": utterance.text or None}
            if utterance.calls:
                message["tool_calls"] = [self._call(each) for each in utterance.calls]
            return message
        if not utterance.images:
            return {"role": "user", "content": utterance.text}
        text: list[chat.ChatCompletionContentPartParam] = [{"type": "text", "text": utterance.text}]
        return {"role": "user", "content": [*map(_image, utterance.images), *(text if utterance.text else [])]}

    def _call(self, call: ToolCall) -> chat.ChatCompletionMessageFunctionToolCallParam:
        arguments = json.dumps(arguments_of(call), ensure_ascii=False)
        shown: chat.ChatCompletionMessageFunctionToolCallParam
        shown = {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
        # Gemini refuses a call without the signature that it gave, or else the one for calls that it did not make.
        if signature := dict(self._signatures).get(call.id, UNSIGNED if self._setup.provider == "gemini" else None):
            shown["extra_content"] = signature  # type: ignore[typeddict-unknown-key]
        return shown

    async def _take(self, choice: _Choice, answer: StreamedAnswer, by_index: dict[int | None, PartialCall]) -> None:
        delta = choice.delta or _Delta()
        if thought := delta.reasoning or delta.reasoning_content:
            answer.advance(len(thought))
        if text := delta.content or delta.refusal:
            await answer.say(text)
        for piece in delta.tool_calls or ():
            function, call = piece.function or _Function(), by_index.get(piece.index)
            # Gemini gives no index, and older Ollamas give every call the same one.
            if call is None or (function.name and call.name and piece.id != call.id):
                by_index[piece.index] = call = PartialCall(piece.id) if piece.id else PartialCall()
                answer.calls.append(call)
            call.name = function.name or call.name
            call.arguments.append(function.arguments or "")
            if piece.extra_content:
                self._signatures.append((call.id, piece.extra_content))
            answer.advance(len(function.arguments or ""))
        if choice.finish_reason == "content_filter":
            raise faults.declined(self._setup)
        if choice.finish_reason and choice.finish_reason != "error":
            answer.is_whole, answer.is_cut = True, choice.finish_reason == "length"

    def _adapt_to(self, refusal: openai.APIStatusError) -> bool:
        if refusal.param == "max_tokens" and refusal.code == "unsupported_parameter" and not self._has_new_limit:
            self._has_new_limit = True
        elif self._efforts and _ABOUT_EFFORT.search(str(refusal.body)):
            del self._efforts[0]
        else:
            return False
        return True

    @contextmanager
    def _translating(self, prompt: Prompt | None) -> Iterator[None]:
        setup = self._setup
        try:
            yield
        except openai.APIStatusError as error:
            if prompt and error.status_code == 400 and self._adapt_to(error):
                raise ModelError(ModelFault.PASSING, f"{setup.label} wants other parameters. Try again.") from None
            raise faults.refusal(setup, prompt, error.status_code, error.body, error.response.headers) from None
        except (openai.APIConnectionError, httpx2.HTTPError):
            raise faults.unreachable(setup) from None
        except openai.APIError as error:
            raise faults.refusal(setup, prompt, 200, error.body, {}) from None
        except (json.JSONDecodeError, UnicodeDecodeError, msgspec.DecodeError, RecursionError):
            raise faults.garbled(setup) from None


def _tool(tool: ToolSpec) -> chat.ChatCompletionFunctionToolParam:
    parameters = {"type": "object", "properties": {}, **tool.parameters}
    return {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": parameters},
    }


def _image(image: Image) -> chat.ChatCompletionContentPartParam:
    return {
        "type": "image_url",
        "image_url": {"url": f"data:{image.media_type};base64,{b64encode(image.data).decode()}"},
    }


speak = OpenAiDialect
