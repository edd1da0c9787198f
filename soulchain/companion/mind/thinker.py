"""The life of a device that has a model: hold the lease, answer, do chores in between, and rest after a failure."""

from collections import Counter
from collections.abc import Mapping
from functools import partial

from soulchain.base.errors import UserError
from soulchain.companion.mind.answering import Attempt
from soulchain.companion.mind.calls import Calls
from soulchain.companion.mind.chores import Chore, Chores
from soulchain.companion.mind.events import MindEvent
from soulchain.companion.mind.leases import under_lease
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.companion.mind.mood import has_moved
from soulchain.companion.mind.ports import Faculties
from soulchain.companion.mind.prompt import Room
from soulchain.companion.mind.reminding import keep_promises
from soulchain.companion.mind.routine import ROUTINE
from soulchain.companion.mind.summarising import summarise
from soulchain.companion.mind.working import Worker
from soulchain.features.chat.turn_api import (
    AwaitNewMessage,
    AwaitRevocation,
    Fail,
    GetBackground,
    NextTurn,
    StoreAnswer,
    Turn,
)
from soulchain.features.companion.api import THINKING, Complain
from soulchain.features.memory.api import PrepareRecall
from soulchain.features.psyche.api import BASELINE, GetPsyche

ANSWER_S_MAX = 3600.0
IDLE_AFTER_S = 0.5
REST_FIRST_S = 30.0
BLOCKED_REST_S_MIN = 2.0
REST_S_MAX = 1800.0
SUMMARY_PAUSE_EXCHANGES = 10
SUSPECT_AFTER_FAILURES = 2

_PART = "thinking"
_KEPT = "Your message is kept, and will be tried again."
_ONLY_THIS = "The model works otherwise, so this message is given up. Ask again in another way."
_BUG = 'A bug in soulchain has ended this answer. Ask again, and please report it: "soulchain status" names the log.'


class _ToldError(Exception):
    """A failure that each waiting message now has a notice of. So a message without one is new."""


class _BlockedError(Exception):
    """No message that waits can be taken up here. Nothing was spent."""


class Thinker:
    def __init__(self, faculties: Faculties, routine: Mapping[str, Chore] = ROUTINE) -> None:
        self._faculties, self._body, self._publish = faculties, faculties.body, faculties.publish
        self._chores = Chores(faculties, routine)
        self._is_answering = False
        self._rest_s = REST_FIRST_S
        self._mood = BASELINE
        self._exchanges_until_summary = 0
        self._failures: Counter[str] = Counter()  # of the message that was last tried

    async def run(self) -> None:
        worker = Worker(self._faculties, lambda: self._is_answering)
        await self._body.race(self._think, partial(keep_promises, self._body), worker.run)

    async def _think(self) -> None:
        """While it rests it is no candidate, so another device answers in its place."""
        await self._body.ask(PrepareRecall())
        await self._body.ask(GetPsyche())  # so that the first message finds its files read
        while True:
            try:
                await under_lease(self._body, THINKING, self._answer_each)
            except (_ToldError, _BlockedError, UserError) as error:
                await self._body.ask(Complain(_PART, f"The companion cannot answer. {error}"))
                rest = partial(self._body.sleep, self._rest_s)
                self._rest_s = min(2 * self._rest_s, REST_S_MAX)
                if isinstance(error, _BlockedError):
                    await self._body.sleep(BLOCKED_REST_S_MIN)
                await (rest() if isinstance(error, UserError) else self._body.race(rest, self._await_news))

    async def _await_news(self) -> None:
        await self._body.ask(AwaitNewMessage())

    async def _answer_each(self) -> None:
        await self._body.ask(Complain(_PART, ""))
        turn: Turn = await self._body.race(self._next_turn, self._chores.run)
        while True:
            self._is_answering = True
            try:
                await self._take(turn)
            finally:
                self._is_answering = False
            turn = await self._body.race(self._next_turn, self._idle)

    async def _next_turn(self) -> Turn:
        try:
            return await self._body.ask(NextTurn())
        except UserError as error:
            raise _BlockedError(error) from None

    async def _take(self, turn: Turn) -> None:
        body, channel = self._body, turn.message.channel
        self._publish(MindEvent("message.received", channel))

        async def answer() -> None:
            composed = await self._compose(turn)
            self._publish(MindEvent("message.responded", channel))
            await body.ask(composed)

        async def give_up() -> None:
            await body.sleep(ANSWER_S_MAX)
            raise ModelError(
                ModelFault.REFUSED, "The answer took over an hour, and was given up. Ask for less at once."
            )

        try:
            await body.race(answer, partial(body.ask, AwaitRevocation(turn.ticket)), give_up)
        except Exception as error:
            self._publish(MindEvent("message.failed", channel))
            is_refusal = isinstance(error, ModelError) and error.is_about_the_prompt
            if is_refusal or not isinstance(error, ModelError | UserError):
                # After a bug too, or this message would fail for ever, and hold up all later ones.
                await body.ask(Fail(turn.ticket, str(error) if is_refusal else _BUG, is_for_good=True))
            else:
                await body.ask(Fail(turn.ticket, f"{error} {_KEPT}", is_for_good=False))
                raise _ToldError(error) from None
            if not is_refusal:
                raise
        self._rest_s = REST_FIRST_S

    async def _compose(self, turn: Turn) -> StoreAnswer:
        """A message on which a working model keeps failing is ended, or it would be paid for and block all others."""
        message, model = turn.ticket.message, self._faculties.model
        self._failures = Counter({message: self._failures[message]})
        check = Calls(self._body, model, "conversation").check
        if is_suspect := self._failures[message] >= SUSPECT_AFTER_FAILURES:
            await check()
        try:
            return await Attempt(self._faculties, turn).compose()
        except ModelError as error:
            if error.fault is not ModelFault.PASSING or error.retry_after_s:
                raise
            self._failures[message] += 1
            if not is_suspect:
                raise
            await check()
            raise ModelError(ModelFault.REFUSED, f"{error} {_ONLY_THIS}") from None

    async def _idle(self) -> Turn:
        """What follows an answer, unless another message comes first."""
        await self._body.sleep(IDLE_AFTER_S)
        background = await self._body.ask(GetBackground())
        if has_moved(mood := (await self._body.ask(GetPsyche())).mood, self._mood):
            self._mood = mood
            self._publish(MindEvent("mood.changed", mood=mood))
        self._exchanges_until_summary -= 1
        if self._exchanges_until_summary <= 0:
            calls, room = Calls.in_background(self._faculties, "summary"), Room(self._faculties.model.context_tokens)
            try:
                await summarise(self._body, calls, background, room)
            except (ModelError, UserError):  # the oldest turns then simply leave the prompt
                self._exchanges_until_summary = SUMMARY_PAUSE_EXCHANGES
        await self._chores.run()
