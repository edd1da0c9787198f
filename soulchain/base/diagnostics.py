"""The node's log of its own failures, for bug reports.

It says what failed and where in the code. It never holds an error's message, which may quote a path or a file.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import RotatingFileHandler
from pathlib import Path
from traceback import extract_tb

FILE_BYTES_MAX = 256 << 10
FRAMES_MAX = 20

log = logging.getLogger("soulchain.diagnostics")
log.propagate = False
log.setLevel(logging.INFO)


class _BestEffortHandler(RotatingFileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A full disk is reported elsewhere, and is no reason to print a traceback for each line."""


@contextmanager
def logging_to(path: Path) -> Iterator[None]:
    """The file has one predecessor, so the two hold at most twice FILE_BYTES_MAX."""
    handler = _BestEffortHandler(path, maxBytes=FILE_BYTES_MAX, backupCount=1, encoding="utf-8", delay=True)
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)
        handler.close()


def log_failure(what: str, error: BaseException) -> None:
    """`what` names a part of the program, and nothing of the soul."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    frames = extract_tb(error.__traceback__, -FRAMES_MAX)
    places = (f"\n  {'/'.join(Path(each.filename).parts[-3:])}:{each.lineno} in {each.name}" for each in frames)
    log.error("%s failed with %s%s", what, type(error).__name__, "".join(places))
