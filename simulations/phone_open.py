"""How long the phone app takes to open a paired soul of many notes.

    python -m simulations.phone_open [--notes N]

Each opening is in a newly started Chromium with the node stopped, so all comes from the browser's own disk. The time
runs from the start of navigation to the frame after the soul card shows its name and its latest notes, by the page's
clock. Exits with 1 if the median misses its target. It needs what tests/features/phone/app/ needs.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, timedelta
from pathlib import Path

from playwright.sync_api import Playwright, sync_playwright

from simulations.processes import Process
from simulations.recall_speed import Language
from tests.features.phone.app import rig, wren

MEDIAN_S_MAX = 2.0
OPENINGS = 5
PATIENCE_MS = 900_000

STOPWATCH = """
window.shownMs = new Promise((resolve) => {
  new MutationObserver(() => {
    const hasNotes = document.querySelector(".excerpt")?.textContent
    if (hasNotes && document.querySelector("h1")?.textContent === "Wren") {
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now())))
    }
  }).observe(document, { subtree: true, childList: true, characterData: true })
})
"""


def fill(laptop: Process, notes: int) -> None:
    """Daily notes of 3 to 12 lines."""
    chance = random.Random(0)
    language = Language(chance)
    laptop.write("SEED.md", wren.FILES["SEED.md"])
    for age in range(notes):
        day = date(2026, 1, 1) - timedelta(days=age)
        lines = [f"- {8 + hour:02}:00 — {language.sentence(6, 18)}\n" for hour in range(chance.randint(3, 12))]
        laptop.write(f"memory/{day}.md", f"# Notes — {day}\n\n{''.join(lines)}")


@contextmanager
def switched_on(playwright: Playwright, home: Path, url: str) -> Iterator[rig.Phone]:
    options = rig.chromium(home) | rig.HANDSET
    with playwright.chromium.launch_persistent_context(home / "profile", **options) as browser:
        phone = rig.Phone(browser.pages[0], url)
        phone.page.set_default_timeout(PATIENCE_MS)
        phone.page.add_init_script(STOPWATCH)
        phone.open()
        yield phone


def cpu_s(phone: rig.Phone) -> float:
    """Since the page's process began. Other work on the machine changes this less than it does the wall time."""
    tools = phone.page.context.new_cdp_session(phone.page)
    tools.send("Performance.enable")
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(float(metric["value"]) for metric in metrics if metric["name"] == "ProcessTime")


def measure(playwright: Playwright, laptop: Process, home: Path, notes: int) -> float:
    words = laptop.init()
    laptop.start()
    url = rig.serve(laptop, home)
    with switched_on(playwright, home, url) as phone:
        began_s = time.monotonic()
        phone.pair(words)
        phone.sees(f"{notes:,} notes")
        phone.wait_in_step()
        print(f"first sync: {time.monotonic() - began_s:.1f} s", flush=True)
        phone.wait_until_kept_for_offline_use()
    laptop.stop()

    times_s = []
    for opening in range(OPENINGS):
        with switched_on(playwright, home, url) as phone:
            phone.sees(f"{notes:,} notes")
            times_s.append(phone.page.evaluate("shownMs") / 1000)
            cost = f"{cpu_s(phone):.2f} s of CPU in the page's process, at a load of {os.getloadavg()[0]:.1f}"
            print(f"opening: {times_s[-1]:.2f} s ({cost})", flush=True)
            if opening == OPENINGS - 1:
                began_s = time.monotonic()
                phone.search("notes")  # every title holds the word
                phone.sees(f"{notes:,} results")
                print(f"first search, which reads every note: {time.monotonic() - began_s:.1f} s")
    return statistics.median(times_s)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--notes", type=int, default=2000)
    notes = parser.parse_args().notes
    if reason := rig.what_is_missing():
        parser.error(reason)
    with tempfile.TemporaryDirectory() as root, Process(Path(root), "laptop") as laptop, sync_playwright() as driver:
        fill(laptop, notes)
        median_s = measure(driver, laptop, Path(root, "phone"), notes)
    print(f"median opening of {notes:,} notes: {median_s:.2f} s (target: under {MEDIAN_S_MAX:g} s)")
    return 0 if median_s < MEDIAN_S_MAX else 1


if __name__ == "__main__":
    sys.exit(main())
