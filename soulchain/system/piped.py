"""A child process that is spoken to through its standard input and output, and gets no secret from the environment."""

import os
import subprocess
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

import trio

_INHERITED = (
    *("PATH", "HOME", "LANG", "TMPDIR", "TEMP", "SYSTEMROOT", "PYTHONPATH", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
)


@asynccontextmanager
async def piped_process(
    command: Sequence[str], folder: Path, variables: Mapping[str, str]
) -> AsyncIterator[trio.abc.Stream]:
    """The child is killed when the block ends."""
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | dict(variables)
    process = await trio.lowlevel.open_process(
        command, cwd=folder, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    assert process.stdio
    try:
        yield process.stdio
    finally:
        process.kill()
        with trio.CancelScope(shield=True):
            await process.wait()
            await process.stdio.aclose()
