"""Caps on how fast a node sends and receives, each shared by all of its links.

Bytes pass in slices of a tenth of a second, so that a slow link never looks silent and no link waits long for another.
Receiving is slowed by not reading, so a peer can be ahead by what the transport buffers.
"""

import trio

from soulchain.net.link import Link

SLICE_S = 0.1


class Throttle:
    def __init__(self, bytes_per_s: int) -> None:
        self.slice_bytes = int(bytes_per_s * SLICE_S)
        self._bytes_per_s = bytes_per_s
        self._free_s = -float("inf")

    async def wait_for(self, size_bytes: int) -> None:
        """Time that has gone unused is made up for by one slice at most."""
        self._free_s = max(self._free_s, trio.current_time() - SLICE_S) + size_bytes / self._bytes_per_s
        await trio.sleep_until(self._free_s)


class ThrottledLink:
    """A `Link`. A stranger's bytes are bounded already, and must not use up what members are allowed."""

    def __init__(self, link: Link, upload: Throttle | None, download: Throttle | None) -> None:
        self.is_initiator, self.peer_id, self.remote_address = link.is_initiator, link.peer_id, link.remote_address
        self._link = link
        self._upload = upload
        self._download = download
        self._is_trusted = False
        self._unread = memoryview(b"")

    async def receive(self) -> bytes:
        if not (self._download and self._is_trusted):
            return await self._link.receive()
        if not self._unread:
            self._unread = memoryview(await self._link.receive())
        await self._download.wait_for(size := min(len(self._unread), self._download.slice_bytes))
        data, self._unread = self._unread[:size], self._unread[size:]
        return bytes(data)

    async def send(self, data: bytes) -> None:
        if not (self._upload and self._is_trusted):
            await self._link.send(data)
            return
        for at in range(0, len(data), self._upload.slice_bytes):
            await self._upload.wait_for(len(piece := data[at : at + self._upload.slice_bytes]))
            await self._link.send(piece)

    def trust(self) -> None:
        self._is_trusted = True
        self._link.trust()
