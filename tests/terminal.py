"""A command in a pseudo-terminal, and the screen that a user would see."""

import fcntl
import os
import pty
import select
import struct
import subprocess
import termios

import pyte

from simulations.processes import PATIENCE_S, wait_until

ROWS, COLUMNS = 24, 100
CTRL_C, CTRL_D, UP = "\x03", "\x04", "\x1b[A"


def paste(text):
    return f"\x1b[200~{text}\x1b[201~"


class Terminal:
    def __init__(self, device, *arguments):
        self.raw, self._text = b"", ""
        self._ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", ROWS, COLUMNS, 0, 0))
        self._screen = pyte.HistoryScreen(COLUMNS, ROWS, history=10_000)
        self._screen.write_process_input = self.type  # its answer, when asked where the cursor is
        self._stream = pyte.ByteStream(self._screen)
        environment = {key: value for key, value in device.environment.items() if key not in ("LINES", "COLUMNS")}
        self.process = subprocess.Popen(
            device.command(*arguments),
            env=environment | {"TERM": "xterm", "LC_ALL": "C.UTF-8"},
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self._theirs = theirs

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)
        os.close(self._theirs)

    @property
    def text(self):
        """With what has scrolled off."""
        seen = len(self.raw)
        while select.select([self._ours], [], [], 0)[0]:
            self.raw += os.read(self._ours, 1 << 16)
        if len(self.raw) > seen:
            self._stream.feed(self.raw[seen:])
            rows = (*self._screen.history.top, *(self._screen.buffer[row] for row in range(ROWS)))
            self._text = "\n".join("".join(row[at].data for at in range(COLUMNS)).rstrip() for row in rows).rstrip()
        return self._text

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def until(self, condition, what):
        try:
            wait_until(lambda: condition(self.text), what, PATIENCE_S)
        except TimeoutError as error:
            raise AssertionError(f"{error}. The screen:\n{self.text}") from None

    def shows(self, part):
        self.until(lambda text: part in text, f"it shows {part!r}")

    def ends_with(self, end):
        self.until(lambda text: text.endswith(end), f"the screen ends with {end!r}")

    def answer(self, question, keys):
        """Once the question has come, and an empty prompt after it."""
        self.until(lambda text: question in text and text.endswith("\n>"), f"it asks {question!r}")
        self.type(keys + "\r")

    def status(self):
        self.until(lambda text: self.process.poll() is not None, "it ends")
        return self.process.returncode
