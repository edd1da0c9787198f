"""What the soul has to say about a message. An answer and a question of the suite get the same."""

from soulchain.base.hours import zone_of
from soulchain.base.soul_paths import MAIN
from soulchain.companion.mind.calls import tokens_in
from soulchain.companion.mind.mood import standing_of
from soulchain.companion.mind.perceiving import Percept
from soulchain.companion.mind.ports import Body
from soulchain.companion.mind.prompt import Room, Situation
from soulchain.features.chat.turn_api import Background
from soulchain.features.memory.api import Briefing, GetBriefing
from soulchain.features.memory.periods import named_time
from soulchain.features.psyche.api import GetPsyche

TOPIC_LETTERS_MAX = 1000


async def gather(
    body: Body, room: Room, percept: Percept, background: Background, *, is_trial: bool = False
) -> tuple[Situation, Briefing]:
    now, topic = body.now(), percept.text[:TOPIC_LETTERS_MAX]
    now = now.astimezone(zone_of(background.zone) or now.tzinfo)
    named = named_time(topic, now.replace(tzinfo=None))
    letters = max(1, min(room.briefing_letters, (room.input - tokens_in(percept.text)) * 2))
    briefing = await body.ask(GetBriefing(MAIN, topic, named, letters, now.isoformat(), is_trial))
    psyche = await body.ask(GetPsyche())
    remarks = (*standing_of(psyche), *percept.remarks)
    situation = Situation(
        briefing.lasting, briefing.topical, background, psyche.mood, now, percept.text, percept.images, remarks
    )
    return situation, briefing
