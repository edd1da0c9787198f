"""The parent's side, with a fake child."""

import json

import psutil
import pytest

from soulchain.base.errors import UserError
from soulchain.companion.channels.port import ChannelError, Trouble
from soulchain.companion.channels.whatsapp import linking
from soulchain.companion.channels.whatsapp.channel import WhatsApp
from soulchain.companion.channels.whatsapp.wire import Halted, Heard, LinkedAs, MediaHandle, QrShown
from soulchain.features.channels.api import ChannelOwner
from tests.companion.channels.whatsapp_script import Script

MIRA = ChannelOwner("4915550001@s.whatsapp.net", "Mira")
LINKED = LinkedAs("+4915550009")


@pytest.fixture
def script(tmp_path):
    return Script(tmp_path)


@pytest.fixture
def whatsapp(tmp_path):
    (tmp_path / "whatsapp").mkdir()
    (tmp_path / "whatsapp/keys.db").touch()
    return WhatsApp(tmp_path)


async def test_messages_and_files_pass_and_the_child_ends_with_the_lease(script, whatsapp, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    script.say(LINKED, Heard(MIRA, "A1", 1_800_000_000_500, "Look", MediaHandle("image/jpeg", 3, b"\xff\0\n")))
    async with whatsapp.listening():
        (heard,) = await whatsapp.receive()
        assert (heard.sender, heard.text, heard.sent_at.timestamp()) == (MIRA, "Look", 1_800_000_000)
        assert await heard.downloads[0].fetch() == b"\xff\0\n"
        await whatsapp.send(MIRA.id, "two\nlines")
    assert script.orders[-1].items() >= {"verb": "send", "chat": MIRA.id, "text": "two\nlines"}.items()
    assert not psutil.pid_exists(script.pids[0])
    assert "OPENAI_API_KEY" not in json.loads((script.directory / "environment").read_text())


async def test_a_message_that_was_not_taken_outlives_its_child(script, whatsapp):
    script.say(LINKED, Heard(MIRA, "A1", 0, "one"))
    with pytest.raises(ChannelError, match="cannot be reached"):
        async with whatsapp.listening():
            await whatsapp.receive()
            await whatsapp.send(MIRA.id, "crash")
    await whatsapp.check()
    script.say(LINKED)
    async with whatsapp.listening():
        assert [each.text for each in await whatsapp.receive()] == ["one"]
        script.say(Heard(MIRA, "A2", 0, "two"))
        while not (heard := await whatsapp.receive()):
            pass
        assert [each.text for each in heard] == ["two"]


@pytest.mark.parametrize("before", [[], [LINKED]], ids=["at once", "later"])
@pytest.mark.parametrize(
    ("said", "told", "lasts"),
    [
        (Halted("logged out"), "has logged this device out", True),
        (QrShown("2@abc"), "has logged this device out", True),
        (Halted("replaced"), "Another program uses", True),
        (Halted("banned", lasts_s=7200), r"banned this account \(for 2.0 hours\)", True),
        (Halted("outdated"), "Upgrade soulchain", True),
        (Halted("unloadable", "failed to find libmagic"), "failed to find libmagic", False),
        (b"exit\n", "cannot be reached", False),
        (b"nonsense\n", "cannot be reached", False),
    ],
)
async def test_a_halt_is_reported_and_a_lasting_one_is_not_tried_again(script, whatsapp, before, said, told, lasts):
    script.say(*before, said)
    with pytest.raises(ChannelError, match=told):
        async with whatsapp.listening():
            while True:
                await whatsapp.receive()
    if lasts:
        with pytest.raises(ChannelError, match=told):
            await whatsapp.check()
    else:
        await whatsapp.check()


async def test_a_failed_send_leaves_the_child_running(script, whatsapp):
    script.say(LINKED)
    async with whatsapp.listening():
        with pytest.raises(ChannelError) as caught:
            await whatsapp.send(MIRA.id, "fail")
        await whatsapp.send(MIRA.id, "fine")
    assert caught.value.trouble is Trouble.PASSING


async def test_linking_shows_each_code_and_keeps_the_keys_private(script, tmp_path, monkeypatch):
    monkeypatch.setattr(linking, "FIRST_SYNC_S", 0)
    script.say(QrShown("first"), QrShown("second"), LINKED)
    assert await linking.link(tmp_path, (shown := []).append) == LINKED.number
    assert shown == ["first", "second"]
    assert (tmp_path / "whatsapp").stat().st_mode & 0o777 == 0o700


async def test_a_failed_link_leaves_no_keys(script, tmp_path):
    script.say(QrShown("first"), Halted("not linked", "bad signature"))
    with pytest.raises(UserError, match="bad signature"):
        await linking.link(tmp_path, lambda code: None)
    assert not (tmp_path / "whatsapp").exists()
