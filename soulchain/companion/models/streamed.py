"""One answer as it streams in. It is a completion only once the server has said that it is whole."""

import json
import secrets
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import trio

from soulchain.companion.mind.model import Completion, ModelError, ModelFault, OnText, ToolCall

ANSWER_CHARACTERS_MAX = 1 << 20
CALLS_MAX = 128
THINK, END_OF_THINK = "<think>", "</think>"

Tokens = Annotated[int, msgspec.Meta(ge=0, le=1 << 32)]


@dataclass
class PartialCall:
    id: str = field(default_factory=lambda: f"call_{secrets.token_hex(8)}")  # not every server gives one
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class StreamedAnswer:
    def __init__(self, model: str, on_text: OnText, next_token: trio.CancelScope, silence_s: float) -> None:
        self._model, self._on_text, self._next_token, self._silence_s = model, on_text, next_token, silence_s
        self._thoughts = _LeadingThoughts()
        self._pieces: list[str] = []
        self._characters = 0
        self.calls: list[PartialCall] = []
        self.input_tokens: int | None = None
        self.output_tokens: int | None = None
        self.has_begun = self.is_whole = self.is_cut = False

    def advance(self, characters: int) -> None:
        """The model has written something, be it text, a call or a thought."""
        self.has_begun = True
        self._next_token.deadline = trio.current_time() + self._silence_s
        self._characters += characters
        if self._characters > ANSWER_CHARACTERS_MAX or len(self.calls) > CALLS_MAX:
            raise ModelError(
                ModelFault.REFUSED, f"{self._model} wrote far more than it was asked to. Check its server."
            )

    async def say(self, text: str) -> None:
        self.advance(len(text))
        await self._pass_on(self._thoughts.without(text))

    async def completion(self) -> Completion:
        if not self.is_whole:
            what = "broke off in its answer" if self.has_begun else "sent no answer"
            raise ModelError(
                ModelFault.PASSING, f"{self._model} {what}. Try again, and check its server if this goes on."
            )
        await self._pass_on(self._thoughts.rest())
        calls = tuple(
            ToolCall(_valid(call.id), _valid(call.name), _valid("".join(call.arguments)).strip() or "{}")
            for call in self.calls
        )
        return Completion("".join(self._pieces), calls, self.input_tokens, self.output_tokens, self.is_cut)

    async def _pass_on(self, text: str) -> None:
        if text := _valid(text):
            self._pieces.append(text)
            await self._on_text(text)


def arguments_of(call: ToolCall) -> dict[str, Any]:
    """To show a model its own call again. Servers refuse malformed arguments, even though their model wrote them."""
    try:
        arguments = json.loads(call.arguments)
        json.dumps(arguments, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


def _valid(text: str) -> str:
    """JSON can carry half of a surrogate pair, which no file or socket takes."""
    return text.encode(errors="replace").decode()


class _LeadingThoughts:
    """Some servers leave a model's reasoning in its text, between tags at the start. Later, such a tag is just text."""

    def __init__(self) -> None:
        self._held = ""
        self._is_thinking = self._is_speaking = False

    def without(self, piece: str) -> str:
        if self._is_speaking:
            return piece
        text = self._held + piece
        while True:
            if self._is_thinking:
                _, end, after = text.partition(END_OF_THINK)
                if not end:
                    self._held = text[-len(END_OF_THINK) :]
                    return ""
                text, self._is_thinking = after, False
            self._held = text = text.lstrip()
            if not text.startswith(THINK):
                self._is_speaking = not THINK.startswith(text)
                return text if self._is_speaking else ""
            text, self._is_thinking = text.removeprefix(THINK), True

    def rest(self) -> str:
        return "" if self._is_thinking or self._is_speaking else self._held
