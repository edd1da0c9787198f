"""The thinker's side of the conversation."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from soulchain.base.errors import UserError
from soulchain.base.jobs import WAIT_CHECK_S, Job, Sleep, wait_for
from soulchain.features.chat import summary
from soulchain.features.chat import turn_api as api
from soulchain.features.chat.agenda import Duty
from soulchain.features.chat.api import REMINDER, Cost
from soulchain.features.chat.conversation import Conversation
from soulchain.features.chat.log import Thread, quoted
from soulchain.features.chat.turn_api import Background, Grounds, PastExchange, Ticket, Turn
from soulchain.features.companion.api import THINKING
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.leases import Leases

EXCHANGES_MAX = 100
MEDIA_PATIENCE_S = 120.0
CHECK_S = 0.25
FAILURES_TOLD_MAX = 3  # for one message, since a server may word each refusal differently


class ThinkerService:
    def __init__(
        self,
        conversation: Conversation,
        files: Files,
        leases: Leases,
        forgetting: ForgetTask,
        mask: Callable[[str], tuple[str, list[str]]],
    ) -> None:
        self._conversation, self._agenda = conversation, conversation.agenda
        self._files, self._leases, self._forgetting, self._mask = files, leases, forgetting, mask
        self._now_s = conversation.replica.world.steady_s
        self._is_warm = False

    def routes(self) -> list[Route]:
        return [
            route(api.NextTurn).to(self.next_turn),
            route(api.AwaitRevocation).to(self.await_revocation),
            route(api.AwaitNewMessage).to(self.await_new_message),
            route(api.WriteDraft).to(self.write_draft),
            route(api.StoreAnswer).to(self.answer),
            route(api.Fail).to(self.fail),
            route(api.AddNotice).to(self.add_notice),
            route(api.BeginAction).to(self.begin_action),
            route(api.AskApproval).to(self.ask_approval),
            route(api.AddTranscript).to(self.add_transcript),
            route(api.GetBackground).to(self.background),
            route(api.SaveSummary).to(self.save_summary),
        ]

    def next_turn(self) -> Job[Turn]:
        conversation = self._conversation
        if not self._is_warm:
            yield from self.background()  # so that the first message finds the files listed and read
            self._is_warm = True
        while True:
            thread = yield from wait_for(self._oldest_waiting, conversation.changes)
            until_s = self._now_s() + MEDIA_PATIENCE_S
            while self._leases.is_catching_up or (self._lacks_media(thread) and self._now_s() < until_s):
                yield Sleep(CHECK_S, conversation.changes)
            background = yield from self.background()
            ticket = Ticket(thread.id, background.forgets)
            if (valid := self._thread_of(ticket)) and valid.question:
                message = conversation.shown(valid.question, valid.words)
                actions = [entry.text for entry in valid.of("action")]
                return Turn(ticket, message, bool(valid.of("transcript")), actions, background, valid.is_forwarded)

    def await_revocation(self, ticket: Ticket) -> Job[None]:
        with self._leases.using(THINKING):
            yield from wait_for(lambda: not self._thread_of(ticket), self._conversation.changes)

    def await_new_message(self) -> Job[None]:
        def needs_this_device() -> bool:
            return not (self._leases.holder(THINKING) or all(map(self._own_failures, self._answerable())))

        yield from wait_for(needs_this_device, self._conversation.changes)

    def write_draft(self, ticket: Ticket, offset: int, text: str) -> None:
        if ticket.forgets == self._forgets:
            self._conversation.drafts.write(ticket.message, offset, text)

    def answer(self, ticket: Ticket, text: str, cost: Cost, grounds: Grounds, is_cut: bool) -> Job[None]:
        if thread := self._thread_of(ticket):
            tag_of = self._conversation.replica.keys.tag
            flaws = tuple(replace(each, memory=each.memory and tag_of(each.memory).hex()) for each in grounds.flaws)
            grounds = replace(grounds, memories=[tag_of(path).hex() for path in grounds.memories], flaws=flaws)
            is_due = partial(self._thread_of, ticket)
            yield from self._conversation.answer(thread, is_due, text=text, cost=cost, grounds=grounds, is_cut=is_cut)

    def fail(self, ticket: Ticket, text: str, is_for_good: bool) -> Job[None]:
        conversation = self._conversation
        if not (thread := self._thread_of(ticket)):
            return
        conversation.drafts.write(thread.id, 0, "")
        if is_for_good:
            conversation.end(thread, "notice", text=text, failure="for good")
            return
        told_channels = set()
        for message in [each.id for each in self._answerable()][::-1]:
            if (each := conversation.find_waiting(message)) and each.question:
                earlier, channel = self._own_failures(each), each.question.channel
                if text not in earlier and len(earlier) < FAILURES_TOLD_MAX:
                    duties: list[Duty] = [] if channel in told_channels else ["deliver"]
                    conversation.add(each, "notice", *duties, text=text, failure="for now")
                    told_channels.add(channel)
            yield None

    def add_notice(self, ticket: Ticket, text: str) -> None:
        if (thread := self._thread_of(ticket)) and all(entry.text != text for entry in thread.of("notice")):
            self._conversation.add(thread, "notice", "deliver", text=text)

    def begin_action(self, ticket: Ticket, text: str) -> bool:
        if thread := self._thread_of(ticket):
            self._conversation.add(thread, "action", text=self._mask(text)[0])
        return bool(thread)

    def ask_approval(self, ticket: Ticket, text: str, timeout_s: float) -> Job[bool | None]:
        """An earlier attempt's question is withdrawn, so that a yes can only be meant for this one."""
        if not (thread := self._thread_of(ticket)):
            return False
        earlier = [item for item in self._agenda.items("approve") if item.message == thread.id]
        text, masked = self._mask(text)
        text += f"\nIn place of [secret], the tool would get the real {', '.join(masked)}." if masked else ""
        asked = self._conversation.add(thread, "approval", "approve", "deliver", done=earlier, text=text)
        until_s = self._now_s() + timeout_s
        while (item := self._agenda.find("approve", asked.id)) and item.is_approved is None and self._now_s() < until_s:
            yield Sleep(min(WAIT_CHECK_S, until_s - self._now_s()), self._conversation.changes)
        self._agenda.change(remove=[item] if item else [])
        return item.is_approved if item else False

    def add_transcript(self, ticket: Ticket, text: str) -> str:
        text = self._mask(text)[0]
        if (thread := self._thread_of(ticket)) and thread.question:
            text = quoted(text) if thread.is_forwarded else text
            self._conversation.add(thread, "transcript", text=text, media=thread.question.media)
        return text

    def background(self) -> Job[Background]:
        """An answer whose question was forgotten is left out, since it may say the same in other words."""
        while self._forgetting.is_busy:
            yield Sleep(CHECK_S / 10)
        forgets = self._forgets
        threads = yield from self._conversation.log.latest(EXCHANGES_MAX)
        exchanges = list(filter(None, map(_exchange_of, threads)))
        known = summary.current(self._files, forgets)
        return Background(known.text, known.summarised_to, exchanges, forgets, self._conversation.owner.hours.zone)

    def save_summary(self, text: str, summarised_to: int, forgets: int) -> None:
        if forgets == self._forgets:
            summary.save(self._files, summary.Summary(text, summarised_to, forgets))

    @property
    def _forgets(self) -> int:
        return len(self._forgetting.book.rules)

    def _thread_of(self, ticket: Ticket) -> Thread | None:
        is_current = ticket.forgets == self._forgets
        return self._conversation.find_waiting(ticket.message) if is_current else None

    def _oldest_waiting(self) -> Thread | None:
        """It also clears away the rows that devices wrote again while they were apart."""
        conversation, items = self._conversation, (*self._agenda.items("answer"), *self._agenda.items("approve"))
        self._agenda.change(remove=[item for item, thread in conversation.threads_of(items) if thread.ending])
        conversation.clear_deleted()
        if thread := next(self._answerable(), None):
            return thread
        paths = sorted({item.path for item in self._agenda.items("answer")})
        if obstacle := next(filter(None, map(conversation.log.obstacle_to, paths)), None):
            raise UserError(obstacle)  # which gives up the lease, so that another device can answer
        return None

    def _answerable(self) -> Iterator[Thread]:
        """So that no model is paid for an answer that could not be stored, and such a message holds up no other."""
        obstacle_to = cache(self._conversation.log.obstacle_to)
        return (thread for thread in self._conversation.waiting() if not obstacle_to(thread.path))

    def _lacks_media(self, thread: Thread) -> bool:
        with suppress(UserError):  # skipped here, so there is no use in waiting
            paths = thread.question.media if thread.question else ()
            return not all(self._files.open(path).version for path in paths)
        return False

    def _own_failures(self, thread: Thread) -> list[str]:
        return [entry.text for entry in thread.entries if entry.failure and entry.device == self._conversation.device]


def _exchange_of(thread: Thread) -> PastExchange | None:
    if not ((answer := thread.answer) and (first := answer if answer.occasion else thread.question)):
        return None
    # Without grounds nothing is known of its prompt. A reminder has words that the owner has asked for.
    is_exposed = answer.grounds.is_exposed if answer.grounds else answer.occasion != REMINDER
    return PastExchange(
        thread.id, thread.words, answer.text, first.time, answer.order, [*first.media], answer.occasion,
        is_exposed=is_exposed or thread.is_forwarded, is_forwarded=thread.is_forwarded,
    )  # fmt: skip
