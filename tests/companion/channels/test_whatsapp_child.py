"""The child's side, with neonize's own client and events. Whatever would reach WhatsApp is replaced."""

import ctypes
import importlib.util
import sys
from types import SimpleNamespace

import pytest

from soulchain.companion.channels.whatsapp import process
from soulchain.companion.channels.whatsapp.child import Relay
from soulchain.companion.channels.whatsapp.process import VARIABLES
from soulchain.companion.channels.whatsapp.translation import MARK
from soulchain.companion.channels.whatsapp.wire import Halted, Heard, LinkedAs, Order, OrderDone, QrShown
from soulchain.features.channels.api import ChannelOwner

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("neonize"), reason='needs the extra "whatsapp"')

ME, MY_LID, MIRA, MIRAS_LID = "4915550009@s.whatsapp.net", "909@lid", "4915550001@s.whatsapp.net", "101@lid"
MY_DEVICE = 12


def jid(address, device=0):
    user, _, server = address.partition("@")
    return {"User": user, "Server": server, "Device": device, "RawAgent": 0, "Integrator": 0, "IsEmpty": not user}


@pytest.fixture
def child(monkeypatch):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    from neonize import client, events
    from neonize.proto import Neonize_pb2 as proto
    from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message

    class Native:
        """In place of the Go library, so that the client's Python runs as it is."""

        def GetMe(self, uuid):
            me = proto.Device(JID=jid(ME, MY_DEVICE), LID=jid(MY_LID, MY_DEVICE))
            return me.SerializePartialToString()

        def SendMessage(self, uuid, to, _, message, __):
            sent.append((proto.JID.FromString(to).User, Message.FromString(message)))
            return b""

        def SendChatPresence(self, uuid, to, _, state, media):
            sent.append((proto.JID.FromString(to).User, "typing"))
            return b""

        def DownloadAny(self, uuid, message, _):
            path = Message.FromString(message).imageMessage.directPath
            return proto.DownloadReturnFunction(Binary=path.encode(), Error="" if path else "404").SerializeToString()

        def Stop(self, uuid):
            pass

    def fire(event):
        told.clear()
        packed = ctypes.create_string_buffer(content := event.SerializePartialToString())
        real.event.execute(0, ctypes.addressof(packed), len(content), events.EVENT_TO_INT[type(event)])
        return told[0] if told else None

    def hear(chat, message, *, sender=None, alt="", is_from_me=False, **fields):
        source = {"Chat": jid(chat), "Sender": sender or jid(chat), "SenderAlt": jid(alt), "IsFromMe": is_from_me}
        info = {"MessageSource": source, "ID": "A1", "Timestamp": 5000, "Pushname": "Mira"}
        return fire(events.MessageEv(Info=info, Message=message, **fields))

    def order(*fields, **named):
        relay.obey(Order(1, *fields, **named))
        return told[-1]

    monkeypatch.setattr(client, "gocode", Native())
    told, sent, real = [], [], client.NewClient("unused.db")
    relay = Relay(real, told.append)
    return SimpleNamespace(events=events, fire=fire, hear=hear, order=order, sent=sent, told=told, client=real)


def test_a_person_is_the_same_by_number_and_by_hidden_id(child):
    expected = Heard(ChannelOwner(MIRA, "Mira", MIRAS_LID), "A1", 5000, "Hello")
    assert child.hear(MIRA, {"conversation": "Hello"}, alt=MIRAS_LID) == expected
    assert child.hear(MIRAS_LID, {"extendedTextMessage": {"text": "Hello"}}, alt=MIRA) == expected


@pytest.mark.parametrize("chat", ["120363@g.us", "status@broadcast", "77@newsletter"])
def test_only_private_chats_are_heard(child, chat):
    assert child.hear(chat, {"conversation": "Hello"}, sender=jid(MIRA)) is None


def test_what_the_account_writes_to_others_is_not_heard(child):
    assert child.hear(MIRA, {"conversation": "Hello"}, sender=jid(ME), is_from_me=True) is None


@pytest.mark.parametrize("chat", [ME, MY_LID])
def test_the_chat_with_oneself_has_no_echo(child, chat):
    assert child.hear(chat, {"conversation": "Hello"}, is_from_me=True).sender == ChannelOwner(ME, "Mira", MY_LID)
    child.order("send", ME, "An answer")
    ((_, answer),) = child.sent
    for device in (MY_DEVICE, MY_DEVICE + 1):  # this device, and another of the soul's
        assert child.hear(chat, answer, sender=jid(chat, device), is_from_me=True) is None


def test_text_is_sent_bare(child):
    text = "Ask @4915550002 about https://example.org"
    assert child.order("send", MIRA, text) == OrderDone(1)
    assert child.order("type", MIRA) == OrderDone(1)
    (to, message), typing = child.sent
    assert (to, [value for _, value in message.ListFields()], typing) == ("4915550001", [text], (to, "typing"))
    assert MARK not in message.conversation


def test_a_picture_is_downloaded_by_its_handle(child):
    picture = {"mimetype": "image/jpeg", "caption": "Look", "fileLength": 9, "directPath": "/v/1"}
    heard = child.hear(MIRA, {"imageMessage": picture})
    assert (heard.text, heard.media.media_type, heard.media.size_bytes) == ("Look", "image/jpeg", 9)
    assert child.order("download", handle=heard.media.handle).data == b"/v/1"
    assert child.order("download").error == "DownloadError"


def test_other_kinds_are_told_apart(child):
    forwarded, bare = {"contextInfo": {"isForwarded": True}}, child.hear(MIRA, {"videoMessage": {"caption": "See"}})
    voice = child.hear(MIRA, {"audioMessage": {"mimetype": "audio/ogg; codecs=opus", "PTT": True, **forwarded}})
    assert (voice.media.media_type, voice.is_forwarded) == ("audio/ogg", True)
    assert child.hear(MIRA, {"extendedTextMessage": {"text": "yes", **forwarded}}).is_forwarded
    assert (bare.text, bare.media) == ("", None)
    assert child.hear(MIRA, {"imageMessage": {"mimetype": "image/jpeg"}}, IsViewOnce=True) == bare
    assert child.hear(MIRA, {"protocolMessage": {"editedMessage": {"conversation": "yes"}}}, IsEdit=True).is_edit
    assert child.hear(MIRA, {"reactionMessage": {"text": "👍"}}) is None
    assert child.hear(MIRA, {"protocolMessage": {"type": "REVOKE"}}) is None


def test_the_connections_states_are_passed_on(child):
    events = child.events
    child.client.event._qr(child.client, b"2@abc")
    assert child.told == [QrShown("2@abc")]
    assert child.fire(events.PairStatusEv(Status="SUCCESS")) is None
    assert child.fire(events.PairStatusEv(Status="ERROR", Error="late")) == Halted("not linked", "late")
    assert child.fire(events.ConnectedEv()) == LinkedAs("+4915550009")
    assert child.fire(events.LoggedOutEv()) == Halted("logged out")
    assert child.fire(events.StreamReplacedEv()) == Halted("replaced")
    assert child.fire(events.TemporaryBanEv(Expire=3600)) == Halted("banned", lasts_s=3600)
    assert child.fire(events.ClientOutdatedEv()) == Halted("outdated")
    assert child.fire(events.KeepAliveTimeoutEv()) == child.fire(events.ConnectFailureEv()) == Halted("unreachable")


OFFLINE_CHILD = """
import os, time
from neonize.client import NewClient
from soulchain.companion.channels.whatsapp import child

def connect(client, *_):
    os.write(1, b"Login event: something\\n")
    client.event._qr(client, b"2@abc")
    time.sleep(600)

NewClient.connect = NewClient.connect_with_proxy = connect
child.main()
"""


@pytest.mark.slow
async def test_the_real_child_loads_talks_and_ends_with_its_parent(tmp_path, monkeypatch):
    monkeypatch.setattr(process, "COMMAND", [sys.executable, "-c", OFFLINE_CHILD])
    async with process.WhatsAppProcess.started(tmp_path) as child:
        assert await child.read() == QrShown("2@abc")
        await child.write(Order(1, "download", handle=b"no message"))
        assert await child.read() == OrderDone(1, "DecodeError")
        await child._stream.send_eof()
        assert await child.read() == Halted("unreachable")
