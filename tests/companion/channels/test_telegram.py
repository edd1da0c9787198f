import logging
import traceback
from itertools import count

import pytest
import trio

from soulchain.companion.channels.port import ChannelError, Trouble
from soulchain.companion.channels.telegram import channel
from soulchain.companion.channels.telegram.channel import Telegram
from soulchain.features.companion.api import ChannelSetup
from tests.companion.channels.fake_telegram import HANG_UP, OWNER, TOKEN, Refusal

SECRET = TOKEN.partition(":")[2]


@pytest.fixture
async def telegram(server, monkeypatch):
    monkeypatch.setattr(channel, "POLL_S", 0)
    async with Telegram.opened(ChannelSetup(server.url, TOKEN)) as telegram:
        yield telegram


async def test_a_message_repeats_until_the_next_call_confirms_it(server, telegram):
    server.write(OWNER, "one")
    async with telegram.listening():
        (first,) = await telegram.receive()
    async with telegram.listening():
        assert await telegram.receive() == [first]
        assert await telegram.receive() == []
    assert server.updates == []


async def test_ids_may_start_anew_after_a_quiet_week(server, telegram):
    server.write(OWNER, "before")
    await telegram.receive()
    await telegram.receive()
    server.update_ids = count(5)
    server.write(OWNER, "after")
    assert [each.text for each in await telegram.receive()] == ["after"]


async def test_pictures_and_voice_notes_are_fetched_only_when_asked_for(server, telegram):
    sizes = [server.file(b"large", width=1280, height=720), server.file(b"small", width=90, height=50)]
    server.write(OWNER, photo=sizes, caption="Look")
    server.write(OWNER, voice=server.file(b"OggS", duration=2))
    server.write(OWNER, document=server.file(b"RIFF", mime_type="audio/x-wav"))
    heard = await telegram.receive()
    assert server.calls == ["getUpdates"]
    found = [(each.text, file.media_type, await file.fetch()) for each in heard for file in each.downloads]
    assert found == [("Look", "image/jpeg", b"large"), ("", "audio/ogg", b"OggS"), ("", "audio/wav", b"RIFF")]


async def test_only_a_persons_message_in_a_private_chat_comes_out(server, telegram):
    server.write(OWNER, "in a group", chat={"id": -100, "type": "supergroup"})
    server.write(OWNER, "in a channel", kind="channel_post")
    server.write(OWNER, "to a customer", kind="business_message")
    server.write(OWNER, pinned_message={})
    server.write(OWNER, kind="edited_message", edit_date=5, location={"latitude": 1, "longitude": 2})
    server.write(OWNER, "undated", date=10**18)
    server.write(OWNER, "mine")
    assert [each.text for each in await telegram.receive()] == ["mine"]


async def test_other_kinds_are_told_apart(server, telegram):
    server.write(OWNER, sticker=server.file(b"webp", emoji="🎉"))
    server.write(OWNER, video=server.file(b"mp4"), caption="What is this?")
    server.write(OWNER, photo="malformed")
    server.write(OWNER, "fixed", kind="edited_message", edit_date=5)
    server.write(OWNER, "not mine", forward_origin={"type": "hidden_user", "date": 1, "sender_user_name": "Kim"})
    server.write(OWNER, "half \ud83d a pair")
    assert [(each.text, each.downloads, each.is_edit, each.is_forwarded) for each in await telegram.receive()] == [
        ("🎉", (), False, False),
        ("", (), False, False),
        ("", (), False, False),
        ("fixed", (), True, False),
        ("not mine", (), False, True),
        ("half \ufffd a pair", (), False, False),
    ]


async def test_text_is_sent_as_text_with_no_preview(server, telegram):
    await telegram.send(str(OWNER), text := "<b>*a* [b](https://example.org/?secret)")
    assert server.sent == [{"chat_id": str(OWNER), "text": text, "link_preview_options": {"is_disabled": True}}]


@pytest.mark.parametrize(
    ("fault", "trouble", "retry_after_s"),
    [
        (Refusal(401, "Unauthorized"), Trouble.BROKEN, 0),
        (Refusal(409, "Conflict: terminated by other getUpdates request"), Trouble.TAKEN, 0),
        (Refusal(429, "Too Many Requests: retry after 17", retry_after=17), Trouble.PASSING, 17),
        (Refusal(400, f"Bad Request: /bot{TOKEN}/sendMessage"), Trouble.REFUSED, 0),
        (Refusal(403, "Forbidden: bot was blocked by the user"), Trouble.REFUSED, 0),
        (Refusal(500, "Internal Server Error"), Trouble.PASSING, 0),
        ((502, f"<html>Bad gateway for /bot{TOKEN}".encode()), Trouble.PASSING, 0),
        ((200, b"\xff[" * 9), Trouble.PASSING, 0),
        (HANG_UP, Trouble.PASSING, 0),
    ],
)
async def test_a_failure_is_sorted_and_never_shows_the_token(server, telegram, caplog, fault, trouble, retry_after_s):
    caplog.set_level(logging.DEBUG)
    server.faults["sendMessage"].append(fault)
    with pytest.raises(ChannelError) as caught:
        await telegram.send(str(OWNER), "hello")
    assert (caught.value.trouble, caught.value.retry_after_s) == (trouble, retry_after_s)
    assert SECRET not in "".join(traceback.format_exception(caught.value)) + caplog.text


async def test_a_token_pasted_into_the_chat_is_not_passed_on(server, telegram):
    server.write(OWNER, f"BotFather gave me {TOKEN}")
    assert [each.text for each in await telegram.receive()] == ["BotFather gave me 4711:[secret]"]


async def test_a_second_poller_ends_the_first_and_a_check_does_not(server, telegram, monkeypatch):
    monkeypatch.setattr(channel, "POLL_S", 50)

    async def poll_next(other):
        while "getUpdates" not in server.calls:  # noqa: ASYNC110
            await trio.sleep(0.01)
        await other.check()
        await other.receive()

    async with Telegram.opened(ChannelSetup(server.url, TOKEN)) as other, trio.open_nursery() as nursery:
        nursery.start_soon(poll_next, other)
        with pytest.raises(ChannelError, match="Something else is receiving"):
            await telegram.receive()
        nursery.cancel_scope.cancel()
    assert server.calls == ["getUpdates", "getWebhookInfo", "getUpdates"]


async def test_a_file_that_is_larger_than_it_claims_is_not_read_to_its_end(server, telegram):
    server.write(OWNER, voice=server.file(b"small"))
    server.faults["id0"].append((200, bytes(21 << 20)))
    (heard,) = await telegram.receive()
    with pytest.raises(ChannelError, match="more than 20 MB"):
        await heard.downloads[0].fetch()
