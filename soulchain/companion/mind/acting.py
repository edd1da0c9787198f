"""A model's call of a tool. Whether it runs is decided here, by this device's settings and the owner, never by text."""

import json
from dataclasses import replace

from soulchain.companion.mind.events import MindEvent, Publish
from soulchain.companion.mind.model import ToolCall
from soulchain.companion.mind.ports import Body, Tool, Toolbox
from soulchain.features.chat.turn_api import AskApproval, BeginAction, Turn

APPROVAL_TIMEOUT_S = 600.0
ARGUMENT_LETTERS_MAX = 3000  # the owner must be able to read all that they approve

_REFUSED = "The owner did not allow this, so it was not done. Do not try it again."


class Actor:
    """For one attempt at one answer."""

    def __init__(self, body: Body, toolbox: Toolbox, turn: Turn, publish: Publish) -> None:
        self._body, self._toolbox, self._turn, self._publish = body, toolbox, turn, publish
        self._is_refused = False

    async def result_of(self, call: ToolCall, offered: list[Tool]) -> str:
        if not (tool := next((each for each in offered if each.spec.name == call.name), None)):
            return "There is no such tool."
        if tool.changes_outside and (refusal := await self._clear(call, tool)):
            return refusal
        self._publish(MindEvent("mcp.toolCalled"))
        return await self._toolbox.call(replace(call, cause=self._turn.ticket.message))

    async def _clear(self, call: ToolCall, tool: Tool) -> str:
        """Why it may not run, if it may not."""
        try:
            arguments = json.dumps(json.loads(call.arguments or "{}"), ensure_ascii=False)
        except (ValueError, RecursionError):
            return "The arguments are not JSON."
        # Characters that turn or hide text could make a call look like another.
        shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in f"{call.name} {arguments}")
        # An attempt that broke off may have done this already, so then not even an allowed tool runs unasked.
        if not tool.is_allowed or self._turn.actions:
            if self._is_refused:
                return _REFUSED
            if len(arguments) > ARGUMENT_LETTERS_MAX:
                return (
                    f"The owner cannot be asked about over {ARGUMENT_LETTERS_MAX} characters. Do it in smaller steps."
                )
            again = " An earlier attempt at this answer broke off, and may have done so already." * bool(
                self._turn.actions
            )
            question = f"May I run this?{again} Answer yes or no.\n{shown}"
            if not await self._body.ask(AskApproval(self._turn.ticket, question, APPROVAL_TIMEOUT_S)):
                self._is_refused = True
                return _REFUSED
        is_due = await self._body.ask(BeginAction(self._turn.ticket, f"Running {shown[:ARGUMENT_LETTERS_MAX]}"))
        return "" if is_due else _REFUSED
