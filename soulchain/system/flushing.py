"""Making a file's new name durable, outside the soul's folder."""

import os
from contextlib import suppress
from pathlib import Path


def flush_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can, least of all on a stick
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
