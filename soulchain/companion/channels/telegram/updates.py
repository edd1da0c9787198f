"""Reading the Bot API's updates. Only a person's message in a private chat comes out."""

from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from typing import Annotated, Any

import msgspec

from soulchain.companion.channels.port import Download, Incoming
from soulchain.features.channels.api import ChannelOwner

KINDS = ["message", "edited_message"]

# What Telegram writes into a private chat by itself, and the owner needs no word about.
_SERVICE_FIELDS = {
    "pinned_message", "message_auto_delete_timer_changed", "chat_background_set", "write_access_allowed",
    "connected_website", "forum_topic_created", "forum_topic_edited",
}  # fmt: skip
_YEAR_9000_S = 221_845_392_000


class _Person(msgspec.Struct):
    id: int
    first_name: str = ""
    username: str = ""


class _Chat(msgspec.Struct):
    id: int
    type: str


class _Head(msgspec.Struct):
    message_id: int
    date: Annotated[int, msgspec.Meta(ge=0, le=_YEAR_9000_S)]
    chat: _Chat
    sender: _Person = msgspec.field(name="from")


class _File(msgspec.Struct):
    file_id: str
    file_size: int = 0
    mime_type: str = ""
    width: int = 0
    emoji: str = ""


class _Content(msgspec.Struct):
    text: str = ""
    caption: str = ""
    photo: list[_File] = msgspec.field(default_factory=list)
    sticker: _File | None = None
    voice: _File | None = None
    audio: _File | None = None
    document: _File | None = None


def incoming_of(
    update: dict[str, Any], bot_id: str, fetch: Callable[[str], Awaitable[bytes]], cleaned: Callable[[str], str]
) -> Incoming | None:
    """`fetch` takes a file's id."""
    is_edit = "edited_message" in update
    message = update.get("edited_message" if is_edit else "message", {})
    try:
        head = msgspec.convert(message, _Head)
    except msgspec.ValidationError:
        return None
    if head.chat.type != "private" or head.chat.id != head.sender.id or _SERVICE_FIELDS & message.keys():
        return None
    try:
        content = msgspec.convert(message, _Content)
    except msgspec.ValidationError:
        content = _Content()
    if is_edit and not ("edit_date" in message and (content.text or content.caption)):
        return None  # a live location moves, or a field changed that the owner never touched
    files = [(file, file.mime_type) for file in (content.audio, content.document) if file]
    if content.voice:
        files.append((content.voice, content.voice.mime_type or "audio/ogg"))
    if content.photo:
        files.append((max(content.photo, key=lambda size: size.width), "image/jpeg"))
    # The caption of a video would be answered as if there were no video.
    text = content.text or (content.sticker.emoji if content.sticker else content.caption if files else "")
    name = f"@{head.sender.username}" if head.sender.username else head.sender.first_name
    return Incoming(
        ChannelOwner(str(head.chat.id), cleaned(name)),
        f"{bot_id}/{head.chat.id}/{head.message_id}",
        datetime.fromtimestamp(head.date, UTC),
        cleaned(text),
        tuple(Download(_usual(kind), file.file_size, partial(fetch, file.file_id)) for file, kind in files),
        is_forwarded="forward_origin" in message or "via_bot" in message,
        is_edit=is_edit,
    )


def _usual(media_type: str) -> str:
    return {"audio/x-wav": "audio/wav", "audio/x-flac": "audio/flac", "audio/x-m4a": "audio/mp4"}.get(
        media_type, media_type
    )
