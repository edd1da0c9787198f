"""One attempt at one answer: gather what bears on the message, ask the model, run its tools, and store the result."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from soulchain.base.errors import UserError
from soulchain.companion.mind.acting import Actor
from soulchain.companion.mind.calls import Calls, Listener, input_tokens_of, tokens_in
from soulchain.companion.mind.echoes import echoed_by
from soulchain.companion.mind.events import MindEvent
from soulchain.companion.mind.exposure import holds_outside_text, screened, unexposed
from soulchain.companion.mind.gathering import gather
from soulchain.companion.mind.model import Completion, ModelError, ModelFault, Prompt, ToolCall, Utterance
from soulchain.companion.mind.perceiving import Percept, perceive
from soulchain.companion.mind.ports import Body, Faculties, Tool
from soulchain.companion.mind.prompt import Room, Situation, as_data, prompt_for, unsummarised
from soulchain.companion.mind.reviewing import Objection, advice_on, flaws_after, objections_to
from soulchain.features.chat.api import Cost
from soulchain.features.chat.turn_api import AddNotice, Grounds, StoreAnswer, Ticket, Turn, WriteDraft
from soulchain.features.companion.api import Complain

ROUNDS_MAX = 10
CALLS_PER_ROUND_MAX = 8
ROOM_TOKENS_MIN = 512

_DOUBTED = 'This answer seems to contradict what you have said before. "soulchain chat --why" shows where.'


class _Draft(Listener):
    """What the owner sees while the model writes. It keeps what was said before each call of a tool."""

    def __init__(self, body: Body, ticket: Ticket) -> None:
        self._body, self._ticket = body, ticket
        self.kept = ""
        self._shown = ""

    async def begin(self) -> None:
        if self._shown != self.kept:
            self._shown = self.kept
            await self._body.ask(WriteDraft(self._ticket, 0, self.kept))

    async def hear(self, text: str) -> None:
        offset, self._shown = len(self._shown), self._shown + text
        await self._body.ask(WriteDraft(self._ticket, offset, text))


class Attempt:
    def __init__(self, faculties: Faculties, turn: Turn) -> None:
        self._faculties, self._body, self._model, self._turn = faculties, faculties.body, faculties.model, turn
        self._calls, self._draft = Calls(self._body, self._model, "conversation"), _Draft(self._body, turn.ticket)
        self._room = Room(self._model.context_tokens)
        self._work: list[Utterance] = []
        self._tools: list[Tool] = []
        self._is_exposed = False

    async def compose(self) -> StoreAnswer:
        """Raises `ModelError`."""
        actor = Actor(self._body, self._faculties.toolbox, self._turn, self._faculties.publish, self._unexposed_calls)
        self._percept = await perceive(self._body, self._faculties.ears, self._turn)
        if not (self._percept.text or self._percept.images):
            raise ModelError(ModelFault.REFUSED, "There is nothing in that message to answer. Please write it.")
        self._tools = await self._tools_that_fit()
        self._situation = await self._gather(self._percept)
        if self._briefing.paths:
            self._faculties.publish(MindEvent("memory.recalled", self._turn.message.channel))
        self._faculties.publish(MindEvent("attention.context_built", self._turn.message.channel))
        for rounds_left in reversed(range(ROUNDS_MAX + 1)):
            done = await self._complete()
            if not (done.calls and rounds_left) or done.is_cut:
                break
            self._draft.kept += f"{done.text.strip()}\n\n" if done.text.strip() else ""
            self._work.append(Utterance("assistant", done.text, calls=done.calls[:CALLS_PER_ROUND_MAX]))
            for call in self._work[-1].calls:
                is_last = rounds_left == 1
                result = (
                    "Not run: no more tools can be used. Answer now."
                    if is_last
                    else await actor.result_of(call, self._tools, is_exposed=self._is_exposed)
                )
                self._work.append(Utterance("tool", result, call_id=call.id))
            self._is_exposed |= actor.has_read_outside_text  # a round's own results cannot have shaped its calls
        if not (text := (self._draft.kept + done.text).strip()):
            how = "kept calling tools, and gave no answer" if done.calls else "gave an empty answer"
            raise ModelError(ModelFault.REFUSED, f"{self._model.name} {how}. Ask again, or try another model.")
        is_cut = done.is_cut or bool(done.calls)
        text, grounds = (text, self._grounds()) if is_cut else await self._corrected(text, self._grounds())
        exchanges = unsummarised(self._situation.background)
        grounds = replace(grounds, recalled=(*grounds.recalled, *echoed_by(text, self._percept.text, exchanges)))
        cost = Cost(self._model.name, self._calls.input_tokens, self._calls.output_tokens)
        return StoreAnswer(self._turn.ticket, text, cost, grounds, is_cut)

    async def _corrected(self, first: str, grounds: Grounds) -> tuple[str, Grounds]:
        """Whatever goes wrong here, the first answer stands."""
        objections, second = list[Objection](), ""
        with suppress(ModelError, UserError):
            if objections := await objections_to(first, self._percept.text, self._body, self._calls, self._room):
                second = await self._second_try(objections)
        flaws, channel = flaws_after(objections, first, second), self._turn.message.channel
        if any(each.kind != "contradiction" for each in flaws):
            self._faculties.publish(MindEvent("performance.detected", channel))
        if any(each.kind == "contradiction" and not each.is_mended for each in flaws):
            await self._body.ask(AddNotice(self._turn.ticket, _DOUBTED))
        if not any(each.is_mended for each in flaws):
            return first, replace(grounds, flaws=tuple(flaws))
        self._faculties.publish(MindEvent("correction.applied", channel))
        recalled = dict.fromkeys([*grounds.recalled, *(name for each in objections for name in each.sources)])
        return second, replace(grounds, flaws=tuple(flaws), recalled=tuple(recalled))

    async def _second_try(self, objections: list[Objection]) -> str:
        """Nobody sees it until it has passed. It is offered tools only to read their results, and none is run."""
        situation = replace(self._situation, remarks=(*self._situation.remarks, *advice_on(objections)))
        tools = [tool.spec for tool in self._tools if self._work]
        done = await self._calls.complete(prompt_for(situation, self._room, tools, self._work))
        return "" if done.calls or done.is_cut else done.text.strip()

    def _grounds(self) -> Grounds:
        told = [each.text for each in self._prompt.utterances if each.role == "user"]
        known = {tool.spec.name for tool in self._tools}
        is_briefed = as_data(self._briefing.topical) in told[-1]
        return Grounds(
            memories=self._briefing.paths if is_briefed else [],
            recalled=self._briefing.recalled if is_briefed else (),
            turns=len(told) - 1,
            has_summary=bool(self._situation.background.summary),
            mood=self._situation.mood.label,
            tools=sorted({call.name for each in self._work for call in each.calls} & known),
            is_exposed=self._is_exposed,
        )

    async def _unexposed_calls(self) -> Sequence[ToolCall]:
        """What the model calls for if it has no outside text. None if the message itself is such text."""
        if self._turn.is_forwarded or self._percept.images:
            return ()
        prompt = prompt_for(unexposed(self._situation), self._room, [tool.spec for tool in self._tools], ())
        return (await self._calls.complete(prompt)).calls

    async def _complete(self) -> Completion:
        """Where the model cannot take the prompt, it gets a plainer one."""
        while True:
            self._prompt = prompt = prompt_for(
                self._situation, self._room, [tool.spec for tool in self._tools], self._work
            )
            try:
                if tokens_in(self._percept.text) > self._model.context_tokens:
                    raise ModelError(ModelFault.TOO_LONG, "")
                return await self._calls.complete(prompt, self._draft)
            except ModelError as error:
                if error.fault is ModelFault.NO_TOOLS and self._tools and not self._work:
                    self._tools = []
                elif error.fault is ModelFault.NO_IMAGES and self._percept.images:
                    await self._go_without_images()
                elif error.fault is ModelFault.TOO_LONG:
                    await self._shrink(prompt)
                else:
                    raise

    async def _go_without_images(self) -> None:
        text = f"{self._model.name} cannot see pictures. The picture is kept; choose another model to have it seen."
        await self._body.ask(AddNotice(self._turn.ticket, text))
        remarks = (*self._percept.remarks, "A picture came with the message, but you cannot see it.")
        self._percept = replace(self._percept, images=(), remarks=remarks)
        self._situation = await self._gather(self._percept)

    async def _shrink(self, refused: Prompt) -> None:
        self._room = Room(min(self._room.tokens, input_tokens_of(refused) + refused.output_tokens) // 2)
        if self._room.tokens < max(ROOM_TOKENS_MIN, tokens_in(self._percept.text) // 2):
            raise ModelError(
                ModelFault.REFUSED,
                f"That is too long for {self._model.name}. Send it in shorter parts, or use a larger model.",
            )
        self._tools = self._tools if self._work else await self._tools_that_fit()
        self._situation = await self._gather(self._percept)

    async def _gather(self, percept: Percept) -> Situation:
        turn = self._turn
        begun = (f"An earlier attempt at this answer broke off after: {action}" for action in turn.actions)
        percept = replace(percept, remarks=(*percept.remarks, *begun))
        background = screened(turn.background, self._body.now())
        situation, self._briefing = await gather(self._body, self._room, percept, background)
        self._is_exposed |= bool(turn.is_forwarded or turn.actions or percept.images) or holds_outside_text(situation)
        return situation

    async def _tools_that_fit(self) -> list[Tool]:
        tools, fitting = await self._faculties.toolbox.tools(), list[Tool]()
        for tool in tools:
            if input_tokens_of(Prompt("", (), 0, tuple(each.spec for each in (*fitting, tool)))) <= self._room.tools:
                fitting.append(tool)
        if (left_out := len(tools) - len(fitting)) and self._room.tokens == self._model.context_tokens:
            text = f"{left_out} tools do not fit the model's context. Raise --context-tokens, or remove a tool server."
            await self._body.ask(Complain("tool room", text))  # either step restarts the companion, which clears it
        return fitting
