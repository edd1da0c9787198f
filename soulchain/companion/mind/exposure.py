"""Outside text in the conversation: what a tool, a page, a picture or another person has said.

A prompt that holds any is *exposed*, and so is its answer, which may pass an order on. That would never end, so after a
pause in the conversation such text is withheld from the prompt. A summary never gets it.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from soulchain.companion.mind.prompt import Situation
from soulchain.features.chat.turn_api import Background, PastExchange
from soulchain.features.memory.citing import has_outside_text

PAUSE = timedelta(minutes=30)
UNPROMPTED_PAUSE = timedelta(hours=24)  # the owner has yet to read it, and may be replying to it

_WITHHELD = "[Left out, since it may hold outside text. The tool reread shows it.]"


def withheld(exchange: PastExchange) -> PastExchange:
    if not exchange.is_exposed:
        return exchange
    user = _WITHHELD if exchange.is_forwarded else exchange.user
    return replace(exchange, user=user, companion=_WITHHELD, is_exposed=False)


def screened(background: Background, now: datetime | None) -> Background:
    """With outside text only since the last pause, or with no time none."""
    older, recent = list(background.exchanges), list[PastExchange]()
    while now and older and now - older[-1].time < (UNPROMPTED_PAUSE if older[-1].occasion else PAUSE):
        recent.insert(0, older.pop())
        now = recent[0].time
    return replace(background, exchanges=[*map(withheld, older), *recent])


def holds_outside_text(situation: Situation) -> bool:
    """In what the companion brings to the message."""
    is_recalled = has_outside_text(f"{situation.identity}\n{situation.recalled}")
    return is_recalled or any(each.is_exposed for each in situation.background.exchanges)


def unexposed(situation: Situation) -> Situation:
    identity, recalled = (
        "\n".join(line for line in text.split("\n") if not has_outside_text(line))
        for text in (situation.identity, situation.recalled)
    )
    return replace(situation, identity=identity, recalled=recalled, background=screened(situation.background, None))
