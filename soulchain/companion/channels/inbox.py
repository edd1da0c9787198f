"""What becomes of a message from a messenger.

Once `take` returns, the message may be confirmed: it is stored, or it is a stranger's, or the owner has been told why
it was not kept. Nothing of a stranger's is downloaded, stored or answered.
"""

from collections import deque
from contextlib import suppress
from functools import partial
from typing import NoReturn

from soulchain.base.errors import UserError
from soulchain.companion.channels.port import Channel, ChannelError, Download, Incoming, Trouble
from soulchain.companion.channels.retrying import with_retries
from soulchain.companion.mind.ports import Body
from soulchain.features.channels.api import Claim, WatchChannel
from soulchain.features.chat.api import ATTACHMENT_BYTES_MAX, EXTENSIONS, Attachment, AwaitReply, Say
from soulchain.features.companion.api import Complain

TYPING_EVERY_S = 4.0
TYPING_SHOWN_MAX = 150
THINKER_PATIENCE_S = 12.0  # for a companion to restart, or another device to take over
IDLE_S = 3600.0
NOTE_LETTERS_MAX = 1000
TOLD_KEPT = 100

GREETING = "This chat is paired. What you write here goes to your companion, and nobody else is heard."
NO_EDITS = "An edit does not reach your companion. Send it as a new message."
UNREADABLE = "Only text, pictures and voice notes reach your companion."
NO_THINKER = "Your message is kept. It will be answered once a device with a model is in reach."
_TOO_LARGE = f"Its file is larger than {ATTACHMENT_BYTES_MAX >> 20} MB. Send a smaller one."


class Inbox:
    def __init__(self, name: str, channel: Channel, body: Body) -> None:
        self._name, self._channel, self._body = name, channel, body
        self._awaited: tuple[str, str] | None = None  # a chat, and the message whose answer it waits for
        self._told = deque[tuple[str, bool]](maxlen=TOLD_KEPT)  # which come again if a later one of their batch fails
        self._has_failed_to_store = False
        self._has_told_of_no_thinker = False

    async def take(self, incoming: Incoming) -> None:
        """Raises `ChannelError` if the message is to come again."""
        if (identity := (incoming.origin, incoming.is_edit)) in self._told:
            return
        sender, words = incoming.sender, incoming.text.split()
        is_start = words[:1] == ["/start"] and len(words) <= 2 and not incoming.is_forwarded
        owner = (await self._body.ask(WatchChannel(self._name))).owner
        if owner is None:
            if is_start and words[1:] and await self._body.ask(Claim(self._name, words[1], sender)):
                await self._tell(sender.id, GREETING)
                self._told.append(identity)
        elif ({owner.id, owner.alias} & {sender.id, sender.alias}) - {""}:
            note = NO_EDITS if incoming.is_edit else GREETING if is_start else await self._keep(incoming, owner.id)
            if note:
                await self._tell(owner.id, note)
                self._told.append(identity)

    async def show_typing(self) -> NoReturn:
        """Runs beside the wait for messages, until that ends."""
        for turn in range(TYPING_SHOWN_MAX):
            if not self._awaited:
                break
            chat, message = self._awaited
            with suppress(ChannelError):
                await self._show_progress(chat, message, has_waited=turn * TYPING_EVERY_S >= THINKER_PATIENCE_S)
            await self._body.sleep(TYPING_EVERY_S)
        while True:
            await self._body.sleep(IDLE_S)

    async def _show_progress(self, chat: str, message: str, *, has_waited: bool) -> None:
        try:
            state = await self._body.ask(AwaitReply(message, version="", timeout_s=0))
        except UserError:  # the message may have been forgotten since
            self._awaited = None
            return
        if state.answer or state.approval or any(each.text == state.failure for each in state.notices):
            self._awaited, self._has_told_of_no_thinker = None, False
        elif state.thinker:
            self._has_told_of_no_thinker = False
            await self._channel.show_typing(chat)
        elif has_waited:
            if not self._has_told_of_no_thinker:
                await self._channel.send(chat, state.failure or NO_THINKER)
            self._awaited, self._has_told_of_no_thinker = None, True

    async def _keep(self, incoming: Incoming, chat: str) -> str:
        """Returns what the owner must be told."""
        if not (incoming.text.strip() or incoming.downloads):
            return UNREADABLE
        try:
            attachments = [await self._fetch(each) for each in incoming.downloads]
        except ChannelError as error:
            if error.trouble is Trouble.BROKEN:
                raise
            return _not_kept(error)
        say = Say(incoming.text, attachments, self._name, incoming.origin, incoming.sent_at, incoming.is_forwarded)
        try:
            sent = await self._body.ask(say)
        except UserError as error:
            if self._has_failed_to_store:
                return _not_kept(error)
            # The cause may be this device's, such as a full disk, so the others get a turn first.
            self._has_failed_to_store = True
            raise ChannelError(Trouble.BROKEN, f"A message from {self._name} could not be stored. {error}") from None
        self._has_failed_to_store, self._awaited = False, (chat, sent.reply_to or sent.id)
        return f"This was kept as [secret]: {', '.join(sent.masked)}." if sent.masked else ""

    async def _fetch(self, download: Download) -> Attachment:
        if download.media_type not in EXTENSIONS:
            raise ChannelError(Trouble.REFUSED, UNREADABLE)
        if download.size_bytes > ATTACHMENT_BYTES_MAX:
            raise ChannelError(Trouble.REFUSED, _TOO_LARGE)
        if len(data := await with_retries(self._body, download.fetch)) > ATTACHMENT_BYTES_MAX:
            raise ChannelError(Trouble.REFUSED, _TOO_LARGE)
        return Attachment(download.media_type, data)

    async def _tell(self, chat: str, note: str) -> None:
        part = f"{self._name} notes"
        await self._body.ask(Complain(part, ""))  # fails if the node has gone, which is no fault of the message
        try:
            await with_retries(self._body, partial(self._channel.send, chat, note[:NOTE_LETTERS_MAX]))
        except ChannelError as error:
            if error.trouble is not Trouble.REFUSED:
                raise
            await self._body.ask(Complain(part, f"This did not reach you on {self._name}: {note} {error}"))


def _not_kept(error: Exception) -> str:
    return f"That message was not kept. {error}"
