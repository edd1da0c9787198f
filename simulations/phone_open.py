"""How long the phone app takes to open a paired soul of many notes, and to search it for the first time.

    python -m simulations.phone_open [--notes N]

Each opening is in a newly started Chromium with the node stopped, so all comes from the browser's own disk. The time
runs from the start of navigation to the frame after the soul card shows its name and its latest notes, by the page's
clock. The search follows at once, from the tap on Notes to the frame after all results are counted and the first are
shown. Exits with 1 if a median misses its target. It needs what tests/features/phone/app/ needs.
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

MEDIANS_S_MAX = {"opening": 2.0, "first search": 1.0}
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

# Every note's title holds the first word, and its first line the second.
FIRST_SEARCH = """async (results) => {
  const until = (find) => new Promise((resolve) => {
    const observer = new MutationObserver(() => find() && (observer.disconnect(), resolve(find())))
    observer.observe(document, { subtree: true, childList: true, characterData: true })
  })
  const beganMs = performance.now()
  document.querySelector("a[href='#notes']").click()
  const box = await until(() => document.querySelector("input[type=search]"))
  box.value = "notes 08:00"
  box.dispatchEvent(new Event("input", { bubbles: true }))
  const isCounted = () => document.querySelector("main header").textContent.includes(results)
  await until(() => isCounted() && document.querySelector("mark"))
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)))
  return (performance.now() - beganMs) / 1000
}"""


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
        phone.page.goto(f"{url}#soul")
        yield phone


def cpu_s(phone: rig.Phone) -> float:
    """Since the page's process began. Other work on the machine changes this less than it does the wall time."""
    tools = phone.page.context.new_cdp_session(phone.page)
    tools.send("Performance.enable")
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(float(metric["value"]) for metric in metrics if metric["name"] == "ProcessTime")


def pair(playwright: Playwright, laptop: Process, home: Path, notes: int) -> str:
    """Gives the app's address."""
    words = laptop.init()
    laptop.start()
    url = rig.serve(laptop, home)
    with switched_on(playwright, home, url) as phone:
        began_s = time.monotonic()
        phone.pair(words)
        phone.go_to("Soul")
        phone.sees(f"{notes:,} notes")
        phone.wait_in_step()
        print(f"first sync: {time.monotonic() - began_s:.1f} s", flush=True)
        phone.wait_until_kept_for_offline_use()
    laptop.stop()
    return url


def open_and_search(playwright: Playwright, home: Path, url: str, notes: int) -> dict[str, float]:
    with switched_on(playwright, home, url) as phone:
        opening_s, opening_cpu_s = phone.page.evaluate("shownMs") / 1000, cpu_s(phone)
        search_s = phone.page.evaluate(FIRST_SEARCH, f"{notes:,} results")
        cpu = f"{opening_cpu_s:.2f} and {cpu_s(phone) - opening_cpu_s:.2f} s of CPU in the page's process"
        load = f"at a load of {os.getloadavg()[0]:.1f}"
        print(f"opening: {opening_s:.2f} s, first search: {search_s:.2f} s ({cpu}, {load})", flush=True)
    return {"opening": opening_s, "first search": search_s}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--notes", type=int, default=10_000)
    notes = parser.parse_args().notes
    if reason := rig.what_is_missing():
        parser.error(reason)
    with tempfile.TemporaryDirectory() as root, Process(Path(root), "laptop") as laptop, sync_playwright() as driver:
        fill(laptop, notes)
        url = pair(driver, laptop, home := Path(root, "phone"), notes)
        runs = [open_and_search(driver, home, url, notes) for _ in range(OPENINGS)]
    medians_s = {name: statistics.median(run[name] for run in runs) for name in MEDIANS_S_MAX}
    for name, median_s in medians_s.items():
        print(f"median {name} of {notes:,} notes: {median_s:.2f} s (target: under {MEDIANS_S_MAX[name]:g} s)")
    return 0 if all(medians_s[name] < most_s for name, most_s in MEDIANS_S_MAX.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
