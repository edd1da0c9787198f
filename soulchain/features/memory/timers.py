"""Prompts that a timer sends in the user's name, and the stamps that programs put on a message.

A changed number alone never makes a timer: "The meeting is at 9:00" corrects "The meeting is at 8:00".
"""

import re

from soulchain.features.memory.passages import sentences
from soulchain.features.memory.speech import LETTERS_READ_MAX, Act, act_of, is_standing
from soulchain.features.memory.statements import is_filler
from soulchain.features.memory.words import words

_CLOCK = re.compile(r"\d:\d\d|\d{4}-\d\d-\d\d|\d\.\d\d?\.\d{4}|#\d")
_CALENDAR = frozenset(
    words(
        """monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun january february march
        april may june july august september october november december jan feb mar apr jun jul aug sep oct nov dec
        montag dienstag mittwoch donnerstag freitag samstag sonntag januar februar märz mai juni juli oktober dezember
        am pm st nd rd th t z utc gmt cet cest mez mesz est edt pst pdt ist uhr"""
    )
)
_OF_A_STAMP = _CALENDAR | frozenset(
    words("it is s now the current time date local timestamp es jetzt aktuelle zeit uhrzeit datum der")
)
_PREFIX = re.compile(r"\[[^\]\n]{1,120}\]:?\s*|\d{4}-\d\d-\d\d[ T]\d\d:\d\d[\d:.+Z-]*(?: [A-Z]{3,4})?(?::| [-–—|])\s+")
_ANNOUNCED = re.compile(
    r"""\W*(?:this[ ]is[ ](?:an?|your|the)[ ]|dies[ ]ist[ ](?:eine?|der|die)[ ])?(?:
      (?:scheduled|automated|automatic|periodic|hourly|routine|timer|cron|heartbeat
        |geplante|automatische|regelmäßige|stündliche)[rs]?[ -]?
      (?:check|run|task|job|poll|prompt|tick|trigger|reminder|message|wake|\w*prüfung|kontrolle|lauf|aufgabe|abfrage)
    | (?:cron|heartbeat|timer|tick|system)[ ]?[:\]\#\d]
    | read[ ]heartbeat\.md)""",
    re.IGNORECASE | re.VERBOSE,
)
_SENTINEL = re.compile(r"[A-Z]{4,}|[A-Z]+(?:_[A-Z]+)+")
_NOTHING = re.compile(r"(?i)(?:nothing|no new|no changes?|all (?:clear|quiet|good)|nichts|keine neuen|alles ruhig)\b")
_OWN = re.compile(r"(?i)\W*(?:i|my|we|our|ich|mein\w*|wir|unser\w*)\b")
IDLE_WORDS_MAX = 6


def without_stamps(text: str) -> str:
    """Without a leading "[2026-03-02 08:00]", and without sentences such as "Current time: 08:00" beside others."""
    if (prefix := _PREFIX.match(text)) and _CLOCK.search(prefix[0]):
        text = text[prefix.end() :] or text
    said = [sentence for line in text.split("\n") for sentence in sentences(line)]
    others = [sentence for sentence in said if not _is_stamp(sentence)]
    # Beside a statement, "It is at 9:00" or a bare time may be what the user tells.
    is_task = any(act_of(sentence) is Act.REQUEST for sentence in others) if len(others) < len(said) else False
    return "\n".join(others) if is_task else text


def is_timers(prompt: str, reply: str) -> bool:
    if len(prompt) > LETTERS_READ_MAX:
        return False
    bare = without_stamps(prompt)
    said = [sentence for line in bare.split("\n") for sentence in sentences(line)]
    if any(map(_OWN.match, said)):
        return False
    is_task = any(act_of(sentence) is Act.REQUEST for sentence in said)
    if _SENTINEL.fullmatch(sign := reply.strip(". ")) and sign in prompt:
        return is_task or bool(_CLOCK.search(prompt)) or bool(_ANNOUNCED.match(prompt))
    if _ANNOUNCED.match(prompt):
        return is_task or prompt.startswith("[") or (_is_negative(reply) and not is_standing(bare))
    return is_task and bool(_CLOCK.search(prompt)) and (_is_negative(reply) or bare != prompt)


def is_idle(reply: str) -> bool:
    """Whether the agent found nothing to tell."""
    return is_filler(reply) or _is_negative(reply)


def _is_negative(reply: str) -> bool:
    is_short = len(words(reply)) <= IDLE_WORDS_MAX
    return is_short and bool(_SENTINEL.fullmatch(reply.strip(". ")) or _NOTHING.match(reply))


def _is_stamp(sentence: str) -> bool:
    plain = re.sub(r"\(?\b\w+/\w+\)?", "", sentence)  # a time zone
    return bool(_CLOCK.search(sentence)) and all(word in _OF_A_STAMP or word[0].isdigit() for word in words(plain))
