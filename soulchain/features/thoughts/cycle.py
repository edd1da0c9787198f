"""One turn of the cycle: say what has passed the gates, and choose what the model is to think about.

A lease is no lock, so where several devices have a model, a message is first an `Intent`. If its device is still on the
decisive side a little later, that side has the intent, and will count it as said should the device then be cut off.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from soulchain.base.jobs import Job, finish
from soulchain.features.chat.api import ChatMessage, Cost, Tell
from soulchain.features.learning.api import Belief
from soulchain.features.thoughts import attention, cycle_api, drives, gates, pool
from soulchain.features.thoughts.attention import Focus
from soulchain.features.thoughts.cycle_api import Cue, Musing, Pondering, Workspace
from soulchain.features.thoughts.feedback import unread_words
from soulchain.features.thoughts.journal import (
    Excerpt,
    Ground,
    Idea,
    Inquiry,
    Intent,
    Said,
    ThoughtJournal,
    ThoughtRound,
)
from soulchain.features.thoughts.outlook import Lookout, Outlook
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route

INTENT_SPREADS = timedelta(minutes=1)  # longer than it takes to notice that a device has gone
IMPULSES_OFFERED = 4
LATELY_SAID = 2
GROUNDS_MAX = 6
WORTH_MAX = 3
MESSAGE_LETTERS_MAX = 700
THOUGHT_LETTERS_MAX = 400
REASON_LETTERS_MAX = 160


class CycleService:
    def __init__(
        self, lookout: Lookout, journal: ThoughtJournal, ask: Requester, mask: Callable[[str], tuple[str, list[str]]]
    ) -> None:
        self._lookout, self._journal, self._ask, self._mask = lookout, journal, ask, mask

    def routes(self) -> list[Route]:
        return [route(cycle_api.Ponder).to(self.ponder), route(cycle_api.Conclude).to(self.conclude)]

    def ponder(self) -> Job[Pondering]:
        outlook, dues = (yield from self._lookout.look()), list[datetime | None]()
        ripe = [idea for idea in pool.living(outlook).values() if pool.state_of(outlook, idea) == "ripe"]
        for idea in sorted(ripe, key=lambda idea: (not idea.is_answer, -idea.worth, idea.time)):
            if not (hold := gates.hold_of(outlook, idea)):
                unread = unread_words(outlook.known, outlook.remarks, self._journal)
                return Pondering(None, None if unread else self._advance(outlook, idea), unread)
            dues.append(hold.until)
        if not outlook.is_silenced and (focus := attention.focus_of(outlook)):
            due = attention.free_from(outlook, focus)
            if due and due <= outlook.now:
                if outlook.is_decisive and not outlook.is_catching_up:
                    return Pondering(self._begin(outlook, focus), None)
                due = outlook.now + (INTENT_SPREADS if outlook.is_decisive else gates.LOOK_AGAIN)
            dues.append(due)
        return Pondering(None, min(filter(None, dues), default=None))

    def conclude(self, workspace: Workspace, musing: Musing | None, cost: Cost) -> Job[bool]:
        outlook, journal = (yield from self._lookout.look()), self._journal
        if workspace.forgets != self._lookout.forgets:  # it may say a forgotten thing in other words
            journal.add(ThoughtRound(workspace.round, outlook.now, workspace.premise, cost=cost))
            return False
        musing = musing if workspace.premise in outlook.premises else None
        idea = self._idea_of(outlook, workspace, musing, cost) if musing else None
        inquires = bool(musing and musing.should_look_it_up and workspace.may_inquire)
        cues = tuple(cue.id for cue in workspace.cues)
        with journal.replica.database.transaction():
            journal.add(ThoughtRound(workspace.round, outlook.now, workspace.premise, cues, cost, bool(idea)))
            for each in filter(None, [idea, Inquiry(workspace.premise, outlook.now) if inquires else None]):
                journal.add(each)
        return inquires

    def _advance(self, outlook: Outlook, idea: Idea) -> datetime | None:
        intent, reach = outlook.known.find(Intent, idea.id), outlook.reach
        if len(reach.present) + len(reach.absent) > 1:
            if not (intent and intent.device == outlook.device and abs(outlook.now - intent.time) < gates.INTENT_LASTS):
                self._journal.add(intent := Intent(idea.id, outlook.now, idea.premise, outlook.device))
            if outlook.now < intent.time + INTENT_SPREADS:
                return intent.time + INTENT_SPREADS
        cited = (outlook.known.find(Excerpt, each.id) for each in idea.grounds)
        origins = ", ".join(dict.fromkeys(each.origin for each in cited if each and each.origin))
        text, day = idea.message + f"\n({origins})" * bool(origins), outlook.now.astimezone(UTC).date()
        sources = [idea.id, idea.premise, *(each.id for each in idea.grounds)]
        reasons = [f"you said: {_brief(outlook.premises[idea.premise].text)}", *(each.reason for each in idea.grounds)]
        with self._journal.replica.database.transaction():
            finish(self._ask(Tell(idea.id, day, idea.impulse, text, sources, reasons, idea.cost)))
            self._journal.add(Said(idea.id, outlook.now, idea.premise, idea.impulse, idea.is_answer))
        return None

    def _begin(self, outlook: Outlook, focus: Focus) -> Workspace:
        premise, name = focus.premise, self._journal.name("round", outlook.device, outlook.now)
        self._journal.add(ThoughtRound(name, outlook.now, premise.id))
        earlier, aside = pool.living(outlook).get(premise.id), attention.aside_for(outlook, focus)
        lately = [each for each in outlook.messages if each.role == "companion"][-LATELY_SAID:]
        urges = drives.urges(outlook)
        fitting = (each for each in urges if focus.has_outside_text or not drives.IMPULSES[each].needs_tool)
        shown: tuple[Belief | Cue | Idea | ChatMessage, ...] = (
            premise,
            *focus.cues,
            *filter(None, [earlier, aside]),
            *lately,
        )
        return Workspace(
            name, premise.id, premise.kind, premise.quote or premise.text, focus.cues,
            earlier_thought=earlier.text if earlier else "",
            aside=aside.text if aside else "",
            lately_said=[each.text for each in lately],
            impulses=sorted(fitting, key=lambda each: -urges[each])[:IMPULSES_OFFERED],
            mood=outlook.mood.label,
            may_inquire=attention.may_inquire(outlook, focus),
            sources=[each.id for each in shown if each],
            forgets=outlook.forgets,
        )  # fmt: skip

    def _idea_of(self, outlook: Outlook, workspace: Workspace, musing: Musing, cost: Cost) -> Idea | None:
        """Only what the model was shown can be cited."""
        if not (musing.has_thought and (musing.thought + musing.message).strip()):
            return None
        is_answer = musing.is_answer and bool(musing.message.strip()) and workspace.kind in ("question", "problem")
        cited = [cue for number, cue in enumerate(workspace.cues, 1) if number in musing.cites]
        if not is_answer and any(
            attention.is_loose(outlook, outlook.premises[workspace.premise], cue) for cue in cited
        ):
            return None
        earlier = pool.living(outlook).get(workspace.premise)
        if earlier and not cited:
            return None
        grounds = (*(earlier.grounds if earlier else ()), *(_ground_of(outlook, cue) for cue in cited))
        return Idea(
            self._journal.name("idea", workspace.premise, *(cue.id for cue in workspace.cues)), outlook.now,
            workspace.premise,
            text=_shortened(" ".join(self._mask(musing.thought)[0].split()), THOUGHT_LETTERS_MAX),
            message=_shortened(self._mask(musing.message)[0].strip(), MESSAGE_LETTERS_MAX),
            impulse=musing.impulse,
            worth=max(0, min(WORTH_MAX, musing.worth)) / WORTH_MAX,
            is_answer=is_answer and any(cue.source != "user" for cue in cited),
            grounds=grounds[:1] + grounds[1:][1 - GROUNDS_MAX :],
            sources=tuple(workspace.sources),
            cost=cost,
        )  # fmt: skip


def _ground_of(outlook: Outlook, cue: Cue) -> Ground:
    who = "you" if cue.source == "user" else cue.origin or cue.source
    reason = f"{who}, {cue.time.astimezone(outlook.presence.hours.tzinfo):%Y-%m-%d %H:%M}: {_brief(cue.text)}"
    return Ground(cue.id, cue.time, cue.source != "user", reason)


def _brief(text: str) -> str:
    return _shortened(" ".join(text.split()), REASON_LETTERS_MAX)


def _shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"
