"""What the owner has said about being written to. Only that changes anything: no reply is not a no.

A model reads a message for feedback in a call that holds nothing else, so no tool's text can pass for the owner's wish.
"""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import takewhile

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, finish
from soulchain.features.chat.api import REMINDER, REPORT, ChatMessage, Cost, GetConversation, Withdraw
from soulchain.features.learning.api import ListRemarks, Remark
from soulchain.features.thoughts import api, cycle_api
from soulchain.features.thoughts.api import Impulse, Wish
from soulchain.features.thoughts.cycle_api import FeedbackReading, Reaction
from soulchain.features.thoughts.journal import Feedback, Happenings, Hint, Said, ThoughtJournal, ThoughtRound
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route

EAGERNESS_MIN, EAGERNESS_MAX = -3, 2
MESSAGES_SEARCHED = 30
REMARKS_SEARCHED = 200
REPLIES_READ = 2
SWEPT_LETTERS_MAX = 200
REACTS_WITHIN = timedelta(days=3)
READ_WITHIN = timedelta(days=14)


@dataclass
class Stance:
    eagerness: int = 0
    is_stopped: bool = False
    muted: set[str] = field(default_factory=set)
    """Premises."""
    liked: Counter[str] = field(default_factory=Counter)
    """For each premise and each kind of impulse: how often more was asked for, less how often less was."""


def stance_of(known: Happenings) -> Stance:
    stance = Stance()
    for each in known.of(Feedback):
        step = 1 if each.wish == "more" else -1
        stance.liked.update(dict.fromkeys(filter(None, [each.impulse, each.premise]), step))
        if each.premise:
            (stance.muted.discard if step > 0 else stance.muted.add)(each.premise)
        elif each.wish == "stop" or (stance.is_stopped and step > 0):
            stance.is_stopped = each.wish == "stop"
        else:
            stance.eagerness = max(EAGERNESS_MIN, min(EAGERNESS_MAX, stance.eagerness + step))
    return stance


def unread_words(known: Happenings, remarks: list[Remark], journal: ThoughtJournal) -> Reaction | None:
    """All in one call, since the conversation's model may have missed a wish, or have no tool to point it out."""

    def is_read(message: str) -> bool:
        return bool(known.find(ThoughtRound, journal.name("reaction", message)))

    latest_wish = known.of(Feedback)[-1:]
    newest_first = sorted(remarks, key=lambda each: each.time, reverse=True)
    since = takewhile(lambda each: not is_read(f"until {each.id}"), newest_first)
    unread = [each for each in since if not is_read(each.id) and all(each.time > it.time for it in latest_wish)]
    text = "\n".join(each.text[:SWEPT_LETTERS_MAX] for each in reversed(unread))
    return Reaction(f"until {unread[0].id}", text, follows_impulse=False) if unread else None


class FeedbackService:
    def __init__(self, journal: ThoughtJournal, ask: Requester) -> None:
        self._journal, self._ask = journal, ask

    def routes(self) -> list[Route]:
        return [
            route(api.GiveFeedback).to(self.give),
            route(cycle_api.SuspectFeedback).to(self.suspect),
            route(cycle_api.NextReaction).to(self.next_reaction),
            route(cycle_api.ReadReaction).to(self.read),
        ]

    def give(self, wish: Wish, sources: tuple[str, ...] = (), is_about_subject: bool = False) -> Job[None]:
        known = yield from self._journal.read()
        said = next((each for each in known.of(Said) if each.id in sources), None)
        if is_about_subject and not said:
            raise UserError("That message is too old for its subject to be known. Ask for fewer messages instead.")
        name = self._journal.name(self._journal.replica.world.entropy(8).hex())
        self._note(known, name, wish, said.impulse if said else None, said.premise if said and is_about_subject else "")

    def suspect(self, message: str) -> Job[None]:
        if not (yield from self._journal.read()).find(Hint, message):
            self._journal.add(Hint(message, self._journal.now()))

    def next_reaction(self) -> Job[Reaction | None]:
        """The first replies to an impulse, and the messages that the conversation's model has pointed out."""
        known, now = (yield from self._journal.read()), self._journal.now()
        hinted = {
            each.id for each in known.of(Hint) if self._is_unread(known, each.id) and now - each.time < READ_WITHIN
        }
        replies = set[str]()
        if any(now - each.time < READ_WITHIN for each in known.of(Said)):
            replies = _first_replies((yield from self._ask(GetConversation(MESSAGES_SEARCHED))))
        if unread := hinted | {each for each in replies if self._is_unread(known, each)}:
            for remark in (yield from self._ask(ListRemarks(REMARKS_SEARCHED))):  # which has no forwarded message
                if remark.id in unread:
                    return Reaction(remark.id, remark.text, follows_impulse=remark.id in replies)
        return None

    def read(self, reaction: Reaction, reading: FeedbackReading | None, cost: Cost) -> Job[None]:
        known, name = (yield from self._journal.read()), self._journal.name("reaction", reaction.message)
        with self._journal.replica.database.transaction():
            self._journal.add(ThoughtRound(name, now := self._journal.now(), cost=cost))
            if reading and reading.is_feedback:
                said = next((each for each in known.of(Said)[-1:] if now - each.time < REACTS_WITHIN), None)
                premise = said.premise if said and reading.is_about_one_subject else ""
                self._note(known, name, reading.wish, said.impulse if said else None, premise)

    def _is_unread(self, known: Happenings, message: str) -> bool:
        return not known.find(ThoughtRound, self._journal.name("reaction", message))

    def _note(
        self, known: Happenings, name: str, wish: Wish, impulse: Impulse | None = None, premise: str = ""
    ) -> None:
        """It is dated after all that came before, so that the last word holds whatever the clocks say."""
        time = max([self._journal.now(), *(each.time + timedelta(milliseconds=1) for each in known.of(Feedback))])
        with self._journal.replica.database.transaction():
            self._journal.add(Feedback(name, time, wish, impulse, premise))
            if wish != "more":
                finish(self._ask(Withdraw()))


def _first_replies(messages: list[ChatMessage]) -> set[str]:
    found, left = set(), 0
    for message in messages:
        if message.occasion not in ("", REMINDER, REPORT):
            left = REPLIES_READ
        elif message.role == "user" and left:
            found.add(message.id)
            left -= 1
    return found
