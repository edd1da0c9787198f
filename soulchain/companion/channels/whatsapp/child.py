"""The process that holds neonize. It runs in the folder of its keys, and ends when its standard input does."""

import os
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import msgspec

from soulchain.companion.channels.whatsapp.keys import KEYS_FILE
from soulchain.companion.channels.whatsapp.translation import MARK, halt_of, heard_of, own_addresses
from soulchain.companion.channels.whatsapp.wire import FromChild, Halted, LinkedAs, Order, OrderDone, QrShown, line_of

ORDERS_AT_ONCE = 4


class Relay:
    """Between a neonize client and the parent."""

    def __init__(self, client: Any, tell: Callable[[FromChild], None]) -> None:
        from neonize import events

        def pass_on(found: FromChild | None) -> None:
            if found:
                tell(found)

        self._client, self._tell = client, tell
        client.qr(lambda _, code: tell(QrShown(code.decode())))
        client.event(events.ConnectedEv)(lambda _, event: tell(LinkedAs(f"+{client.get_me().JID.User}")))
        client.event(events.MessageEv)(lambda _, event: pass_on(heard_of(event, client.get_me())))
        for kind in (
            *(events.LoggedOutEv, events.StreamReplacedEv, events.TemporaryBanEv, events.ClientOutdatedEv),
            *(events.PairStatusEv, events.ConnectFailureEv, events.KeepAliveTimeoutEv, events.DisconnectedEv),
        ):
            client.event(kind)(lambda _, event: pass_on(halt_of(event)))

    def connect(self) -> None:
        try:
            self._client.connect()
        finally:
            self._tell(Halted("unreachable"))

    def serve(self, lines: Iterable[bytes]) -> None:
        pool = ThreadPoolExecutor(ORDERS_AT_ONCE)
        for line in lines:
            pool.submit(self.obey, msgspec.json.decode(line, type=Order))

    def obey(self, order: Order) -> None:
        try:
            self._tell(OrderDone(order.id, data=self._carry_out(order)))
        except Exception as error:  # noqa: BLE001 (the parent reports it)
            self._tell(OrderDone(order.id, type(error).__name__))

    def _carry_out(self, order: Order) -> bytes:
        from neonize.proto.waE2E.WAWebProtobufsE2E_pb2 import Message
        from neonize.utils.enum import ChatPresence, ChatPresenceMedia
        from neonize.utils.jid import build_jid

        if order.verb == "download":
            return bytes(self._client.download_any(Message.FromString(order.handle)))
        chat = build_jid(*order.chat.split("@"))
        if order.verb == "send":
            mark = MARK if order.chat in own_addresses(self._client.get_me()) else ""
            # Given a string, neonize would turn "@" and digits into mentions.
            self._client.send_message(chat, Message(conversation=mark + order.text))
        else:
            composing, text = ChatPresence.CHAT_PRESENCE_COMPOSING, ChatPresenceMedia.CHAT_PRESENCE_MEDIA_TEXT
            self._client.send_chat_presence(chat, composing, text)
        return b""


def main() -> None:
    os.umask(0o077)
    parent, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # the library prints

    def tell(message: FromChild) -> None:
        with lock:
            parent.write(line_of(message))
            parent.flush()

    try:
        from neonize.client import NewClient
    except Exception as error:  # noqa: BLE001 (a missing libmagic, say, which the parent reports)
        tell(Halted("unloadable", str(error)))
        return
    relay = Relay(NewClient(KEYS_FILE), tell)
    threading.Thread(target=relay.connect, daemon=True).start()
    try:
        relay.serve(sys.stdin.buffer)
    finally:
        os._exit(0)  # the library's threads would keep the process alive


if __name__ == "__main__":
    main()
