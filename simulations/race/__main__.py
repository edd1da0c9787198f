"""Usage: python -m simulations.race [COURSE...] [--notes N]. It needs root, for its network namespaces."""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from simulations import lab
from simulations.race import courses
from simulations.race.runners import Soulchain, Syncthing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("courses", nargs="*", default=["soulchain", "syncthing"], metavar="COURSE")
    parser.add_argument("--notes", type=int, default=10_000)
    options = parser.parse_args()
    known = {
        "soulchain": partial(courses.side_by_side, Soulchain, notes=options.notes),
        "syncthing": partial(courses.side_by_side, Syncthing, notes=options.notes),
        "graph": courses.large_graph,
        "appends": courses.many_appends,
        "transfer": courses.during_a_transfer,
        "ten": courses.ten_devices,
        "far": partial(courses.far_apart, notes=options.notes),
        "folders": partial(courses.several_folders, notes=options.notes),
        "commands": courses.commands,
    }
    if unknown := set(options.courses) - known.keys():
        parser.error(f"there is no course {min(unknown)}: choose from {', '.join(known)}")
    if reason := lab.available():
        sys.exit(f"Cannot run here: {reason}.")
    if "syncthing" in options.courses and not shutil.which(Syncthing.program):
        sys.exit("Syncthing 2 is not on PATH. Install it, or name it in the variable SYNCTHING.")
    for name in options.courses:
        print(name)
        with tempfile.TemporaryDirectory() as root, lab.Lab() as network:
            for label, figure in known[name](Path(root), network.host()):
                print(f"  {label:64}{figure:10.1f}", flush=True)


main()
