"""Every call to a model goes through here, so that each one is counted, and a passing fault is tried again."""

import json
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from math import ceil
from typing import Self, TypeVar, cast

import msgspec

from soulchain.base.errors import UserError
from soulchain.companion.mind.events import MindEvent, MindEventKind
from soulchain.companion.mind.model import Completion, Model, ModelError, ModelFault, OnText, Prompt, Utterance
from soulchain.companion.mind.ports import Body, Faculties
from soulchain.features.companion.api import Purpose, Refund, Reserve

T = TypeVar("T")

BYTES_PER_TOKEN = 3  # errs on the safe side for European languages, and is about right for Chinese
UTTERANCE_TOKENS = 6
IMAGE_TOKENS = 1600
RETRY_DELAYS_S = (1.0, 3.0, 8.0)
RETRY_AFTER_S_MAX = 60.0
SCHEMA_ATTEMPTS = 2
CHECK = Prompt("Answer in one word.", (Utterance("user", "Are you there?"),), output_tokens=16)


def tokens_in(text: str) -> int:
    return ceil(len(text.encode()) / BYTES_PER_TOKEN)


def tokens_of(utterance: Utterance) -> int:
    calls = "".join(call.name + call.arguments for call in utterance.calls)
    return UTTERANCE_TOKENS + tokens_in(utterance.text + calls) + IMAGE_TOKENS * len(utterance.images)


def input_tokens_of(prompt: Prompt) -> int:
    """An estimate, since each model has a tokenizer of its own."""
    tools = "".join(tool.name + tool.description + json.dumps(tool.parameters) for tool in prompt.tools)
    return tokens_in(prompt.system + tools) + sum(map(tokens_of, prompt.utterances))


def task_prompt(task: str, given: object, output_tokens: int) -> Prompt:
    """What is given goes as JSON, so that no text in it can pass for the task."""
    return Prompt(task, (Utterance("user", json.dumps(given, ensure_ascii=False)),), output_tokens)


class Listener:
    """Hears a completion as it comes."""

    async def begin(self) -> None:
        """A call begins. What the one before it said no longer counts."""

    async def hear(self, text: str) -> None: ...


class Calls:
    """The calls for one piece of work, and what they have cost."""

    def __init__(self, body: Body, model: Model, purpose: Purpose, on_call: Callable[[], None] = lambda: None) -> None:
        self._body, self._model, self._purpose, self._on_call = body, model, purpose, on_call
        self.input_tokens = self.output_tokens = 0

    @classmethod
    def in_background(cls, faculties: Faculties, purpose: Purpose, model: Model | None = None) -> Self:
        """Each call is announced. So a chore that finds nothing to do stays silent."""
        event = MindEvent(cast(MindEventKind, f"work.{purpose}"))
        return cls(faculties.body, model or faculties.model, purpose, lambda: faculties.publish(event))

    async def complete(self, prompt: Prompt, listener: Listener | None = None) -> Completion:
        listener, delays_s = listener or Listener(), iter(RETRY_DELAYS_S)
        while True:
            await listener.begin()
            try:
                return await self._once(prompt, listener.hear)
            except ModelError as error:
                delay_s, asked_s = next(delays_s, None), error.retry_after_s or 0
                if error.fault is not ModelFault.PASSING or delay_s is None or asked_s > RETRY_AFTER_S_MAX:
                    raise
            await self._body.sleep(max(delay_s, asked_s))

    async def check(self) -> None:
        """Raises `ModelError` unless the model is working. It costs next to nothing, and is not tried again."""
        try:
            await self._once(CHECK, Listener().hear)
        except ModelError as error:
            if not error.is_about_the_prompt:
                raise

    async def opinion(self, prompt: Prompt, shape: type[T]) -> T | None:
        """As `structured`, but None where the model cannot do it. A chore then goes on, so as to pay only once."""
        try:
            return await self.structured(prompt, shape)
        except ModelError as error:
            if not error.is_about_the_prompt:
                raise
            return None

    async def structured(self, prompt: Prompt, shape: type[T]) -> T:
        """`shape` is a `msgspec.Struct` that forbids unknown fields, and whose fields have no defaults."""
        (reference,), definitions = msgspec.json.schema_components([shape])
        schema = definitions.pop(reference["$ref"].rpartition("/")[2])
        prompt = replace(prompt, schema=schema | ({"$defs": definitions} if definitions else {}))
        for attempt in count(1):
            try:
                return msgspec.json.decode((await self.complete(prompt)).text, type=shape)
            except (msgspec.DecodeError, RecursionError):
                if attempt == SCHEMA_ATTEMPTS:
                    break
        raise ModelError(
            ModelFault.REFUSED, f"{self._model.name} did not answer in the form asked. Try a larger model."
        )

    async def _once(self, prompt: Prompt, on_text: OnText) -> Completion:
        """The most that it can cost is reserved first, so that a kill cannot make a call free."""
        estimate, pieces = input_tokens_of(prompt), list[str]()
        reserved = estimate + prompt.output_tokens
        try:
            day = await self._body.ask(Reserve(reserved, self._purpose))
        except UserError as error:
            raise ModelError(ModelFault.SETUP, str(error)) from None
        self._on_call()

        async def hear(text: str) -> None:
            pieces.append(text)
            await on_text(text)

        try:
            done = await self._model.complete(prompt, hear)
        except ModelError:
            await self._settle(day, reserved, estimate if pieces else 0, tokens_in("".join(pieces)))
            raise
        said = tokens_of(Utterance("assistant", done.text, calls=done.calls))
        await self._settle(day, reserved, done.input_tokens or estimate, done.output_tokens or said)
        return done

    async def _settle(self, day: str, reserved: int, input_tokens: int, output_tokens: int) -> None:
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        await self._body.ask(Refund(day, reserved - input_tokens - output_tokens, self._purpose))
