#!/usr/bin/env python3
"""Runs soulchain or its tests from this checkout, with nothing but Python 3.9 or later. The first run sets it up.

python3 run.py start ~/soul         any soulchain command
python3 run.py install              put the command "soulchain" on the PATH; "uninstall" takes it off
python3 run.py test                 all tests; further arguments go to pytest
python3 run.py test -m "not slow"   the quick ones
python3 run.py extras [NAME...]     install these extras, or all; a command installs what it needs by itself
"""

import os
import signal
import subprocess
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    sys.exit("soulchain needs Python 3.9 or later, and this is " + sys.version.split()[0] + ". Install a later one.")

from bootstrap import checkout, launcher
from bootstrap.steps import ROOT, SetupError

NEED_THE_APP = ("app", "install", "pair", "test")


def main(arguments: "list[str]") -> None:
    command, *rest = arguments or [""]
    if command in ("install", "uninstall") and rest:
        sys.exit(__doc__)
    if command == "uninstall":
        launcher.uninstall()
        return
    extras = {"extras": rest or checkout.EXTRAS, "test": checkout.EXTRAS}.get(command, [])
    checkout.set_up(extras, retry_app=command in NEED_THE_APP)
    if command == "install":
        launcher.install()
    elif command == "test":
        os.chdir(ROOT)
        become("pytest", "-q", "--numprocesses=auto", *rest)
    elif command != "extras":
        become("soulchain", *arguments)


def become(module: str, *arguments: str) -> None:
    command = [str(checkout.PYTHON), "-P", "-m", module, *arguments]
    if os.name == "nt":  # which has no exec. Ctrl-C reaches the child too, and is for it to handle.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (SetupError, OSError) as error:
        sys.exit(str(error) + "\nMend that, and run this again. It goes on from where it stopped.")
    except KeyboardInterrupt:
        sys.stderr.write("\nInterrupted. The next run goes on from here.\n")
        sys.exit(130)
