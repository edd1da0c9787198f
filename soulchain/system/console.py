"""Making the standard streams behave alike on Windows and elsewhere."""

import io
import os
import select
import sys
import time

_ENABLE_VIRTUAL_TERMINAL_PROCESSING = 4


def prepare_streams() -> None:
    """Pipes and files get UTF-8 and plain line feeds, a console obeys colours, and NUL is no terminal."""
    if sys.platform == "win32":
        _use_utf_8()
        if sys.stdin and sys.stdin.isatty() and not _is_console(sys.stdin.fileno()):
            sys.stdin = io.TextIOWrapper(io.BytesIO(), "utf-8")  # or a prompt would wait for keys that nobody can press
        if sys.stdout and sys.stdout.isatty():
            _is_console(sys.stdout.fileno(), also=_ENABLE_VIRTUAL_TERMINAL_PROCESSING)


def has_typeahead(within_s: float) -> bool:
    """Whether more input is waiting in the terminal, or arrives within this time."""
    if sys.platform == "win32":
        import msvcrt

        if not msvcrt.kbhit():
            time.sleep(within_s)
        return bool(msvcrt.kbhit())
    try:
        return bool(select.select([sys.stdin], [], [], within_s)[0])
    except io.UnsupportedOperation:  # a program that embeds us has put something else there
        return False


def _use_utf_8() -> None:
    """A console has it already."""
    encoding = None if "PYTHONIOENCODING" in os.environ else "utf-8"
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
            if stream is sys.stdin:
                stream.reconfigure(encoding=encoding, errors="surrogateescape")
            else:
                stream.reconfigure(encoding=encoding, errors="backslashreplace", newline="\n")


if sys.platform == "win32":

    def _is_console(descriptor: int, *, also: int = 0) -> bool:
        """`also` are modes to turn on if it is."""
        import ctypes
        import msvcrt

        kernel32 = ctypes.WinDLL("kernel32")
        handle, mode = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor)), ctypes.c_uint32()
        if (is_console := bool(kernel32.GetConsoleMode(handle, ctypes.byref(mode)))) and also:
            kernel32.SetConsoleMode(handle, mode.value | also)
        return is_console
