"""The control socket's wire form, and its client. Both ends are always the same user.

A request is `[operation, arguments]` and a reply is `[error, result]`, each in MessagePack behind a 4-byte length.
"""

import socket
from pathlib import Path

import msgspec

from soulchain.base.errors import UserError

MESSAGE_BYTES_MAX = 512 << 20
REPLY_TIMEOUT_S = 600.0

Request = tuple[str, dict[str, object]]
Reply = tuple[str | None, msgspec.Raw]


def frame(message: object) -> bytes:
    packed = msgspec.msgpack.encode(message)
    return len(packed).to_bytes(4) + packed


class Client:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._replies = connection.makefile("rb")

    @classmethod
    def connect(cls, path: Path) -> "Client | None":
        """None if no node is running."""
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(REPLY_TIMEOUT_S)
        try:
            connection.connect(str(path))
        except OSError:
            connection.close()
            return None
        return cls(connection)

    def call(self, operation: str, arguments: dict[str, object]) -> msgspec.Raw:
        request = frame((operation, arguments))
        if len(request) > MESSAGE_BYTES_MAX:
            raise UserError(f"That is more than {MESSAGE_BYTES_MAX >> 20} MB. Put the file into the folder instead.")
        try:
            self._connection.sendall(request)
            reply = self._replies.read(int.from_bytes(self._replies.read(4)))
            error, result = msgspec.msgpack.decode(reply, type=Reply)
        except (OSError, msgspec.DecodeError):
            raise UserError("The node stopped before it answered. Try again.") from None
        if error is not None:
            raise UserError(error)
        return result

    def close(self) -> None:
        self._replies.close()
        self._connection.close()
