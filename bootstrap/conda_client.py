"""Installs a conda package: `CHANNEL=... conda_client.py SPEC PREFIX CACHE`, in an environment that has py-rattler.

rattler checks each download against the SHA-256 in the channel's index. No package's own scripts are run.
"""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(spec: str, prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        [os.environ["CHANNEL"]],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    status = 0
    try:
        asyncio.run(install(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])))
    except Exception as error:  # noqa: BLE001  # rattler's have no common base
        print(error, flush=True)
        status = 1
    os._exit(status)  # rattler's threads may still call into an interpreter that is shutting down
