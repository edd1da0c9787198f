"""A node as its own soul's relay and meeting point, for members that cannot dial each other.

Only a peer whose card has proved membership gets this far, so it is no open relay. It speaks the circuit protocols of a
public relay, and besides tells those who attend who else does.
"""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import base58
import trio
from libp2p.abc import ISecureConn
from libp2p.identity.identify.pb.identify_pb2 import Identify
from libp2p.relay.circuit_v2.pb import circuit_pb2
from libp2p.relay.circuit_v2.pb.circuit_pb2 import HopMessage, PeerId, StopMessage
from libp2p.utils import encode_varint_prefixed

from soulchain.net.throttle import Throttle
from soulchain.net.upgrade import agree, propose
from soulchain.net.wan import messages
from soulchain.net.wan.dht import PEER_ID_BYTES_MAX
from soulchain.net.wan.mux import Mux, Stream
from soulchain.net.wan.relay import HOP, STOP
from soulchain.net.wan.server import IDENTIFY, ServerError, exchange
from soulchain.net.wire import Wire

ATTEND = "/soulchain/attend/1"
CONNECTIONS_MAX = 64
CONNECTIONS_OF_ONE_MAX = 16
CIRCUITS_MAX = 64
CIRCUITS_OF_ONE_MAX = 24  # within the streams that a connection may have
BYTES_PER_S_MAX = 4_000_000


@dataclass(eq=False)
class _Guest:
    peer_id: str
    wire: Wire
    mux: Mux
    circuits: list[Stream] = field(default_factory=list)


class Hub:
    def __init__(self, caps: Sequence[Throttle]) -> None:
        """What is relayed counts against the node's own `caps`."""
        self.attending: dict[str, _Guest] = {}
        self._throttles = [Throttle(BYTES_PER_S_MAX), *caps]
        self._connections: Counter[str] = Counter()
        self._circuits = 0
        self._changed = trio.Event()

    async def serve(self, peer_id: str, wire: Wire, session: ISecureConn) -> None:
        """Until the connection ends."""
        if self._connections.total() >= CONNECTIONS_MAX or self._connections[peer_id] >= CONNECTIONS_OF_ONE_MAX:
            return
        guest = _Guest(peer_id, wire, Mux(wire, session))
        self._connections[peer_id] += 1
        try:
            async with trio.open_nursery() as nursery:
                await guest.mux.run(partial(nursery.start_soon, self._answer, guest), trio.TASK_STATUS_IGNORED)
                nursery.cancel_scope.cancel()
        finally:
            self._connections -= Counter([peer_id])
            if self.attending.get(peer_id) is guest:
                del self.attending[peer_id]
                self._tell_all()

    async def _answer(self, guest: _Guest, stream: Stream) -> None:
        async with stream:
            with suppress(ServerError, trio.BrokenResourceError):
                with exchange():
                    protocol = await agree(stream, [ATTEND, HOP, IDENTIFY])
                    if protocol == IDENTIFY:
                        await messages.send(stream, Identify(observed_addr=messages.pack_address(guest.wire.remote)))
                        await stream.receive_some()  # it closes when it has read that
                    request = await messages.receive(stream, HopMessage) if protocol == HOP else None
                if protocol == ATTEND:
                    await self._keep_informed(guest, stream)
                elif request is not None:
                    await self._hop(guest, stream, request)

    async def _keep_informed(self, guest: _Guest, stream: Stream) -> None:
        self.attending[guest.peer_id] = guest  # a member that has moved is back before its old connection is missed
        self._tell_all()
        while True:
            changed = self._changed
            await stream.send_all(encode_varint_prefixed(" ".join(self.attending).encode()))
            await changed.wait()

    def _tell_all(self) -> None:
        self._changed.set()
        self._changed = trio.Event()

    async def _hop(self, caller: _Guest, near: Stream, request: HopMessage) -> None:
        callee = self.attending.get(base58.b58encode(request.peer.id[:PEER_ID_BYTES_MAX]).decode())
        if request.type != HopMessage.CONNECT or callee is None:
            return await _refuse(near, circuit_pb2.NO_RESERVATION)
        if self._circuits >= CIRCUITS_MAX or max(len(caller.circuits), len(callee.circuits)) >= CIRCUITS_OF_ONE_MAX:
            return await _refuse(near, circuit_pb2.RESOURCE_LIMIT_EXCEEDED)
        self._circuits += 1
        for guest in (caller, callee):
            guest.circuits.append(near)
        try:
            with exchange():
                far = await callee.mux.open_stream()
            async with far:
                with exchange():
                    await _offer(far, caller.peer_id)
                    await messages.send(near, HopMessage(type=HopMessage.STATUS, status=circuit_pb2.OK))
                async with trio.open_nursery() as nursery:
                    nursery.start_soon(self._copy, near, far, nursery.cancel_scope)
                    nursery.start_soon(self._copy, far, near, nursery.cancel_scope)
        finally:
            self._circuits -= 1
            for guest in (caller, callee):
                guest.circuits.remove(near)

    async def _copy(self, source: Stream, sink: Stream, circuit: trio.CancelScope) -> None:
        with suppress(trio.BrokenResourceError):
            while data := await source.receive_some(min(throttle.slice_bytes for throttle in self._throttles)):
                for throttle in self._throttles:
                    await throttle.wait_for(len(data))
                await sink.send_all(data)
        circuit.cancel()


async def _offer(stream: Stream, caller: str) -> None:
    await propose(stream, STOP)
    await messages.send(stream, StopMessage(type=StopMessage.CONNECT, peer=PeerId(id=base58.b58decode(caller))))
    if (await messages.receive(stream, StopMessage)).status != circuit_pb2.OK:
        raise ServerError("it refused the circuit")


async def _refuse(stream: Stream, status: "circuit_pb2.Status.ValueType") -> None:
    await messages.send(stream, HopMessage(type=HopMessage.STATUS, status=status))
