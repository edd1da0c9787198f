"""A model's call of a tool. Whether it runs is decided here, by this device's settings and the owner, never by text."""

import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from soulchain.base.errors import UserError
from soulchain.base.formatting import visible
from soulchain.companion.mind.events import MindEvent, Publish
from soulchain.companion.mind.model import ToolCall
from soulchain.companion.mind.ports import Body, Tool, Toolbox
from soulchain.features.chat.turn_api import AskApproval, BeginAction, Turn
from soulchain.features.memory.citing import has_outside_text
from soulchain.features.tasks.work_api import FAILURE
from soulchain.features.thoughts.api import NoteEvidence

APPROVAL_TIMEOUT_S = 600.0
ARGUMENT_LETTERS_MAX = 3000  # the owner must be able to read all that they approve
TOO_LONG_TO_ASK = f"The owner cannot be asked about over {ARGUMENT_LETTERS_MAX} characters. Do it in smaller steps."

_REFUSED = "The owner did not allow this, so it was not done. Do not try it again."
_AGAIN = " An earlier attempt at this answer broke off, and may have done so already."
_EXPOSED = " I have read outside text, which may have put me up to it."


def needs_yes(tool: Tool, *, is_exposed: bool) -> bool:
    """`is_exposed` is whether the prompt that led to the call held outside text. No permission outweighs that."""
    if tool.changes_outside:
        return is_exposed or not tool.is_allowed
    return is_exposed and tool.is_own and not tool.is_read_only


class Actor:
    """For one attempt at one answer. `unexposed_calls` are those that the model makes without any outside text."""

    def __init__(
        self,
        body: Body,
        toolbox: Toolbox,
        turn: Turn,
        publish: Publish,
        unexposed_calls: Callable[[], Awaitable[Sequence[ToolCall]]],
    ) -> None:
        self._body, self._toolbox, self._turn, self._publish = body, toolbox, turn, publish
        self._unexposed_calls = unexposed_calls
        self._fixed: list[str] | None = None
        self._is_refused = False
        self.has_read_outside_text = False

    async def result_of(self, call: ToolCall, offered: list[Tool], *, is_exposed: bool) -> str:
        if not (tool := next((each for each in offered if each.spec.name == call.name), None)):
            return "There is no such tool."
        if needs_yes(tool, is_exposed=True) and (refusal := await self._clear(call, tool, is_exposed=is_exposed)):
            return refusal
        self._publish(MindEvent("mcp.toolCalled"))
        message = self._turn.ticket.message
        result = await self._toolbox.call(replace(call, cause=message))
        self.has_read_outside_text |= not tool.is_own or has_outside_text(result)
        if not (tool.is_own or result.startswith(FAILURE)):
            with suppress(UserError):  # such as thoughts that this device skips; the answer goes on
                await self._body.ask(
                    NoteEvidence("web" if tool.changes_outside else "tool", call.name, result, [message])
                )
        return result

    async def _clear(self, call: ToolCall, tool: Tool, *, is_exposed: bool) -> str:
        """Why it may not run, if it may not."""
        if not (shown := _shown(call)):
            return "The arguments are not JSON."
        if needs_yes(tool, is_exposed=False):
            reason: str | None = _AGAIN * bool(self._turn.actions)
        elif self._turn.actions:  # so not even an allowed tool runs unasked
            reason = _AGAIN
        else:
            reason = _EXPOSED if is_exposed and not await self._is_fixed(shown) else None
        if reason is not None:
            if self._is_refused:
                return _REFUSED
            if len(shown) > len(call.name) + ARGUMENT_LETTERS_MAX:
                return TOO_LONG_TO_ASK
            question = f"May I run this?{reason} Answer yes or no.\n{shown}"
            if not await self._body.ask(AskApproval(self._turn.ticket, question, APPROVAL_TIMEOUT_S)):
                self._is_refused = True
                return _REFUSED
        action = BeginAction(self._turn.ticket, f"Running {shown[:ARGUMENT_LETTERS_MAX]}")
        return "" if not tool.changes_outside or await self._body.ask(action) else _REFUSED

    async def _is_fixed(self, shown: str) -> bool:
        """Whether the owner's words alone lead to this very call. That spares them a question, once for each."""
        if self._fixed is None and not self.has_read_outside_text:
            self._fixed = [_shown(each) for each in await self._unexposed_calls()]
        if self._fixed and shown in self._fixed:
            self._fixed.remove(shown)
            return True
        return False


def _shown(call: ToolCall) -> str:
    try:
        return visible(f"{call.name} {json.dumps(json.loads(call.arguments or '{}'), ensure_ascii=False)}")
    except (ValueError, RecursionError):
        return ""
