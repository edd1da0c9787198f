"""neonize's events in our terms. Only a private chat gets through, and nothing that a companion wrote.

In the owner's chat with themselves, both sides write from one account. So there a companion begins each message with
`MARK`, and passes over any that has it, whichever linked device wrote it.
"""

from typing import Any

from soulchain.companion.channels.whatsapp.wire import Halted, Heard, MediaHandle
from soulchain.features.channels.api import ChannelOwner

MARK = "✦ "

_PEOPLE = ("s.whatsapp.net", "lid")  # a person goes by a number, a hidden id or both
_MEDIA = ("imageMessage", "audioMessage", "documentMessage")
_UNREADABLE = (
    *("videoMessage", "ptvMessage", "stickerMessage", "contactMessage", "contactsArrayMessage", "locationMessage"),
    *("liveLocationMessage", "pollCreationMessage", "pollCreationMessageV3", "eventMessage"),
)


def address_of(jid: Any) -> str:
    """Without the device. Empty for anything but a person."""
    return f"{jid.User}@{jid.Server}" if jid.User and jid.Server in _PEOPLE else ""


def own_addresses(me: Any) -> list[str]:
    return [address for address in map(address_of, (me.JID, me.LID)) if address]


def heard_of(event: Any, me: Any) -> Heard | None:
    """`event` is a `MessageEv`, and `me` the linked `Device`."""
    info, source = event.Info, event.Info.MessageSource
    if source.IsGroup or not (chat := address_of(source.Chat)):
        return None
    if source.IsFromMe:
        if chat not in (addresses := own_addresses(me)) or source.Sender.Device == me.JID.Device:
            return None
    else:
        addresses = [address for address in (chat, address_of(source.SenderAlt)) if address]
    first, *others = sorted(addresses, key=lambda address: address.endswith("@lid"))
    head = ChannelOwner(first, info.Pushname, "".join(others[:1])), info.ID, info.Timestamp
    message = event.Message
    if message.protocolMessage.HasField("editedMessage"):
        return Heard(*head, is_edit=True)
    if kind := next(filter(message.HasField, _MEDIA), None):
        file = getattr(message, kind)
        if event.IsViewOnce or getattr(file, "viewOnce", False):
            return Heard(*head)  # which its sender does not want kept
        handle = type(message)(**{kind: file}).SerializeToString()
        media = MediaHandle(file.mimetype.partition(";")[0].strip(), file.fileLength, handle)
        return Heard(*head, getattr(file, "caption", ""), media, file.contextInfo.isForwarded)
    if text := message.conversation or message.extendedTextMessage.text:
        if source.IsFromMe and text.startswith(MARK):
            return None
        return Heard(*head, text, is_forwarded=message.extendedTextMessage.contextInfo.isForwarded)
    return Heard(*head) if any(map(message.HasField, _UNREADABLE)) else None


def halt_of(event: Any) -> Halted | None:
    match event.DESCRIPTOR.name:
        case "LoggedOut":
            return Halted("logged out")
        case "StreamReplaced":
            return Halted("replaced")
        case "TemporaryBan":
            return Halted("banned", lasts_s=event.Expire)
        case "ClientOutdated":
            return Halted("outdated")
        case "PairStatus":
            return Halted("not linked", event.Error) if event.Status == event.ERROR else None
    return Halted("unreachable")
