"""The `soulchain` program: the command line, in a process of its own."""

import gc

from soulchain.frontends.cli import main

ALLOCATIONS_PER_COLLECTION = 50_000  # Python's own 700 has it search a batch of files many times over


def run() -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    try:
        main(prog_name="soulchain")
    finally:
        gc.freeze()  # everything is closed by now, so spare the exit its search for garbage among all the modules


if __name__ == "__main__":
    run()
