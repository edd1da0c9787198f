"""How often an ordinary answer is sent on to a model for a second look, and what the first look costs.

    python -m simulations.draft_checks FILE...

Each file is one conversation of LoCoMo. Its first speaker is taken for the user, whose turns are observed as they come.
Each turn of the other is checked as a draft.
"""

import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from soulchain.testing import Simulation


def checks_of(path: Path) -> Iterator[tuple[bool, bool, float]]:
    """For each answer: whether it has doubts, whether it is showy, and the seconds that the check took."""
    data, simulation = json.loads(path.read_bytes()), Simulation()
    soul, message = simulation.add("a").soul, ""
    for session in filter(re.compile(r"session_\d+").fullmatch, data):
        simulation.skip(86400)
        for turn in data[session]:
            if turn["speaker"] == data["speaker_a"]:
                soul.observe(message := turn["text"])
                soul.recall(message)  # as the prompt does, which brings the index up to date
                continue
            began_s, found = time.process_time(), soul.check_draft(turn["text"], message)
            yield bool(found.doubts), bool(found.showy), time.process_time() - began_s


def main() -> None:
    doubted, showy, seconds = zip(*(each for name in sys.argv[1:] for each in checks_of(Path(name))), strict=True)
    print(
        f"{len(seconds):,} answers: {sum(doubted)} doubted, {sum(showy)} showy. Median {median(seconds) * 1000:.1f} ms."
    )


if __name__ == "__main__":
    main()
