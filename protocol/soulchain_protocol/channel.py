"""An encrypted stream of messages between two holders of the access secret (SPEC.md, "Channel").

Until the handshake ends, a stranger can make us hold 48 bytes and learns nothing.
"""

from collections.abc import Iterator

from cryptography.exceptions import InvalidTag
from noise.exceptions import NoiseInvalidMessage, NoiseValueError

from soulchain_protocol.errors import PeerError, StrangerError

HANDSHAKE_BYTES = 48
FRAME_BYTES_MAX = 48_000
MESSAGE_BYTES_MAX = 2 << 20

_FRAME_CONTENT_BYTES = FRAME_BYTES_MAX - 16


class Channel:
    def __init__(self, handshake_key: bytes, *, is_initiator: bool) -> None:
        from noise.connection import NoiseConnection  # slow to import, and most commands meet no peer

        self._is_initiator = is_initiator
        self._frames_in = bytearray()
        self._messages_in = bytearray()
        self._frames_out: list[bytes] = []
        self._messages_out = bytearray()
        self._noise = NoiseConnection.from_name(b"Noise_NNpsk0_25519_AESGCM_SHA256")
        self._noise.set_psks(handshake_key)
        self._noise.set_prologue(b"soulchain 1")
        if is_initiator:
            self._noise.set_as_initiator()
        else:
            self._noise.set_as_responder()
        self._noise.start_handshake()
        if is_initiator:
            self._frame(self._noise.write_message())

    @property
    def is_open(self) -> bool:
        return bool(self._noise.handshake_finished)

    @property
    def handshake_hash(self) -> bytes:
        return bytes(self._noise.get_handshake_hash())

    @property
    def unsent_bytes(self) -> int:
        return len(self._messages_out)

    def receive(self, data: bytes) -> list[bytes]:
        """The messages that `data` completes."""
        self._frames_in += data
        while not self.is_open and (frame := next(_cut(self._frames_in, 2, HANDSHAKE_BYTES, "handshake"), None)):
            self._shake_hands(frame)
        if not self.is_open:
            return []
        for frame in _cut(self._frames_in, 2, FRAME_BYTES_MAX, "frame"):
            try:
                self._messages_in += self._noise.decrypt(frame)
            except NoiseInvalidMessage:
                raise PeerError("a frame was altered on its way") from None
        return list(_cut(self._messages_in, 4, MESSAGE_BYTES_MAX, "message"))

    def send(self, message: bytes) -> None:
        self._messages_out += len(message).to_bytes(4)
        self._messages_out += message

    def drain(self) -> bytes:
        """All that is to be sent now."""
        for at in range(0, len(self._messages_out), _FRAME_CONTENT_BYTES):
            self._frame(self._noise.encrypt(_copy(self._messages_out, at, _FRAME_CONTENT_BYTES)))
        data = b"".join(self._frames_out)
        self._messages_out.clear()
        self._frames_out.clear()
        return data

    def _shake_hands(self, frame: bytes) -> None:
        try:
            self._noise.read_message(frame)
            if not self._is_initiator:
                self._frame(self._noise.write_message())
        except (InvalidTag, ValueError, NoiseValueError):
            raise StrangerError("it does not hold this soul's token") from None

    def _frame(self, frame: bytes) -> None:
        self._frames_out += len(frame).to_bytes(2), frame


def _cut(buffer: bytearray, header_bytes: int, bytes_max: int, what: str) -> Iterator[bytes]:
    """Take each whole length-prefixed piece off the front of `buffer`."""
    while len(buffer) >= header_bytes:
        length = int.from_bytes(buffer[:header_bytes])
        # The peer chose this number, so refuse it before waiting for the rest.
        if not 0 < length <= bytes_max:
            raise PeerError(f"a {what} of {length} bytes is outside 1 to {bytes_max}")
        if len(buffer) < header_bytes + length:
            return
        piece = _copy(buffer, header_bytes, length)
        del buffer[: header_bytes + length]
        yield piece


def _copy(buffer: bytearray, start: int, length: int) -> bytes:
    """A plain slice would be copied twice."""
    return bytes(memoryview(buffer)[start : start + length])
