"""The listening end of a named pipe, for trio. Only this user, on this machine, can open it."""

import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import pywintypes
import trio
import win32event
import win32pipe
import winerror
from trio.lowlevel import readinto_overlapped, write_overlapped  # type: ignore[attr-defined]

from soulchain.system.windows import security
from soulchain.system.windows.errors import as_os_error
from soulchain.system.windows.pipe_client import BUFFER_BYTES, PREFIX, end_operation

_FILE_FLAG_OVERLAPPED = 0x40000000
_FILE_FLAG_FIRST_PIPE_INSTANCE = 0x80000
_PIPE_REJECT_REMOTE_CLIENTS = 8


@contextmanager
def listening(address: Path) -> Iterator["PipeListener"]:
    name = f"{os.getpid()}-{os.urandom(16).hex()}"
    with closing(PipeListener(PREFIX + name)) as listener:
        address.write_bytes(name.encode())
        yield listener


class PipeStream(trio.abc.Stream):
    def __init__(self, handle: Any) -> None:
        self._handle = handle
        trio.lowlevel.register_with_iocp(int(handle))

    async def send_all(self, data: bytes | bytearray | memoryview) -> None:
        try:
            await write_overlapped(int(self._handle), data)
        except OSError as error:
            raise trio.BrokenResourceError from error

    async def wait_send_all_might_not_block(self) -> None:
        await trio.lowlevel.checkpoint()

    async def receive_some(self, max_bytes: int | None = None) -> bytes:
        buffer = bytearray(min(max_bytes or BUFFER_BYTES, BUFFER_BYTES))
        try:
            return bytes(buffer[: await readinto_overlapped(int(self._handle), buffer)])
        except BrokenPipeError:
            return b""
        except OSError as error:
            raise trio.BrokenResourceError from error

    async def aclose(self) -> None:
        self._handle.Close()
        await trio.lowlevel.checkpoint()


class PipeListener(trio.abc.Listener[PipeStream]):
    """An instance of the pipe serves one client. There is always one more, so that the name stays ours."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._vacant = self._new_instance(_FILE_FLAG_FIRST_PIPE_INSTANCE)

    async def accept(self) -> PipeStream:
        await trio.lowlevel.checkpoint()
        operation = pywintypes.OVERLAPPED()
        operation.hEvent = win32event.CreateEvent(None, True, False, None)
        with suppress(pywintypes.error):  # the client has come and gone, which its stream will show
            if win32pipe.ConnectNamedPipe(self._vacant, operation) == winerror.ERROR_IO_PENDING:
                try:
                    await trio.lowlevel.WaitForSingleObject(int(operation.hEvent))
                finally:
                    with suppress(pywintypes.error):
                        end_operation(self._vacant, operation)
        taken, self._vacant = self._vacant, self._new_instance(0)
        return PipeStream(taken)

    def close(self) -> None:
        self._vacant.Close()

    async def aclose(self) -> None:
        self.close()
        await trio.lowlevel.checkpoint()

    def _new_instance(self, flags: int) -> Any:
        with as_os_error():
            return win32pipe.CreateNamedPipe(
                self._name,
                win32pipe.PIPE_ACCESS_DUPLEX | _FILE_FLAG_OVERLAPPED | flags,
                win32pipe.PIPE_TYPE_BYTE | _PIPE_REJECT_REMOTE_CLIENTS,
                win32pipe.PIPE_UNLIMITED_INSTANCES,
                BUFFER_BYTES,
                BUFFER_BYTES,
                0,
                security.only_this_user(),
            )
