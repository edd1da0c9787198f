"""The `soulchain` program: the command line, in a process of its own."""

import gc

from soulchain.cli import main


def run() -> None:
    try:
        main(prog_name="soulchain")
    finally:
        gc.freeze()  # everything is closed by now, so spare the exit its search for garbage among all the modules


if __name__ == "__main__":
    run()
