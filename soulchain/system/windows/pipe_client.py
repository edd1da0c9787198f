"""A connection over a named pipe, with the methods of a socket.

All users share the names of pipes. So a listener picks a random one, and its address is a file that holds that name.
Anyone can take the name of a dead listener, so a client sends nothing until it has seen that the pipe is its user's.
"""

import os
import re
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

import pywintypes
import win32api
import win32con
import win32event
import win32file
import win32pipe
import winerror

from soulchain.system.windows import files, security
from soulchain.system.windows.errors import as_os_error

PREFIX = "\\\\.\\pipe\\soulchain-"
BUFFER_BYTES = 1 << 16
WAIT_MS = 100  # Ctrl-C is noticed only between waits

_ADDRESS = re.compile(rb"(\d{1,10})-[0-9a-f]{32}")


def connect(address: Path, timeout_s: float) -> "PipeConnection | None":
    deadline_s = time.monotonic() + timeout_s
    flags = win32file.FILE_FLAG_OVERLAPPED | win32con.SECURITY_SQOS_PRESENT | win32file.SECURITY_ANONYMOUS
    access = win32file.GENERIC_READ | win32file.GENERIC_WRITE
    while found := _ADDRESS.fullmatch(_content_of(address)):
        name, pid = PREFIX + found[0].decode(), int(found[1])
        try:
            handle = win32file.CreateFile(name, access, 0, None, win32file.OPEN_EXISTING, flags, None)
            return PipeConnection(handle, pid, timeout_s) if security.is_ours(handle) else None
        except pywintypes.error as error:
            # A dead listener's pipe is busy too, for as long as any of its clients holds on.
            if error.winerror != winerror.ERROR_PIPE_BUSY or not _is_running(pid) or time.monotonic() > deadline_s:
                break
        with suppress(pywintypes.error):
            win32pipe.WaitNamedPipe(name, WAIT_MS)
    return None


class PipeConnection:
    """One thread at a time uses it. Any other may shut it down or close it."""

    def __init__(self, handle: Any, listener_pid: int, timeout_s: float) -> None:
        self.listener_pid = listener_pid
        self._handle = handle
        self._timeout_s: float | None = timeout_s
        self._unread = b""
        self._in_use = threading.Lock()
        self._shut = win32event.CreateEvent(None, True, False, None)

    def settimeout(self, timeout_s: float | None, /) -> None:
        self._timeout_s = timeout_s

    def sendall(self, data: bytes, /) -> None:
        if self._transfer(win32file.WriteFile, data) < len(data):
            raise TimeoutError

    def recv(self, count: int, flags: int = 0, /) -> bytes:
        if not self._unread:
            buffer = win32file.AllocateReadBuffer(BUFFER_BYTES)
            with suppress(BrokenPipeError):
                self._unread = bytes(buffer[: self._transfer(win32file.ReadFile, buffer)])
        data = self._unread[:count]
        if not flags & socket.MSG_PEEK:
            self._unread = self._unread[count:]
        return data

    def shutdown(self, how: int, /) -> None:
        win32event.SetEvent(self._shut)
        with self._in_use:
            self._handle.Close()

    def close(self) -> None:
        self.shutdown(socket.SHUT_RDWR)

    def _transfer(self, begin: Callable[[Any, Any, Any], object], buffer: Any) -> int:
        """However it ends, Windows has let go of the buffer by then."""
        with self._in_use, as_os_error():
            if not self._handle:
                raise BrokenPipeError
            operation = pywintypes.OVERLAPPED()
            operation.hEvent = win32event.CreateEvent(None, True, False, None)
            begin(self._handle, buffer, operation)
            try:
                is_shut = self._wait_for(operation.hEvent)
            finally:
                count = end_operation(self._handle, operation)
        if count is None:
            raise BrokenPipeError if is_shut else TimeoutError
        return count

    def _wait_for(self, done: Any) -> bool:
        """Returns whether a shutdown came first."""
        deadline_s = inf if self._timeout_s is None else time.monotonic() + self._timeout_s
        while (left_ms := 1000 * (deadline_s - time.monotonic())) > 0:
            which = win32event.WaitForMultipleObjects([done, self._shut], False, int(min(left_ms + 1, WAIT_MS)))
            if which != win32event.WAIT_TIMEOUT:
                return bool(which)
        return False


def end_operation(handle: Any, operation: Any) -> int | None:
    """How many bytes it has moved. None if it was still under way, and is now cancelled."""
    win32file.CancelIo(handle)
    try:
        return int(win32file.GetOverlappedResult(handle, operation, True))
    except pywintypes.error as error:
        if error.winerror != winerror.ERROR_OPERATION_ABORTED:
            raise
    return None


def _content_of(address: Path) -> bytes:
    try:
        with open(files.open_for_reading(os.fspath(address)), "rb") as file:
            return file.read(100)
    except OSError:
        return b""


def _is_running(pid: int) -> bool:
    try:
        process = win32api.OpenProcess(win32con.SYNCHRONIZE, False, pid)
    except pywintypes.error as error:
        return bool(error.winerror == winerror.ERROR_ACCESS_DENIED)
    return bool(win32event.WaitForSingleObject(process, 0) == win32event.WAIT_TIMEOUT)
