"""What a ripe thought must pass to be said. The model has a say in its value, and in nothing else."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from soulchain.base.formatting import count
from soulchain.features.thoughts import attention, drives
from soulchain.features.thoughts.api import Hold
from soulchain.features.thoughts.journal import Excerpt, Idea, Intent, Said
from soulchain.features.thoughts.outlook import Outlook

VALUE_MIN = 0.65
MESSAGES_PER_SILENCE = 3
AFTER_START = timedelta(minutes=10)
INTENT_LASTS = timedelta(minutes=10)
LOOK_AGAIN = timedelta(hours=1)
GAP_HOURS = {-3: 168, -2: 72, -1: 24, 0: 4, 1: 2, 2: 1}
"""Between two messages, by eagerness."""
ANSWER_GAP = timedelta(minutes=45)
AWAKE_AROUND = timedelta(hours=1)

_DAY = timedelta(days=1)


def hold_of(outlook: Outlook, idea: Idea) -> Hold | None:
    gates = (_wish, _evidence, _repetition, _value, _cap, _timing, _apart)
    return next((hold for gate in gates for hold in gate(outlook, idea)), None)


def obstacle(outlook: Outlook) -> Hold | None:
    """What holds back every thought."""
    if outlook.is_silenced:
        how = "thoughts --feedback more" if outlook.stance.is_stopped else "config daily-messages 3"
        return Hold("wish", f'You have asked it not to write. "soulchain {how}" ends that.')
    if not outlook.is_decisive:
        reason = (
            f"{outlook.reach.absent_senior} is out of reach, and may be writing. After two days this side takes over."
        )
        return Hold("apart", reason, outlook.now + LOOK_AGAIN)
    return None


def _wish(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    yield from filter(None, [obstacle(outlook)])


def _evidence(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    outside = [each for each in idea.grounds if each.is_outside]
    if not all(outlook.known.find(Excerpt, each.id) for each in outside):
        yield Hold("evidence", "What it cites is gone.")
    if drives.IMPULSES[idea.impulse].needs_tool and not outside:
        yield Hold("evidence", "Such a message takes a result from a tool or the web, and it cites none.")


def _repetition(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    terms, grounds = outlook.terms(idea.message), {each.id for each in idea.grounds}
    every: list[Said | Intent] = [*outlook.known.of(Said), *_unheard(outlook)]
    for told in every:
        if other := outlook.known.find(Idea, told.id):
            other_terms = outlook.terms(other.message)
            likeness = len(terms & other_terms) / max(1, len(terms | other_terms))
            # An answer is bound to sound like the talk about its question, or like another answer.
            limit = 0.3 if grounds & {each.id for each in other.grounds} else 0.9 if idea.is_answer else 0.55
            if likeness >= limit or other.message == idea.message:
                yield Hold("repetition", f"It is much like what it said on {told.time:%Y-%m-%d}.")
        if told.premise == idea.premise and not idea.is_answer and abs(outlook.now - told.time) < 3 * _DAY:
            yield Hold("repetition", "It has just written on this subject.", told.time + 3 * _DAY)


def _value(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    value = 1 if idea.is_answer and idea.worth else 0.6 * idea.worth + 0.4 * drives.urges(outlook)[idea.impulse]
    if value < (needed := VALUE_MIN - 0.05 * outlook.stance.eagerness):
        until = drives.next_day_part(outlook) if 0.6 * idea.worth + 0.4 >= needed else None
        yield Hold("value", f"It is not worth an interruption: {value:.2f}, where {needed:.2f} is needed.", until)


def _cap(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    """The last place of each cap is kept for an answer."""
    times = _times_told(outlook)
    if sum(time > outlook.last_word for time in times) >= MESSAGES_PER_SILENCE - (not idea.is_answer):
        yield Hold("cap", "It has written enough since you last spoke.")
    today = outlook.latest([*times, *filter(None, [outlook.presence.late_delivery])], _DAY)
    if len(today) >= (allowed := max(1, outlook.daily_messages - (not idea.is_answer))):
        yield Hold("cap", f"It has sent {count(len(today), 'message')} within a day.", today[-allowed] + _DAY)


def _timing(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    now, hours, eagerness = outlook.now, outlook.presence.hours, outlook.stance.eagerness
    gap = ANSWER_GAP if idea.is_answer and eagerness >= 0 else timedelta(hours=GAP_HOURS[eagerness])
    waits = {
        "It is your quiet hours.": hours.free_from(now),
        "You are in a conversation.": outlook.last_message + attention.PAUSE,
        "It has written a short while ago.": max(outlook.latest(_times_told(outlook), gap), default=now - gap) + gap,
        "This device has only just started.": outlook.started + AFTER_START,
    }
    yield from (Hold("timing", reason, until) for reason, until in waits.items() if until > now)
    if not hours.zone and hours.quiet != "off":
        ahead = [(each.time - AWAKE_AROUND - now) % _DAY for each in outlook.remarks]
        if all(each <= _DAY - 2 * AWAKE_AROUND for each in ahead) and timedelta() not in ahead:
            reason = 'Your zone is not known, so it keeps to hours at which you write. See "soulchain config timezone".'
            yield Hold("timing", reason, now + min(ahead) if ahead else None)
    if outlook.presence.is_backed_up:
        yield Hold("timing", "Its last message has yet to reach you.")


def _apart(outlook: Outlook, idea: Idea) -> Iterator[Hold]:
    if outlook.is_catching_up:
        yield Hold("apart", "It is catching up with another device.", outlook.now + timedelta(minutes=1))
    for intent in _unheard(outlook):
        if intent.premise == idea.premise:
            name = outlook.reach.absent[intent.device]
            yield Hold("apart", f"{name} was about to say it, and is out of reach.", outlook.now + LOOK_AGAIN)


def _unheard(outlook: Outlook) -> list[Intent]:
    """What a device that is out of reach may have said."""
    intents = outlook.known.of(Intent)
    return [each for each in intents if each.device in outlook.reach.absent and not outlook.known.find(Said, each.id)]


def _times_told(outlook: Outlook) -> list[datetime]:
    times = [*(each.time for each in outlook.known.of(Said)), *(each.time + INTENT_LASTS for each in _unheard(outlook))]
    return [time for time in times if time < outlook.now + _DAY]  # or a wrong clock's would count in every silence
