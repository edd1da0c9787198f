"""The `soulchain` program: the command line, in a process of its own."""

import gc

from soulchain.frontends.cli import main
from soulchain.system.console import prepare_streams

ALLOCATIONS_PER_COLLECTION = 50_000  # Python's own 700 has it search a batch of files many times over


def run() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    prepare_streams()
    try:
        main(prog_name="soulchain", windows_expand_args=False)  # or click would take "why?" for a pattern of files
    finally:
        gc.freeze()  # everything is closed by now, so spare the exit its search for garbage among all the modules


if __name__ == "__main__":
    run()
