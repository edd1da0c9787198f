"""Serving `Service` on a socket that only this user can open."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import trio

from soulchain.base.errors import UserError
from soulchain.rpc.client import MESSAGE_BYTES_MAX, Request, frame

Call = Callable[[str, dict[str, object]], object]


async def serve_control(path: Path, call: Call, task_status: Any = trio.TASK_STATUS_IGNORED) -> None:
    """The caller holds the soul's lock, so a socket that is already there is a dead node's."""
    with trio.socket.socket(trio.socket.AF_UNIX) as listening:
        try:
            path.unlink(missing_ok=True)
            await listening.bind(str(path))
            os.chmod(path, 0o600)  # before anyone can connect
            listening.listen()
        except OSError as error:
            raise UserError(f"Cannot open the control socket {path}: {error.strerror}. Check its folder.") from None
        try:
            task_status.started()
            await trio.serve_listeners(partial(_answer, call), [trio.SocketListener(listening)])
        finally:
            path.unlink(missing_ok=True)


async def _answer(call: Call, stream: trio.SocketStream) -> None:
    with suppress(trio.BrokenResourceError, EOFError, msgspec.DecodeError):
        while (length := int.from_bytes(await _read(stream, 4))) <= MESSAGE_BYTES_MAX:
            request = msgspec.msgpack.decode(await _read(stream, length), type=Request)
            try:
                reply = frame((None, call(*request)))
            except UserError as error:
                reply = frame((str(error).encode(errors="backslashreplace").decode(), None))  # it may quote a path
            except Exception as error:  # noqa: BLE001 (one request must not end the node)
                reply = frame((f"The node could not do that ({error!r}). Restart it, and please report this.", None))
            await stream.send_all(reply)


async def _read(stream: trio.SocketStream, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (more := await stream.receive_some(min(count - len(data), 1 << 20))):
            raise EOFError
        data += more
    return data
