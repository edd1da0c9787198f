"""A messenger in the simulator, with Telegram's rules: the unconfirmed repeats, and a second poller ends the first."""

from contextlib import nullcontext
from datetime import UTC, datetime

from soulchain.companion.channels.bridge import Bridge
from soulchain.companion.channels.port import ChannelError, Incoming, Trouble
from soulchain.features.channels.api import ChannelOwner, EnterChannel

OWNER, STRANGER = ChannelOwner("501", "Mira"), ChannelOwner("502", "Kim")
NAME = "pigeon"
TRIP_S = 0.1


class Messenger:
    def __init__(self):
        self.unconfirmed, self.sent, self.typing = [], [], []
        self.poller, self.written = None, 0
        self.on_send = lambda text: None
        """Called as a text arrives, and may raise."""
        self.broken = {}
        """The error of each device that cannot use it."""

    def write(self, text, sender=OWNER, **fields):
        self.written += 1
        self.unconfirmed.append(Incoming(sender, str(self.written), datetime(2026, 1, 1, tzinfo=UTC), text, **fields))

    def join(self, companion):
        """Returns the device's pairing code."""
        device = companion.device
        companion.parts.append(lambda body: Bridge(NAME, _End(self, device.name, body), body).run())
        companion.crash()
        return device.call(EnterChannel(NAME, "@wren"))

    def texts(self):
        assert all(chat == OWNER.id for _, chat, _ in self.sent)
        return [text for _, _, text in self.sent]


class _End:
    text_units_max = 200

    def __init__(self, messenger, device, body):
        self._messenger, self._device, self._body, self._given = messenger, device, body, []

    async def check(self):
        await self._body.sleep(TRIP_S)
        if error := self._messenger.broken.get(self._device):
            raise error

    def listening(self):
        self._given = []
        return nullcontext()

    async def receive(self):
        messenger = self._messenger
        await self.check()
        messenger.unconfirmed = [each for each in messenger.unconfirmed if each not in self._given]
        messenger.poller = self._device
        for _ in range(50):
            if messenger.poller != self._device:
                raise ChannelError(Trouble.TAKEN, "Another poller.")
            if messenger.unconfirmed:
                break
            await self._body.sleep(0.5)
        self._given = list(messenger.unconfirmed)
        return self._given

    async def send(self, chat, text):
        await self.check()
        assert text.strip() and len(text) <= self.text_units_max
        self._messenger.on_send(text)
        self._messenger.sent.append((self._device, chat, text))
        await self._body.sleep(TRIP_S)

    async def show_typing(self, chat):
        self._messenger.typing.append(chat)
