"""The embedded llama.cpp, as a program of its own, since a bad file or a lack of memory can kill it.

It reads one `Launch` from its standard input, writes one `Launched`, and ends when its standard input does.
"""

import os
import re
import sys
import tempfile
import threading
from pathlib import Path

import msgspec
import psutil  # type: ignore[import-untyped]

from soulchain.features.companion.gguf import projector_of

THREADS_MAX = 8
IDLE_S_MAX = 1800
PROMPT_CACHE_MIB = 1024
ERRORS_ONLY = 1
STDIN, STDOUT, STDERR = 0, 1, 2

_CAUSE = re.compile(r"error loading model: (.*)|(failed to allocate.*)")


class Launch(msgspec.Struct):
    path: str
    context_tokens: int
    key: str


class Launched(msgspec.Struct):
    address: str = ""
    failure: str = ""


def main() -> None:
    launch = msgspec.json.decode(sys.stdin.buffer.readline(), type=Launch)
    threading.Thread(target=_end_with_parent).start()
    with open(os.dup(STDOUT), "wb") as parent, tempfile.TemporaryFile() as log, open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), STDOUT)
        os.dup2(log.fileno(), STDERR)
        try:
            server = _serve(launch)
            launched = Launched(address=server.listening_address)  # type: ignore[attr-defined]
        except Exception as error:  # noqa: BLE001 (the boundary of the process)
            log.seek(0)
            found = _CAUSE.search(log.read().decode(errors="replace"))
            launched = Launched(failure=(found[1] or found[2]) if found else str(error))
        os.dup2(nowhere.fileno(), STDERR)  # from here on it could hold words of a prompt
        parent.write(msgspec.json.encode(launched) + b"\n")
    threading.Event().wait()


def _end_with_parent() -> None:
    os.read(STDIN, 1)
    os._exit(0)


def _serve(launch: Launch) -> object:
    import xllamacpp

    options = xllamacpp.CommonParams()
    options.model.path = launch.path
    options.mmproj.path = str(projector_of(Path(launch.path)) or "")
    options.n_ctx = launch.context_tokens
    options.hostnames, options.port, options.api_keys = ["127.0.0.1"], 0, [launch.key]
    options.offline, options.ui, options.endpoint_slots = True, False, False
    options.verbosity = ERRORS_ONLY
    options.cache_ram_mib = PROMPT_CACHE_MIB
    options.sleep_idle_seconds = IDLE_S_MAX
    # Its threads wait for each other by spinning, so one more than there are free cores makes it crawl.
    threads = max(1, min(THREADS_MAX, (psutil.cpu_count(logical=False) or 1) - 1))
    options.cpuparams.n_threads = options.cpuparams_batch.n_threads = threads
    return xllamacpp.Server(options)


if __name__ == "__main__":
    main()
