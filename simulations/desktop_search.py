"""The node's CPU time for opening the desktop app on a soul of many notes, and for the first search there.

    python -m simulations.desktop_search [--notes N]

It makes the page's two requests of a simulated device: for the list of files, and for the text of each. What the page
then does with the texts is the phone's search, which `phone_open` measures.
"""

import argparse
import random
import sys
import time

from simulations.recall_speed import Language
from soulchain.features.viewing.api import FollowFiles, ReadTexts
from soulchain.testing import Simulation

SEARCH_S_MAX = 0.5


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    language = Language(random.Random(0))
    notes = {
        f"notes/{number // 100}/{number}.md": "".join(f"- {language.sentence(6, 18)}\n" for _ in range(7))
        for number in range(parser.parse_args().notes)
    }
    laptop = (simulation := Simulation()).add("laptop", notes)
    simulation.settle()

    began_s = time.process_time()
    laptop.call(FollowFiles(""))
    listed_s = time.process_time()
    texts = laptop.call(ReadTexts(list(notes)))
    search_s = time.process_time() - listed_s
    print(f"opening: {listed_s - began_s:.2f} s\nfirst search: {search_s:.2f} s")
    return 0 if texts == notes and search_s <= SEARCH_S_MAX else 1


if __name__ == "__main__":
    sys.exit(main())
