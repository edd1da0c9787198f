"""Simulated devices that live for days, and a messenger that notes when each message arrives."""

from datetime import UTC, datetime, timedelta
from functools import partial

from soulchain.companion.channels.outbox import Courier
from soulchain.companion.channels.port import ChannelError, Trouble
from soulchain.features.channels.api import ChannelOwner, Claim, EnterChannel
from soulchain.features.companion.api import Stand
from tests.companion.scene import echo, scene

START = datetime(2026, 3, 2, 9, 0, 0, 123000, tzinfo=UTC)
MINUTE, HOUR, DAY = 60, 3600, 86400


class Life:
    text_units_max = 4096

    def __init__(self, count=1, *, script=echo, zone="UTC", routine=None, **options):
        self.simulation, self.devices, self.companions = scene(count, thinkers=count, script=script, **options)
        self.device, self.live = self.devices[0], self.simulation.live
        self.soul, self.arrived, self.is_messenger_down = self.device.soul, [], False
        self.soul.configure("timezone", zone)
        for companion in self.companions:
            companion.model.word_s = 0.001
            companion.routine = routine or {}
            companion.parts.append(self._deliver)
            companion.crash()
        self.device.call(Claim("pigeon", self.device.call(EnterChannel("pigeon", "@wren")), ChannelOwner("501")))
        self.simulation.run(10)

    @property
    def now(self):
        return START + timedelta(seconds=self.simulation.now_s)

    def until(self, moment):
        self.live((datetime.fromisoformat(moment) - self.now).total_seconds())

    def unprompted(self, device=None):
        return [each for each in (device or self.device).soul.conversation(1000) if each.occasion]

    def texts(self):
        return [text for _, text in self.arrived]

    def prompts(self, title=None):
        every = (prompt for companion in self.companions for prompt in companion.model.prompts)
        return [prompt for prompt in every if (prompt.schema or {}).get("title") == title]

    async def send(self, chat, text):
        if self.is_messenger_down:
            raise ChannelError(Trouble.BROKEN, "It is down.", retry_after_s=1800)
        self.arrived.append((self.now, text))

    async def _deliver(self, body):
        await body.race(partial(body.ask, Stand("pigeon")), Courier("pigeon", self, body, lambda: True).run)
